#include "run/rounds.h"

#include "base/json.h"

#include <string.h>

static json_t *compare_kernels(struct results *results, const char *const labels[2],
                               const struct compare_options *options, const struct error *cut_short,
                               struct error *err)
{
    enum status status;
    struct error unjudged;
    json_auto_t *before = results_report(results, 0, cut_short, &status, &unjudged);
    json_auto_t *after = results_report(results, 1, cut_short, &status, &unjudged);
    json_t *comparison =
        compare_reports(&(struct compare_side){before, labels[0], .took_turns = true},
                        &(struct compare_side){after, labels[1], .took_turns = true}, options, err);
    json_object_set_new(comparison, "complete", json_boolean(!cut_short));
    return comparison;
}

static json_t *compare_what_finished(struct results *results, const char *const labels[2],
                                     struct compare_options options, const struct error *failure)
{
    struct error headline = *failure;
    headline.text[strcspn(headline.text, "\n")] = '\0';
    struct error ignored;
    options.allow_mismatch = true;
    json_t *comparison = compare_kernels(results, labels, &options, &headline, &ignored);
    json_object_set_new(comparison, "error", json_text(failure->text));
    return comparison;
}

json_t *rounds_compare(struct runner *runner, const char *const labels[2],
                       struct compare_options options, struct error *err)
{
    for (options.look = 1;; options.look++) {
        if (!runner_run_round(runner, err))
            return compare_what_finished(runner->results, labels, options, err);
        json_auto_t *comparison = compare_kernels(runner->results, labels, &options, NULL, err);
        if (!comparison || options.look == options.looks || !compare_wants_more_runs(comparison))
            return TAKE(comparison);
        /* Every case has run on both kernels, so the comparison has the plan's, in its order. */
        const json_t *cases = json_object_get(comparison, "cases");
        for (size_t i = 0; i < runner->plan->case_count; i++)
            if (strcmp(json_get_text(json_array_get(cases, i), "verdict"), "inconclusive") == 0)
                runner->plan->cases[i].runs_wanted *= 2;
    }
}
