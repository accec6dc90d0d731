/* Single values of a scenario, as their rows in the key table define them. */
#pragma once

#include "base/format.h"
#include "scenario/key.h"

/*
 * Checks one value, or one element of a list, and returns a new reference to its clean form: names
 * in their own spelling, flags and counts as JSON has them, and quantities as written.
 */
json_t *value_clean(const struct key *key, const json_t *value, struct error *err);

/* What follows the = of a --set: JSON where it is JSON, and otherwise text. */
json_t *value_from_text(const char *text, struct error *err);
/* Text as it is, and the rest as JSON. The caller frees. */
char *value_to_text(const json_t *value);
/* "a list", "text" and so on, for messages. */
const char *value_type_name(const json_t *value);
/* One of the key's bounds, in its unit. */
struct formatted value_format(const struct key *key, double number);

/* The rest take clean values. */

/* A new reference to the key's value in `object` (which may be NULL), its default, or NULL. */
json_t *value_or_default(const struct key *key, const json_t *object);
/* Where a key takes a list, a lone value is a list of one, and NULL a list of none. */
size_t value_count(const json_t *value);
json_t *value_at(const json_t *value, size_t index);

/* In bit/s, seconds, bytes or as a fraction; a choice's index; 0 for NULL and the key's word. */
double value_number(const struct key *key, const json_t *value);
/* The same, rounded, and with times in nanoseconds. */
uint64_t value_whole(const struct key *key, const json_t *value);
/* One text for all values of one meaning, such as 1Gbit and 1000Mbit, or NULL. The caller frees. */
char *value_canonical(const struct key *key, const json_t *value);
/* By meaning. Either may be NULL. */
bool value_same(const struct key *key, const json_t *one, const json_t *other);
struct queue_size value_queue(const json_t *value);
