#include "analyze/summarize.h"

#include "analyze/parts.h"
#include "analyze/published.h"
#include "base/json.h"
#include "base/map.h"
#include "base/stats.h"

#include <inttypes.h>
#include <time.h>

#define WHOLE_RUN SIZE_MAX
#define MOST_NAMES 3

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

static double worst_of(const struct runs *runs, size_t flow, enum metric_id id)
{
    double worst = NAN;
    LIST_EACH (run, runs)
        worst = fmax(worst, metrics_get(metrics_of(run, flow), id));
    return worst;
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
        if (id == METRIC_CORRUPT_BYTES)
            metrics_set(&metrics, id, worst_of(runs, flow, id), reason);
        else if (valid)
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

static void gather_texts(struct arena *arena, struct report_case *one,
                         const struct scenario *scenario)
{
    AUTO(map) *problems = NULL;
    AUTO(map) *notes = NULL;
    LIST_EACH (run, &one->runs) {
        add_unseen(arena, &one->problems, &problems, &run->problems);
        add_unseen(arena, &one->notes, &notes, &run->notes);
    }
    LIST_EACH (note, &scenario->notes)
        *LIST_ADD(arena, &one->notes) = *note;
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

/* Whatever else went wrong with a run, changed payload is a failure. */
static void check_payload(struct arena *arena, struct report_case *one)
{
    const double bytes = metrics_get(&one->metrics, METRIC_CORRUPT_BYTES);
    if (isnan(bytes))
        return;
    struct check *check = LIST_ADD_NEW(arena, &one->checks, check);
    check->description = "the payload arrives intact";
    check->metric = metric_name(METRIC_CORRUPT_BYTES);
    check->measured = (struct check_value){true, bytes};
    check->max = 0;
    check->status = bytes > 0 ? CHECK_FAIL : CHECK_PASS;
    LIST_EACH (run, &one->runs)
        LIST_EACH (flow, &run->flows)
            if (flow->corrupt && !check->flow) {
                check->flow = flow->name;
                check->reason = arena_printf(
                    arena, "the first wrong byte of flow %s is at offset %.0f, with seed %" PRId64,
                    flow->name, flow->corrupt_offset, run->seed);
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
        LIST_EACH (threshold, &planned->spec->decide)
            named_numbers_set(arena, &one->decide, threshold->name, threshold->share);
        LIST_EACH (run, &one->runs)
            one->skipped = one->skipped ?: run->skipped;
        if (one->skipped) {
            by_index[i] = NULL;
            texts_addf(arena, &one->notes, "skipped: %s", one->skipped);
            continue;
        }
        gather_texts(arena, one, scenario);
        summarize_runs(arena, one, planned->spec);
        publications_compare(arena, publications, scenario->references, planned->spec, one);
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
        if (metrics_get(&one->metrics, METRIC_CORRUPT_BYTES) > 0)
            return STATUS_FAILED;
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

static struct report *summarize_scenario(struct arena *arena, const struct report_parts *parts,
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
    LIST_EACH (one, &report->cases)
        check_payload(arena, one);
    *why = outcome.unjudged;
    *status = status_of(report, &outcome);
    report->verdict = verdict_of(*status, parts->cut_short);
    return report;
}

/* A failure that was validly measured stands, whatever happened to another scenario. */
static int gravity(enum status status)
{
    return status == STATUS_FAILED ? STATUS_INVALID + 1 : (int)status;
}

static json_t *name_of_all(struct arena *arena, const struct report_parts *parts, size_t count)
{
    const size_t named = count > MOST_NAMES ? MOST_NAMES - 1 : count;
    const char *name = parts->scenario->name;
    for (size_t i = 1; i < named; i++)
        name = arena_printf(arena, "%s, %s", name, parts[i].scenario->name);
    if (named < count)
        name = arena_printf(arena, "%s and %zu more", name, count - named);
    return arena_adopt_json(arena, json_pack("{so}", "name", json_text(name)));
}

/* The machine and the kernel are the same for all. What a CPU method excludes for any is listed. */
static struct environment shared_environment(struct arena *arena, const struct report_parts *parts,
                                             size_t count)
{
    size_t first = 0;
    while (first + 1 < count && parts[first].environment->engine == ENGINE_AUTO)
        first++;
    struct environment shared = *parts[first].environment;
    shared.cpu_excludes = (struct texts){0};
    AUTO(map) *excluded = NULL;
    for (size_t i = first; i < count; i++) {
        const struct environment *own = parts[i].environment;
        if (own->engine == ENGINE_AUTO)
            continue;
        shared.engine = own->engine == shared.engine ? own->engine : ENGINE_AUTO;
        shared.cpu_method =
            texts_equal(own->cpu_method, shared.cpu_method) ? own->cpu_method : NULL;
        add_unseen(arena, &shared.cpu_excludes, &excluded, &own->cpu_excludes);
    }
    shared.instrument = (struct named_texts){0};
    LIST_EACH (part, &parts->environment->instrument) {
        size_t users = 0;
        for (size_t i = 0; i < count; i++)
            users += named_texts_get(&parts[i].environment->instrument, part->name) != NULL;
        if (users == count)
            *LIST_ADD(arena, &shared.instrument) = *part;
    }
    return shared;
}

static void add_scenario(struct arena *arena, struct report *whole, const struct report *part,
                         const char *name)
{
    *LIST_ADD(arena, &whole->scenarios) = report_scenario_at(part, 0);
    LIST_EACH (one, &part->cases) {
        one->scenario = name;
        *LIST_ADD(arena, &whole->cases) = *one;
    }
    LIST_EACH (one, &part->scaling) {
        one->scenario = name;
        *LIST_ADD(arena, &whole->scaling) = *one;
    }
}

struct report *summarize_report(struct arena *arena, const struct report_parts *parts, size_t count,
                                enum status *status, struct error *why)
{
    if (count == 1)
        return summarize_scenario(arena, parts, status, why);
    struct report *whole = NEW(arena, report);
    whole->environment = shared_environment(arena, parts, count);
    whole->scenario = name_of_all(arena, parts, count);
    for (size_t i = 0; i < count; i++) {
        enum status own;
        struct error unjudged;
        const struct report *part = summarize_scenario(arena, &parts[i], &own, &unjudged);
        add_scenario(arena, whole, part, parts[i].scenario->name);
        if (i > 0 && gravity(own) <= gravity(*status))
            continue;
        *status = own;
        *why = unjudged;
        whole->verdict = part->verdict;
        whole->complete = part->complete;
        whole->error = part->error;
        whole->created = part->created;
    }
    return whole;
}
