#include "run/looks.h"

#include "base/json.h"

#include <string.h>

#define SIDES 2

/* More runs of a case whose verdict is clear would only cost time. */
static bool is_open(const json_t *comparison, const struct scenario_case *planned)
{
    size_t i;
    const json_t *compared;
    json_array_foreach (json_object_get(comparison, "cases"), i, compared)
        if (strcmp(json_get_text(compared, "name"), planned->name) == 0)
            return strcmp(json_get_text(compared, "verdict"), "inconclusive") == 0;
    return true;
}

/*
 * Each run has a guest of its own, as under `run`, and the two sides take turns with the same seed.
 * On the real clock that spreads the machine's drift over both; the order ABBA cancels its trend.
 */
static bool run_look(const struct looks_plan *plan, const struct runner *runner,
                     const json_t *so_far, uint32_t runs, struct error *err)
{
    const struct scenario *scenario = plan->sessions[0]->scenario;
    AUTO_FREE struct job *jobs = xcalloc(scenario->case_count * runs, sizeof *jobs);
    AUTO_FREE struct batch *batches = xcalloc(SIDES * scenario->case_count * runs, sizeof *batches);
    size_t count = 0;
    for (size_t i = 0; i < scenario->case_count; i++) {
        if (!is_open(so_far, &scenario->cases[i]))
            continue;
        for (uint32_t repeat = (uint32_t)json_array_size(plan->sessions[0]->runs[i]); repeat < runs;
             repeat++, count++) {
            jobs[count] = (struct job){i, repeat};
            for (size_t turn = 0; turn < SIDES; turn++)
                batches[SIDES * count + turn] =
                    (struct batch){plan->sessions[(repeat + turn) % SIDES], &jobs[count], 1};
        }
    }
    return runner_run(runner, batches, SIDES * count, err);
}

static json_t *compare_sessions(const struct looks_plan *plan, unsigned look,
                                const struct error *cut_short, struct error *err)
{
    enum status status;
    struct error unjudged;
    json_auto_t *before = session_report(plan->sessions[0], cut_short, &status, &unjudged);
    json_auto_t *after = session_report(plan->sessions[1], cut_short, &status, &unjudged);
    struct compare_options options = plan->options;
    options.look = look;
    options.looks = plan->looks;
    options.allow_mismatch |= cut_short != NULL;
    json_t *comparison = compare_reports(
        &(struct compare_side){before, plan->labels[0], .took_turns = true},
        &(struct compare_side){after, plan->labels[1], .took_turns = true}, &options, err);
    json_object_set_new(comparison, "complete", json_boolean(!cut_short));
    return comparison;
}

static json_t *compare_what_finished(const struct looks_plan *plan, unsigned look,
                                     const struct error *failure)
{
    struct error headline = *failure;
    headline.text[strcspn(headline.text, "\n")] = '\0';
    struct error ignored;
    json_t *comparison = compare_sessions(plan, look, &headline, &ignored);
    json_object_set_new(comparison, "error", json_text(failure->text));
    return comparison;
}

json_t *looks_compare(const struct looks_plan *plan, const struct runner *runner, struct error *err)
{
    json_t *comparison = NULL;
    for (unsigned look = 1;; look++) {
        json_auto_t *so_far = comparison;
        if (!run_look(plan, runner, so_far, plan->first_runs << (look - 1), err))
            return compare_what_finished(plan, look, err);
        comparison = compare_sessions(plan, look, NULL, err);
        if (!comparison || look == plan->looks || !compare_wants_more_runs(comparison))
            return comparison;
    }
}
