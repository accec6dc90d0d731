/*
 * What became of a stream's retransmissions. One was spurious if its data turns out to have arrived
 * without it: a DSACK names it (RFC 3708), its ACK echoes an earlier timestamp (RFC 3522), or its
 * ACK comes too soon. Counts are of wire-sized segments. A zeroed struct is new.
 */
#pragma once

#include "capture/tcp/segment.h"

#include <stddef.h>

struct retransmit {
    int64_t start, end, time_ns;
    uint32_t tsval;
    uint32_t segments; /* of those, not yet found spurious */
    bool acked;
};

struct retransmit_log {
    struct retransmit *list; /* the recent ones, in order of time */
    size_t count, capacity;
    size_t first_unacked; /* all before it are acknowledged */
    int64_t least_unacked_end;
    uint64_t total, spurious;
    uint64_t unacked; /* so of unknown fate */
    bool dsacks;      /* the receiver has sent one */
    bool lost_acks;   /* a spurious one was sent because ACKs were lost */
};

/* `rtt_ns` is the round trip, or 0. */
void retransmits_add(struct retransmit_log *log, const struct retransmit *entry, int64_t rtt_ns);
/* `ack` acknowledges up to `position`. No segment is acknowledged within `too_soon_ns`. */
void retransmits_take_ack(struct retransmit_log *log, int64_t position, const struct segment *ack,
                          int64_t too_soon_ns);
void retransmits_take_dsack(struct retransmit_log *log, int64_t start, int64_t end,
                            uint32_t segments);
