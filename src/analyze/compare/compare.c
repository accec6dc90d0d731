#include "analyze/compare/parts.h"

#include "base/suggest.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

#define ERROR_RATE 0.05
#define COUNTED_THRESHOLD 0.005
#define REAL_THRESHOLD 0.05

/* Fills the metric's criterion from NAME[:THRESHOLD]. */
static bool name_metric(struct criterion *criteria, const char *text, struct error *err)
{
    AUTO_FREE const char **names = xcalloc(metric_count() + 1, sizeof *names);
    for (size_t m = 0; m < metric_count(); m++)
        names[m] = metric_at(m)->name;
    const size_t length = strcspn(text, ":");
    AUTO_FREE char *name = xasprintf("%.*s", (int)length, text);
    const ptrdiff_t index = suggest_choose("metric", name, names, err);
    if (index < 0)
        return false;
    struct criterion *criterion = &criteria[index];
    if (criterion->named)
        return fail(err, STATUS_USAGE, "%s is named twice", names[index]);
    criterion->decides = criterion->named = true;
    return !text[length] ||
           units_parse(QUANTITY_SHARE, text + length + 1, &criterion->threshold, err);
}

/* One for each metric, in the table's order. *threshold comes in as the default. */
static struct criterion *read_criteria(const struct compare_options *options, double *threshold,
                                       struct error *err)
{
    if (options->threshold && !units_parse(QUANTITY_SHARE, options->threshold, threshold, err)) {
        error_prefix(err, "--threshold");
        return NULL;
    }
    AUTO_FREE struct criterion *criteria = xcalloc(metric_count(), sizeof *criteria);
    for (size_t m = 0; m < metric_count(); m++)
        criteria[m] =
            (struct criterion){metric_at(m)->decides && !options->metric_count, false, *threshold};
    for (size_t i = 0; i < options->metric_count; i++) {
        if (!name_metric(criteria, options->metrics[i], err)) {
            error_prefix(err, "--metric");
            return NULL;
        }
    }
    return TAKE(criteria);
}

bool compare_check_options(const struct compare_options *options, struct error *err)
{
    double threshold = REAL_THRESHOLD;
    AUTO_FREE struct criterion *criteria = read_criteria(options, &threshold, err);
    return criteria != NULL;
}

static double default_threshold(const struct compare_side sides[SIDES])
{
    for (enum side side = BEFORE; side < SIDES; side++)
        if (strcmp(json_get_text(json_object_get(sides[side].report, "environment"), "clock"),
                   "counted") != 0)
            return REAL_THRESHOLD;
    return COUNTED_THRESHOLD;
}

/* Either may be NULL, for no verdict. */
static const char *graver(const char *a, const char *b)
{
    static const char *const ranks[] = {"regression", "inconclusive", "improvement", "unchanged"};
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        if (strcmp(a ?: "", ranks[i]) == 0 || strcmp(b ?: "", ranks[i]) == 0)
            return ranks[i];
    return NULL;
}

static void copy_members(json_t *into, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_set(into, *keys, json_object_get(from, *keys) ?: json_null());
}

static json_t *describe_side(const struct compare_side *side)
{
    json_t *object = json_object();
    json_put_text(object, "label", side->label);
    json_put_text(object, "variant", side->variant);
    json_put_text(object, "scenario",
                  json_get_text(json_object_get(side->report, "scenario"), "name"));
    copy_members(object, side->report, (const char *[]){"created", "verdict", "environment", NULL});
    return object;
}

/* Across variants, a case is known by its settings alone. */
static json_t *name_pair(const struct case_pair *pair, const struct compare_side sides[SIDES])
{
    const char *name = json_get_text(pair->cases[AFTER], "name");
    const char *variant = sides[AFTER].variant;
    if (!variant || strstr(name, variant) != name)
        return json_text(name);
    const char *settings = name + strlen(variant);
    return *settings
               ? json_text(settings + (*settings == ' '))
               : json_sprintf("%s to %s", json_get_text(pair->cases[BEFORE], "variant"), name);
}

static json_t *compare_case(const struct case_pair *pair, const struct compare_side sides[SIDES],
                            const struct criterion *criteria, double error_rate)
{
    json_t *metrics = json_object();
    const char *verdict = pair->valid ? NULL : "inconclusive";
    for (size_t m = 0; m < metric_count(); m++) {
        if (!pair_has_metric(pair, metric_at(m)))
            continue;
        json_t *metric = compare_metric(pair, metric_at(m), &criteria[m], error_rate);
        if (json_get_flag(metric, "decides"))
            verdict = graver(verdict, json_get_text(metric, "verdict"));
        json_object_set_new(metrics, metric_at(m)->name, metric);
    }

    json_t *result = json_pack("{so}", "name", name_pair(pair, sides));
    copy_members(result, pair->cases[AFTER], (const char *[]){"settings", NULL});
    json_put_text(result, "verdict", verdict);
    json_object_set_new(result, "paired", json_boolean(pair->paired));
    for (enum side side = BEFORE; side < SIDES; side++) {
        json_t *end = json_object();
        copy_members(end, pair->cases[side], (const char *[]){"variant", NULL});
        json_put_figure(end, "runs", (double)json_array_size(pair->runs[side]));
        copy_members(end, pair->valid ? json_object_get(pair->cases[side], "diagnosis") : NULL,
                     (const char *[]){"cause", "explanation", "shares", NULL});
        json_object_set_new(result, side_name(side), end);
    }
    json_object_set_new(result, "metrics", metrics);
    json_object_set_new(result, "counters", compare_counters(pair));
    json_object_set_new(result, "functions", compare_functions(pair));
    return result;
}

/* How many intervals decide. Refuses a named metric that would decide nothing. */
static bool count_tests(const struct pairing *pairing, const struct criterion *criteria,
                        size_t *tests, struct error *err)
{
    bool any_valid = false;
    for (size_t i = 0; i < pairing->count; i++)
        any_valid |= pairing->pairs[i].valid;
    *tests = 0;
    for (size_t m = 0; m < metric_count(); m++) {
        size_t cases = 0;
        for (size_t i = 0; i < pairing->count; i++)
            cases += pair_is_decided_by(&pairing->pairs[i], metric_at(m), &criteria[m]);
        if (criteria[m].named && any_valid && !cases)
            return fail(err, STATUS_USAGE, "--metric: no case has flows that give %s",
                        metric_at(m)->name);
        *tests += cases;
    }
    return true;
}

static bool check_mismatches(const json_t *comparison, const struct pairing *pairing, bool allowed,
                             struct error *err)
{
    const json_t *mismatches = json_object_get(comparison, "mismatches");
    const bool hopeless =
        !pairing->count && !json_array_size(json_object_get(comparison, "problems"));
    if (!hopeless && (allowed || !json_array_size(mismatches)))
        return true;
    error_set(err, STATUS_USAGE,
              hopeless ? "no case is on both sides" : "the two sides do not match");
    for (size_t i = 0; i < json_array_size(mismatches); i++) {
        const struct error earlier = *err;
        error_set(err, STATUS_USAGE, "%s%s %s", earlier.text, i ? ";" : ":",
                  json_string_value(json_array_get(mismatches, i)));
    }
    const struct error found = *err;
    return fail(err, STATUS_USAGE, "%s%s", found.text,
                hopeless ? "" : ". --allow-mismatch compares them all the same");
}

/* The verdict of the whole, and the change that no deciding metric would have missed. */
static void conclude(json_t *comparison)
{
    const char *verdict = NULL;
    double detectable = 0;
    bool needs_runs = false;
    size_t i;
    const json_t *one;
    json_array_foreach (json_object_get(comparison, "cases"), i, one) {
        verdict = graver(verdict, json_get_text(one, "verdict"));
        const char *name;
        const json_t *metric;
        json_object_foreach (json_object_get(one, "metrics"), name, metric) {
            if (!json_get_flag(metric, "decides"))
                continue;
            const double size = json_get_figure(metric, "detectable");
            detectable = isnan(size) ? INFINITY : fmax(detectable, size);
            needs_runs |= json_get_flag(metric, "needs_runs");
        }
    }
    json_t *problems = json_object_get(comparison, "problems");
    if (!verdict && !json_array_size(problems))
        json_append_textf(problems,
                          "none of the deciding metrics was measured; name another with --metric");
    const bool sound = !json_array_size(problems);
    json_put_text(comparison, "verdict", sound ? verdict : "inconclusive");
    json_put_figure(comparison, "detectable", sound ? detectable : NAN);
    json_object_set_new(
        comparison, "needs_runs",
        json_boolean(sound && needs_runs && compare_status(comparison) == STATUS_INVALID));
}

json_t *compare_reports(const struct compare_side *before, const struct compare_side *after,
                        const struct compare_options *options, struct error *err)
{
    const struct compare_side sides[SIDES] = {*before, *after};
    double threshold = default_threshold(sides);
    AUTO_FREE struct criterion *criteria = read_criteria(options, &threshold, err);
    if (!criteria)
        return NULL;
    json_auto_t *comparison =
        json_pack("{ss sn sn sn so so s[] s[] s[]}", "format", "tcpbench-comparison/1", "verdict",
                  "detectable", "needs_runs", "before", describe_side(before), "after",
                  describe_side(after), "problems", "mismatches", "notes");
    AUTO(pairing) *pairing = pairing_new(sides, comparison, err);
    size_t tests;
    if (!pairing || !check_mismatches(comparison, pairing, options->allow_mismatch, err) ||
        !count_tests(pairing, criteria, &tests, err))
        return NULL;

    /* Bonferroni's split: all the intervals of all the looks hold together 95 times in 100. */
    const unsigned looks = MAX(options->looks, 1);
    const double error_rate = ERROR_RATE / looks / (double)MAX(tests, 1);
    json_object_set_new(comparison, "method",
                        json_pack("{so si si si sf}", "threshold", json_figure(threshold), "look",
                                  (int)MAX(options->look, 1), "looks", (int)looks, "tests",
                                  (int)tests, "confidence", 1 - error_rate));
    json_t *cases = json_array();
    for (size_t i = 0; i < pairing->count; i++)
        json_array_append_new(cases, compare_case(&pairing->pairs[i], sides, criteria, error_rate));
    json_object_set_new(comparison, "cases", cases);
    conclude(comparison);
    return TAKE(comparison);
}

enum status compare_status(const json_t *comparison)
{
    const char *verdict = json_get_text(comparison, "verdict");
    if (strcmp(verdict, "regression") == 0)
        return STATUS_FAILED;
    return strcmp(verdict, "inconclusive") == 0 ? STATUS_INVALID : STATUS_OK;
}

bool compare_wants_more_runs(const json_t *comparison)
{
    return json_get_flag(comparison, "needs_runs");
}
