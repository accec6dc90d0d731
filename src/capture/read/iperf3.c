#include "base/parse.h"
#include "capture/read/formats.h"
#include "capture/read/iperf3_json.h"

#define STAT(member, ...) FIELD(iperf3_stats, member, __VA_ARGS__)
static CODEC(iperf3_stats, STAT(socket), STAT(seconds), STAT(bytes), STAT(bits_per_second),
             STAT(retransmits), STAT(snd_cwnd), STAT(snd_wnd), STAT(rtt), STAT(min_rtt),
             STAT(omitted), STAT(sender, ONLY_IF(iperf3_stats, has_sender)));
static CODEC(iperf3_interval, LIST(iperf3_interval, streams, iperf3_stats));
static CODEC(iperf3_totals, NESTED(iperf3_totals, sender, iperf3_stats),
             NESTED(iperf3_totals, receiver, iperf3_stats));
static CODEC(iperf3_stream, FIELD(iperf3_stream, socket), FIELD(iperf3_stream, local_port),
             FIELD(iperf3_stream, remote_port), FIELD(iperf3_stream, local_host),
             FIELD(iperf3_stream, remote_host));
static CODEC(iperf3_settings, FIELD(iperf3_settings, protocol), FIELD(iperf3_settings, reverse),
             FIELD(iperf3_settings, target_bitrate), FIELD(iperf3_settings, fqrate));
static CODEC(iperf3_start, LIST(iperf3_start, connected, iperf3_stream),
             FIELD(iperf3_start, version), FIELD(iperf3_start, tcp_mss_default),
             FIELD(iperf3_start, tcp_mss), FIELD(iperf3_start, sock_bufsize),
             FIELD(iperf3_start, sndbuf_actual), FIELD(iperf3_start, target_bitrate),
             FIELD(iperf3_start, cookie),
             FIELD(iperf3_start, accepted_connection, ONLY_IF(iperf3_start, at_server)),
             NESTED(iperf3_start, test_start, iperf3_settings));
static CODEC(iperf3_cpu, FIELD(iperf3_cpu, host_total), FIELD(iperf3_cpu, remote_total));
static CODEC(iperf3_end, LIST(iperf3_end, streams, iperf3_totals),
             NESTED(iperf3_end, cpu_utilization_percent, iperf3_cpu),
             FIELD(iperf3_end, sender_tcp_congestion, NULLABLE));
static CODEC(iperf3_test, NESTED(iperf3_test, start, iperf3_start),
             LIST(iperf3_test, intervals, iperf3_interval), NESTED(iperf3_test, end, iperf3_end),
             FIELD(iperf3_test, error), FIELD(iperf3_test, event), FIELD(iperf3_test, data),
             FIELD(iperf3_test, format), FIELD(iperf3_test, server_output_json));

struct iperf3_test *iperf3_blank_test(struct arena *arena)
{
    return NEW(arena, iperf3_test);
}

struct iperf3_totals *iperf3_blank_totals(struct arena *arena)
{
    return NEW(arena, iperf3_totals);
}

/* Warnings or a shell's prompt may come first, so this is the first line that opens a value. */
static const char *find_json(const char *text)
{
    for (const char *at = text; at; at = strchr(at, '\n')) {
        at += strspn(at, " \t\n");
        const char *inside = at + strspn(at, "[{ \t\n");
        if (memchr(at, '{', inside - at) && strchr("\"/#", *inside))
            return at;
        at = inside;
    }
    return NULL;
}

bool iperf3_recognises(const char *text)
{
    const char *json = find_json(text);
    return json && (json == text + strspn(text, " \t\n") || strstr(json, "\"connected\""));
}

/* --json-stream-full-output gives the events, and then the whole test again. */
static bool repeats_events(const struct iperf3_log *log, const struct iperf3_test *value)
{
    const struct iperf3_test *last =
        log->tests.count ? &log->tests.items[log->tests.count - 1] : NULL;
    return last && *last->event && *value->start.cookie &&
           strcmp(last->start.cookie, value->start.cookie) == 0;
}

static void add_value(struct iperf3_log *log, const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        add_value(log, json_array_get(json, i));
    if (json_is_array(json) || log->tests.count > IPERF_MAX_STREAMS)
        return;
    struct arena *arena = log->arena;
    const struct iperf3_test *value = DECODE(arena, iperf3_test, json, NULL);
    log->tests.count -= !*value->event && repeats_events(log, value);
    if (!*value->event || strcmp(value->event, "start") == 0 || !log->tests.count)
        *LIST_ADD(arena, &log->tests) = *value;
    struct iperf3_test *test = &log->tests.items[log->tests.count - 1];
    if (strcmp(value->event, "start") == 0)
        test->start = *DECODE(arena, iperf3_start, value->data, NULL);
    else if (strcmp(value->event, "interval") == 0)
        *LIST_ADD(arena, &test->intervals) = *DECODE(arena, iperf3_interval, value->data, NULL);
    else if (strcmp(value->event, "end") == 0)
        test->end = *DECODE(arena, iperf3_end, value->data, NULL);
    else if (strcmp(value->event, "server_output_json") == 0)
        test->server_output_json = value->data;
    else if (strcmp(value->event, "error") == 0)
        test->error = json_string_value(value->data) ?: "";
}

/* A server, or --logfile, writes one test after another. */
static bool parse_log(struct iperf3_log *log, const char *text, struct texts *warnings,
                      struct error *err)
{
    const char *at = find_json(text);
    if (at && !parse_fits(at, PARSE_MAX_BYTES, err))
        return false;
    for (json_error_t problem; at; at = find_json(at + problem.position)) {
        json_auto_t *value = json_loads(at, JSON_DISABLE_EOF_CHECK, &problem);
        if (!value)
            break;
        add_value(log, value);
    }
    if (at && log->tests.count) {
        *LIST_ADD(log->arena, warnings) =
            "the JSON is cut off or damaged; the results cover its start";
    } else if (at) {
        json_auto_t *value = parse_lenient(at, 0, err);
        if (!value)
            return false;
        add_value(log, value);
    }
    return true;
}

/* Gives each stream its entries in the intervals, and its totals. */
static bool sort_by_socket(struct arena *arena, struct iperf3_test *test, struct error *err)
{
    struct iperf3_stream *table = NULL, *found;
    const struct iperf3_totals *blank = NEW(arena, iperf3_totals);
    LIST_EACH (stream, &test->start.connected) {
        stream->totals = blank;
        HASH_REPLACE(hh, table, socket, sizeof(double), stream, found);
    }
    LIST_EACH (interval, &test->intervals) {
        LIST_EACH (stats, &interval->streams) {
            HASH_FIND(hh, table, &stats->socket, sizeof(double), found);
            if (found)
                *LIST_ADD(arena, &found->intervals) = stats;
        }
    }
    LIST_EACH (totals, &test->end.streams) {
        HASH_FIND(hh, table, &totals->sender.socket, sizeof(double), found);
        if (found)
            found->totals = totals;
    }
    const bool distinct = HASH_COUNT(table) == test->start.connected.count;
    HASH_CLEAR(hh, table);
    return distinct ||
           fail(err, STATUS_USAGE, "start.connected gives two streams one socket's number");
}

static bool check_test(const struct iperf3_test *test, struct error *err)
{
    const struct iperf3_start *start = &test->start;
    if (strncmp(test->format, "tcpbench-", 9) == 0)
        return fail(err, STATUS_USAGE, "this is tcpbench's own output; use `tcpbench show`");
    if (*start->test_start.protocol && strcasecmp(start->test_start.protocol, "TCP") != 0)
        return fail(err, STATUS_USAGE, "iperf3 tested %s, not TCP", start->test_start.protocol);
    if (start->connected.count && start->connected.items[0].socket >= 0 && test->intervals.count)
        return true;
    if (test->from_text)
        return fail(err, STATUS_USAGE,
                    "this looks like iperf's output, but no line has a stream's number, an "
                    "interval and a rate");
    if (*test->error)
        return fail(err, STATUS_USAGE, "iperf3 measured nothing: %s", test->error);
    return fail(
        err, STATUS_USAGE,
        "this JSON is not iperf3's: it lacks intervals, or a socket's number in start.connected");
}

/* With --get-server-output, the client of a reverse test has the sender's intervals too. */
static void take_from_server(struct arena *arena, struct iperf3_test *test)
{
    struct iperf3_test *server = test->server_output_json
                                     ? DECODE(arena, iperf3_test, test->server_output_json, NULL)
                                     : NULL;
    if (!server || !sort_by_socket(arena, server, &(struct error){0}) ||
        server->start.connected.count != test->start.connected.count)
        return;
    for (size_t i = 0; i < test->start.connected.count; i++) {
        const struct iperf3_stream *theirs = &server->start.connected.items[i];
        if (theirs->intervals.count && theirs->intervals.items[0]->sender)
            test->start.connected.items[i].at_sender = theirs;
    }
}

static bool describe_log(struct iperf3_log log, struct analysis *analysis,
                         const struct connection_filter *filter, struct error *err)
{
    struct arena *arena = log.arena;
    size_t streams = 0;
    LIST_EACH (test, &log.tests)
        streams += MAX(test->start.connected.count, 1);
    if (streams > IPERF_MAX_STREAMS)
        return fail(err, STATUS_USAGE, "holds more streams or tests than the limit of %d; split it",
                    IPERF_MAX_STREAMS);
    uint64_t index = 0; /* counts the streams of all tests */
    struct error fault = {STATUS_USAGE, "this JSON holds no test of iperf3's"};
    LIST_EACH (test, &log.tests) {
        if (!check_test(test, &fault) || !sort_by_socket(arena, test, &fault)) {
            texts_addf(arena, &analysis->warnings, "test %td is left out: %s",
                       test - log.tests.items + 1, fault.text);
            continue;
        }
        take_from_server(arena, test);
        if (*test->error)
            texts_addf(arena, &analysis->warnings, "iperf3 reported: %s", test->error);
        LIST_EACH (stream, &test->start.connected) {
            const struct analysis_endpoint ends[2] = {{stream->local_host, stream->local_port},
                                                      {stream->remote_host, stream->remote_port}};
            if (!filter_admits(filter, index++, ends))
                continue;
            struct analysis_connection *out =
                LIST_ADD_NEW(arena, &analysis->connections, analysis_connection);
            out->index = index - 1;
            iperf3_describe(arena, test, stream, ends, out);
        }
    }
    ranking_sort_described(analysis);
    return index || fail(err, fault.status, "%s", fault.text);
}

bool iperf3_read(struct arena *arena, struct analysis *analysis, char *text,
                 const struct tracker_options *options, struct error *err)
{
    struct iperf3_log log = {arena};
    analysis->source.kind = INPUT_IPERF3;
    return parse_log(&log, text, &analysis->warnings, err) &&
           describe_log(log, analysis, &options->filter, err);
}

bool iperf_text_read(struct arena *arena, struct analysis *analysis, char *text,
                     const struct tracker_options *options, struct error *err)
{
    struct iperf3_log log = {arena};
    analysis->source.kind = INPUT_IPERF_TEXT;
    iperf_text_parse(&log, text);
    LIST_EACH (test, &log.tests)
        if (test->start.connected.count > IPERF_MAX_TEXT_STREAMS)
            return fail(err, STATUS_USAGE, "a test has more streams than the limit of %d",
                        IPERF_MAX_TEXT_STREAMS);
    return describe_log(log, analysis, &options->filter, err);
}
