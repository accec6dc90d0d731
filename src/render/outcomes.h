/* A document as a list of tests, for the formats that CI systems read. */
#pragma once

#include "model/load.h"

enum outcome {
    OUTCOME_PASSED,
    OUTCOME_FAILED,
    OUTCOME_ERRED, /* invalid or inconclusive: not a failure, and never a pass */
    OUTCOME_SKIPPED,
    OUTCOME_COUNT,
};

struct test_outcome {
    const char *subject; /* its case, or "" for the whole */
    const char *name;    /* plain, and unique; it starts with the subject */
    enum outcome outcome;
    const char *message;
};

struct test_outcomes {
    LIST_OF(struct test_outcome) tests;
    size_t counts[OUTCOME_COUNT];
};

/* A report or a comparison has one that failed or erred, unless its exit code is 0. */
struct test_outcomes outcomes_of(struct arena *arena, const struct document *document);
