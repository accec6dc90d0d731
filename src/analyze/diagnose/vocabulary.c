#include "analyze/diagnose/vocabulary.h"

#include "analyze/figure.h"
#include "model/cause.h"
#include "model/metric.h"

#include <stdlib.h>

struct scenario_vocabulary vocabulary_create(void)
{
    const char **metrics = xcalloc(metric_count() + 1, sizeof *metrics);
    for (size_t i = 0; i < metric_count(); i++)
        metrics[i] = metric_at(i)->name;

    const char **causes = xcalloc(CAUSE_COUNT + 1, sizeof *causes);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        causes[cause] = cause_name(cause);

    json_auto_t *catalogue = figures_load();
    const char **figures = xcalloc(json_object_size(catalogue) + 1, sizeof *figures);
    size_t count = 0;
    for (void *at = json_object_iter(catalogue); at; at = json_object_iter_next(catalogue, at))
        figures[count++] = xstrdup(json_object_iter_key(at));
    return (struct scenario_vocabulary){metrics, causes, figures};
}

void vocabulary_clear(struct scenario_vocabulary *vocabulary)
{
    for (size_t i = 0; vocabulary->figures && vocabulary->figures[i]; i++)
        free((void *)vocabulary->figures[i]);
    free((void *)vocabulary->figures);
    free((void *)vocabulary->causes);
    free((void *)vocabulary->metrics);
    *vocabulary = (struct scenario_vocabulary){0};
}
