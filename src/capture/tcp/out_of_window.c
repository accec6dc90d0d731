#include "capture/tcp/connection.h"

#include <stdlib.h>

/* Where the window is not known. Few are larger, and few numbers fall within it by chance. */
#define LIKELY_WINDOW_BYTES (16 << 20)
#define FASTEST_BYTES_PER_NS 50 /* 400 Gbit/s */

static int64_t tolerance_bytes(const struct stream *stream)
{
    const struct receive_window *window = &stream->window;
    const bool known = window->seen && window->basis == SCALE_NEGOTIATED;
    return MAX(2 * window->largest_bytes, known ? 2 * OOW_MIN_BYTES : LIKELY_WINDOW_BYTES);
}

/* How far a number lies ahead of the stream, or behind it, if that is more than a window; or 0. */
static int64_t distance(const struct stream *stream, uint32_t number)
{
    if (!stream->started)
        return 0;
    const int64_t position = stream_position(stream, number);
    if (position > stream->sent + tolerance_bytes(stream))
        return position - stream->sent;
    return position < stream->acked - tolerance_bytes(stream) ? position - stream->acked : 0;
}

/* Only an ACK of the SYN, or of data sent with it, can answer a SYN. */
static bool misses_syn(const struct stream *opener, const struct segment *segment)
{
    const int64_t position = stream_position(opener, segment->ack);
    return stream_is_syn_sent(opener) && segment->flags & SEGMENT_ACK &&
           (position < 0 || position > opener->sent + 1);
}

static bool is_invalid_reset(const struct out_of_window *oow, const struct stream streams[2],
                             int side, const struct segment *segment)
{
    const struct stream *own = &streams[side];
    if (stream_is_syn_sent(own) && oow->after_syn && segment->seq == oow->challenge)
        return true;
    /* tcpdump prints a bare reset's absolute number, even amid relative ones. */
    if (segment->lacks_seq || (segment->from_text && !(segment->flags & SEGMENT_ACK) &&
                               !own->has_syn && own->origin < 1 << 24))
        return false;
    return misses_syn(&streams[!side], segment) || distance(own, segment->seq);
}

/*
 * The capture may have missed a stretch. Then one stream leaps ahead, at a speed that a network
 * has, and the next packet goes on from there. Both leap only if both were carrying data.
 */
static bool resumes(struct out_of_window *oow, const struct stream streams[2], const int64_t off[2],
                    int64_t now_ns)
{
    const int side = off[1] > off[0];
    const int64_t before = oow->in_a_row && oow->jump_side == side ? oow->jump : 0;
    const bool closed = streams[side].has_fin;
    const bool plausible = !closed && off[0] >= 0 && off[1] >= 0 &&
                           (!off[!side] || streams[!side].sent > OOW_MIN_BYTES) &&
                           (off[side] < LIKELY_WINDOW_BYTES ||
                            off[side] / FASTEST_BYTES_PER_NS < now_ns - oow->quiet_since_ns);
    oow->jump_side = side;
    oow->jump = plausible ? off[side] : 0;
    return plausible && before && llabs(off[side] - before) < LIKELY_WINDOW_BYTES;
}

bool oow_check_slow(struct out_of_window *oow, const struct stream streams[2], int side,
                    const struct segment *segment)
{
    const struct stream *own = &streams[side], *peer = &streams[!side];
    if (segment->flags & SEGMENT_RST) {
        const bool invalid = is_invalid_reset(oow, streams, side, segment);
        oow->count += invalid;
        return invalid;
    }
    int64_t off[2];
    off[side] = segment->lacks_seq ? 0 : distance(own, segment->seq);
    off[!side] = segment->flags & SEGMENT_ACK ? distance(peer, segment->ack) : 0;
    if (!own->has_syn && !oow->in_a_row && misses_syn(peer, segment)) {
        oow->after_syn = true;
        oow->challenge = segment->ack;
        oow->jump_side = !side;
        oow->jump = MAX(off[!side], 0);
    } else if (segment->flags & SEGMENT_SYN || (!off[0] && !off[1])) {
        return false;
    } else if (resumes(oow, streams, off, segment->time_ns)) {
        oow->count--; /* the one before belonged too */
        return false;
    } else if (oow->in_a_row && segment->seq + segment->ack == oow->latest) {
        oow->count++; /* the same again is no sign of life */
        return true;
    }
    oow->latest = segment->seq + segment->ack;
    oow->count++;
    oow->in_a_row++;
    return true;
}
