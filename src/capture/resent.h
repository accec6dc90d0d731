/*
 * What became of a stream's retransmissions. One was spurious if its data turns out to have arrived
 * without it: a DSACK names it (RFC 3708), its ACK echoes an earlier timestamp (RFC 3522), or its
 * ACK comes too soon. Counts are of wire-sized segments. A zeroed struct is new.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct resend {
    int64_t start, end, time_ns;
    uint32_t tsval;
    uint32_t segments; /* of those, not yet found spurious */
    bool acked;
};

struct resent {
    struct resend *list; /* the recent ones, in order of time */
    uint32_t count, capacity;
    uint32_t first_open; /* all before it are acknowledged */
    int64_t least_open_end;
    uint64_t total, spurious;
    uint64_t open;  /* not acknowledged, so of unknown fate */
    bool dsacks;    /* the receiver has sent one */
    bool lost_acks; /* a spurious one was sent because ACKs were lost */
};

void resent_clear(struct resent *resent);

/* `rtt_ns` is the round trip, or 0. */
void resent_add(struct resent *resent, struct resend resend, int64_t rtt_ns);

struct resent_ack {
    int64_t position, time_ns;
    uint32_t tsecr;      /* 0 without timestamps */
    int64_t too_soon_ns; /* no segment is acknowledged within this time */
};

void resent_take_ack(struct resent *resent, const struct resent_ack *ack);
void resent_take_dsack(struct resent *resent, int64_t start, int64_t end, uint32_t segments);
