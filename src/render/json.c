/* JSON for people and for diff: indented, but with each array of numbers on one line. */
#include "render/render.h"

#include "render/plain.h"

static bool is_series(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!json_is_number(json_array_get(array, i)) && !json_is_null(json_array_get(array, i)))
            return false;
    return true;
}

static void write_value(FILE *out, const json_t *value, int indent);

static void write_array(FILE *out, const json_t *array, int indent)
{
    const bool series = is_series(array);
    fputc('[', out);
    for (size_t i = 0; i < json_array_size(array); i++) {
        fputs(i ? "," : "", out);
        if (!series)
            fprintf(out, "\n%*s", indent + 2, "");
        write_value(out, json_array_get(array, i), indent + 2);
    }
    if (!series)
        fprintf(out, "\n%*s", indent, "");
    fputc(']', out);
}

static void write_object(FILE *out, const json_t *object, int indent)
{
    char opening = '{';
    JSON_EACH (key, member, object) {
        json_auto_t *name = json_string_nocheck(key);
        fprintf(out, "%c\n%*s", opening, indent + 2, "");
        json_dumpf(name, out, JSON_ENCODE_ANY);
        fputs(": ", out);
        write_value(out, member, indent + 2);
        opening = ',';
    }
    fprintf(out, "\n%*s}", indent, "");
}

static void write_value(FILE *out, const json_t *value, int indent)
{
    if (json_is_array(value))
        write_array(out, value, indent);
    else if (json_object_size(value))
        write_object(out, value, indent);
    else if (json_is_real(value))
        fputs(plain_number(json_real_value(value)).text, out);
    else
        json_dumpf(value, out, JSON_ENCODE_ANY);
}

void render_json_value(FILE *out, const json_t *value)
{
    write_value(out, value, 0);
    fputc('\n', out);
}

void render_json(FILE *out, const struct document *document, const struct render_options *options)
{
    (void)options;
    json_auto_t *encoded = document_encode(document);
    render_json_value(out, encoded);
}
