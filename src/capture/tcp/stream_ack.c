/* What a stream learns from its receiver: ACKs, SACKs and echoes. */
#include "capture/tcp/stream_internal.h"

#define MAX_SACK_BYTES (64 << 20)
#define LOST_ACK_NS (200 * NS_PER_MS)

/* Drops the timers up to `key`, and returns the slot of the last of them, or -1. */
static int stop_timers(struct rtt_timers *timers, uint32_t key)
{
    int slot = -1;
    for (; timers->count && !seq_before(key, timers->key[timers->first]); timers->count--) {
        slot = timers->first;
        timers->first = (slot + 1) % STREAM_TIMERS;
    }
    return slot;
}

/* After a retransmitted SYN, it takes evidence to say which one is answered (Karn's rule). */
static int64_t sample_syn(struct stream *stream, const struct segment *segment)
{
    const int64_t sample_ns = segment->time_ns - stream->syn_ns;
    const int64_t repeating_ns = stream->syn_ns - stream->first_ns;
    const bool echoes_first = segment->has_timestamps && segment->tsecr == stream->first_tsval;
    if (!stream->syn_retrans.count || stream->syn_retrans.rejected ||
        (segment->has_timestamps && segment->tsecr == stream->syn_tsval && !echoes_first))
        return sample_ns;
    stream->syn_retrans.answer_late = sample_ns > repeating_ns / 2;
    if (echoes_first)
        stream->syn_retrans.echo_ns = sample_ns + repeating_ns;
    return NEVER;
}

static int64_t sample_rtt(struct stream *stream, const struct segment *segment)
{
    if (stream->has_syn && !stream->syn_acked) {
        stream->syn_acked = true;
        const int64_t sample_ns = sample_syn(stream, segment);
        if (sample_ns != NEVER)
            return sample_ns;
    }
    const int slot = stop_timers(&stream->data_timers, segment->ack);
    return slot < 0 ? NEVER : segment->time_ns - stream->data_timers.time_ns[slot];
}

static void take_sack(struct stream *stream, const struct segment *segment, int64_t acked)
{
    const int64_t start = stream_position(stream, segment->sack_start);
    const int64_t end = stream_position(stream, segment->sack_end);
    stream->dupack_end = stream->sent;
    if (!segment_has_dsack(segment)) {
        stream->data_timers.count = 0;
        /* A firewall that changes sequence numbers may leave those of SACK as they were. */
        if (end - acked < MAX_SACK_BYTES)
            stream->sacked_end = MAX(stream->sacked_end, end);
    } else if (start < end) {
        /* The retransmission drew the first ACK of this data to arrive, later than a delayed one.
         */
        stream->retrans.lost_acks |= stream->retrans.unacked && end > stream->acked &&
                                     end <= acked &&
                                     segment->time_ns - stream->ack_ns > LOST_ACK_NS;
        retransmits_take_dsack(&stream->retrans, start, end, wire_segments(stream, end - start));
    }
}

/* Returns whether it shows a retransmission to have been spurious. */
static bool detect_spurious(struct stream *stream, const struct segment *segment, int64_t acked)
{
    const uint64_t before = stream->retrans.spurious;
    if (segment->has_sack)
        take_sack(stream, segment, acked);
    const int64_t rtt_ns = stream_rtt_or(stream, 0);
    retransmits_take_ack(&stream->retrans, acked, segment, rtt_ns > REORDERING_NS ? rtt_ns / 2 : 0);
    return stream->retrans.spurious > before;
}

struct ack_result stream_ack(struct stream *stream, const struct segment *segment)
{
    start_at(stream, segment->ack);
    if (!stream->packets) /* with the data out of sight, its likely size */
        stream->mss = MIN(stream->mss_option ?: ETHERNET_MSS, ETHERNET_MSS);
    struct ack_result ack = {.partial_rtt_ns = NEVER, .window_before = stream->window};
    int64_t acked = stream_position(stream, segment->ack);
    if (acked == stream->sent + 1 && (stream->has_fin || stream->window.bytes))
        acked--; /* a FIN, whether or not the capture saw it */
    if (acked < stream->acked) {
        /* At the start of a capture, ACKs may answer data from before it. */
        if (stream->acked || stream->has_syn)
            return ack;
        stream->acked = acked;
    }
    if (acked > stream->sent) {
        stream_skip_to(stream, acked, segment->time_ns);
        if (segment->from_text) /* lines that are left out may take their time with them */
            stream->data_timers.count = 0;
    }
    if (segment->has_sack || stream->retrans.unacked)
        ack.spurious = detect_spurious(stream, segment, acked);
    const int64_t edge = stream_edge(stream);
    ack.acked_bytes = acked - stream->acked;
    ack.partial_rtt_ns = sample_rtt(stream, segment);
    if (ack.partial_rtt_ns != NEVER)
        stream_sample_rtt(stream, ack.partial_rtt_ns, segment->payload_bytes && !stream->has_syn);
    stream->acked = acked;
    if (ack.acked_bytes) {
        stream->prev_ack_ns = stream->ack_ns;
        stream->ack_ns = segment->time_ns;
        stream->duplicate_acks = 0;
        stream->ack_tsval = segment->tsval;
    }
    if (segment->flags & SEGMENT_SYN)
        return ack;
    const bool comparable = stream->window.seen;
    window_advertise(&stream->window, segment->window, ack.acked_bytes);
    ack.edge_bytes = comparable ? stream_edge(stream) - edge : 0;
    const bool duplicate = !segment->payload_bytes && !ack.acked_bytes && !ack.edge_bytes;
    if (duplicate)
        stream->dupack_end = stream->sent;
    if (segment->has_sack ? !segment_has_dsack(segment) : duplicate && comparable)
        stream->duplicate_acks++;
    return ack;
}

int64_t stream_echo(struct stream *stream, const struct segment *segment)
{
    if (!segment->has_timestamps)
        return NEVER;
    const int slot = stop_timers(&stream->echo_timers, segment->tsecr);
    if (slot < 0 || segment->payload_bytes <= 1 || stream->echo_timers.key[slot] != segment->tsecr)
        return NEVER;
    const int64_t sample_ns = segment->time_ns - stream->echo_timers.time_ns[slot];
    stream_sample_rtt(stream, sample_ns, true);
    stream->echoed |= segment->tsecr != stream->syn_tsval;
    return sample_ns;
}
