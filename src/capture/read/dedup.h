/*
 * People quote a trace and give it again. This finds the copies from a digest of each line, its
 * time included. Equal lines also occur within a trace, so only those that begin a passage, and
 * those that follow on from them, count. A zeroed struct is empty.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dedup_line {
    uint64_t digest;
    bool after_prose, earlier; /* the latter: its stamp is less than the one before */
    bool begins, dropped;
};

struct dedup {
    struct dedup_line *lines;
    size_t count, capacity;
};

void dedup_clear(struct dedup *dedup);
void dedup_add_line(struct dedup *dedup, bool after_prose, bool earlier);
/* Adds to the digest of the latest line, of which there must be one. */
void dedup_digest(struct dedup *dedup, uint64_t value);
/* Sets `dropped` on all copies but the one in the longest passage. */
void dedup_find(struct dedup *dedup, bool intervals);
