/*
 * A mirror port, a bridge or a router shows one packet to the capture twice. This tells such
 * duplicates of one stream's data and SYNs from retransmissions. A zeroed struct is new.
 */
#pragma once

#include "capture/tcp/stream.h"

#define DUPLICATE_HISTORY 16

struct duplicate_filter {
    struct {
        uint32_t signature, time_us;
    } recent[DUPLICATE_HISTORY];
    uint32_t count;
    bool found;             /* any duplicate, by its signature */
    uint32_t capture_point; /* from which new data was last seen */
};

/* Whether a SYN or a segment of data is a duplicate. Call it before stream_send. */
bool duplicate_check(struct duplicate_filter *filter, const struct stream *stream,
                     const struct segment *segment);
