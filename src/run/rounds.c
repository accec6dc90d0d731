#include "run/rounds.h"

#include <string.h>

/* `failure` is what cut the runs short, or NULL. */
static struct comparison *compare_kernels(struct results *results, const char *const labels[2],
                                          struct compare_options options,
                                          const struct error *failure, struct error *err)
{
    struct error headline = {0};
    if (failure)
        error_set(&headline, failure->status, "%.*s", (int)strcspn(failure->text, "\n"),
                  failure->text);
    struct compare_side sides[2];
    for (enum when when = BEFORE; when <= AFTER; when++) {
        enum status status;
        struct error unjudged;
        const struct report *report = results_report(
            results->arena, results, when, failure ? &headline : NULL, &status, &unjudged);
        sides[when] = (struct compare_side){report, labels[when], .took_turns = true};
    }
    options.allow_mismatch |= failure != NULL;
    struct comparison *comparison =
        compare_reports(results->arena, &sides[BEFORE], &sides[AFTER], &options, err);
    if (comparison) {
        comparison->measured = true;
        comparison->complete = !failure;
    }
    if (comparison && failure)
        comparison->error = arena_strdup(results->arena, failure->text);
    return comparison;
}

/* A warning, a crash or a hang of AFTER, in a run that BEFORE came through. */
static void blame_kernel(const struct runner *runner, struct comparison *comparison)
{
    const struct job *job = runner->faulty;
    if (!comparison || !job || job->left_kernel != AFTER)
        return;
    const struct measured_runs *control =
        results_runs(&runner->results, BEFORE, job->scenario, job->case_index);
    const struct scenario *scenario = runner->plan->options.scenarios->items[job->scenario];
    const char *fault = strstr(comparison->error, "the kernel ") ?: comparison->error;
    if (job->repeat < control->count && control->items[job->repeat].run)
        compare_add_fault(runner->results.arena, comparison, scenario->name,
                          scenario->cases[job->case_index].name, fault);
}

struct comparison *rounds_compare(struct runner *runner, const char *const labels[2],
                                  struct compare_options options, struct error *err)
{
    struct results *results = &runner->results;
    for (options.round = 1;; options.round++) {
        if (!runner_run_round(runner, err)) {
            struct comparison *cut =
                compare_kernels(results, labels, options, err, &(struct error){0});
            blame_kernel(runner, cut);
            return cut;
        }
        struct comparison *comparison = compare_kernels(results, labels, options, NULL, err);
        if (!comparison || options.round == options.rounds || !comparison->needs_runs)
            return comparison;
        /* Every case has run on both kernels, so the comparison has the plan's, in its order. */
        for (size_t i = 0; i < comparison->cases.count; i++)
            if (comparison->cases.items[i].verdict == VERDICT_INCONCLUSIVE)
                runner->plan->cases[i].runs_wanted *= 2;
    }
}
