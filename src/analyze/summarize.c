#include "analyze/summarize.h"

#include "analyze/expect.h"
#include "analyze/goodput_model.h"
#include "analyze/published.h"
#include "analyze/scaling.h"
#include "base/map.h"
#include "base/stats.h"

#include <math.h>
#include <time.h>

#define WHOLE_RUN SIZE_MAX

static const struct metrics *metrics_of(const struct run *run, size_t flow)
{
    static const struct metrics none;
    if (flow == WHOLE_RUN)
        return &run->metrics;
    return flow < run->flows.count ? &run->flows.items[flow].metrics : &none;
}

/* Null if any run lacks it: the median of the rest would flatter, as for unfinished transfers. */
static double median_of(const struct runs *runs, size_t flow, enum metric_id id)
{
    AUTO_FREE double *values = xcalloc(runs->count, sizeof *values);
    for (size_t i = 0; i < runs->count; i++) {
        values[i] = metrics_get(metrics_of(&runs->items[i], flow), id);
        if (isnan(values[i]))
            return NAN;
    }
    return stats_median(values, runs->count);
}

static struct metrics medians(const struct runs *runs, size_t flow, bool valid)
{
    struct metrics metrics = {0};
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        if (!metrics_of(runs->items, flow)->has[id])
            continue;
        const char *reason = NULL;
        LIST_EACH (run, runs)
            reason = reason ?: metrics_of(run, flow)->absent.of[id];
        if (valid)
            metrics_set(&metrics, id, median_of(runs, flow, id), reason);
        else
            metrics_set(&metrics, id, NAN, reason ?: "the measurement is invalid");
    }
    return metrics;
}

/* The one whose goodput is nearest to the median. */
static const struct run *typical_run(const struct runs *runs)
{
    const double median = median_of(runs, WHOLE_RUN, METRIC_GOODPUT_BPS);
    const struct run *best = runs->items;
    LIST_EACH (run, runs)
        if (fabs(metrics_get(&run->metrics, METRIC_GOODPUT_BPS) - median) <
            fabs(metrics_get(&best->metrics, METRIC_GOODPUT_BPS) - median))
            best = run;
    return best;
}

static void add_unseen(struct arena *arena, struct texts *texts, struct map **seen,
                       const struct texts *more)
{
    LIST_EACH (text, more)
        if (map_add(seen, *text))
            *LIST_ADD(arena, texts) = *text;
}

static void gather_texts(struct arena *arena, struct report_case *one, const json_t *scenario_notes)
{
    AUTO(map) *problems = NULL;
    AUTO(map) *notes = NULL;
    LIST_EACH (run, &one->runs) {
        add_unseen(arena, &one->problems, &problems, &run->problems);
        add_unseen(arena, &one->notes, &notes, &run->notes);
    }
    for (size_t i = 0; i < json_array_size(scenario_notes); i++)
        *LIST_ADD(arena, &one->notes) = json_string_value(json_array_get(scenario_notes, i));
}

/* What an invalid run seems to show may be the bench's doing, so it names no cause. */
static struct diagnosis *trusted(struct arena *arena, struct diagnosis *diagnosis, bool valid)
{
    if (valid || !diagnosis)
        return diagnosis;
    diagnosis = NEW(arena, diagnosis);
    diagnosis->explanation = "The measurement is invalid, so no cause is named.";
    diagnosis->advice = "Fix the problem that the report names, and run again.";
    return diagnosis;
}

static void summarize_runs(struct arena *arena, struct report_case *one,
                           const struct case_spec *spec)
{
    const struct run *typical = typical_run(&one->runs);
    one->valid = !one->problems.count;
    one->metrics = medians(&one->runs, WHOLE_RUN, one->valid);
    one->diagnosis = trusted(arena, typical->diagnosis, one->valid);
    if (one->valid)
        goodput_models_add(arena, spec, typical, one);
    LIST_ALLOC(arena, &one->flows, typical->flows.count);
    for (size_t i = 0; i < one->flows.count; i++) {
        const struct run_flow *flow = &typical->flows.items[i];
        one->flows.items[i] = (struct run_flow){
            .name = flow->name,
            .group = flow->group,
            .type = flow->type,
            .from = flow->from,
            .to = flow->to,
            .cc = flow->cc,
            .metrics = medians(&one->runs, i, one->valid),
            .diagnosis = trusted(arena, flow->diagnosis, one->valid),
        };
    }
}

/* `by_index` gets each of the scenario's cases that was measured. */
static void add_cases(struct arena *arena, const struct report_parts *parts, struct report *report,
                      struct report_case **by_index)
{
    const struct scenario *scenario = parts->scenario;
    const struct publications publications = publications_load(arena);
    LIST_ALLOC(arena, &report->cases, scenario->case_count);
    report->cases.count = 0;
    for (size_t i = 0; i < scenario->case_count; i++) {
        const struct scenario_case *planned = &scenario->cases[i];
        if (!parts->runs[i].count)
            continue;
        struct report_case *one = by_index[i] = LIST_ADD_NEW(arena, &report->cases, report_case);
        one->name = planned->name;
        one->variant = planned->variant;
        one->settings = planned->settings;
        one->runs = parts->runs[i];
        gather_texts(arena, one, scenario->notes);
        summarize_runs(arena, one, planned->spec);
        publications_compare(arena, publications, scenario->figures, planned->spec, one);
    }
}

static const char *now_text(struct arena *arena)
{
    const time_t now = time(NULL);
    struct tm parts;
    char text[32] = "";
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return arena_strdup(arena, text);
}

static enum status status_of(const struct report *report, const struct expect_outcome *outcome)
{
    LIST_EACH (one, &report->cases)
        if (!one->valid)
            return STATUS_INVALID;
    if (outcome->failed)
        return STATUS_FAILED;
    return outcome->unclear ? STATUS_INVALID : outcome->unjudged.status;
}

static enum report_verdict verdict_of(enum status status, const struct error *cut_short)
{
    if (cut_short)
        return cut_short->status == STATUS_FAILED ? REPORT_FAIL : REPORT_INVALID;
    return status == STATUS_OK        ? REPORT_PASS
           : status == STATUS_INVALID ? REPORT_INVALID
                                      : REPORT_FAIL;
}

struct report *summarize_report(struct arena *arena, const struct report_parts *parts,
                                enum status *status, struct error *why)
{
    struct report *report = NEW(arena, report);
    report->complete = !parts->cut_short;
    report->error = parts->cut_short ? arena_strdup(arena, parts->cut_short->text) : NULL;
    report->created = now_text(arena);
    report->environment = *parts->environment;
    report->scenario = parts->scenario->effective;

    AUTO_FREE struct report_case **by_index = xcalloc(parts->scenario->case_count, sizeof(void *));
    add_cases(arena, parts, report, by_index);
    scaling_add_fits(arena, report);
    const struct expect_outcome outcome = expect_check(arena, parts->scenario, by_index, report);
    *why = outcome.unjudged;
    *status = status_of(report, &outcome);
    report->verdict = verdict_of(*status, parts->cut_short);
    return report;
}
