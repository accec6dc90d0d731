#include "capture/capture.h"
#include "cli/outputs.h"
#include "render/render.h"

#include <string.h>

struct analyze_options {
    struct output_options outputs;
    const char *host, *port, *index;
};

#define AT(field) offsetof(struct analyze_options, field)

static const struct option_row filter_rows[] = {
    {"host", 0, OPTION_TEXT, AT(host), "ADDRESS", "only connections with this host at either end"},
    {"port", 0, OPTION_TEXT, AT(port), "PORT", "only connections with this port at either end"},
    {"index", 0, OPTION_TEXT, AT(index), "N", "only connection #N"},
    {0},
};

static bool parse_filter(const struct analyze_options *options, struct connection_filter *filter,
                         struct error *err)
{
    unsigned long port = 0, index = 0;
    if (!option_number("port", options->port, 0, UINT16_MAX, &port, err) ||
        !option_number("index", options->index, 0, UINT32_MAX, &index, err))
        return false;
    *filter = (struct connection_filter){options->host, options->port, options->index, port, index};
    return true;
}

/* `connections` comes last in the document, so the rest go before its closing bracket. */
static bool write_with_rest(FILE *out, const struct document *document, void *rest,
                            struct error *err)
{
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    FILE *memory = xcheck(open_memstream(&text, &length));
    render_json(memory, document, &(struct render_options){0});
    fclose(memory);
    const char *closing = strrchr(text, ']');
    while (strchr(" \n", closing[-1]))
        closing--;
    fwrite(text, 1, closing - text, out);
    const bool written = external_sort_write(rest, out, ",\n    ", err);
    fputs(closing, out);
    return written;
}

/* An empty list would read as if all were well. */
static bool check_found(struct arena *arena, struct analysis *analysis,
                        const struct connection_filter *filter, struct error *err)
{
    if (analysis->connections.count)
        return true;
    if (filter->host || filter->by_port || filter->by_index)
        return fail(err, STATUS_USAGE,
                    "%s: no connection matches; leave the filter out to list them",
                    analysis->source.name);
    if (analysis->warnings.count)
        return fail(err, STATUS_USAGE, "%s: no TCP packet could be read: %s", analysis->source.name,
                    analysis->warnings.items[0]);
    *LIST_ADD(arena, &analysis->warnings) = "the capture holds no TCP";
    return true;
}

static bool run(struct invocation *call, struct error *err)
{
    const struct analyze_options *options = call->options;
    const struct output_options *wanted = &options->outputs;
    const bool lists_all = wanted->all || wanted->csv || wanted->junit;
    AUTO(external_sort) *rest = wanted->json ? external_sort_create() : NULL;
    struct tracker_options tracking = {.max_connections = lists_all ? SIZE_MAX : HELD_CONNECTIONS,
                                       .rest = rest,
                                       .plots = wanted->json || wanted->html};
    if (!parse_filter(options, &tracking.filter, err))
        return false;
    AUTO(outputs) *outputs = outputs_open(call, wanted, NULL, err);
    if (!outputs)
        return false;
    struct analysis *analysis = capture_analyze(call->arena, call->operands[0], &tracking, err);
    if (!analysis || !check_found(call->arena, analysis, &tracking.filter, err) ||
        (rest && !external_sort_finish(rest, err)))
        return false;
    outputs->json_writer = write_with_rest;
    outputs->json_context = rest;
    return outputs_write(outputs, &(struct document){DOCUMENT_ANALYSIS, .analysis = analysis}, err);
}

const struct command command_analyze = {
    .name = "analyze",
    .summary = "say why the connections in a capture were no faster",
    .usage =
        "analyze FILE [OPTION]...   FILE is a capture, or what tcpdump, tshark, iperf or ss print",
    .examples = "tcpbench analyze slow.pcap\n"
                "tcpbench analyze slow.pcapng.gz --port 443 --html slow.html\n"
                "tcpdump -c 10000 -s 128 -w - tcp | tcpbench analyze -",
    .groups = {{filter_rows, 0}, {output_option_rows, AT(outputs)}},
    .options_size = sizeof(struct analyze_options),
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
