/* An analysis: its largest connections, and why each was no faster. */
#include "render/summary/summary.h"

#include <math.h>
#include <string.h>

#define MAX_ROWS 10
#define MAX_STALLS 5

static struct phrase describe_endpoint(const struct analysis_endpoint *end)
{
    const char *address = end->address && *end->address ? end->address : "?";
    struct phrase phrase = phrase_of(strchr(address, ':') ? "[%s]" : "%s", address);
    if (isfinite(end->port))
        phrase_add(&phrase, ":", "%.0f", end->port);
    return phrase;
}

struct phrase describe_connection(const struct analysis_connection *connection)
{
    return phrase_of("%s > %s", describe_endpoint(&connection->sender).text,
                     describe_endpoint(&connection->receiver).text);
}

static struct phrase describe_source(const struct analysis_source *source, size_t connections)
{
    struct phrase phrase = phrase_of("%s", input_kind_name(source->kind) ?: "");
    if (source->packets > 0)
        phrase_add(&phrase, ", ", "%s (%s of TCP)", phrase_of_count(source->packets, "packet").text,
                   format_count(source->tcp_packets).text);
    phrase_add(&phrase, ", ", "%s", phrase_of_count((double)connections, "connection").text);
    return phrase;
}

static void summarize_connections(struct writer *writer, const struct analysis *analysis,
                                  size_t total)
{
    struct table table = {writer->arena,
                          {{"#", true},
                           {"sender > receiver"},
                           {"cause"},
                           {"goodput", true},
                           {"RTT", true, "median"},
                           {"retrans", true},
                           {"payload", true},
                           {"time", true}}};
    for (size_t i = 0; i < writer_limit(writer, analysis->connections.count, MAX_ROWS); i++) {
        const struct analysis_connection *one = &analysis->connections.items[i];
        table_add(&table, TONE_STRONG, phrase_of("%.0f", one->index).text);
        table_add(&table, TONE_PLAIN, describe_connection(one).text);
        table_add(&table, tone_of_cause(cause_of(one->diagnosis)),
                  describe_diagnosis(one->diagnosis).text);
        table_add(&table, TONE_PLAIN, format_rate(one->goodput_bps).text);
        table_add(&table, TONE_PLAIN, format_seconds(one->rtt_median_s).text);
        table_add(&table, TONE_PLAIN, format_count(one->retransmits).text);
        table_add(&table, TONE_PLAIN, format_bytes(one->payload_bytes).text);
        table_add(&table, TONE_PLAIN, format_seconds(one->duration_s).text);
    }
    write_table(writer, &table, total, "connections, the largest");
}

static void write_stalls(struct writer *writer, const struct diagnosis *diagnosis)
{
    const struct cause_spans *events = &diagnosis->stalls->events;
    const size_t count = writer_limit(writer, events->count, MAX_STALLS);
    struct phrase phrase = {""};
    for (size_t i = 0; i < count; i++) {
        const struct cause_span *event = &events->items[i];
        if (strlen(phrase.text) > sizeof phrase.text / 2) { /* --all lists hundreds */
            write_detail(writer, "Stalls", phrase.text);
            *phrase.text = '\0';
        }
        phrase_add(&phrase, ", ", "%s at %s", format_seconds(event->duration_s).text,
                   format_seconds(event->start_s).text);
        if (event->cause != diagnosis->cause)
            phrase_add(&phrase, " ", "(%s)", cause_name(event->cause));
    }
    if (count < events->count)
        phrase_add(&phrase, ", ", "and more");
    write_detail(writer, "Stalls", phrase.text);
}

static void explain_connection(struct writer *writer, const struct analysis_connection *one)
{
    summarize_diagnosis(writer, phrase_of("#%.0f", one->index).text, one->diagnosis);
    struct phrase window = {""};
    if (isfinite(one->window_max_bytes))
        phrase_add(&window, "", "%s at most", format_bytes(one->window_max_bytes).text);
    if (one->zero_windows > 0)
        phrase_add(&window, ", ", "zero in %s", phrase_of_count(one->zero_windows, "packet").text);
    write_detail(writer, "Window", window.text);
    if (one->diagnosis && one->diagnosis->stalls)
        write_stalls(writer, one->diagnosis);
    LIST_EACH (note, &one->notes)
        write_detail(writer, "Note", *note);
}

/* Each kind of trouble, by its worst connection. */
static void summarize_trouble(struct writer *writer, const struct analysis *analysis)
{
    struct table table = {writer->arena,
                          {{"connections", true},
                           {""},
                           {"cause"},
                           {"#", true, "the worst"},
                           {"sender > receiver"},
                           {"stood still", true}}};
    const size_t count = writer_limit(writer, analysis->trouble.count, MAX_ROWS);
    for (size_t i = 0; i < count; i++) {
        const struct trouble_group *group = &analysis->trouble.items[i];
        table_add(&table, TONE_STRONG, format_count(group->connections).text);
        table_add(&table, TONE_BAD,
                  stored_name_or(group->stored, "trouble", trouble_name(group->trouble) ?: ""));
        table_add(&table, TONE_PLAIN, describe_diagnosis(group->worst->diagnosis).text);
        table_add(&table, TONE_PLAIN, phrase_of("%.0f", group->worst->index).text);
        table_add(&table, TONE_PLAIN, describe_connection(group->worst).text);
        table_add(&table, TONE_PLAIN,
                  group->worst->stalled_s > 0 ? format_seconds(group->worst->stalled_s).text : "-");
    }
    write_section(writer, "Stalled or failed");
    write_table(writer, &table, analysis->trouble.count, "kinds");
    for (size_t i = 0; i < writer_limit(writer, count, SUMMARY_CONNECTIONS); i++) {
        const struct analysis_connection *worst = analysis->trouble.items[i].worst;
        bool follows = false;
        for (size_t k = 0;
             k < writer_limit(writer, analysis->connections.count, SUMMARY_CONNECTIONS); k++)
            follows |= analysis->connections.items[k].index == worst->index;
        if (!follows)
            summarize_diagnosis(writer, phrase_of("#%.0f", worst->index).text, worst->diagnosis);
    }
    write_section(writer, "The largest");
}

void summarize_analysis(struct writer *writer, const struct analysis *analysis)
{
    /* Of very many, the document may hold only the largest. */
    const size_t held = analysis->connections.count;
    const size_t total = (size_t)fmin(fmax(analysis->source.connections, (double)held), 0x1p53);
    write_paragraph(writer, TONE_FAINT, describe_source(&analysis->source, total).text);
    write_texts(writer, TONE_DOUBTFUL, "Warning", &analysis->warnings);
    if (analysis->trouble.count && total > SUMMARY_CONNECTIONS)
        summarize_trouble(writer, analysis);
    summarize_connections(writer, analysis, total);
    write_section(writer, "Why no faster");
    for (size_t i = 0; i < writer_limit(writer, held, SUMMARY_CONNECTIONS); i++)
        explain_connection(writer, &analysis->connections.items[i]);
    write_section(writer, NULL);
}
