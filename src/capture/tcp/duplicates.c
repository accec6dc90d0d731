#include "capture/tcp/connection.h"

/* No retransmission timer is this quick. */
#define BEFORE_TIMEOUT_US 150000
#define AT_ONCE_US 500

/* A retransmission has a new IP identifier. Where there is none, it at least needs a reason. */
static bool is_duplicate(struct duplicate_filter *filter, const struct stream *stream,
                         const struct segment *segment, int32_t age_us)
{
    if (age_us >= BEFORE_TIMEOUT_US)
        return false;
    if (segment->ip_id || age_us < AT_ONCE_US || segment->flags & SEGMENT_SYN)
        return true;
    if (!stream->ack_ns)
        return filter->found; /* the reasons are out of sight */
    const int64_t start = stream_position(stream, segment->seq);
    if (filter->merged && age_us <= filter->lag_us + filter->lag_us / 8)
        return true;
    /* Where packets come twice, so do ACKs, and one duplicate ACK asks for nothing. */
    const bool lagging = filter->lag_us >= AT_ONCE_US;
    const bool asked = !lagging || stream->duplicate_acks >= 2 || stream->sacked_end > start;
    if (start >= stream->acked && start < MAX(asked * stream->dupack_end, stream->recovery_end)) {
        filter->unsure |= lagging && !filter->merged;
        return false;
    }
    /* The last segment may be a tail-loss probe, but not within a round trip. */
    return filter->found || start + segment->payload_bytes < stream->sent ||
           (stream_has_rtt(stream) && age_us * NS_PER_US < stream->partial_rtt_ns);
}

bool duplicate_check(struct duplicate_filter *filter, const struct stream *stream,
                     const struct segment *segment)
{
    const bool syn = segment->flags & SEGMENT_SYN;
    const size_t slot = filter->count % DUPLICATE_HISTORY;
    const uint32_t time_us = segment->time_ns / NS_PER_US;
    const uint32_t signature = segment->seq + segment->payload_bytes * 0x9e3779b1U +
                               segment->tsval * 0x85ebca6bU + segment->ip_id * 0xc2b2ae35U;
    if (syn ? stream->has_syn : stream->segments && stream_has_seen(stream, segment)) {
        if (!syn && segment->capture_point != filter->capture_point)
            return true;
        for (size_t i = 0; i < DUPLICATE_HISTORY; i++) {
            const int32_t age_us = (int32_t)(time_us - filter->recent[i].time_us);
            if (filter->recent[i].signature == signature &&
                is_duplicate(filter, stream, segment, age_us)) {
                filter->lag_us = age_us;
                filter->merged |= syn && age_us >= AT_ONCE_US;
                return filter->found = true;
            }
        }
        /* The original has left the history, so only the ACKs can tell. */
        const int64_t start = stream_position(stream, segment->seq);
        if (filter->merged && !syn &&
            stream->sent - start > (int64_t)DUPLICATE_HISTORY * segment->payload_bytes) {
            const bool loss = stream->duplicate_acks >= 2 || stream_is_recovering(stream);
            const bool asked = start < stream->sacked_end || (start == stream->acked && loss);
            filter->unsure |= asked || stream_is_recovering(stream);
            if (!asked && time_us - filter->recent[slot].time_us < BEFORE_TIMEOUT_US)
                return true;
        }
    } else {
        filter->capture_point = segment->capture_point;
    }
    filter->recent[slot].signature = signature;
    filter->recent[filter->count++ % DUPLICATE_HISTORY].time_us = time_us;
    return false;
}
