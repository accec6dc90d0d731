#include "analyze/diagnose/vocabulary.h"

#include "analyze/published.h"
#include "model/cause.h"
#include "model/metric.h"

#include <stdlib.h>

struct scenario_vocabulary vocabulary_create(void)
{
    const char **causes = xcalloc(CAUSE_COUNT + 1, sizeof *causes);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        causes[cause] = cause_name(cause);

    AUTO(arena) *arena = arena_new();
    const struct publications publications = publications_load(arena);
    const char **figures = xcalloc(publications.count + 1, sizeof *figures);
    for (size_t i = 0; i < publications.count; i++)
        figures[i] = xstrdup(publications.items[i].id);
    return (struct scenario_vocabulary){metric_names, causes, figures};
}

void vocabulary_clear(struct scenario_vocabulary *vocabulary)
{
    for (size_t i = 0; vocabulary->figures && vocabulary->figures[i]; i++)
        free((void *)vocabulary->figures[i]);
    free((void *)vocabulary->figures);
    free((void *)vocabulary->causes);
    *vocabulary = (struct scenario_vocabulary){0};
}
