/* An analysis: its largest connections, and why each was no faster. */
#include "render/summary/summary.h"

#include <math.h>
#include <string.h>

#define MAX_ROWS 10

#define MAX_STALLS 5

/* Of very many, the document may hold only the largest. */
static size_t count_connections(const json_t *analysis)
{
    const json_t *total = json_object_get(json_object_get(analysis, "source"), "connections");
    const json_int_t held = (json_int_t)json_array_size(json_object_get(analysis, "connections"));
    return (size_t)MAX(held, json_integer_value(total));
}

static void summarize_source(struct writer *writer, const json_t *analysis)
{
    const json_t *source = json_object_get(analysis, "source");
    const size_t count = count_connections(analysis);
    const double packets = json_get_figure(source, "packets");
    struct phrase phrase = {""};
    phrase_add(&phrase, "", "%s", json_get_text(source, "kind"));
    if (packets > 0)
        phrase_add(&phrase, ", ", "%s packet%s (%s of TCP)", format_count(packets).text,
                   packets == 1 ? "" : "s",
                   format_count(json_get_figure(source, "tcp_packets")).text);
    phrase_add(&phrase, ", ", "%s connection%s", format_count((double)count).text,
               count == 1 ? "" : "s");

    write_paragraph(writer, TONE_FAINT, "%s", phrase.text);
    write_texts(writer, TONE_DOUBTFUL, "Warning", json_object_get(analysis, "warnings"));
}

static void summarize_connections(struct writer *writer, const json_t *connections, size_t total)
{
    static const struct {
        const char *key, *above, *title;
        struct formatted (*format)(double value);
    } columns[] = {

        {"goodput_bps", "", "goodput", format_rate},
        {"rtt_median_s", "median", "RTT", format_seconds},
        {"retransmits", "", "retrans", format_count},
        {"payload_bytes", "", "payload", format_bytes},
        {"duration_s", "", "time", format_seconds},

    };
    struct table table = {0};
    table_column(&table, "", "#", true);
    table_column(&table, "", "sender > receiver", false);
    table_column(&table, "", "cause", false);
    for (size_t c = 0; c < COUNT_OF(columns); c++)
        table_column(&table, columns[c].above, columns[c].title, true);
    const size_t count = writer_limit(writer, json_array_size(connections), MAX_ROWS);
    for (size_t i = 0; i < count; i++) {
        const json_t *one = json_array_get(connections, i);
        table_cell(&table, TONE_STRONG, "%.0f", json_get_figure(one, "index"));
        table_cell(&table, TONE_PLAIN, "%s", describe_connection(one).text);
        table_cell(&table, tone_of_cause(cause_of(one)), "%s", cause_of(one));
        for (size_t c = 0; c < COUNT_OF(columns); c++)
            table_cell(&table, TONE_PLAIN, "%s",
                       columns[c].format(json_get_figure(one, columns[c].key)).text);
    }
    write_table(writer, &table);
    write_rest(writer, count, total, "connections, the largest");
}

static struct phrase describe_stalls(const struct writer *writer, const json_t *diagnosis)
{
    const json_t *events = json_object_get(json_object_get(diagnosis, "stalls"), "events");
    const size_t count = writer_limit(writer, json_array_size(events), MAX_STALLS);
    struct phrase phrase = {""};
    for (size_t i = 0; i < count; i++) {
        const json_t *event = json_array_get(events, i);
        phrase_add(&phrase, ", ", "%s at %s",
                   format_seconds(json_get_figure(event, "duration_s")).text,
                   format_seconds(json_get_figure(event, "start_s")).text);
        if (strcmp(json_get_text(event, "cause"), json_get_text(diagnosis, "cause")) != 0)
            phrase_add(&phrase, " ", "(%s)", json_get_text(event, "cause"));
    }
    if (count < json_array_size(events))
        phrase_add(&phrase, ", ", "and more");
    return phrase;
}

static struct phrase describe_window(const json_t *connection)
{
    const double largest = json_get_figure(connection, "window_max_bytes");
    const double zeros = json_get_figure(connection, "zero_windows");
    struct phrase phrase = {""};
    if (isfinite(largest))
        phrase_add(&phrase, "", "%s at most", format_bytes(largest).text);
    if (zeros > 0)
        phrase_add(&phrase, ", ", "zero in %s packet%s", format_count(zeros).text,
                   zeros == 1 ? "" : "s");
    return phrase;
}

void summarize_analysis(struct writer *writer, const json_t *analysis)
{
    const json_t *connections = json_object_get(analysis, "connections");
    summarize_source(writer, analysis);
    summarize_connections(writer, connections, count_connections(analysis));
    write_section(writer, "Why no faster");
    for (size_t i = 0; i < writer_limit(writer, json_array_size(connections), SUMMARY_CONNECTIONS);
         i++) {
        const json_t *one = json_array_get(connections, i);
        const json_t *diagnosis = json_object_get(one, "diagnosis");
        AUTO_FREE char *label = xasprintf("#%.0f", json_get_figure(one, "index"));
        summarize_diagnosis(writer, label, diagnosis);
        write_detail(writer, "Window", "%s", describe_window(one).text);
        write_detail(writer, "Stalls", "%s", describe_stalls(writer, diagnosis).text);
        const json_t *notes = json_object_get(one, "notes");
        for (size_t n = 0; n < json_array_size(notes); n++)
            write_detail(writer, "Note", "%s", json_string_value(json_array_get(notes, n)) ?: "");
    }
    write_section(writer, NULL);
}
