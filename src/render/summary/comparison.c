/* A comparison in words: the verdict and its grounds, then each case's figures and evidence. */
#include "render/summary/summary.h"

#include <math.h>
#include <string.h>

#define MAX_DETAILED_CASES 3

/* The first deciding metric that has the verdict; of unchanged ones, the one that moved
 * most. */
static const char *leading_metric(const json_t *one, const char *verdict)
{
    const char *leader = NULL;
    double largest = -1;
    const char *name;
    const json_t *metric;
    json_object_foreach (json_object_get(one, "metrics"), name, metric) {
        if (!json_get_flag(metric, "decides") || !has_verdict(metric, verdict))
            continue;
        const double size =
            has_verdict(metric, "unchanged") ? fmax(0, fabs(json_get_figure(metric, "change"))) : 0;
        if (size > largest) {
            leader = name;
            largest = size;
        }
    }
    return leader;
}

/* The first finding that has the verdict, in any case. */
static void summarize_first(struct writer *writer, const json_t *cases, const char *verdict,
                            const char *label)
{
    size_t i;
    const json_t *one;
    json_array_foreach (cases, i, one) {
        const char *name = leading_metric(one, verdict);
        if (!name)
            continue;
        const bool several = json_array_size(cases) > 1;
        write_item(
            writer, tone_of_verdict(verdict), label, "%s%s%s.",
            several ? json_get_text(one, "name") : "", several ? ": " : "",
            describe_finding(name, json_object_get(json_object_get(one, "metrics"), name)).text);
        const json_t *function = json_array_get(json_object_get(one, "functions"), 0);
        if (strstr(name, "_cpu_") && is_notable_function(function) &&
            strcmp(verdict, "inconclusive") != 0)
            write_detail(writer, "Most changed", "%s, by %+.1f instructions per ACK",
                         json_get_text(function, "name"),
                         json_get_figure(function, "change_per_ack"));
        return;
    }
}

static void summarize_grounds(struct writer *writer, const json_t *comparison)
{
    const json_t *cases = json_object_get(comparison, "cases");
    if (json_array_size(json_object_get(comparison, "problems")))
        return;
    if (has_verdict(comparison, "unchanged"))
        write_item(writer, TONE_GOOD, "Unchanged",
                   "every deciding metric stayed within its threshold.");
    summarize_first(writer, cases, "regression", "Worse");
    summarize_first(writer, cases, "improvement", "Better");
    if (has_verdict(comparison, "inconclusive"))
        summarize_first(writer, cases, "inconclusive", "Undecided");
    if (json_get_flag(comparison, "needs_runs"))
        write_detail(writer, "Advice", "take more runs with --repeat%s.",
                     isnan(json_get_figure(comparison, "detectable"))
                         ? ""
                         : ", raise --threshold, or decide on fewer metrics with --metric");
}

static void summarize_overview(struct writer *writer, const json_t *cases)
{
    struct table table = {0};
    table_column(&table, "", "case", false);
    table_column(&table, "", "verdict", false);
    table_column(&table, "", "metric", false);
    table_column(&table, "", "change", true);
    table_column(&table, "", "interval", true);
    const size_t count = writer_limit(writer, json_array_size(cases), SUMMARY_CASE_ROWS);
    for (size_t i = 0; i < count; i++) {
        const json_t *one = json_array_get(cases, i);
        const char *name = leading_metric(one, json_get_text(one, "verdict")) ?: "";
        const json_t *metric = json_object_get(json_object_get(one, "metrics"), name);
        table_cell(&table, TONE_STRONG, "%s", json_get_text(one, "name"));
        table_cell(&table, tone_of_verdict(json_get_text(one, "verdict")), "%s",
                   json_get_text(one, "verdict"));
        table_cell(&table, TONE_PLAIN, "%s", label_of_metric(name));
        table_cell(&table, TONE_PLAIN, "%s",
                   describe_change(json_get_figure(metric, "change")).text);
        table_cell(&table, TONE_PLAIN, "%s", describe_interval(metric).text);
    }
    write_table(writer, &table);
    write_rest(writer, count, json_array_size(cases), "cases");
}

void summarize_sides(struct writer *writer, const json_t *comparison)
{
    static const char *const names[] = {"Before", "After"};
    const json_t *sides[] = {json_object_get(comparison, "before"),
                             json_object_get(comparison, "after")};
    const json_t *was = json_object_get(sides[0], "environment");
    const json_t *is = json_object_get(sides[1], "environment");
    /* What the sides have in common is said once. */
    json_auto_t *common = json_copy((json_t *)is);
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)is, key, value)
        if (!json_equal(value, json_object_get(was, key)))
            json_object_del(common, key);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        json_auto_t *own = json_copy(json_object_get(sides[i], "environment"));
        json_object_foreach (common, key, value)
            json_object_del(own, key);
        struct phrase phrase = {""};
        phrase_add(&phrase, "", "%s", json_get_text(sides[i], "label"));
        phrase_add(&phrase, ", ", "%s", describe_environment(own).text);
        write_paragraph(writer, TONE_FAINT, "%s: %s", names[i], phrase.text);
    }
    write_paragraph(writer, TONE_FAINT, "%s", describe_environment(common).text);
    write_texts(writer, TONE_BAD, "Problem", json_object_get(comparison, "problems"));
    write_texts(writer, TONE_DOUBTFUL, "Mismatch", json_object_get(comparison, "mismatches"));
}

void summarize_comparison_verdict(struct writer *writer, const json_t *comparison)
{

    summarize_sides(writer, comparison);
    summarize_grounds(writer, comparison);
    if (json_array_size(json_object_get(comparison, "cases")) > 1)
        summarize_overview(writer, json_object_get(comparison, "cases"));
}

static void summarize_unmeasured(struct writer *writer, const json_t *comparison)
{
    json_auto_t *told = json_object();
    size_t i;
    const json_t *one;
    json_array_foreach (json_object_get(comparison, "cases"), i, one) {
        const char *name;
        const json_t *metric;
        json_object_foreach (json_object_get(one, "metrics"), name, metric) {
            if (!is_unmeasured_metric(name, metric) || json_object_get(told, name) ||
                json_array_size(json_object_get(comparison, "problems")))
                continue;
            json_object_set(told, name, json_true());
            write_item(writer, TONE_DOUBTFUL, "Not compared", "%s, %s", label_of_metric(name),
                       json_get_text(metric, "reason"));
        }
    }
}

/* The common threshold, and each deciding metric's own. */
static struct phrase describe_thresholds(const json_t *comparison)
{
    const double common = json_get_figure(json_object_get(comparison, "method"), "threshold");
    json_auto_t *own = json_array();
    json_auto_t *seen = json_object();
    bool common_is_used = false;
    size_t i;
    const json_t *one, *metric;
    const char *name;
    json_array_foreach (json_object_get(comparison, "cases"), i, one) {
        json_object_foreach (json_object_get(one, "metrics"), name, metric) {
            const double threshold = json_get_figure(metric, "threshold");
            if (!json_get_flag(metric, "decides"))
                continue;
            common_is_used |= threshold == common;
            json_auto_t *text = json_sprintf("%g%% for %s", 100 * threshold, label_of_metric(name));
            if (threshold != common)
                json_append_unseen(own, seen, text);
        }
    }
    struct phrase phrase = phrase_of_list(own, ", ");
    if (common_is_used)
        phrase_add(&phrase, ", otherwise ", "%g%%", 100 * common);
    return phrase;
}

void summarize_sensitivity(struct writer *writer, const json_t *comparison)
{
    const double detectable = json_get_figure(comparison, "detectable");
    struct phrase phrase = {""};
    phrase_add(&phrase, "", "%s", describe_thresholds(comparison).text);
    if (isfinite(detectable))
        phrase_add(&phrase, "; ", "smallest detectable change %s", describe_size(detectable).text);
    write_item(writer, TONE_PLAIN, "Threshold", "%s", phrase.text);
    summarize_unmeasured(writer, comparison);
}

void summarize_comparison_notes(struct writer *writer, const json_t *comparison)
{
    const json_t *method = json_object_get(comparison, "method");
    write_section(writer, "How it was compared");
    summarize_sensitivity(writer, comparison);
    const double tests = json_get_figure(method, "tests");
    const double looks = json_get_figure(method, "looks");
    if (tests > 0)
        write_item(writer, TONE_PLAIN, "Intervals",
                   "95%% together, over %.0f deciding figure%s and %s%.0f look%s. Verdicts in "
                   "brackets do not decide.",
                   tests, tests == 1 ? "" : "s", looks == 1 ? "" : "up to ", looks,
                   looks == 1 ? "" : "s");
    write_texts(writer, TONE_PLAIN, "Note", json_object_get(comparison, "notes"));
}

json_t *cases_by_severity(const json_t *comparison)
{
    static const char *const verdicts[] = {"regression", "inconclusive", "improvement", "unchanged",
                                           ""};
    json_t *sorted = json_array();
    for (size_t v = 0; v < COUNT_OF(verdicts); v++) {
        size_t i;
        json_t *one;
        json_array_foreach (json_object_get(comparison, "cases"), i, one)
            if (has_verdict(one, verdicts[v]))
                json_array_append(sorted, one);
    }
    return sorted;
}

const json_t *summarize_baseline(struct writer *writer, const json_t *report)
{
    const json_t *comparison = json_object_get(report, "comparison");
    if (!comparison)
        return NULL;
    AUTO_FREE char *heading =
        xasprintf("Against the baseline: %s", json_get_text(comparison, "verdict"));
    write_section(writer, heading);
    summarize_comparison_verdict(writer, comparison);
    write_section(writer, NULL);
    return comparison;
}

void summarize_comparison_cases(struct writer *writer, const json_t *comparison)
{
    json_auto_t *cases = cases_by_severity(comparison);
    const size_t count = writer_limit(writer, json_array_size(cases), MAX_DETAILED_CASES);
    for (size_t i = 0; i < count; i++) {
        const json_t *one = json_array_get(cases, i);
        AUTO_FREE char *heading =
            xasprintf("%s (%s)", json_get_text(one, "name"), describe_runs(one).text);
        write_section(writer, heading);
        summarize_changes(writer, one);
        summarize_functions(writer, one);
        summarize_counters(writer, one);
        write_section(writer, NULL);
    }
    write_rest(writer, count, json_array_size(cases), "cases in full");
    summarize_comparison_notes(writer, comparison);
}
