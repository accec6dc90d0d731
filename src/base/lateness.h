/*
 * How late things happened, as counts in buckets a quarter of an octave wide. It is of fixed size
 * and cheap enough for each packet. A zeroed struct is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define LATENESS_BUCKETS 96 /* from 4 us to a minute */

struct lateness {
    uint64_t counts[LATENESS_BUCKETS];
};

size_t lateness_bucket(int64_t late_ns);
/* What `after` has gained since `before`. */
struct lateness lateness_between(const struct lateness *before, const struct lateness *after);
/* The lateness that all but that share kept within, rounded up to a bucket's edge; 0 when empty. */
int64_t lateness_of_worst(const struct lateness *lateness, double share);
