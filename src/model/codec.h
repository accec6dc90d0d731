/*
 * One table for each struct turns it into JSON and back. A row takes its key and its type from the
 * member, so a misspelt name or a wrong type does not compile:
 *
 *     CODEC(job, FIELD(job, seed), NESTED(job, host, run_host, OPTIONAL));
 *
 * defines job_codec. Keys are written in the order of the rows.
 *
 * A member is blank when it holds nothing: NaN, NULL, "", false, 0, a list that was never
 * allocated, an enum's `blank`, or a struct of blanks. A missing key and null decode as blank.
 * NaN, the infinities and NULL encode as null.
 *
 * A struct with STORED_CODEC has a member `stored`. If a decoded object is not just as this version
 * would write it, that keeps the difference: unknown keys and enum values, missing keys, and their
 * order. Encoding puts it back, so a document from another version is written whole.
 */
#pragma once

#include "base/arena.h"

#include <math.h>
#include <stdint.h>

enum codec_kind {
    CODEC_NUMBER, /* double */
    CODEC_INT64,  /* unsigned too: from 2^63 on it is written as negative, and read back */
    CODEC_UINT32,
    CODEC_BOOL,
    CODEC_TEXT,
    CODEC_ENUM,
    CODEC_JSON, /* an object that is not looked into */
    CODEC_STRUCT,
    CODEC_CUSTOM, /* blank when zeroed */
};

struct codec {
    enum codec_kind kind;
    size_t size;
    const struct field *fields;
    size_t count;  /* of fields, or of an enum's values */
    size_t stored; /* that member's offset plus 1, or 0 */
    /* An enum's names, NULL for null. In a struct, the keys of an array that fields[0] begins. */
    const char *(*name)(unsigned value);
    unsigned blank; /* of an enum */
    json_t *(*encode)(const void *value);
    /* Returns NULL, or what the value must be. */
    const char *(*decode)(struct arena *arena, const json_t *json, void *value);
};

enum field_shape {
    FIELD_VALUE,
    FIELD_POINTER,
    FIELD_LIST, /* LIST_OF */
    FIELD_MAP,  /* a list of names and values, as an object */
};

struct field {
    const char *key;
    size_t offset;
    enum field_shape shape;
    const struct codec *codec; /* of the value, or of each element */
    size_t max_count;          /* of a list, unless 0 */
    bool required, optional, nullable, blank_is_zero, blank_is_true;
    const char *blank_text;
    size_t condition, condition_size;
};

/* What may follow the member in a row. */
#define REQUIRED .required = true /* a missing key, or an unknown enum value, is an error */
#define OPTIONAL .optional = true /* the key is left out when blank; a blank text is NULL */
#define NULLABLE .nullable = true /* a blank text is NULL; with REQUIRED, null is accepted */
/* The key is written only if another member is not 0 or NULL. Decoding sets one that is a bool. */
#define ONLY_IF(tag, member) \
    .condition = offsetof(struct tag, member), .condition_size = sizeof(TYPE_OF(tag, member))

struct named_number {
    const char *name;
    double value;
};

struct named_text {
    const char *name;
    const char *value;
};

DEFINE_LIST(numbers, double);
DEFINE_LIST(texts, const char *);
DEFINE_LIST(named_numbers, struct named_number);
DEFINE_LIST(named_texts, struct named_text);

extern const struct codec codec_double, codec_bool, codec_text, codec_json, codec_int64,
    codec_uint32;

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define MEMBER_OF(tag, member) (((struct tag *)0)->member)
#define TYPE_OF(tag, member) typeof(MEMBER_OF(tag, member))
#define CODEC_OF(value) _Generic((value),                                                          \
    double: &codec_double, struct numbers: &codec_double, struct named_numbers: &codec_double,     \
    const char *: &codec_text, struct texts: &codec_text, struct named_texts: &codec_text,         \
    bool: &codec_bool, json_t *: &codec_json, uint32_t: &codec_uint32, int64_t: &codec_int64,      \
    uint64_t: &codec_int64)

/* A member of one of the types above. The _AS forms name the key. */
#define FIELD(tag, member, ...) FIELD_AS(#member, tag, member, __VA_ARGS__)
#define FIELD_AS(key, tag, member, ...)                                                            \
    {key, offsetof(struct tag, member),                                                            \
     _Generic(MEMBER_OF(tag, member), struct numbers: FIELD_LIST, struct texts: FIELD_LIST,        \
              struct named_numbers: FIELD_MAP, struct named_texts: FIELD_MAP,                      \
              default: FIELD_VALUE),                                                               \
     CODEC_OF(MEMBER_OF(tag, member)), __VA_ARGS__}

/* A `struct inner`, or a pointer to one, that has inner_codec. */
#define NESTED(tag, member, inner, ...) NESTED_AS(#member, tag, member, inner, __VA_ARGS__)
#define NESTED_AS(key, tag, member, inner, ...)                                                    \
    {key, offsetof(struct tag, member),                                                            \
     _Generic(MEMBER_OF(tag, member), struct inner: FIELD_VALUE, struct inner *: FIELD_POINTER,    \
              const struct inner *: FIELD_POINTER),                                                \
     &inner##_codec, __VA_ARGS__}

/* A LIST_OF(struct inner). */
#define LIST(tag, member, inner, ...) LIST_AS(#member, tag, member, inner, __VA_ARGS__)
#define LIST_AS(key, tag, member, inner, ...)                                                      \
    {key, offsetof(struct tag, member),                                                            \
     _Generic(MEMBER_OF(tag, member).items, struct inner *: FIELD_LIST), &inner##_codec,           \
     __VA_ARGS__}

/* An `enum inner` that has inner_codec. */
#define ENUM(tag, member, inner, ...)                                                              \
    {#member, offsetof(struct tag, member),                                                        \
     _Generic(MEMBER_OF(tag, member), enum inner: FIELD_VALUE), &inner##_codec, __VA_ARGS__}

/* Any member, with the shape and the codec spelt out. Nothing checks them. */
#define FIELD_WITH(tag, member, shape, codec, ...)                                                 \
    {#member, offsetof(struct tag, member), shape, &codec, __VA_ARGS__}

/* Each of these defines tag_codec, and may follow `static`. */
#define CODEC_FIELDS(tag, ...)                                                                     \
    CODEC_STRUCT, sizeof(struct tag), (const struct field[]){__VA_ARGS__},                         \
    sizeof((const struct field[]){__VA_ARGS__}) / sizeof(struct field)
#define CODEC(tag, ...) const struct codec tag##_codec = {CODEC_FIELDS(tag, __VA_ARGS__)}
#define STORED_CODEC(tag, ...) STORED_CODEC_AS(tag, tag, __VA_ARGS__)
#define STORED_CODEC_AS(name, tag, ...)                                                            \
    const struct codec name##_codec = {CODEC_FIELDS(tag, __VA_ARGS__),                             \
                                       offsetof(struct tag, stored) + 1}
/* An array indexed by an enum, as an object keyed by its names. `row` describes element 0. */
#define KEYED_CODEC(tag, count, name, ...)                                                         \
    const struct codec tag##_codec = {CODEC_STRUCT, sizeof(struct tag),                            \
        (const struct field[]){__VA_ARGS__}, count, offsetof(struct tag, stored) + 1, name}
/* The names of an enum's values in order, NULL for null. Also defines tag_name(). */
#define ENUM_CODEC(tag, blank_value, ...)                                                          \
    static const char *const tag##_names_[] = {__VA_ARGS__};                                       \
    const char *tag##_name(enum tag value)                                                         \
    {                                                                                              \
        return value < COUNT_OF(tag##_names_) ? tag##_names_[value] : NULL;                        \
    }                                                                                              \
    const struct codec tag##_codec = {CODEC_ENUM, sizeof(enum tag),                                \
        .count = COUNT_OF(tag##_names_), .name = tag##_name, .blank = blank_value}

/* A blank `struct tag` in the arena. Unlike a zeroed one, its numbers are NaN. */
#define NEW(arena, tag) ((struct tag *)codec_new(arena, &tag##_codec))
/* Adds a blank `struct tag` to a list, and returns its address. */
#define LIST_ADD_NEW(arena, list, tag)                                                             \
    ((struct tag *)codec_init(&tag##_codec, (struct tag *){LIST_ADD(arena, list)}))
/* A new reference. */
#define ENCODE(tag, object) codec_encode(&tag##_codec, (const struct tag *){object})
/* A `struct tag` in the arena, which does not need `json` to stay; or NULL. */
#define DECODE(arena, tag, json, err) ((struct tag *)codec_decode(arena, &tag##_codec, json, err))
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

void *codec_new(struct arena *arena, const struct codec *codec);
/* Makes *value blank, and returns it. */
void *codec_init(const struct codec *codec, void *value);
json_t *codec_encode(const struct codec *codec, const void *value);
/* A failure is STATUS_USAGE, and gives the path, as in "cases.1.name must be text". With `err` NULL
 * nothing fails, and what does not fit stays blank: that is for the JSON of other programs. */
void *codec_decode(struct arena *arena, const struct codec *codec, const json_t *json,
                   struct error *err);

/* What JSON would make of a quotient that may be infinite. */
static inline double finite_or_nan(double value)
{
    return isfinite(value) ? value : NAN;
}

/* Either may be NULL. */
bool texts_equal(const char *one, const char *other);
/* A note or a problem may quote a console, so it is cut at 2 KiB. */
void texts_addf(struct arena *arena, struct texts *texts, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Sets the number of that name, and returns it, for a sentence to quote. `numbers` may be NULL. */
double named_numbers_set(struct arena *arena, struct named_numbers *numbers, const char *name,
                         double value);
/* NaN or NULL if there is none of that name. */
double named_numbers_get(const struct named_numbers *numbers, const char *name);
const char *named_texts_get(const struct named_texts *texts, const char *name);
