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
#define FORMAT_VERSION 1

static const struct {
    const char *prefix;
    const char *noun;
    const struct codec *codec;
} kinds[] = {
    [DOCUMENT_REPORT] = {"tcpbench-report/", "a report", &report_codec},
    [DOCUMENT_COMPARISON] = {"tcpbench-comparison/", "a comparison", &comparison_codec},
    [DOCUMENT_ANALYSIS] = {"tcpbench-analysis/", "an analysis", &analysis_codec},
};

/* By its "format". */
static enum document_kind document_kind(const json_t *document)
{
    const char *format = json_get_text(document, "format");
    enum document_kind kind = 0;
    while (kind < DOCUMENT_UNKNOWN && strstr(format, kinds[kind].prefix) != format)
        kind++;
    return kind;
}

static bool refuse_unknown_format(const json_t *document, struct error *err)
{
    if (json_object_get(document, "path") || json_object_get(document, "topology"))
        return fail(err, STATUS_USAGE, "this is a scenario; `tcpbench run` makes a report from it");
    if (json_object_get(document, "intervals"))
        return fail(err, STATUS_USAGE, "this is iperf3's output; `tcpbench analyze` reads that");
    return fail(err, STATUS_USAGE, "not written by tcpbench: no \"format\" such as \"%s%d\"",
                kinds[DOCUMENT_REPORT].prefix, FORMAT_VERSION);
}

bool document_decode(struct arena *arena, const json_t *document, struct document *out,
                     struct error *err)
{
    const enum document_kind kind = document_kind(document);
    if (kind == DOCUMENT_UNKNOWN)
        return refuse_unknown_format(document, err);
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
    *out = (struct document){kind, .any = codec_decode(arena, kinds[kind].codec, document, err)};
    return out->any != NULL;
}

json_t *document_encode(const struct document *document)
{
    return codec_encode(kinds[document->kind].codec, document->any);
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

bool document_load(struct arena *arena, const char *path, struct document *out, struct error *err)
{
    /* Whatever tcpbench writes it has held in memory, so that alone bounds a file. */
    const struct file_bounds bounds = {memory_limit_bytes() / 2, MAX_STREAM_BYTES, admits_start};
    size_t length = 0;
    char *data = file_read_within(path, &bounds, &length, err);
    if (!data)
        return false;
    json_auto_t *json = parse_document(data, length, err);
    return (json && document_decode(arena, json, out, err)) || fail_in(err, "%s", name_of(path));
}

struct report *report_load(struct arena *arena, const char *path, struct error *err)
{
    struct document document;
    if (!document_load(arena, path, &document, err))
        return NULL;
    if (document.kind == DOCUMENT_REPORT)
        return document.report;
    error_set(err, STATUS_USAGE, "%s: this is %s, not a report of `tcpbench run`", name_of(path),
              kinds[document.kind].noun);
    return NULL;
}
