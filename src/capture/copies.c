#include "capture/copies.h"

#include "base/memory.h"

/* No retransmission timer is this quick. */
#define BEFORE_TIMEOUT_US 150000
#define AT_ONCE_US 500

/* A retransmission has a new IP identifier. Where there is none, it at least needs a reason. */
static bool is_copy(const struct copies *copies, const struct stream *stream,
                    const struct segment *segment, int32_t age_us)
{
    if (age_us >= BEFORE_TIMEOUT_US)
        return false;
    if (segment->ip_id || age_us < AT_ONCE_US || segment->flags & SEGMENT_SYN)
        return true;
    if (!stream->ack_ns)
        return copies->found; /* the reasons are out of sight */
    const int64_t start = stream_position(stream, segment->seq);
    if (start >= stream->acked && start < MAX(stream->asked_end, stream->recovery_end))
        return false;
    /* The last segment may be a tail-loss probe, but not within a round trip. */
    return copies->found || start + segment->payload_bytes < stream->sent ||
           (stream_trusts_reach(stream) && age_us * NS_PER_US < stream->reach_ns);
}

bool copies_check(struct copies *copies, const struct stream *stream, const struct segment *segment)
{
    const bool syn = segment->flags & SEGMENT_SYN;
    const uint32_t time_us = segment->time_ns / NS_PER_US;
    const uint32_t signature = segment->seq + segment->payload_bytes * 0x9e3779b1U +
                               segment->tsval * 0x85ebca6bU + segment->ip_id * 0xc2b2ae35U;
    if (syn ? stream->has_syn : stream->segments && stream_has_seen(stream, segment)) {
        if (!syn && segment->vantage != copies->vantage)
            return true;
        for (size_t i = 0; i < COPIES_REMEMBERED; i++)
            if (copies->recent[i].signature == signature &&
                is_copy(copies, stream, segment, (int32_t)(time_us - copies->recent[i].time_us)))
                return copies->found = true;
    } else {
        copies->vantage = segment->vantage;
    }
    const size_t slot = copies->count++ % COPIES_REMEMBERED;
    copies->recent[slot].signature = signature;
    copies->recent[slot].time_us = time_us;
    return false;
}
