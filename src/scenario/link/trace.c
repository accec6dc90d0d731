/* mahimahi's traces: a time in milliseconds on each line, at which 1500 bytes may leave. */
#include "scenario/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_TRACE_BYTES (32 << 20)
#define MAX_TIME_MS 86400000
#define PADDING " \t\",;" /* what a spreadsheet leaves around a lone column */

static const char *time_fault(json_int_t time_ms, json_int_t before_ms, size_t index)
{
    if (time_ms < 0 || time_ms > MAX_TIME_MS)
        return "is not a whole number of milliseconds within a day, as each time in a trace is";
    if (time_ms < before_ms)
        return "is earlier than the one before; the times of a trace never fall";
    return index < MAX_TRACE_TIMES ? NULL : "is past the limit of 2,000,000 times";
}

bool trace_check(const json_t *times, struct error *err)
{
    if (!json_is_array(times))
        return fail(err, STATUS_USAGE, "cannot be %s; give a file's name or a list of times in ms",
                    value_type_name(times));
    json_int_t last_ms = 0;
    for (size_t i = 0; i < json_array_size(times); i++) {
        const json_t *time = json_array_get(times, i);
        const json_int_t time_ms = json_is_integer(time) ? json_integer_value(time) : -1;
        const char *fault = time_fault(time_ms, last_ms, i);
        if (fault)
            return fail(err, STATUS_USAGE, "entry %zu %s", i, fault);
        last_ms = time_ms;
    }
    return last_ms > 0 ||
           fail(err, STATUS_USAGE, "a trace needs a time above 0: it repeats after its last");
}

/* -1 unless the line holds one whole number. */
static json_int_t read_time(const char *line)
{
    const size_t digits = strspn(line, "0123456789");
    const char *rest = line + digits;
    /* Three zeros after a point could be thousands. */
    if (rest[0] == '.' && strspn(rest + 1, "0") != 3)
        rest += 1 + strspn(rest + 1, "0");
    rest += strspn(rest, PADDING);
    return digits > 0 && digits < 16 && strchr("#\n", *rest) ? strtoll(line, NULL, 10) : -1;
}

json_t *trace_parse(const char *text, struct error *err)
{
    json_auto_t *times = json_array();
    json_int_t last_ms = 0;
    for (size_t number = 1; *text; number++) {
        const char *line = text + strspn(text, PADDING);
        text = strchrnul(line, '\n');
        text += *text == '\n';
        if (strchr("#\n", *line))
            continue;
        const json_int_t time_ms = read_time(line);
        const char *fault = time_fault(time_ms, last_ms, json_array_size(times));
        if (fault)
            return fail_null(err, STATUS_USAGE, "line %zu %s", number, fault);
        json_array_append_new(times, json_integer(time_ms));
        last_ms = time_ms;
    }
    return trace_check(times, err) ? TAKE(times) : NULL;
}

static json_t *read_trace(const char *folder, const char *name, struct error *err)
{
    if (strcmp(folder, TRACE_FOLDER_NONE) == 0)
        return json_pack("[i]", 1);
    const bool shipped = name[0] != '/' && strcmp(folder, TRACE_FOLDER_SHIPPED) == 0;
    const char *built_in = shipped ? shipped_text(name) : NULL;
    AUTO_FREE char *path =
        name[0] == '/' ? xstrdup(name) : xasprintf("%s/%s", shipped ? "." : folder, name);
    struct stat status;
    /* Reading a pipe, a device or a file of /proc (whose size is 0) can wait for ever, or act. */
    if (!built_in && stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || !status.st_size))
        return fail_null(err, STATUS_USAGE, "%s: empty, or not a plain file", path);
    AUTO_FREE char *text = built_in ? xstrdup(built_in) : text_read(path, MAX_TRACE_BYTES, err);
    if (!text)
        return NULL;
    text_make_plain(text);
    return trace_parse(text, err) ?: fail_null_in(err, "%s", path);
}

static bool read_in(const struct key *key, json_t *link, const char *where, void *context,
                    struct error *err)
{
    const struct trace_files *files = context;
    const char *name = json_string_value(json_object_get(link, key->name));
    if (key->kind != KEY_TRACE || !name)
        return true;
    if (!json_object_get(files->times, name) &&
        json_object_set_new(files->times, name, read_trace(files->folder, name, err)) != 0)
        return fail_in(err, "%s.%s", where, key->name);
    return json_object_set(link, key->name, json_object_get(files->times, name)) == 0;
}

bool trace_read_all(json_t *document, struct trace_files *files, struct error *err)
{
    return key_visit(&section_scenario, document, "", read_in, files, err);
}
