/* Text as editors, shells and other systems save it. Failures are STATUS_USAGE. */
#pragma once

#include "base/error.h"

#include <stddef.h>

#define TEXT_BLANKS " \t\n\r\f\v"

/*
 * Gives UTF-8 with a NUL after it, "\n" for every line end and no byte-order mark at its start.
 * Every other character stays. Reads UTF-8, and UTF-16 and UTF-32 of either order with or without
 * a mark. A byte that is not UTF-8 is taken as Windows-1252. Refuses binary data. The caller frees.
 */
char *text_decode(const char *data, size_t length, struct error *err);
/* The same, without a second copy of ASCII. Takes `data`, which has room for a byte more. */
char *text_adopt(char *data, size_t length, struct error *err);

/* Reads and decodes a file of at most `limit` bytes ("-" is standard input). Errors name it. */
char *text_read(const char *path, size_t limit, struct error *err);

/*
 * Pasting brings odd spaces: no-break, wide and invisible ones. They mean nothing in a number or a
 * keyword, but in a name or a description they are the user's, and these must not be applied.
 */

/* The length of the odd space that `text` starts with, or 0. */
size_t text_odd_space(const char *text, bool *visible);
/* Makes the visible ones plain spaces, and removes the others. */
void text_make_plain(char *text);
/* A plain and trimmed copy. The caller frees. */
char *text_word(const char *text);

/* A copy without the ASCII white space at either end. The caller frees. */
char *text_trim(const char *text);
bool text_ends_with(const char *text, const char *ending);
/* Adds to *text, which starts as NULL, with `separator` between the parts. The caller frees. */
void text_append(char **text, const char *separator, const char *format, ...) PRINTF_LIKE(3, 4);
