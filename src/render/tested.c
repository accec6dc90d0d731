/*
 * The block for a commit message: at most 72 columns, and every line after the first indented, so
 * that git takes none for a comment or for the start of the patch.
 */
#include "render/summary/summary.h"

#include "model/load.h"
#include "model/metric.h"

#include <string.h>

#define COLUMNS 72
#define MAX_CASES 6
#define MAX_FUNCTIONS 3

static void write_changes(struct writer *writer, const json_t *one)
{
    struct table table = {0};
    table_column(&table, "", "", false);
    static const char *const titles[] = {"before", "after", "change", "interval"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_column(&table, "", titles[i], true);
    const char *name;
    const json_t *metric;
    json_object_foreach (json_object_get(one, "metrics"), name, metric) {
        const struct metric *known = metric_find(name);

        if (!json_get_flag(metric, "decides"))
            continue;
        /* "CPU/KiB" leaves room for the interval. */
        const char *label = label_of_metric(name);
        const char *per = strstr(label, " per ");
        table_cell(&table, TONE_PLAIN, "%.*s%s%s",
                   (int)(per ? (size_t)(per - label) : strlen(label)), label, per ? "/" : "",
                   per ? per + strlen(" per ") : "");
        table_cell(&table, TONE_PLAIN, "%s",
                   metric_format(known, json_get_figure(metric, "before")).text);
        table_cell(&table, TONE_PLAIN, "%s",
                   metric_format(known, json_get_figure(metric, "after")).text);
        table_cell(&table, TONE_PLAIN, "%s",
                   describe_change(json_get_figure(metric, "change")).text);
        table_cell(&table, TONE_PLAIN, "%s", describe_interval(metric).text);
    }
    write_table(writer, &table);
    summarize_drift(writer, one);
}

static void write_functions(struct writer *writer, const json_t *functions)
{
    struct phrase phrase = {""};
    for (size_t i = 0; i < MAX_FUNCTIONS; i++) {
        const json_t *function = json_array_get(functions, i);
        if (is_notable_function(function))
            phrase_add(&phrase, ", ", "%s %+.1f", json_get_text(function, "name"),
                       json_get_figure(function, "change_per_ack"));
    }
    write_item(writer, TONE_PLAIN, "Instructions per ACK", "%s", phrase.text);
}

static void write_comparison(struct writer *writer, const json_t *comparison)
{
    summarize_sides(writer, comparison);
    json_auto_t *cases = cases_by_severity(comparison);
    const size_t count = writer_limit(writer, json_array_size(cases), MAX_CASES);
    for (size_t i = 0; i < count; i++) {
        const json_t *one = json_array_get(cases, i);
        AUTO_FREE char *heading = xasprintf("%s: %s (%s)", json_get_text(one, "name"),
                                            json_get_text(one, "verdict"), describe_runs(one).text);
        write_section(writer, heading);
        write_changes(writer, one);
        write_functions(writer, json_object_get(one, "functions"));
        summarize_cause_change(writer, one);
        write_section(writer, NULL);
    }
    if (count < json_array_size(cases))
        write_item(writer, TONE_PLAIN, "Not shown", "%zu more cases",
                   json_array_size(cases) - count);
    summarize_sensitivity(writer, comparison);
}

void render_tested(FILE *out, const json_t *document, const struct render_options *options)
{
    const struct render_options narrow = {.columns = COLUMNS, .all = options->all};
    struct writer writer = {&terminal_ops, out, &narrow, .margin = 2};
    AUTO_FREE char *subject = xasprintf("tcpbench %s", document_subject(document));
    fputs("Tested:\n", out);
    write_title(&writer, subject, headline_verdict(document));
    if (document_kind(document) == DOCUMENT_ANALYSIS) {
        summarize_analysis(&writer, document);
    } else if (document_kind(document) == DOCUMENT_COMPARISON) {
        write_comparison(&writer, document);
    } else {
        if (json_object_get(document, "comparison"))
            write_comparison(&writer, json_object_get(document, "comparison"));
        else
            summarize_report_results(&writer, document);
        summarize_checks(&writer, document);
    }
}
