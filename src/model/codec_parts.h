/* What decoding and encoding share. */
#pragma once

#include "model/codec.h"

/* Any LIST_OF, to be copied out of its member and back. */
struct any_list {
    char *items;
    size_t count, capacity;
};

_Static_assert(sizeof(struct named_number) == sizeof(struct named_text) &&
                   offsetof(struct named_number, value) == offsetof(struct named_text, value),
               "one loop serves both kinds of map");

struct field field_at(const struct codec *codec, size_t index);
/* These take the struct that holds the field. */
bool field_is_blank(const struct field *field, const void *owner);
bool field_is_written(const struct field *field, const void *owner);
json_t *field_encode(const struct field *field, const void *owner);

/*
 * `stored` is the decoded object with this in place of each value that a member holds. What is left
 * is unknown to this version, or decoded as blank.
 */
#define HELD_BY_MEMBER json_true()
