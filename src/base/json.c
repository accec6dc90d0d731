#include "base/json.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

json_t *json_double(double value)
{
    if (!isfinite(value))
        return json_null();
    if (value == rint(value) && fabs(value) < 0x1p53)
        return json_integer((json_int_t)value);
    return json_real(value);
}

/* The length of the character at `text`, or 0 where jansson would refuse it. */
static size_t character_length(const char *text)
{
    for (size_t length = 1; length <= 4 && text[length - 1]; length++) {
        json_auto_t *probe = json_stringn(text, length);
        if (probe)
            return length;
    }
    return 0;
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *whole = json_string(text);
    if (whole)
        return whole;

    AUTO_FREE char *fixed = xcalloc(strlen(text) + 1, 3);
    char *end = fixed;
    while (*text) {
        const size_t length = character_length(text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, "\xef\xbf\xbd");
        text += MAX(length, 1);
    }
    return json_string(fixed);
}

void json_append_once(json_t *array, json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return;
    json_array_append(array, value);
}

char *json_quoted(const json_t *value)
{
    if (!value || json_is_null(value))
        return xstrdup("none");
    return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
}

double json_as_double(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *json_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
