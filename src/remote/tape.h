/*
 * What one machine saw of its own ends of the flows, sample by sample. It is kept until the flows
 * have stopped, so that it never competes with them for the path.
 */
#pragma once

#include "model/sample.h"

#include <stddef.h>

/* One end of one flow. Both machines must lay it out alike; see tape_layout. */
struct reading {
    int64_t time_ns;     /* from the start of the flows, on that machine's clock */
    uint64_t connection; /* its number in the flow, which is the same at both ends; 0 for none */
    struct socket_sample socket;
    struct socket_totals totals;
    int64_t rtt_min_ns;
    uint64_t read_bytes, written_bytes;
    uint64_t wants_to_write, cpu_saturated;
};

/* A zeroed struct is empty. */
struct tape {
    uint8_t *data;
    size_t length, capacity;
};

/* Machines on which this is the same can read each other's tapes. */
uint32_t tape_layout(void);

/* Adds a reading of each flow. `before` holds those last added, or zeroes, and is updated. */
void tape_record(struct tape *tape, struct reading *before, const struct reading *now,
                 size_t count);
void tape_append(struct tape *tape, const void *data, size_t length);
/*
 * Turns `readings` from the sample before (at first, zeroes) into the one at *position, and moves
 * past it. False at the end, or if the tape stops in mid-sample.
 */
bool tape_play(const struct tape *tape, size_t *position, struct reading *readings, size_t count);
void tape_clear(struct tape *tape);
