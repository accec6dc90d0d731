/*
 * The tokens of pasted text, without what mail adds: quotation marks, indentation and line breaks.
 * tcpdump's own ">" goes too, since after wrapping nothing tells it from a quotation mark.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrows from the text. Empty only at its end. */
struct token {
    const char *text;
    size_t length;
    bool starts_line;
};

struct tokens {
    struct token now;
    const char *rest;
};

/* Removes a terminal's colours, and quoted-printable's breaks and escaped blanks, in place. */
void tokens_clean(char *text);
/* Joins lines broken at a column, in place. Gives the length of the longest that begins a packet.
 */
size_t unwrap_lines(char *text);

struct tokens tokens_begin(const char *text);
/* Returns the present token, and moves to the next. */
struct token tokens_take(struct tokens *tokens);

static inline bool token_ends_with_colon(struct token token)
{
    return token.length > 1 && token.text[token.length - 1] == ':';
}

/* A comma or colon after the token is ignored. */
bool token_is(struct token token, const char *text);
/* Reads digits at *at, which it moves past them. False if there are none, or too many. */
bool parse_digits(const char **at, uint64_t *value);
