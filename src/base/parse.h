/*
 * JSON that comes from a user. Parsed, it can take 90 times the room of its text, so it is measured
 * first. Failures are STATUS_USAGE. `flags` are jansson's, such as JSON_REJECT_DUPLICATES.
 */
#pragma once

#include "base/error.h"

#include <jansson.h>

#define PARSE_MAX_NESTING 32
#define PARSE_MAX_BYTES ((size_t)512 << 20)

/* Whether all the JSON in `text`, once parsed, is within `max_bytes` and this machine's memory. */
bool parse_fits(const char *text, size_t max_bytes, struct error *err);

/* Strict JSON, whose parsed size is within `max_bytes`. An error gives the line and the column. */
json_t *parse_strict(const char *text, size_t flags, size_t max_bytes, struct error *err);

/*
 * Blanks out what people add to JSON: comments (those of C, and #), trailing commas, Markdown's
 * fence and odd spaces. Strings stay as they are, and so do the numbers of lines and columns.
 */
void parse_make_strict(char *text);

/* Decoded text that may have all of those, within PARSE_MAX_BYTES. */
json_t *parse_lenient(const char *text, size_t flags, struct error *err);
