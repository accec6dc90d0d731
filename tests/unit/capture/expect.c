#include "expect.h"

#include "base/blob.h"

#include <math.h>

static const struct tracker_options usual = {.max_connections = 16, .plots = true};

const struct analysis *analyze_packets(struct arena *arena, struct packets trace,
                                       const struct tracker_options *options)
{
    struct analysis *analysis = NEW(arena, analysis);
    AUTO(tracker) *tracker = tracker_create(arena, analysis, options ?: &usual);
    LIST_EACH (segment, &trace) {
        struct segment copy = *segment;
        tracker_add_segment(tracker, &copy);
    }
    tracker_finish(tracker);
    return analysis;
}

const struct analysis *analyze_bytes(struct arena *arena, const void *bytes, size_t length,
                                     struct error *err)
{
    AUTO_CLOSE int fd = nameless_file(bytes, length, err);
    ck_assert_int_ge(fd, 0);
    return capture_analyze(arena, descriptor_path(fd).text, &usual, err);
}

static const char *spell_spans(struct arena *arena, const struct analysis *analysis)
{
    const char *text = "";
    LIST_EACH (span, &analysis->connections.items[0].diagnosis->timeline)
        text = arena_printf(arena, "%s%s%s %.9g", text, *text ? ", " : "", cause_name(span->cause),
                            span->duration_s * 1000);
    return text;
}

/* NULL if only the last step is missing. */
static json_t *find(struct arena *arena, json_t *document, const char *path)
{
    char *rest = arena_adopt(arena, xstrdup(path));
    const char *step = strtok_r(NULL, "/.", &rest);
    json_t *at = document;
    if (*path != '/')
        at = json_array_get(json_object_get(document, "connections"), 0);
    if (*path != '/' && !json_object_get(at, step) &&
        json_object_get(json_object_get(at, "diagnosis"), step))
        at = json_object_get(at, "diagnosis");
    for (; step; step = strtok_r(NULL, ".", &rest)) {
        ck_assert_msg(at, "there is nothing on the way to %s", path);
        const long index = strtol(step, NULL, 10), count = json_array_size(at);
        if (*step == '#')
            at = arena_adopt_json(arena, json_integer(count));
        else if (json_is_array(at))
            at = json_array_get(at, index < 0 ? count + index : index);
        else
            at = json_object_get(at, step);
    }
    return at;
}

static const char *spell(struct arena *arena, const json_t *value)
{
    if (!value || json_is_string(value))
        return json_string_value(value) ?: "none";
    return arena_adopt(arena, json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12)));
}

static bool passes(const char *found, const char *test, const char *wanted)
{
    if (strcmp(test, "has") == 0 || strcmp(test, "lacks") == 0)
        return strcmp(found, "none") != 0 && !strstr(found, wanted) == (*test == 'l');
    char *found_end, *wanted_end;
    const double number = strtod(found, &found_end), bound = strtod(wanted, &wanted_end);
    if (*found_end || *wanted_end || !*found)
        return *test == '=' && strcmp(found, wanted) == 0;
    if (*test == '<' || *test == '>')
        return *test == '<' ? number < bound : number > bound;
    return fabs(number - bound) <= fabs(bound) * (*test == '~' ? 0.01 : 1e-9);
}

void expect(const struct analysis *analysis, const char *expected, const char *label)
{
    AUTO(arena) *arena = arena_new();
    json_auto_t *document = ENCODE(analysis, analysis);
    char *rest = arena_adopt(arena, xstrdup(expected));
    for (char *wanted; (wanted = strtok_r(NULL, ";", &rest));) {
        const char *path = strtok_r(NULL, " ", &wanted), *test = strtok_r(NULL, " ", &wanted);
        const char *found = strcmp(path, "spans") == 0 ? spell_spans(arena, analysis)
                                                       : spell(arena, find(arena, document, path));
        ck_assert_msg(passes(found, test, wanted), "%.700s: %s %s %s, but it is %.700s", label,
                      path, test, wanted, found);
    }
    const char *key;
    json_t *value, *first = find(arena, document, "/connections.0");
    json_object_foreach (first, key, value)
        ck_assert_msg(json_is_null(value) ==
                          !!json_object_get(json_object_get(first, "absent"), key),
                      "%.700s: %s must be null just where it has a reason", label, key);
}

void expect_same(const struct analysis *one, const struct analysis *other, const char *paths,
                 const char *label)
{
    AUTO(arena) *arena = arena_new();
    json_auto_t *left = ENCODE(analysis, one), *right = ENCODE(analysis, other);
    char *rest = arena_adopt(arena, xstrdup(paths ?: "/connections.0"));
    for (const char *path; (path = strtok_r(NULL, " ", &rest));) {
        const json_t *a = find(arena, left, path), *b = find(arena, right, path);
        if (json_is_null(a) || !json_equal(a, b))
            ck_abort_msg("%.500s: %s is %.700s and %.700s", label, path, spell(arena, a),
                         spell(arena, b));
    }
}

void expect_script(const char *script, const char *expected)
{
    AUTO(arena) *arena = arena_new();
    const struct packets packets = packets_parse(arena, script);
    const struct analysis *analysis = analyze_packets(arena, packets, NULL);
    expect(analysis, expected, script);
    LIST_EACH (segment, &packets) {
        if (segment->from_text)
            return;
        const uint32_t shifts[2] = {UINT32_MAX - 1500, INT32_MAX - 700};
        const bool from_server = segment->from.address[3] == 2;
        segment->seq += shifts[from_server];
        segment->ack += shifts[!from_server];
        segment->sack_start += shifts[!from_server];
        segment->sack_end += shifts[!from_server];
    }
    expect_same(analysis, analyze_packets(arena, packets, NULL), "/connections", script);
}

void expect_simulated(const char *settings, const char *expected)
{
    AUTO(arena) *arena = arena_new();
    const struct tracker_options without_plots = {.max_connections = 16};
    expect(analyze_packets(arena, packets_simulate(arena, settings), &without_plots), expected,
           settings);
}

void expect_text(const char *text, const char *expected)
{
    AUTO(arena) *arena = arena_new();
    struct error err = {0};
    const struct analysis *analysis = analyze_bytes(arena, text, strlen(text), &err);
    if (strncmp(expected, "error ", 6) == 0) {
        ck_assert_msg(!analysis && err.status == STATUS_USAGE, "%.700s: not refused", text);
        assert_contains(err.text, expected + 6);
    } else {
        ck_assert_msg(analysis, "%.700s: %s", text, err.text);
        expect(analysis, expected, text);
    }
}
