#include "run/rounds.h"

#include <string.h>

static struct comparison *compare_kernels(struct arena *arena, struct results *results,
                                          const char *const labels[2],
                                          const struct compare_options *options,
                                          const struct error *cut_short, struct error *err)
{
    struct compare_side sides[2];
    for (enum when when = BEFORE; when <= AFTER; when++) {
        enum status status;
        struct error unjudged;
        const struct report *report =
            results_report(arena, results, when, cut_short, &status, &unjudged);
        sides[when] = (struct compare_side){report, labels[when], .took_turns = true};
    }
    struct comparison *comparison =
        compare_reports(arena, &sides[BEFORE], &sides[AFTER], options, err);
    if (comparison) {
        comparison->measured = true;
        comparison->complete = !cut_short;
    }
    return comparison;
}

static struct comparison *compare_what_finished(struct arena *arena, struct results *results,
                                                const char *const labels[2],
                                                struct compare_options options,
                                                const struct error *failure)
{
    struct error headline = *failure;
    headline.text[strcspn(headline.text, "\n")] = '\0';
    struct error ignored;
    options.allow_mismatch = true;
    struct comparison *comparison =
        compare_kernels(arena, results, labels, &options, &headline, &ignored);
    if (comparison)
        comparison->error = arena_strdup(arena, failure->text);
    return comparison;
}

struct comparison *rounds_compare(struct runner *runner, const char *const labels[2],
                                  struct compare_options options, struct error *err)
{
    struct results *results = &runner->results;
    for (options.round = 1;; options.round++) {
        if (!runner_run_round(runner, err))
            return compare_what_finished(results->arena, results, labels, options, err);
        struct comparison *comparison =
            compare_kernels(results->arena, results, labels, &options, NULL, err);
        if (!comparison || options.round == options.rounds || !comparison->needs_runs)
            return comparison;
        /* Every case has run on both kernels, so the comparison has the plan's, in its order. */
        for (size_t i = 0; i < comparison->cases.count; i++)
            if (comparison->cases.items[i].verdict == VERDICT_INCONCLUSIVE)
                runner->plan->cases[i].runs_wanted *= 2;
    }
}
