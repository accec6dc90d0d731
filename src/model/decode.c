#include "model/codec_parts.h"

#include "base/json.h"

#include <string.h>

/* Where a value lies. It becomes text only for an error. */
struct json_path {
    const struct json_path *parent;
    const char *key; /* NULL in a list */
    size_t index;
};

struct decoder {
    struct arena *arena;
    struct error *err; /* NULL to leave blank what does not fit */
};

static const char *path_text(struct arena *arena, const struct json_path *path)
{
    if (!path)
        return "the document";
    const char *step = path->key ?: arena_printf(arena, "%zu", path->index);
    return path->parent ? arena_printf(arena, "%s.%s", path_text(arena, path->parent), step) : step;
}

static bool refuse(const struct decoder *decoder, const struct json_path *path, const char *wanted)
{
    return !decoder->err || fail(decoder->err, STATUS_USAGE, "%s must be %s",
                                 path_text(decoder->arena, path), wanted);
}

static bool decode_name(const struct codec *codec, const char *name, unsigned *value)
{
    for (unsigned known = 0; known < codec->count; known++) {
        if (texts_equal(codec->name(known), name)) {
            *value = known;
            return true;
        }
    }
    return false;
}

static const char *list_names(struct arena *arena, const struct codec *codec)
{
    const char *list = NULL;
    for (unsigned value = 0; value < codec->count; value++)
        if (codec->name(value))
            list = arena_printf(arena, "%s %s", list ? arena_printf(arena, "%s,", list) : "one of",
                                codec->name(value));
    return list;
}

static bool decode_integer(const struct codec *codec, const json_t *json, void *value)
{
    const double real = json_real_value(json);
    if (!json_is_number(json) || real != rint(real) || fabs(real) >= 0x1p63)
        return false;
    const int64_t whole = json_is_integer(json) ? json_integer_value(json) : (int64_t)real;
    if (codec->kind == CODEC_UINT32)
        return (*(uint32_t *)value = whole) == whole;
    *(int64_t *)value = whole;
    return true;
}

static bool decode_struct(const struct decoder *decoder, const struct codec *codec,
                          const json_t *json, char *value, const struct json_path *path);

/* *value is blank beforehand. */
static bool decode_value(const struct decoder *decoder, const struct field *field,
                         const json_t *json, void *value, const struct json_path *path)
{
    const struct codec *codec = field->codec;
    const char *text = json_string_value(json);
    switch (codec->kind) {
    case CODEC_NUMBER:
        *(double *)value = json_is_number(json) ? json_number_value(json) : NAN;
        return json_is_number(json) || json_is_null(json) ||
               refuse(decoder, path, "a number or null");
    case CODEC_INT64:
    case CODEC_UINT32:
        return decode_integer(codec, json, value) ||
               refuse(decoder, path, "a whole number within its range");
    case CODEC_BOOL:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json) || refuse(decoder, path, "true or false");
    case CODEC_TEXT:
        if (text)
            *(const char **)value = arena_strdup(decoder->arena, text);
        return text || refuse(decoder, path, "text");
    case CODEC_ENUM:
        return (text && (decode_name(codec, text, value) || !field->required)) ||
               refuse(decoder, path, list_names(decoder->arena, codec));
    case CODEC_JSON:
        *(json_t **)value = arena_adopt_json(decoder->arena, json_incref((json_t *)json));
        return json_is_object(json) || refuse(decoder, path, "an object");
    case CODEC_STRUCT:
        return decode_struct(decoder, codec, json, value, path);
    case CODEC_CUSTOM:
        break;
    }
    const char *wanted = codec->decode(decoder->arena, json, value);
    return !wanted || refuse(decoder, path, wanted);
}

static bool decode_list(const struct decoder *decoder, const struct field *field,
                        const json_t *json, char *member, const struct json_path *path)
{
    const size_t count = json_array_size(json);
    const size_t size = field->codec->size;
    if (!json_is_array(json))
        return refuse(decoder, path, "a list");
    if (decoder->err && field->max_count && count > field->max_count)
        return fail(decoder->err, STATUS_USAGE, "%s has %zu entries, above the limit of %zu",
                    path_text(decoder->arena, path), count, field->max_count);
    char *items = arena_alloc(decoder->arena, count, size);
    memcpy(member, &(struct any_list){items, count, count}, sizeof(struct any_list));
    for (size_t i = 0; i < count; i++)
        if (!decode_value(decoder, field, json_array_get(json, i),
                          codec_init(field->codec, items + i * size),
                          &(struct json_path){path, NULL, i}))
            return false;
    return true;
}

static bool decode_map(const struct decoder *decoder, const struct field *field, const json_t *json,
                       char *member, const struct json_path *path)
{
    const size_t count = json_object_size(json);
    char *entry = arena_alloc(decoder->arena, count, sizeof(struct named_text));
    memcpy(member, &(struct any_list){entry, count, count}, sizeof(struct any_list));
    JSON_EACH (key, value, json) {
        *(const char **)entry = arena_strdup(decoder->arena, key);
        if (!decode_value(decoder, field, value, entry + offsetof(struct named_text, value),
                          &(struct json_path){path, key}))
            return false;
        entry += sizeof(struct named_text);
    }
    return json_is_object(json) || refuse(decoder, path, "an object");
}

static bool decode_field(const struct decoder *decoder, const struct field *field,
                         const json_t *json, char *owner, const struct json_path *path)
{
    char *member = owner + field->offset;
    if (!json)
        return !field->required || !decoder->err ||
               fail(decoder->err, STATUS_USAGE, "%s is missing", path_text(decoder->arena, path));
    if (field->condition_size == sizeof(bool))
        *(bool *)(owner + field->condition) = true;
    if (json_is_null(json) && (!field->required || field->nullable))
        return true;
    if (field->shape == FIELD_MAP)
        return decode_map(decoder, field, json, member, path);
    if (field->shape == FIELD_LIST)
        return decode_list(decoder, field, json, member, path);
    if (field->shape == FIELD_VALUE)
        return decode_value(decoder, field, json, member, path);
    void *value = codec_new(decoder->arena, field->codec);
    memcpy(member, &value, sizeof value);
    return decode_value(decoder, field, json, value, path);
}

/* Whether encoding gives `json` again without the help of `stored`. */
static bool is_canonical(const struct codec *codec, const json_t *json, const char *value)
{
    void *at = json_object_iter((json_t *)json);
    for (size_t i = 0; i < codec->count; i++) {
        const struct field field = field_at(codec, i);
        if (!field_is_written(&field, value))
            continue;
        if (!at || strcmp(json_object_iter_key(at), field.key) != 0)
            return false;
        json_auto_t *blank = field_is_blank(&field, value) ? field_encode(&field, value) : NULL;
        if (blank && !json_equal(blank, json_object_iter_value(at)))
            return false;
        at = json_object_iter_next((json_t *)json, at);
    }
    return !at;
}

static bool decode_struct(const struct decoder *decoder, const struct codec *codec,
                          const json_t *json, char *value, const struct json_path *path)
{
    if (!json_is_object(json))
        return refuse(decoder, path, "an object");
    for (size_t i = 0; i < codec->count; i++) {
        const struct field field = field_at(codec, i);
        if (!decode_field(decoder, &field, json_object_get(json, field.key), value,
                          &(struct json_path){path, field.key}))
            return false;
    }
    if (!codec->stored || is_canonical(codec, json, value))
        return true;
    json_t *stored = arena_adopt_json(decoder->arena, json_copy((json_t *)json));
    for (size_t i = 0; i < codec->count; i++) {
        const struct field field = field_at(codec, i);
        if (json_object_get(json, field.key) && !field_is_blank(&field, value))
            json_object_set_new_nocheck(stored, field.key, HELD_BY_MEMBER);
    }
    *(const json_t **)(value + codec->stored - 1) = stored;
    return true;
}

void *codec_decode(struct arena *arena, const struct codec *codec, const json_t *json,
                   struct error *err)
{
    const struct decoder decoder = {arena, err};
    const struct field whole = {.codec = codec};
    void *value = codec_new(arena, codec);
    return decode_value(&decoder, &whole, json, value, NULL) ? value : NULL;
}
