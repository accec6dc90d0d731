/* For each cause, one sentence that explains it with numbers and one that says what to do. */
#pragma once

#include "analyze/diagnose/diagnosis.h"
#include "base/format.h"

#define RATE(value) format_rate(value).text
#define TIME(value) format_seconds(value).text
#define SIZE(value) format_bytes(value).text
#define SHARE(value) format_percent(value).text

/* A number reaches a sentence only through these, which put it in the diagnosis's `evidence`. */
#define QUOTE(name, value) named_numbers_set(w->arena, w->quoted, name, value)
#define FACT(field) QUOTE(#field, w->facts->field)

struct sentence {
    char text[640];
};

struct wording {
    const struct evidence *facts;
    const struct stall_stats *stalls; /* of the cause, or NULL */
    double share;                     /* likewise */
    struct sentence *why, *advice;
    struct arena *arena;
    struct named_numbers *quoted;
};

/* Gives a diagnosis that has its cause the explanation, the advice and the evidence. */
void word_diagnosis(struct arena *arena, struct diagnosis *diagnosis, const struct tally *tally,
                    const struct evidence *evidence);

/* Appends a clause if `known`; a comparison with NaN is false, which drops unknown values. */
#define say(sentence, known, ...) ((known) ? sentence_add(sentence, __VA_ARGS__) : (void)0)
PRINTF_LIKE(2, 3) void sentence_add(struct sentence *sentence, const char *format, ...);

void word_round_trips(const struct wording *w);
void word_think_time(const struct wording *w);
void word_unknown(const struct wording *w);
/* After the cause's words, which it adds to, or replaces where the ending is the whole story. */
void word_ending(const struct wording *w, enum cause cause);
