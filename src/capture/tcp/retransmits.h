/*
 * What became of a stream's retransmissions. One was spurious if its data turns out to have arrived
 * without it: a DSACK names it (RFC 3708), its ACK echoes an earlier timestamp (RFC 3522), or its
 * ACK comes too soon. Counts are of wire-sized segments. A zeroed struct is new.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct retransmit {
    int64_t start, end, time_ns;
    uint32_t tsval;
    uint32_t segments; /* of those, not yet found spurious */
    bool acked;
};

struct retransmit_log {
    struct retransmit *list; /* the recent ones, in order of time */
    uint32_t count, capacity;
    uint32_t first_open; /* all before it are acknowledged */
    int64_t least_open_end;
    uint64_t total, spurious;
    uint64_t open;  /* not acknowledged, so of unknown fate */
    bool dsacks;    /* the receiver has sent one */
    bool lost_acks; /* a spurious one was sent because ACKs were lost */
};

void retransmits_clear(struct retransmit_log *retrans);

/* `rtt_ns` is the round trip, or 0. */
void retransmits_add(struct retransmit_log *retrans, struct retransmit entry, int64_t rtt_ns);

struct retransmit_ack {
    int64_t position, time_ns;
    uint32_t tsecr;      /* 0 without timestamps */
    int64_t too_soon_ns; /* no segment is acknowledged within this time */
};

void retransmits_take_ack(struct retransmit_log *retrans, const struct retransmit_ack *ack);
void retransmits_take_dsack(struct retransmit_log *retrans, int64_t start, int64_t end,
                            uint32_t segments);
