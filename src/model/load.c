#include "model/load.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STREAM_BYTES ((size_t)1 << 30)
/* The densest thing that tcpbench writes, a series of zeros, grows 24 times as it is parsed. */
#define MAX_GROWTH 32
#define SPARE_BYTES ((size_t)64 << 20)
/* As in a scenario. */
#define MAX_CASES 1000
#define MAX_RUNS 1000
#define FORMAT_VERSION 1

enum shape {
    OBJECT = 1 << JSON_OBJECT,
    LIST = 1 << JSON_ARRAY,
    TEXT = 1 << JSON_STRING,
    FIGURE = 1 << JSON_INTEGER | 1 << JSON_REAL | 1 << JSON_NULL,
    FLAG = 1 << JSON_TRUE | 1 << JSON_FALSE,
    OR_NULL = 1 << JSON_NULL,
    OPTIONAL = 1 << 8,
};

/*
 * Only what a verdict or a figure rests on is checked. Readers take anything else as it comes, and
 * later releases may add fields. In a path, * is every element or member.
 */
struct rule {
    const char *path;
    unsigned shape;
    const char *choices; /* parted by ", " */
    size_t most;         /* of a list that is searched for each of its entries; else 0 */
};

static const struct rule report_rules[] = {
    {"verdict", TEXT, "pass, fail, invalid"},
    {"complete", FLAG},
    {"environment", OBJECT},
    {"cases", LIST, .most = MAX_CASES},
    {"cases.*", OBJECT},
    {"cases.*.name", TEXT},
    {"cases.*.variant", TEXT | OR_NULL | OPTIONAL},
    {"cases.*.settings", OBJECT | OPTIONAL},
    {"cases.*.valid", FLAG | OPTIONAL},
    {"cases.*.metrics", OBJECT},
    {"cases.*.metrics.*", FIGURE},
    {"cases.*.checks", LIST | OPTIONAL},
    {"cases.*.checks.*", OBJECT},
    {"cases.*.checks.*.status", TEXT, "pass, fail, skipped"},
    {"cases.*.runs", LIST, .most = MAX_RUNS},
    {"cases.*.runs.*", OBJECT},
    {"cases.*.runs.*.valid", FLAG | OPTIONAL},
    {"cases.*.runs.*.metrics", OBJECT},
    {"cases.*.runs.*.metrics.*", FIGURE},
    {0},
};

static const struct rule comparison_rules[] = {
    {"verdict", TEXT, "regression, inconclusive, improvement, unchanged"},
    {"cases", LIST, .most = MAX_CASES},
    {"cases.*", OBJECT},
    {"cases.*.name", TEXT},
    {"cases.*.metrics", OBJECT},
    {"cases.*.metrics.*", OBJECT},
    {"cases.*.metrics.*.before", FIGURE},
    {"cases.*.metrics.*.after", FIGURE},
    {"cases.*.metrics.*.change", FIGURE},
    {"cases.*.metrics.*.verdict", TEXT},
    {0},
};

static const struct rule analysis_rules[] = {
    {"connections", LIST},
    {"connections.*", OBJECT},
    {"connections.*.payload_bytes", FIGURE},
    {"connections.*.diagnosis", OBJECT | OR_NULL},
    {0},
};

static const struct {
    const char *prefix;
    const char *noun;
    const struct rule *rules;
} kinds[] = {
    [DOCUMENT_REPORT] = {"tcpbench-report/", "a report", report_rules},
    [DOCUMENT_COMPARISON] = {"tcpbench-comparison/", "a comparison", comparison_rules},
    [DOCUMENT_ANALYSIS] = {"tcpbench-analysis/", "an analysis", analysis_rules},
};

enum document_kind document_kind(const json_t *document)
{
    const char *format = json_get_text(document, "format");
    enum document_kind kind = 0;
    while (kind < DOCUMENT_UNKNOWN && strstr(format, kinds[kind].prefix) != format)
        kind++;
    return kind;
}

static const char *shape_name(unsigned shape)
{
    if (shape & (OBJECT | LIST))
        return shape & OBJECT ? "an object" : "a list";
    if (shape & (TEXT | FLAG))
        return shape & TEXT ? "text" : "true or false";
    return "a number or null";
}

static bool is_choice(const char *choices, const char *text)
{
    const size_t length = strlen(text);
    for (const char *at = choices; *at; at += strcspn(at, " "), at += strspn(at, " "))
        if (strcspn(at, ",") == length && strncmp(at, text, length) == 0)
            return true;
    return false;
}

static bool check_value(const json_t *value, const struct rule *rule, const char *where,
                        struct error *err)
{
    if (!value)
        return rule->shape & OPTIONAL || fail(err, STATUS_USAGE, "%s is missing", where);
    if (!(rule->shape & 1U << json_typeof(value)))
        return fail(err, STATUS_USAGE, "%s must be %s", where, shape_name(rule->shape));
    if (rule->choices && !is_choice(rule->choices, json_string_value(value)))
        return fail(err, STATUS_USAGE, "%s must be one of %s", where, rule->choices);
    if (rule->most && json_array_size(value) > rule->most)
        return fail(err, STATUS_USAGE, "%s has %zu entries, above the limit of %zu", where,
                    json_array_size(value), rule->most);
    return true;
}

/* `rest` is what is left of the rule's path below `value`, which lies at `where`. */
static bool check_below(json_t *value, const struct rule *rule, const char *rest, const char *where,
                        struct error *err)
{
    if (!*rest)
        return check_value(value, rule, where + 1, err);
    const size_t length = strcspn(rest, ".");
    const char *next = rest + length + (rest[length] == '.');
    json_t *child;
    if (*rest != '*') {
        AUTO_FREE char *below = xasprintf("%s.%.*s", where, (int)length, rest);
        return check_below(json_object_get(value, below + strlen(where) + 1), rule, next, below,
                           err);
    }
    size_t index;
    json_array_foreach (value, index, child) {
        AUTO_FREE char *below = xasprintf("%s.%zu", where, index);
        if (!check_below(child, rule, next, below, err))
            return false;
    }
    const char *key;
    json_object_foreach (value, key, child) {
        AUTO_FREE char *below = xasprintf("%s.%s", where, key);
        if (!check_below(child, rule, next, below, err))
            return false;
    }
    return true;
}

static bool refuse_stranger(const json_t *document, struct error *err)
{
    if (json_object_get(document, "path") || json_object_get(document, "topology"))
        return fail(err, STATUS_USAGE, "this is a scenario; `tcpbench run` makes a report from it");
    if (json_object_get(document, "intervals"))
        return fail(err, STATUS_USAGE, "this is iperf3's output; `tcpbench analyze` reads that");
    return fail(err, STATUS_USAGE, "not written by tcpbench: no \"format\" such as \"%s%d\"",
                kinds[DOCUMENT_REPORT].prefix, FORMAT_VERSION);
}

static bool validate(json_t *document, struct error *err)
{
    const enum document_kind kind = document_kind(document);
    if (kind == DOCUMENT_UNKNOWN)
        return refuse_stranger(document, err);
    const char *format = json_get_text(document, "format");
    char *end;
    const long version = strtol(format + strlen(kinds[kind].prefix), &end, 10);
    if (*end || version < 1)
        return fail(err, STATUS_USAGE, "format: unknown version in \"%s\"", format);
    if (version > FORMAT_VERSION)
        return fail(err, STATUS_USAGE,
                    "format \"%s\" is newer than this tcpbench, which reads up to version %d; "
                    "upgrade tcpbench",
                    format, FORMAT_VERSION);
    for (const struct rule *rule = kinds[kind].rules; rule->path; rule++)
        if (!check_below(document, rule, rule->path, "", err))
            return false;
    return true;
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* So that /dev/zero, a capture or a log is refused before all of it is read. */
static bool admits_start(const char *data, size_t length, struct error *err)
{
    AUTO_FREE char *text = text_decode(data, length, err);
    if (!text)
        return false;
    parse_make_strict(text);
    return strchr("{/`", text[strspn(text, TEXT_BLANKS)]) ||
           fail(err, STATUS_USAGE, "not written by tcpbench: it does not start as a JSON object");
}

/* Takes `data`. What tcpbench wrote is strict JSON; what is not was saved again by another hand. */
static json_t *parse_document(char *data, size_t length, struct error *err)
{
    const size_t max_bytes = SPARE_BYTES + MIN(length, SIZE_MAX / 2 / MAX_GROWTH) * MAX_GROWTH;
    struct error unused;
    json_t *document = strlen(data) == length
                           ? parse_strict(data, JSON_REJECT_DUPLICATES, max_bytes, &unused)
                           : NULL;
    if (document) {
        free(data);
        return document;
    }
    AUTO_FREE char *text = text_adopt(data, length, err);
    if (!text)
        return NULL;
    parse_make_strict(text);
    return parse_strict(text, JSON_REJECT_DUPLICATES, max_bytes, err);
}

json_t *document_load(const char *path, struct error *err)
{
    /* Whatever tcpbench writes it has held in memory, so that alone bounds a file. */
    const struct file_bounds bounds = {memory_limit_bytes() / 2, MAX_STREAM_BYTES, admits_start};
    size_t length = 0;
    char *data = file_read_within(path, &bounds, &length, err);
    if (!data)
        return NULL;
    json_auto_t *document = parse_document(data, length, err);
    if (document && validate(document, err))
        return TAKE(document);
    error_prefix(err, "%s", name_of(path));
    return NULL;
}

json_t *document_load_report(const char *path, struct error *err)
{
    json_auto_t *document = document_load(path, err);
    if (!document || document_kind(document) == DOCUMENT_REPORT)
        return TAKE(document);
    error_set(err, STATUS_USAGE, "%s: this is %s, not a report of `tcpbench run`", name_of(path),
              kinds[document_kind(document)].noun);
    return NULL;
}
