/*
 * Packets that have a connection's ports but not its numbers: a challenge ACK and the reset that
 * answers it, a blind reset, or the traffic of another connection between those ports. They must
 * not move its streams. A zeroed struct is new.
 */
#pragma once

#include "capture/stream.h"

struct strays {
    uint32_t count;
    uint8_t in_a_row;
    bool after_syn;         /* an ACK of another connection answered the latest SYN */
    uint32_t challenge;     /* the number in that ACK */
    uint32_t latest;        /* the sum of the latest stray's numbers */
    int jump_side;          /* the stream in which the latest stray lay far ahead... */
    int64_t jump;           /* ...and where; 0 if it did not */
    int64_t quiet_since_ns; /* the latest packet that belonged */
};

/* No stray lies this close to what has been sent. */
#define STRAYS_NEAR (1 << 17)

/* Counts the segment if it is one. `side` sent it. */
bool strays_judge(struct strays *strays, const struct stream streams[2], int side,
                  const struct segment *segment);

/* The same, and quick for an ordinary segment. */
static inline bool strays_check(struct strays *strays, const struct stream streams[2], int side,
                                const struct segment *segment)
{
    const struct stream *own = &streams[side], *peer = &streams[!side];
    const uint32_t seq_off = segment->seq - own->origin - (uint32_t)own->sent + STRAYS_NEAR;
    const uint32_t ack_off = segment->ack - peer->origin - (uint32_t)peer->acked + STRAYS_NEAR;
    if ((segment->flags & (SEGMENT_SYN | SEGMENT_RST | SEGMENT_ACK)) != SEGMENT_ACK ||
        seq_off > 2 * STRAYS_NEAR || ack_off > 2 * STRAYS_NEAR || stream_is_opening(peer))
        if (strays_judge(strays, streams, side, segment))
            return true;
    strays->in_a_row = 0;
    strays->quiet_since_ns = segment->time_ns;
    return false;
}

/* The ports have passed to another connection, whose start the capture missed. */
static inline bool strays_have_taken_over(const struct strays *strays)
{
    return strays->in_a_row >= 3;
}
