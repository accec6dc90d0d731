/* For each cause, one sentence that explains it with numbers and one that says what to do. */
#pragma once

#include "analyze/diagnose/diagnosis.h"

struct sentence {
    char text[640];
};

struct wording {
    struct sentence explanation, advice;
    json_t *quoted; /* each of their numbers, by name; the caller's */
};

struct wording wording_for(enum cause cause, const struct tally *tally,
                           const struct evidence *evidence);
