/* What jansson lacks: a missing value is NaN or NULL in C, and null in JSON. */
#pragma once

#include <jansson.h>

/* A number, or null for NaN and the infinities. Whole numbers are written without a point. */
json_t *json_double(double value);
/* A string, or null for NULL. Bytes that are not UTF-8 become U+FFFD. */
json_t *json_text(const char *text);

/* Appends `value`, keeping the caller's reference, unless an equal one is there. */
void json_append_once(json_t *array, json_t *value);

/* A value as a message quotes it. The caller frees. */
char *json_quoted(const json_t *value);

/* NaN unless it is a number. */
double json_as_double(const json_t *value);
/* "" unless it is a string; `object` may be anything, or NULL. Borrowed from the document. */
const char *json_get_text(const json_t *object, const char *key);

/* As json_object_foreach, but declares `name` and `value`. `object` may be NULL. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define JSON_EACH(name, value, object)                                                 \
    for (json_t * value, *name##_in = (json_t *)(object); name##_in; name##_in = NULL) \
        for (const char *name = json_object_iter_key(json_object_iter(name##_in));     \
             name && (value = json_object_iter_value(json_object_key_to_iter(name)));  \
             name = json_object_iter_key(                                              \
                 json_object_iter_next(name##_in, json_object_key_to_iter(name))))
// NOLINTEND(bugprone-macro-parentheses)
