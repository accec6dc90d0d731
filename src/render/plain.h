/* Users' text, made harmless and measured. Names come from scenarios, captures and kernels. */
#pragma once

#include "base/format.h"

#include <stdio.h>

/*
 * A copy in which nothing can steer a terminal, reorder a line or break an XML parser: such
 * characters are spelled out, as in \x1b, and line breaks and tabs become spaces. The caller frees.
 */
char *plain_text(const char *text);

/* The terminal columns that the first `length` bytes take. */
size_t plain_width(const char *text, size_t length);
/* How many bytes fit in `columns`: whole characters, and at least one if there is any. */
size_t plain_fit(const char *text, size_t columns);

/* Nine digits, but never so few that a count, or a time since 1970, loses any. */
struct formatted plain_number(double number);

/* Writes plain_text(text), escaped for an element or a quoted attribute, between two bits of
 * markup. */
void plain_write_xml(FILE *out, const char *before, const char *text, const char *after);
