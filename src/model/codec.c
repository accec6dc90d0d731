/* Blank values, and encoding. */
#include "model/codec_parts.h"

#include "base/json.h"

#include <string.h>

const struct codec codec_double = {CODEC_NUMBER, sizeof(double)};
const struct codec codec_bool = {CODEC_BOOL, sizeof(bool)};
const struct codec codec_text = {CODEC_TEXT, sizeof(char *)};
const struct codec codec_json = {CODEC_JSON, sizeof(json_t *)};
const struct codec codec_int64 = {CODEC_INT64, sizeof(int64_t)};
const struct codec codec_uint32 = {CODEC_UINT32, sizeof(uint32_t)};

struct field field_at(const struct codec *codec, size_t index)
{
    if (!codec->name)
        return codec->fields[index];
    struct field field = codec->fields[0];
    field.key = codec->name(index);
    field.offset += index * (field.shape == FIELD_VALUE     ? field.codec->size
                             : field.shape == FIELD_POINTER ? sizeof(void *)
                                                            : sizeof(struct any_list));
    field.condition += index * field.condition_size;
    return field;
}

static bool is_zero(const char *bytes, size_t size)
{
    while (size && !bytes[size - 1])
        size--;
    return !size;
}

static const void *pointer_at(const void *member)
{
    const void *pointer;
    memcpy(&pointer, member, sizeof pointer);
    return pointer;
}

static const char *blank_text(const struct field *field)
{
    return field->optional || field->nullable ? NULL : field->blank_text ?: "";
}

static void init_value(const struct field *field, void *value)
{
    const struct codec *codec = field->codec;
    if (codec->kind == CODEC_NUMBER)
        *(double *)value = field->blank_is_zero ? 0 : NAN;
    else if (codec->kind == CODEC_BOOL)
        *(bool *)value = field->blank_is_true;
    else if (codec->kind == CODEC_TEXT)
        *(const char **)value = blank_text(field);
    else if (codec->kind == CODEC_ENUM)
        *(unsigned *)value = codec->blank;
    for (size_t i = 0; codec->kind == CODEC_STRUCT && i < codec->count; i++) {
        const struct field inner = field_at(codec, i);
        if (inner.shape == FIELD_VALUE)
            init_value(&inner, (char *)value + inner.offset);
    }
}

void *codec_init(const struct codec *codec, void *value)
{
    memset(value, 0, codec->size);
    init_value(&(struct field){.codec = codec}, value);
    return value;
}

void *codec_new(struct arena *arena, const struct codec *codec)
{
    return codec_init(codec, arena_alloc(arena, 1, codec->size));
}

static const json_t *stored_of(const struct codec *codec, const char *value)
{
    return codec->stored ? pointer_at(value + codec->stored - 1) : NULL;
}

bool field_is_blank(const struct field *field, const void *owner)
{
    const struct codec *codec = field->codec;
    const char *value = (const char *)owner + field->offset;
    if (field->condition_size == sizeof(bool) && ((const char *)owner)[field->condition])
        return false;
    if (field->shape != FIELD_VALUE)
        return !pointer_at(value);
    switch (codec->kind) {
    case CODEC_NUMBER:
        return isnan(*(const double *)value) ||
               (field->blank_is_zero && *(const double *)value == 0);
    case CODEC_BOOL:
        return *(const bool *)value == field->blank_is_true;
    case CODEC_TEXT:
        return !pointer_at(value) || (blank_text(field) && !*(const char *)pointer_at(value));
    case CODEC_ENUM:
        return *(const unsigned *)value == codec->blank;
    case CODEC_STRUCT:
        for (size_t i = 0; i < codec->count; i++) {
            const struct field inner = field_at(codec, i);
            if (!field_is_blank(&inner, value))
                return false;
        }
        return !stored_of(codec, value);
    default:
        return is_zero(value, codec->size);
    }
}

bool field_is_written(const struct field *field, const void *owner)
{
    if (field->condition_size)
        return !is_zero((const char *)owner + field->condition, field->condition_size);
    return !field->optional || !field_is_blank(field, owner);
}

json_t *field_encode(const struct field *field, const void *owner)
{
    const char *member = (const char *)owner + field->offset;
    if (field->shape == FIELD_VALUE)
        return codec_encode(field->codec, member);
    if (field->shape == FIELD_POINTER)
        return pointer_at(member) ? codec_encode(field->codec, pointer_at(member)) : json_null();

    struct any_list list;
    memcpy(&list, member, sizeof list);
    json_t *json = field->shape == FIELD_MAP ? json_object() : json_array();
    for (size_t i = 0; i < list.count; i++) {
        if (field->shape == FIELD_MAP) {
            const char *entry = list.items + i * sizeof(struct named_text);
            json_object_set_new(
                json, pointer_at(entry),
                codec_encode(field->codec, entry + offsetof(struct named_text, value)));
        } else {
            json_array_append_new(json,
                                  codec_encode(field->codec, list.items + i * field->codec->size));
        }
    }
    return json;
}

static json_t *encode_struct(const struct codec *codec, const void *value)
{
    const json_t *stored = stored_of(codec, value);
    json_t *json = stored ? json_copy((json_t *)stored) : json_object();
    for (size_t i = 0; i < codec->count; i++) {
        const struct field field = field_at(codec, i);
        const json_t *kept = json_object_get(stored, field.key);
        const bool blank = stored && field_is_blank(&field, value);
        if (blank && kept != HELD_BY_MEMBER)
            continue;
        if (field_is_written(&field, value) || (kept && !blank))
            json_object_set_new_nocheck(json, field.key, field_encode(&field, value));
        else if (kept)
            json_object_del(json, field.key);
    }
    return json;
}

json_t *codec_encode(const struct codec *codec, const void *value)
{
    switch (codec->kind) {
    case CODEC_NUMBER:
        return json_double(*(const double *)value);
    case CODEC_INT64:
        return json_integer(*(const int64_t *)value);
    case CODEC_UINT32:
        return json_integer(*(const uint32_t *)value);
    case CODEC_BOOL:
        return json_boolean(*(const bool *)value);
    case CODEC_TEXT:
        return json_text(pointer_at(value));
    case CODEC_ENUM:
        return json_text(codec->name(*(const unsigned *)value));
    case CODEC_JSON:
        return json_incref((json_t *)pointer_at(value)) ?: json_null();
    case CODEC_STRUCT:
        return encode_struct(codec, value);
    case CODEC_CUSTOM:
        break;
    }
    return codec->encode(value);
}
