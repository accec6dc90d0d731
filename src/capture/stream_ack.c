/* What a stream learns from its receiver: ACKs, SACKs and echoes. */
#include "capture/stream_parts.h"

#define MAX_SACK_BYTES (64 << 20)
#define LOST_ACK_NS (200 * NS_PER_MS)

/* After a repeated SYN, it takes evidence to say which one is answered (Karn's rule). */
static int64_t sample_syn(struct stream *stream, const struct segment *segment)
{
    const int64_t sample_ns = segment->time_ns - stream->syn_ns;
    const int64_t repeating_ns = stream->syn_ns - stream->first_ns;
    const bool echoes_first = segment->has_timestamps && segment->tsecr == stream->first_tsval;
    if (!stream->syn_repeats.count || stream->syn_repeats.heard ||
        (segment->has_timestamps && segment->tsecr == stream->syn_tsval && !echoes_first))
        return sample_ns;
    stream->syn_repeats.answer_late = sample_ns > repeating_ns / 2;
    if (echoes_first)
        stream->syn_repeats.echo_ns = sample_ns + repeating_ns;
    return NEVER;
}

static int64_t sample_reach(struct stream *stream, const struct segment *segment)
{
    if (stream->has_syn && !stream->syn_acked) {
        stream->syn_acked = true;
        const int64_t sample_ns = sample_syn(stream, segment);
        if (sample_ns != NEVER)
            return sample_ns;
    }
    const int slot = pass_marks(&stream->data_marks, segment->ack);
    return slot < 0 ? NEVER : segment->time_ns - stream->data_marks.time_ns[slot];
}

static void take_sack(struct stream *stream, const struct segment *segment, int64_t acked)
{
    const int64_t start = stream_position(stream, segment->sack_start);
    const int64_t end = stream_position(stream, segment->sack_end);
    stream->asked_end = stream->sent;
    if (!segment_has_dsack(segment)) {
        stream->data_marks.count = 0;
        /* A firewall that changes sequence numbers may leave those of SACK as they were. */
        if (end - acked < MAX_SACK_BYTES)
            stream->sacked_end = MAX(stream->sacked_end, end);
    } else if (start < end) {
        /* The copy drew the first ACK of this data to get through, later than a delayed one. */
        stream->resent.lost_acks |= stream->resent.open && end > stream->acked && end <= acked &&
                                    segment->time_ns - stream->ack_ns > LOST_ACK_NS;
        resent_take_dsack(&stream->resent, start, end, wire_segments(stream, end - start));
    }
}

/* Returns whether it shows a retransmission to have been spurious. */
static bool judge_resent(struct stream *stream, const struct segment *segment, int64_t acked)
{
    const uint64_t before = stream->resent.spurious;
    if (segment->has_sack)
        take_sack(stream, segment, acked);
    if (stream->resent.open) {
        const bool timed = stream_trusts_reach(stream) && stream->reach_ns > REORDERING_NS;
        resent_take_ack(&stream->resent,
                        &(struct resent_ack){acked, segment->time_ns,
                                             segment->has_timestamps ? segment->tsecr : 0,
                                             timed ? stream->reach_ns / 2 : 0});
    }
    return stream->resent.spurious > before;
}

struct ack_news stream_ack(struct stream *stream, const struct segment *segment)
{
    start_at(stream, segment->ack);
    if (!stream->packets) /* with the data out of sight, its likely size */
        stream->mss = MIN(stream->mss_option ?: ETHERNET_MSS, ETHERNET_MSS);
    struct ack_news news = {.reach_ns = NEVER};
    int64_t acked = stream_position(stream, segment->ack);
    if (acked == stream->sent + 1 && (stream->has_fin || stream->window.bytes))
        acked--; /* a FIN, whether or not the capture saw it */
    if (acked < stream->acked) {
        /* At the start of a capture, ACKs may answer data from before it. */
        if (stream->acked || stream->has_syn)
            return news;
        stream->acked = acked;
    }
    if (acked > stream->sent) {
        stream_skip_to(stream, acked, segment->time_ns);
        if (segment->printed) /* lines that are left out may take their time with them */
            stream->data_marks.count = 0;
    }
    if (segment->has_sack || stream->resent.open)
        news.spurious = judge_resent(stream, segment, acked);
    const int64_t edge = stream_edge(stream);
    news.acked_bytes = acked - stream->acked;
    news.reach_ns = sample_reach(stream, segment);
    stream_note_reach(stream, news.reach_ns, segment->payload_bytes && !stream->has_syn);
    stream->acked = acked;
    if (news.acked_bytes) {
        stream->prev_ack_ns = stream->ack_ns;
        stream->ack_ns = segment->time_ns;
        stream->duplicate_acks = 0;
        stream->ack_tsval = segment->tsval;
    }
    if (segment->flags & SEGMENT_SYN)
        return news;
    const bool comparable = stream->window.seen;
    window_offer(&stream->window, segment->window, news.acked_bytes);
    news.edge_bytes = comparable ? stream_edge(stream) - edge : 0;
    if (!segment->payload_bytes && !news.acked_bytes && !news.edge_bytes)
        stream->asked_end = stream->sent;
    stream->duplicate_acks += segment->has_sack ? !segment_has_dsack(segment)
                                                : comparable && !segment->payload_bytes &&
                                                      !news.acked_bytes && !news.edge_bytes;
    return news;
}

int64_t stream_echo(struct stream *stream, const struct segment *segment)
{
    if (!segment->has_timestamps)
        return NEVER;
    const int slot = pass_marks(&stream->echo_marks, segment->tsecr);
    if (slot < 0 || segment->payload_bytes <= 1 || stream->echo_marks.key[slot] != segment->tsecr)
        return NEVER;
    const int64_t sample_ns = segment->time_ns - stream->echo_marks.time_ns[slot];
    stream_note_reach(stream, sample_ns, true);
    stream->echoed |= segment->tsecr != stream->syn_tsval;
    return sample_ns;
}
