/* The parts of the reader of tcpdump's text. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "capture/tcp/segment.h"

/*
 * The tokens of pasted text, without what mail adds: quotation marks, indentation and line breaks.
 * tcpdump's own ">" goes too, since after wrapping nothing tells it from a quotation mark.
 */
struct token {
    const char *text; /* borrowed */
    size_t length;    /* 0 only at the end of the text */
    bool starts_line;
};

struct tokens {
    struct token now;
    const char *rest;
};

/* Removes a terminal's colours, and quoted-printable's breaks and escaped blanks, in place. */
void tokens_clean(char *text);
/* Joins lines broken at a column, in place. Gives the width of the longest packet's line. */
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

/* "host.port", with the colon that ends a destination. */
bool address_has_port(struct token token, bool destination);
/* One that tcpdump prints between hosts and ports. Not "frag": fragments are not reassembled. */
bool address_is_extension_header(struct token token);
/* `token` is "host.port", or only the port if `host` is not empty. Names go into the arena. */
void address_read(struct arena *arena, struct map **names, struct token host, struct token token,
                  struct tcp_endpoint *end);

/* Whether the tokens begin with a segment's flags. */
bool header_has_flags(const struct tokens *tokens);

enum header_state {
    HEADER_CUT, /* before the end of the window */
    HEADER_WHOLE,
    /* The window ends its line, so digits may be missing. */
    HEADER_OPEN,     /* the old style often ends so */
    HEADER_UNCLOSED, /* the new one only when edited or cut */
};

/* Reads from the flags on. Unless it is cut or whole, *end is the end of the line. */
enum header_state header_parse(struct tokens *tokens, struct segment *segment, const char **end);

enum timestamp_form {
    TIMESTAMP_NONE,
    TIMESTAMP_CLOCK,   /* 12:00:00.000666: the time of day, or since the first or the last packet */
    TIMESTAMP_SECONDS, /* 1700000000.000666 */
    TIMESTAMP_MICROS,  /* 000666, or 1. 000666: since the last packet, before version 4 */
};

struct timestamp {
    enum timestamp_form form;
    int64_t ns;
    bool dated; /* ns counts from 1970 */
    bool minus; /* a sign before an interval, or a diff's mark before any other time */
};

/* Takes a timestamp if the tokens begin with one, past what grep or diff puts before a line. */
bool timestamp_take(struct tokens *tokens, struct timestamp *stamp);

/* Turns a text's timestamps into times. Show it all of them first, then ask for each in turn. */
struct text_clock {
    uint64_t count, rises, drops;
    uint64_t falls; /* drops by more than half */
    bool past_first_hour;
    int64_t previous_ns, base_ns;
    bool running;
};

void text_clock_survey(struct text_clock *clock, const struct timestamp *stamp);
/* Whether those of this form are each the time since the packet before. */
bool text_clock_has_intervals(const struct text_clock *clock, enum timestamp_form form);
/* They fit both a running clock and intervals. */
bool text_clock_is_ambiguous(const struct text_clock *clock);
int64_t text_clock_time_ns(struct text_clock *clock, const struct timestamp *stamp);

/*
 * People quote a trace and give it again. This finds the copies from a digest of each line, its
 * time included. Equal lines also occur within a trace, so only those that begin an excerpt, and
 * those that follow on from them, count. A zeroed struct is empty.
 */
struct dedup_line {
    uint64_t digest;
    bool after_prose, earlier; /* the latter: its time is less than the one before */
    bool begins, dropped;
};

struct dedup {
    struct dedup_line *lines;
    size_t count, capacity;
};

void dedup_add_line(struct dedup *dedup, bool after_prose, bool earlier);

/* Sets `dropped` on all copies but the one in the longest excerpt. */
void dedup_find(struct dedup *dedup, bool intervals);

/* Adds to the digest of the latest line, of which there must be one. */
static inline void dedup_digest(struct dedup *dedup, uint64_t value)
{
    dedup->lines[dedup->count - 1].digest = hash_mix(dedup->lines[dedup->count - 1].digest, value);
}
