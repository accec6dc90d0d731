#include "base/parse.h"

#include "base/format.h"
#include "base/memory.h"
#include "base/text.h"

#include <string.h>

/* What jansson allocates for each, with malloc's overhead. */
enum {
    OBJECT_BYTES = 224,
    ARRAY_BYTES = 128,
    VALUE_BYTES = 48,
    STRING_BYTES = 32,
    MEMBER_BYTES = 16, /* beyond its name and its value */
};

struct json_extent {
    size_t bytes;
    ptrdiff_t nesting;
};

/* No string goes past its line, so a stray quote in prose hides no more than that. */
static size_t string_length(const char *quote)
{
    size_t length = 1;
    while (quote[length] && quote[length] != '"' && quote[length] != '\n')
        length += quote[length] == '\\' && quote[length + 1] && quote[length + 1] != '\n' ? 2 : 1;
    return length + (quote[length] == '"');
}

/* Stops counting once it is past `max_bytes`. */
static struct json_extent measure(const char *text, size_t max_bytes)
{
    struct json_extent extent = {0};
    ptrdiff_t depth = 0;
    for (const char *at = text; *at && extent.bytes <= max_bytes; at++) {
        if (*at == '"') {
            const size_t length = string_length(at);
            extent.bytes += STRING_BYTES + length;
            at += length - 1;
        } else if (*at == '{' || *at == '[') {
            extent.bytes += *at == '{' ? OBJECT_BYTES : ARRAY_BYTES;
            depth++;
            extent.nesting = MAX(extent.nesting, depth);
        } else if (*at == '}' || *at == ']') {
            depth--;
        } else if (*at == ',' || *at == ':') {
            extent.bytes += *at == ',' ? VALUE_BYTES : MEMBER_BYTES;
        }
    }
    return extent;
}

static bool check_size(struct json_extent extent, size_t max_bytes, struct error *err)
{
    if (extent.bytes > max_bytes)
        return fail(err, STATUS_USAGE,
                    "holds too many JSON values: parsed, they would pass the limit of %s",
                    format_bytes((double)max_bytes).text);
    const size_t available = memory_limit_bytes();
    return extent.bytes <= available ||
           fail(err, STATUS_USAGE, "parsed, it would take %s, and memory here has a limit of %s",
                format_bytes((double)extent.bytes).text, format_bytes((double)available).text);
}

bool parse_fits(const char *text, size_t max_bytes, struct error *err)
{
    return check_size(measure(text, max_bytes), max_bytes, err);
}

static const char *likely_cause(const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_duplicate_key:
        return "; the key is there twice, so remove one";
    case json_error_premature_end_of_input:
        return "; is the file cut short, or a bracket or quote not closed?";
    case json_error_null_character:
        return "; remove the NUL from that text";
    default:
        break;
    }
    if (strstr(error->text, "near 'NaN'") || strstr(error->text, "near 'Infinity'"))
        return "; JSON has no such number, and null stands for a missing one";
    if (strstr(error->text, "near '''") || strstr(error->text, "near '\xe2\x80"))
        return "; JSON needs straight double quotes";
    if (strstr(error->text, "' expected near '\"") || strstr(error->text, "' expected near '{"))
        return "; is a comma or a colon missing before it?";
    if (strstr(error->text, "invalid token") || strstr(error->text, "expected near"))
        return "; names, and values with a unit, go in double quotes";
    return "";
}

json_t *parse_strict(const char *text, size_t flags, size_t max_bytes, struct error *err)
{
    const struct json_extent extent = measure(text, max_bytes);
    if (extent.nesting > PARSE_MAX_NESTING)
        return fail_null(err, STATUS_USAGE, "nested deeper than the limit of %d",
                         PARSE_MAX_NESTING);
    if (!text[strspn(text, TEXT_BLANKS)])
        return fail_null(err, STATUS_USAGE, "it is empty, where JSON was expected");
    if (!check_size(extent, max_bytes, err))
        return NULL;
    json_error_t error;
    json_t *value = json_loads(text, flags, &error);
    return value
               ?: fail_null(err, STATUS_USAGE, "line %d, column %d: not valid JSON: %s%s",
                            error.line, error.column, error.text, likely_cause(&error));
}

/* 0 where no comment starts, or where one never ends: the parser then reports the place. */
static size_t comment_length(const char *at)
{
    if (at[0] == '#' || strncmp(at, "//", 2) == 0 || strncmp(at, "```", 3) == 0)
        return strcspn(at, "\n");
    const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - at) : 0;
}

void parse_make_strict(char *text)
{
    char *out = text, *comma = NULL;
    char last = '[';
    for (char *at = text; *at;) {
        bool visible = false;
        const size_t odd = text_odd_space(at, &visible);
        const size_t blank = strspn(at, TEXT_BLANKS) ?: comment_length(at);
        if (odd || blank) {
            if (visible)
                *out++ = ' ';
            for (size_t i = 0; i < blank; i++)
                *out++ = at[i] == '\n' ? '\n' : ' ';
            at += odd + blank;
            continue;
        }
        if ((*at == '}' || *at == ']') && comma)
            *comma = ' ';
        comma = *at == ',' && last != '[' && last != '{' ? out : NULL;
        last = *at;
        const size_t length = last == '"' ? string_length(at) : last == '/' ? strlen(at) : 1;
        memmove(out, at, length);
        out += length;
        at += length;
    }
    *out = '\0';
}

json_t *parse_lenient(const char *text, size_t flags, struct error *err)
{
    AUTO_FREE char *strict = xstrdup(text);
    parse_make_strict(strict);
    return parse_strict(strict, flags, PARSE_MAX_BYTES, err);
}
