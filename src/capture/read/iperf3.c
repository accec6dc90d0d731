#include "capture/read/iperf3.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/parse.h"
#include "capture/analysis.h"
#include "capture/read/iperf3_stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STREAMS 20000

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

/* --json-stream gives a test as a line for each event. */
static void add_value(json_t *tests, json_t *value)
{
    const char *event = json_get_text(value, "event");
    json_t *data = json_object_get(value, "data");
    if (json_is_array(value)) {
        json_array_extend(tests, value);
    } else if (!*event) {
        json_array_append(tests, value);
    } else {
        if (strcmp(event, "start") == 0 || !json_array_size(tests))
            json_array_append_new(tests, json_pack("{s[]}", "intervals"));
        json_t *test = json_array_get(tests, json_array_size(tests) - 1);
        if (strcmp(event, "interval") == 0)
            json_array_append(json_object_get(test, "intervals"), data);
        else
            json_object_set(test, event, data);
    }
}

/* A server, or --logfile, writes one test after another. */
static bool parse_tests(const char *text, json_t *tests, json_t *warnings, struct error *err)
{
    const char *at = find_json(text);
    if (at && !parse_fits(at, PARSE_MAX_BYTES, err))
        return false;
    while (at) {
        json_error_t problem;
        json_auto_t *value = json_loads(at, JSON_DISABLE_EOF_CHECK, &problem);
        if (!value)
            break;
        add_value(tests, value);
        at = find_json(at + problem.position);
    }
    if (at && json_array_size(tests)) {
        json_append_textf(warnings, "the JSON is cut off or damaged; the results cover its start");
    } else if (at) {
        json_auto_t *value = parse_lenient(at, 0, err);
        if (!value)
            return false;
        add_value(tests, value);
    }
    return true;
}

static bool is_admitted(const struct connection_filter *filter, uint64_t index,
                        const json_t *socket)
{
    return filter_admits(
        filter, index,
        (const char *[]){json_get_text(socket, "local_host"), json_get_text(socket, "remote_host")},
        (uint32_t[]){json_integer_value(json_object_get(socket, "local_port")),
                     json_integer_value(json_object_get(socket, "remote_port"))});
}

static int larger_first(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    const double more = json_get_figure(b, "payload_bytes") - json_get_figure(a, "payload_bytes");
    const double order =
        more != 0 ? more : json_get_figure(a, "index") - json_get_figure(b, "index");
    return (order > 0) - (order < 0);
}

static json_t *sorted_by_size(const json_t *connections)
{
    const size_t count = json_array_size(connections);
    AUTO_FREE json_t **order = xcalloc(count, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        order[i] = json_array_get(connections, i);
    qsort(order, count, sizeof(json_t *), larger_first);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, order[i]);
    return sorted;
}

static json_t *sockets_of(const json_t *test)
{
    return json_object_get(json_object_get(test, "start"), "connected");
}

static bool check_size(const json_t *tests, struct error *err)
{
    size_t streams = 0;
    for (size_t t = 0; t < json_array_size(tests); t++)
        streams += MAX(json_array_size(sockets_of(json_array_get(tests, t))), 1);
    return streams <= MAX_STREAMS ||
           fail(err, STATUS_USAGE, "holds %zu streams or tests, above the limit of %d; split it",
                streams, MAX_STREAMS);
}

struct socket_key {
    char text[32];
};

static struct socket_key key_of(const json_t *holder)
{
    struct socket_key key;
    snprintf(key.text, sizeof key.text, "%.17g", json_get_figure(holder, "socket"));
    return key;
}

/* For each socket's number, its entries in the intervals and its totals. NULL if one is there
 * twice. */
static json_t *sort_by_socket(const json_t *test)
{
    json_auto_t *streams = json_object();
    size_t i, k;
    json_t *item, *interval;
    json_array_foreach (sockets_of(test), i, item)
        json_object_set_new(streams, key_of(item).text, json_pack("{s[]}", "intervals"));
    if (json_object_size(streams) < json_array_size(sockets_of(test)))
        return NULL;
    json_array_foreach (json_object_get(test, "intervals"), i, interval)
        json_array_foreach (json_object_get(interval, "streams"), k, item)
            json_array_append(
                json_object_get(json_object_get(streams, key_of(item).text), "intervals"), item);
    json_array_foreach (json_object_get(json_object_get(test, "end"), "streams"), i, item)
        json_object_set(json_object_get(streams, key_of(json_object_get(item, "sender")).text),
                        "totals", item);
    return TAKE(streams);
}

static bool check_test(const json_t *test, struct error *err)
{
    const json_t *start = json_object_get(test, "start");
    const char *protocol = json_get_text(json_object_get(start, "test_start"), "protocol");
    if (strncmp(json_get_text(test, "format"), "tcpbench-", 9) == 0)
        return fail(err, STATUS_USAGE, "this is tcpbench's own output; use `tcpbench show`");
    if (*protocol && strcasecmp(protocol, "TCP") != 0)
        return fail(err, STATUS_USAGE, "iperf3 tested %s, not TCP", protocol);
    if (json_get_figure(json_array_get(json_object_get(start, "connected"), 0), "socket") >= 0 &&
        json_array_size(json_object_get(test, "intervals")))
        return true;
    if (*json_get_text(test, "error"))
        return fail(err, STATUS_USAGE, "iperf3 measured nothing: %s", json_get_text(test, "error"));
    return fail(
        err, STATUS_USAGE,
        "this JSON is not iperf3's: it lacks intervals, or a socket's number in start.connected");
}

/* `index` counts the streams of all tests. */
static bool add_streams(const json_t *test, const struct connection_filter *filter, uint64_t *index,
                        json_t *connections, struct error *err)
{
    json_auto_t *streams = sort_by_socket(test);
    if (!streams)
        return fail(err, STATUS_USAGE, "start.connected gives two streams one socket's number");
    for (size_t s = 0; s < json_array_size(sockets_of(test)); s++, ++*index) {
        const json_t *socket = json_array_get(sockets_of(test), s);
        const json_t *own = json_object_get(streams, key_of(socket).text);
        if (!is_admitted(filter, *index, socket))
            continue;
        json_t *connection = json_pack("{sI}", "index", (json_int_t)*index);
        iperf3_describe_stream(&(struct iperf3_stream){test, socket,
                                                       json_object_get(own, "intervals"),
                                                       json_object_get(own, "totals")},
                               connection);
        json_array_append_new(connections, connection);
    }
    return true;
}

json_t *iperf3_analyze(const char *text, const char *name, const struct connection_filter *filter,
                       struct error *err)
{
    json_auto_t *analysis = analysis_create(name, "iperf3");
    json_auto_t *tests = json_array();
    json_auto_t *connections = json_array();
    json_t *warnings = json_object_get(analysis, "warnings");
    if (!parse_tests(text, tests, warnings, err) || !check_size(tests, err))
        return NULL;
    uint64_t index = 0;
    struct error fault = {0};
    for (size_t t = 0; t < MAX(json_array_size(tests), 1); t++) {
        const json_t *test = json_array_get(tests, t);
        if (!check_test(test, &fault) || !add_streams(test, filter, &index, connections, &fault))
            json_append_textf(warnings, "test %zu is left out: %s", t + 1, fault.text);
        else if (*json_get_text(test, "error"))
            json_append_textf(warnings, "iperf3 reported: %s", json_get_text(test, "error"));
    }
    if (!index) {
        *err = fault;
        return NULL;
    }
    json_put_figure(json_object_get(analysis, "source"), "connections",
                    json_array_size(connections));
    json_object_set_new(analysis, "connections", sorted_by_size(connections));
    return json_incref(analysis);
}
