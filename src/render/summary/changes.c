/* One case of a comparison: its metrics, its functions and its counters. */
#include "render/summary/summary.h"

#include "model/metric.h"

#include <math.h>
#include <string.h>

#define MAX_FUNCTIONS 8
#define MAX_COUNTERS 6
#define LEAST_INSTRUCTIONS 0.5

struct formatted describe_change(double change)
{
    struct formatted out = {"-"};
    const double size = fabs(change);
    if (size < 0.00005)
        return (struct formatted){"0.00%"};
    if (change >= 99)
        snprintf(out.text, sizeof out.text, "x%.3g", change + 1);
    else if (isfinite(change))
        snprintf(out.text, sizeof out.text, "%+.*f%%", size < 0.1 ? 2 : size < 1, 100 * change);
    return out;
}

struct formatted describe_size(double change)
{
    struct formatted out = describe_change(fabs(change));
    if (*out.text == '+')
        memmove(out.text, out.text + 1, sizeof out.text - 1);
    return out;
}

struct phrase describe_interval(const json_t *metric)
{
    struct phrase phrase = {""};
    if (isfinite(json_get_figure(metric, "low")))
        phrase_add(&phrase, "", "%s to %s", describe_change(json_get_figure(metric, "low")).text,
                   describe_change(json_get_figure(metric, "high")).text);
    return phrase;
}

struct phrase describe_finding(const char *name, const json_t *metric)
{
    struct phrase phrase = {""};
    const double before = json_get_figure(metric, "before");
    const double after = json_get_figure(metric, "after");
    phrase_add(&phrase, "", "%s", label_of_metric(name));
    if (isfinite(before + after))
        phrase_add(&phrase, " ", "went from %s to %s",
                   metric_format(metric_find(name), before).text,
                   metric_format(metric_find(name), after).text);
    if (isfinite(json_get_figure(metric, "change")))
        phrase_add(&phrase, ", ", "%s", describe_change(json_get_figure(metric, "change")).text);
    if (isfinite(json_get_figure(metric, "machine_change")))
        phrase_add(&phrase, " ", "net of the machine's drift");
    if (*describe_interval(metric).text)
        phrase_add(&phrase, " ", "(%s)", describe_interval(metric).text);
    phrase_add(&phrase, ": ", "%s", json_get_text(metric, "reason"));
    return phrase;
}

bool is_notable_metric(const char *name, const json_t *metric)
{
    if (json_get_flag(metric, "decides"))
        return true;
    if (!isfinite(json_get_figure(metric, "before") + json_get_figure(metric, "after")))
        return false;
    if (strcmp(name, "sender_cpu_ns_per_ack") == 0 || strcmp(name, "acks_per_s") == 0)
        return true;
    /* These only repeat goodput and the ACK rate. */
    if (strcmp(name, "delivered_bytes") == 0 || strcmp(name, "acks") == 0)
        return false;
    return !has_verdict(metric, "unchanged") && !has_verdict(metric, "inconclusive");
}

bool is_notable_function(const json_t *function)
{
    return fabs(json_get_figure(function, "change_per_ack")) >= LEAST_INSTRUCTIONS &&
           !(json_get_figure(function, "low_per_ack") <= 0 &&
             json_get_figure(function, "high_per_ack") >= 0);
}

bool is_unmeasured_metric(const char *name, const json_t *metric)
{
    return json_is_false(json_object_get(metric, "needs_runs")) &&
           !json_object_get(metric, "drift") &&
           (json_get_flag(metric, "decides") || (metric_find(name) && metric_find(name)->decides));
}

void summarize_changes(struct writer *writer, const json_t *one)
{
    struct table table = {0};
    table_column(&table, "", "metric", false);
    static const char *const figures[] = {"before", "after", "change", "interval"};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        table_column(&table, "", figures[i], true);
    table_column(&table, "", "verdict", false);
    for (int deciding = 1; deciding >= 0; deciding--) {
        const char *name;
        const json_t *metric;
        json_object_foreach (json_object_get(one, "metrics"), name, metric) {
            if (json_get_flag(metric, "decides") != deciding ||
                !(writer->options->all || is_notable_metric(name, metric)))
                continue;
            const enum tone tone = deciding ? TONE_PLAIN : TONE_FAINT;
            const char *verdict = json_get_text(metric, "verdict");
            table_cell(&table, deciding ? TONE_STRONG : tone, "%s", label_of_metric(name));
            table_cell(&table, tone, "%s",
                       metric_format(metric_find(name), json_get_figure(metric, "before")).text);
            table_cell(&table, tone, "%s",
                       metric_format(metric_find(name), json_get_figure(metric, "after")).text);
            table_cell(&table, tone, "%s", describe_change(json_get_figure(metric, "change")).text);
            table_cell(&table, tone, "%s", describe_interval(metric).text);
            table_cell(&table, deciding ? tone_of_verdict(verdict) : tone, deciding ? "%s" : "(%s)",
                       verdict);
        }
    }
    write_table(writer, &table);
    summarize_drift(writer, one);
    summarize_cause_change(writer, one);
}

void summarize_drift(struct writer *writer, const json_t *one)
{
    struct phrase phrase = {""};
    const char *name;
    const json_t *metric;
    json_object_foreach (json_object_get(one, "metrics"), name, metric)
        if (json_get_flag(metric, "decides") && isfinite(json_get_figure(metric, "machine_change")))
            phrase_add(&phrase, ", ", "%s for %s",
                       describe_change(json_get_figure(metric, "machine_change")).text,
                       label_of_metric(name));
    if (*phrase.text)
        write_item(writer, TONE_PLAIN, "Machine's drift",
                   "%s, going by its speed and load in each run. The changes are net of it.",
                   phrase.text);
}

void summarize_cause_change(struct writer *writer, const json_t *one)
{
    const json_t *after = json_object_get(one, "after");
    const char *was = json_get_text(json_object_get(one, "before"), "cause");
    if (strcmp(was, json_get_text(after, "cause")) != 0)
        write_item(writer, TONE_DOUBTFUL, "The cause changed", "from %s to %s. %s",
                   *was ? was : "none", json_get_text(after, "cause"),
                   json_get_text(after, "explanation"));
}

static struct formatted describe_instructions(const json_t *function, const char *key, bool sign)
{
    struct formatted out = {"-"};
    if (isfinite(json_get_figure(function, key)))
        snprintf(out.text, sizeof out.text, sign ? "%+.1f" : "%.1f",
                 json_get_figure(function, key));
    return out;
}

void summarize_functions(struct writer *writer, const json_t *one)
{
    struct table table = {0};
    table_column(&table, "instructions in", "function", false);
    table_column(&table, "change", "per ACK", true);
    table_column(&table, "change", "per call", true);
    table_column(&table, "before", "per call", true);
    table_column(&table, "after", "per call", true);
    size_t notable = 0;
    size_t i;
    const json_t *function;
    json_array_foreach (json_object_get(one, "functions"), i, function) {
        if (!is_notable_function(function) || (notable++ >= MAX_FUNCTIONS && !writer->options->all))
            continue;
        table_cell(&table, TONE_STRONG, "%s", json_get_text(function, "name"));
        table_cell(&table, TONE_PLAIN, "%s",
                   describe_instructions(function, "change_per_ack", true).text);
        table_cell(&table, TONE_PLAIN, "%s",
                   describe_instructions(function, "change_per_call", true).text);
        table_cell(&table, TONE_PLAIN, "%s",
                   describe_instructions(function, "before_per_call", false).text);
        table_cell(&table, TONE_PLAIN, "%s",
                   describe_instructions(function, "after_per_call", false).text);
    }
    const size_t rows = table_rows(&table);
    write_table(writer, &table);
    write_rest(writer, rows, notable, "changed functions");
}

void summarize_counters(struct writer *writer, const json_t *one)
{
    const json_t *counters = json_object_get(one, "counters");
    const size_t count = writer_limit(writer, json_array_size(counters), MAX_COUNTERS);
    struct table table = {0};
    table_column(&table, "", "TCP counter", false);
    table_column(&table, "", "host", false);
    table_column(&table, "", "before", true);
    table_column(&table, "", "after", true);
    for (size_t i = 0; i < count; i++) {
        const json_t *counter = json_array_get(counters, i);
        table_cell(&table, TONE_STRONG, "%s", json_get_text(counter, "name"));
        table_cell(&table, TONE_PLAIN, "%s", json_get_text(counter, "host"));
        table_cell(&table, TONE_PLAIN, "%s", format_count(json_get_figure(counter, "before")).text);
        table_cell(&table, TONE_PLAIN, "%s", format_count(json_get_figure(counter, "after")).text);
    }
    write_table(writer, &table);
    write_rest(writer, count, json_array_size(counters), "changed counters");
}

struct phrase describe_runs(const json_t *one)
{
    const double before = json_get_figure(json_object_get(one, "before"), "runs");
    const double after = json_get_figure(json_object_get(one, "after"), "runs");
    struct phrase phrase = {""};
    if (before == after)
        phrase_add(&phrase, "", "%.0f run%s a side%s", after, after == 1 ? "" : "s",
                   json_get_flag(one, "paired") ? ", paired by seed" : "");
    else if (isfinite(before + after))
        phrase_add(&phrase, "", "runs: %.0f before and %.0f after", before, after);
    return phrase;
}
