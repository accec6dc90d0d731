/*
 * Analyses, and what is expected of them. Expectations are parted by ";", and each is "PATH TEST
 * VALUE". A path is dotted, and starts in the first connection or in its diagnosis; after "/", in
 * the analysis. "#" as a step is a list's length, and "-1" its last element. The tests:
 *
 *     =  a number, a text, null, or none for a key that is left out       ~  within 1%
 *     >  <                                                    has  lacks  a part of its JSON
 *
 * "spans = CAUSE MILLISECONDS, ..." is the whole timeline.
 */
#pragma once

#include "../unit.h"
#include "capture/capture.h"
#include "packets.h"

/* A handshake over 20 ms, seen at the client, and the same at the server. */
#define OPEN "0 c S 0 -; 20 s S. 0 1; 20 c . - 1;"
#define OPEN_AT_SERVER "0 c S 0 -; 0 s S. 0 1; 20 c . - 1;"

struct example {
    const char *input, *expected;
};

/* NULL options keep 16 connections, with plots. */
const struct analysis *analyze_packets(struct arena *arena, struct packets trace,
                                       const struct tracker_options *options);
/* As the content of a file. NULL if it is refused. */
const struct analysis *analyze_bytes(struct arena *arena, const void *bytes, size_t length,
                                     struct error *err);

/* `label` goes into the message of a failure. */
void expect(const struct analysis *analysis, const char *expected, const char *label);
/* The first connections agree at these paths, which are parted by spaces; at all, if NULL. */
void expect_same(const struct analysis *one, const struct analysis *other, const char *paths,
                 const char *label);

/* The result must also be the same with sequence numbers that wrap. */
void expect_script(const char *script, const char *expected);
void expect_simulated(const char *settings, const char *expected);
/* `expected` may be "error PART". */
void expect_text(const char *text, const char *expected);

/* A test of a table of examples, by one of those three. */
#define EXAMPLES(name, how, ...)                                \
    START_TEST(name)                                            \
    {                                                           \
        static const struct example examples[] = {__VA_ARGS__}; \
        for (size_t i = 0; i < COUNT_OF(examples); i++)         \
            how(examples[i].input, examples[i].expected);       \
    }                                                           \
    END_TEST
