#include "analyze/compare/parts.h"

#include "base/suggest.h"
#include "base/units.h"

#include <string.h>

#define ERROR_RATE 0.05
#define COUNTED_THRESHOLD 0.005
#define REAL_THRESHOLD 0.05

/* Fills the metric's criterion from NAME[:THRESHOLD]. */
static bool name_metric(struct criterion *criteria, const char *text, struct error *err)
{
    const size_t length = strcspn(text, ":");
    AUTO_FREE char *name = xasprintf("%.*s", (int)length, text);
    const ptrdiff_t index = suggest_choose("metric", name, metric_names, err);
    if (index < 0)
        return false;
    struct criterion *criterion = &criteria[index];
    if (criterion->named)
        return fail(err, STATUS_USAGE, "%s is named twice", metric_names[index]);
    criterion->decides = criterion->named = true;
    return !text[length] ||
           units_parse(QUANTITY_SHARE, text + length + 1, &criterion->threshold, err);
}

/* Fills one for each metric. *threshold comes in as the default. */
static bool read_criteria(const struct compare_options *options, double *threshold,
                          struct criterion criteria[METRIC_COUNT], struct error *err)
{
    if (options->threshold && !units_parse(QUANTITY_SHARE, options->threshold, threshold, err))
        return fail_in(err, "--threshold");
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        criteria[id] =
            (struct criterion){metric_at(id)->decides && !options->metric_count, false, *threshold};
    for (size_t i = 0; i < options->metric_count; i++)
        if (!name_metric(criteria, options->metrics[i], err))
            return fail_in(err, "--metric");
    return true;
}

bool compare_check_options(const struct compare_options *options, struct error *err)
{
    double threshold = REAL_THRESHOLD;
    struct criterion criteria[METRIC_COUNT];
    return read_criteria(options, &threshold, criteria, err);
}

static struct report_outline outline_report(const struct compare_side *side)
{
    return (struct report_outline){
        .label = side->label,
        .variant = side->variant,
        .scenario = report_scenario_name(side->report),
        .created = side->report->created,
        .verdict = side->report->verdict,
        .environment = side->report->environment,
    };
}

static struct case_outline outline_case(const struct case_pair *pair, enum when when)
{
    const struct diagnosis *diagnosis = pair->valid ? pair->cases[when]->diagnosis : NULL;
    return (struct case_outline){
        .variant = pair->cases[when]->variant,
        .runs = (double)pair->used[when].count,
        .cause = diagnosis ? diagnosis->cause : CAUSE_COUNT,
        .explanation = diagnosis ? diagnosis->explanation : NULL,
        .shares = diagnosis ? &diagnosis->shares : NULL,
    };
}

/* Across variants, a case is known by its settings alone. */
static const char *name_pair(struct arena *arena, const struct case_pair *pair, const char *variant)
{
    const struct report_case *after = pair->cases[AFTER];
    const char *prefix = after->scenario ? arena_printf(arena, "%s: ", after->scenario) : "";
    const char *start = arena_printf(arena, "%s%s", prefix, variant ?: "");
    if (!variant || strstr(after->name, start) != after->name)
        return after->name;
    const char *settings = after->name + strlen(start);
    if (*settings)
        return arena_printf(arena, "%s%s", prefix, settings + (*settings == ' '));
    return arena_printf(arena, "%s%s to %s", prefix, pair->cases[BEFORE]->variant ?: "", variant);
}

static void compare_case(struct arena *arena, const struct case_pair *pair,
                         const struct criterion *criteria, double error_rate,
                         struct compared_case *result)
{
    result->scenario = pair->scenario;
    result->settings = pair->cases[AFTER]->settings;
    result->verdict = pair->valid ? VERDICT_NONE : VERDICT_INCONCLUSIVE;
    result->paired = pair->paired;
    result->before = outline_case(pair, BEFORE);
    result->after = outline_case(pair, AFTER);
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        if (!pair_has_metric(pair, id))
            continue;
        result->metrics.of[id] = compare_metric(arena, pair, id, &criteria[id], error_rate);
        if (result->metrics.of[id]->decides)
            result->verdict = MAX(result->verdict, result->metrics.of[id]->verdict);
    }
    compare_evidence(arena, pair, result);
}

/* How many intervals decide. Refuses a named metric that would decide nothing. */
static bool count_tests(const struct case_pairs *pairs, const struct criterion *criteria,
                        size_t *tests, struct error *err)
{
    bool any_valid = false;
    LIST_EACH (pair, pairs)
        any_valid |= pair->valid;
    *tests = 0;
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        size_t cases = 0;
        LIST_EACH (pair, pairs)
            cases += pair_is_decided_by(pair, id, &criteria[id]);
        if (criteria[id].named && any_valid && !cases)
            return fail(err, STATUS_USAGE, "--metric: no case has flows that give %s",
                        metric_name(id));
        *tests += cases;
    }
    return true;
}

static bool check_mismatches(const struct comparison *comparison, size_t pair_count, bool allowed,
                             struct error *err)
{
    const bool hopeless = !pair_count && !comparison->problems.count;
    if (!hopeless && (allowed || !comparison->mismatches.count))
        return true;
    AUTO(arena) *arena = arena_new();
    const char *list = "";
    LIST_EACH (mismatch, &comparison->mismatches)
        list = arena_printf(arena, "%.4096s%s %s", list, *list ? ";" : ":", *mismatch);
    if (hopeless)
        return fail(err, STATUS_USAGE, "no case is on both sides%s", list);
    return fail(err, STATUS_USAGE,
                "the two sides do not match%s. --allow-mismatch compares them all the same", list);
}

/* The verdict of the whole, and the change that no deciding metric would have missed. */
static void conclude(struct arena *arena, struct comparison *comparison)
{
    enum verdict verdict = VERDICT_NONE;
    double detectable = 0;
    bool needs_runs = false;
    LIST_EACH (one, &comparison->cases) {
        verdict = MAX(verdict, one->verdict);
        for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
            const struct metric_change *metric = one->metrics.of[id];
            if (!metric || !metric->decides)
                continue;
            detectable =
                isnan(metric->detectable) ? INFINITY : fmax(detectable, metric->detectable);
            needs_runs |= metric->needs_runs;
        }
    }
    if (verdict == VERDICT_NONE && !comparison->problems.count)
        texts_addf(arena, &comparison->problems,
                   "none of the deciding metrics was measured; name another with --metric");
    const bool sound = !comparison->problems.count;
    comparison->verdict = sound ? verdict : VERDICT_INCONCLUSIVE;
    comparison->detectable = sound ? finite_or_nan(detectable) : NAN;
    comparison->needs_runs = sound && needs_runs && verdict == VERDICT_INCONCLUSIVE;
}

struct comparison *compare_reports(struct arena *arena, const struct compare_side *before,
                                   const struct compare_side *after,
                                   const struct compare_options *options, struct error *err)
{
    const struct compare_side sides[2] = {*before, *after};
    double threshold = is_counted(before) && is_counted(after) ? COUNTED_THRESHOLD : REAL_THRESHOLD;
    struct criterion criteria[METRIC_COUNT];
    struct comparison *comparison = NEW(arena, comparison);
    comparison->before = outline_report(before);
    comparison->after = outline_report(after);
    vet_reports(arena, sides, comparison);
    struct case_pairs pairs = {0};
    size_t tests;
    if (!read_criteria(options, &threshold, criteria, err) ||
        !pair_cases(arena, sides, &pairs, comparison, err) ||
        !check_mismatches(comparison, pairs.count, options->allow_mismatch, err) ||
        !count_tests(&pairs, criteria, &tests, err))
        return NULL;

    /* Bonferroni's split: all the intervals of all the rounds hold together 95 times in 100. */
    const unsigned rounds = MAX(options->rounds, 1);
    const double error_rate = ERROR_RATE / rounds / (double)MAX(tests, 1);
    comparison->method = (struct comparison_method){threshold, MAX(options->round, 1), rounds,
                                                    (double)tests, 1 - error_rate};
    LIST_EACH (pair, &pairs) {
        struct compared_case *one = LIST_ADD_NEW(arena, &comparison->cases, compared_case);
        one->name = name_pair(arena, pair, after->variant);
        compare_case(arena, pair, criteria, error_rate, one);
    }
    conclude(arena, comparison);
    return comparison;
}

enum status compare_status(const struct comparison *comparison)
{
    if (comparison->verdict == VERDICT_REGRESSION)
        return STATUS_FAILED;
    return comparison->verdict == VERDICT_INCONCLUSIVE ? STATUS_INVALID : STATUS_OK;
}
