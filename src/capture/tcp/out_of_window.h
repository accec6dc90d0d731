/*
 * Packets that have a connection's ports but not its numbers: a challenge ACK and the reset that
 * answers it, a blind reset, or the traffic of another connection between those ports. They must
 * not move its streams. A zeroed struct is new.
 */
#pragma once

#include "capture/tcp/stream.h"

struct out_of_window {
    uint32_t count;
    uint8_t in_a_row;
    bool after_syn;         /* an ACK of another connection answered the latest SYN */
    uint32_t challenge;     /* the number in that ACK */
    uint32_t latest;        /* the sum of the latest such packet's numbers */
    int jump_side;          /* the stream in which that packet lay far ahead... */
    int64_t jump;           /* ...and where; 0 if it did not */
    int64_t quiet_since_ns; /* the latest packet that belonged */
};

/* Within this of what has been sent, a number is always in the window. */
#define OOW_MIN_BYTES (1 << 17)
/* After so many in a row, the ports have passed to a connection whose start the capture missed. */
#define OOW_REUSE_PACKETS 3

/* Counts the segment if it is out of the window. `side` sent it. */
bool oow_check_slow(struct out_of_window *oow, const struct stream streams[2], int side,
                    const struct segment *segment);

/* The same, and quick for an ordinary segment. */
static inline bool oow_check(struct out_of_window *oow, const struct stream streams[2], int side,
                             const struct segment *segment)
{
    const struct stream *own = &streams[side], *peer = &streams[!side];
    const uint32_t seq_off = segment->seq - own->origin - (uint32_t)own->sent + OOW_MIN_BYTES;
    const uint32_t ack_off = segment->ack - peer->origin - (uint32_t)peer->acked + OOW_MIN_BYTES;
    if ((segment->flags & (SEGMENT_SYN | SEGMENT_RST | SEGMENT_ACK)) != SEGMENT_ACK ||
        seq_off > 2 * OOW_MIN_BYTES || ack_off > 2 * OOW_MIN_BYTES || stream_is_syn_sent(peer))
        if (oow_check_slow(oow, streams, side, segment))
            return true;
    oow->in_a_row = 0;
    oow->quiet_since_ns = segment->time_ns;
    return false;
}
