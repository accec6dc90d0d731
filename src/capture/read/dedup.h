/*
 * People quote a trace and give it again. This finds the copies from a digest of each line, its
 * time included. Equal lines also occur within a trace, so only those that begin an excerpt, and
 * those that follow on from them, count. A zeroed struct is empty.
 */
#pragma once

#include "capture/tcp/segment.h"

#include <stddef.h>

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
