/* What the two files of wording.h share. */
#pragma once

#include "analyze/diagnose/wording.h"
#include "base/format.h"
#include "base/json.h"
#include "base/memory.h"

#define RATE(value) format_rate(value).text
#define TIME(value) format_seconds(value).text
#define SIZE(value) format_bytes(value).text
#define SHARE(value) format_percent(value).text

/* A number reaches a sentence only through these, which put it in the diagnosis's `evidence`. */
#define QUOTE(name, value) json_quote(w->quoted, name, value)
#define FACT(field) QUOTE(#field, w->facts->field)

struct writer {
    const struct evidence *facts;
    const struct stall_stats *stalls; /* of the cause, or NULL */
    double share;                     /* likewise */
    struct sentence *why, *advice;
    json_t *quoted;
};

/* Appends a clause if `known`; a comparison with NaN is false, which drops unknown figures. */
#define say(sentence, known, ...) ((known) ? sentence_add(sentence, __VA_ARGS__) : (void)0)
PRINTF_LIKE(2, 3) void sentence_add(struct sentence *sentence, const char *format, ...);

void word_round_trips(const struct writer *w);
void word_think_time(const struct writer *w);
void word_unknown(const struct writer *w);
/* After the cause's words, which it adds to, or replaces where the ending is the whole story. */
void word_ending(const struct writer *w, enum cause cause);
