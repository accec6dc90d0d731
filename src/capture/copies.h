/*
 * A mirror port, a bridge or a router shows one packet to the capture twice. This tells such copies
 * of one stream's data and SYNs from retransmissions. A zeroed struct is new.
 */
#pragma once

#include "capture/stream.h"

#define COPIES_REMEMBERED 16

struct copies {
    struct {
        uint32_t signature, time_us;
    } recent[COPIES_REMEMBERED];
    uint32_t count;
    bool found;       /* any copy, by its signature */
    uint32_t vantage; /* from which new data was last seen */
};

/* Whether a SYN or a segment of data is a copy. Call it before stream_send. */
bool copies_check(struct copies *copies, const struct stream *stream,
                  const struct segment *segment);
