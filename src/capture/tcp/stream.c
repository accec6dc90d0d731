#include "capture/tcp/stream_internal.h"

#include <string.h>

#define MAX_HOLES 1024
#define DEFAULT_MSS 536
#define TIMESTAMP_OPTION_BYTES 12

void stream_init(struct stream *stream)
{
    stream->partial_rtt_ns = NEVER;
    stream->mss = DEFAULT_MSS;
}

static void start_timer(struct rtt_timers *timers, uint32_t key, int64_t now_ns,
                        int64_t partial_rtt_ns)
{
    if (now_ns < timers->next_ns || timers->count == STREAM_TIMERS)
        return;
    const unsigned slot = (timers->first + timers->count++) % STREAM_TIMERS;
    timers->key[slot] = key;
    timers->time_ns[slot] = now_ns;
    timers->next_ns = now_ns + (partial_rtt_ns == NEVER ? 0 : partial_rtt_ns / (STREAM_TIMERS - 2));
}

static void insert_hole(struct stream *stream, size_t at, struct hole hole)
{
    stream->holes =
        grow_array(stream->holes, stream->hole_count, &stream->hole_capacity, sizeof(hole));
    memmove(stream->holes + at + 1, stream->holes + at, (stream->hole_count++ - at) * sizeof(hole));
    stream->holes[at] = hole;
}

static void remove_holes(struct stream *stream, size_t at, size_t count)
{
    stream->hole_count -= count;
    memmove(stream->holes + at, stream->holes + at + count,
            (stream->hole_count - at) * sizeof(struct hole));
}

void stream_skip_to(struct stream *stream, int64_t position, int64_t now_ns)
{
    if (stream->hole_count >= MAX_HOLES)
        remove_holes(stream, 0, MAX_HOLES / 2);
    const bool inherited = !stream->has_syn && !stream->segments;
    insert_hole(stream, stream->hole_count,
                (struct hole){stream->sent, position, now_ns, inherited});
    if (!inherited)
        stream->unseen_bytes += position - stream->sent;
    stream->sent = position;
    stream->skip_ns = now_ns;
}

/* Returns the hole that these bytes fall in, whose time is NEVER if they fall in none. */
static struct hole fill_hole(struct stream *stream, int64_t start, int64_t end)
{
    size_t at = stream->hole_count;
    while (at > 0 && stream->holes[at - 1].start >= end)
        at--;
    if (at-- == 0 || stream->holes[at].end <= start)
        return (struct hole){.time_ns = NEVER};
    const struct hole hole = stream->holes[at];
    if (!hole.inherited)
        stream->unseen_bytes -= MIN(end, hole.end) - MAX(start, hole.start);
    remove_holes(stream, at, 1);
    struct hole before = hole, after = hole;
    before.end = start;
    after.start = end;
    if (end < hole.end)
        insert_hole(stream, at, after);
    if (start > hole.start && stream->hole_count < MAX_HOLES)
        insert_hole(stream, at, before);
    return hole;
}

bool stream_has_seen(const struct stream *stream, const struct segment *segment)
{
    const int64_t start = stream_position(stream, segment->seq);
    for (size_t at = stream->hole_count; at > 0 && stream->holes[at - 1].end > start; at--)
        if (stream->holes[at - 1].start <= start)
            return false;
    return start < stream->sent;
}

/* Offloaded segments are larger than those on the wire, whose size is wanted. */
static void learn_mss(struct stream *stream, const struct segment *segment)
{
    const uint32_t options = stream->timestamps ? TIMESTAMP_OPTION_BYTES : 0;
    const uint32_t usual = ETHERNET_MSS - options;
    const uint32_t limit = stream->mss_option > options ? stream->mss_option - options : usual;
    stream->largest_segment = MAX(stream->largest_segment, segment->payload_bytes);
    /* A pushed segment may be short for want of data; any other shows what the path allows. */
    if (!(segment->flags & SEGMENT_PSH) && segment->payload_bytes >= DEFAULT_MSS - options &&
        segment->payload_bytes == stream->largest_segment)
        stream->mss = MIN(limit, segment->payload_bytes);
    else if (segment->payload_bytes == stream->largest_segment)
        stream->mss = limit;
}

/* Whether it was sent before what overtook it. In the same tick will do, if ticks are short. */
static bool is_timestamped_before(const struct stream *stream, const struct segment *segment,
                                  const struct hole *hole)
{
    if (!segment->has_timestamps || !stream->segments)
        return false;
    const int32_t later = (int32_t)(segment->tsval - (hole->tsval ?: stream->tsval));
    if (later || !hole->tsval)
        return later < 0;
    const double ticks = (int32_t)(stream->tsval - stream->first_tsval);
    const double late_ns = (double)(segment->time_ns - hole->time_ns);
    return ticks * late_ns > 2.0 * (double)(segment->time_ns - stream->first_ns);
}

/* A sender needs a round trip to hear of a loss, and gives the new copy a new timestamp. */
static bool is_reordered(const struct stream *stream, const struct stream *back,
                         const struct segment *segment, const struct hole *hole)
{
    const int64_t start = stream_position(stream, segment->seq);
    if (start + segment->payload_bytes <= stream->acked ||
        is_timestamped_before(stream, segment, hole))
        return true;
    const bool sacked_above = stream->sacked_end > start;
    const bool dupacked =
        (stream->duplicate_acks >= 2 && (sacked_above || start == stream->acked)) ||
        (sacked_above && (hole->inherited || stream_is_recovering(stream)));
    /* The receiver has asked for it, and the sender may have had those ACKs before the capture did.
     */
    if (dupacked && (hole->inherited || !stream_has_rtt(back)))
        return false;
    const int64_t rtt_ns = dupacked ? back->partial_rtt_ns : streams_rtt_ns(stream, back);
    return segment->time_ns - hole->time_ns < (rtt_ns == NEVER ? REORDERING_NS : rtt_ns * 3 / 4);
}

static enum arrival take_old(struct stream *stream, const struct stream *back,
                             const struct segment *segment, int64_t start)
{
    const int64_t end = start + segment->payload_bytes, now_ns = segment->time_ns;
    const struct hole hole = fill_hole(stream, start, end);
    /* It was sent before the first packet of the capture, and so is a first copy that is late. */
    const bool predates = segment->has_timestamps && stream->segments && start < 0 &&
                          end > stream->acked && seq_before(segment->tsval, stream->first_tsval);
    if (predates || (hole.time_ns != NEVER && is_reordered(stream, back, segment, &hole))) {
        stream->reordered++;
        return ARRIVAL_REORDERED;
    }
    const uint32_t segments = wire_segments(stream, MIN(end, stream->sent) - start);
    if (hole.time_ns != NEVER) /* the first copy was sent too, though it never came by */
        stream->segments += segments;
    const int64_t rtt_ns = streams_rtt_ns(stream, back) == NEVER ? 0 : streams_rtt_ns(stream, back);
    const bool acked = back->packets && end <= stream->acked && stream->ack_ns;
    stream->retrans.lost_acks |= acked && now_ns - stream->ack_ns > 2 * rtt_ns;
    const struct retransmit entry = {
        start, MIN(end, stream->sent), now_ns, segment->tsval, segments, acked};
    retransmits_add(&stream->retrans, &entry, rtt_ns);
    stream->sent = MAX(stream->sent, end);
    stream->recovery_end = stream->sent;
    stream->data_timers.count = 0; /* Karn's rule */
    return ARRIVAL_RETRANSMITTED;
}

/* A keep-alive or a window probe may carry a byte. */
static bool is_probe(const struct stream *stream, int64_t start)
{
    return (start == stream->sent - 1 && stream->acked == stream->sent) ||
           (stream->window.seen && start >= stream_edge(stream) && stream->window.bytes == 0);
}

static enum arrival take_data(struct stream *stream, const struct stream *back,
                              const struct segment *segment)
{
    const uint32_t seq = segment->seq + (segment->flags & SEGMENT_SYN ? 1 : 0);
    const int64_t start = stream_position(stream, seq);
    if (segment->payload_bytes == 1 && is_probe(stream, start))
        return ARRIVAL_NONE;
    if (!stream->segments && !stream->has_syn && stream->sacked_end > stream->sent)
        stream_skip_to(stream, stream->sacked_end, segment->time_ns);
    if (segment->payload_bytes > stream->largest_segment || segment->payload_bytes < stream->mss)
        learn_mss(stream, segment);
    if (start > stream->sent) {
        stream_skip_to(stream, start, segment->time_ns);
        stream->holes[stream->hole_count - 1].tsval = segment->tsval;
        stream->data_timers.count = 0;
    }
    const enum arrival arrival =
        start < stream->sent ? take_old(stream, back, segment, start) : ARRIVAL_NEW;
    stream->segments += wire_segments(stream, segment->payload_bytes);
    if (arrival != ARRIVAL_NEW)
        return arrival;
    if (!stream_is_recovering(stream))
        start_timer(&stream->data_timers, seq + 1, segment->time_ns, stream->partial_rtt_ns);
    stream->sent += segment->payload_bytes;
    if (stream->window.basis != SCALE_NEGOTIATED)
        window_fit_scale(&stream->window, stream->sent - stream->acked);
    return ARRIVAL_NEW;
}

enum arrival stream_send(struct stream *stream, const struct stream *back,
                         const struct segment *segment)
{
    enum arrival arrival = ARRIVAL_NONE;
    if (!stream->has_syn && !stream->segments) {
        stream->first_ns = segment->time_ns;
        stream->first_tsval = segment->tsval;
    }
    if (segment->flags & SEGMENT_SYN) {
        start_at(stream, segment->seq + 1);
        stream->syn_retrans.count += stream->has_syn;
        stream->has_syn = true;
        stream->syn_ns = segment->time_ns;
        stream->syn_tsval = segment->tsval;
    }
    stream->has_acked |= (segment->flags & SEGMENT_ACK) != 0;
    stream->timestamps = segment->has_timestamps || (segment->options_cut && stream->timestamps);
    if (segment->payload_bytes) {
        /* A lone byte of data would be pushed, so this one is a keep-alive. */
        start_at(stream,
                 segment->seq + (segment->payload_bytes == 1 && segment->flags == SEGMENT_ACK));
        arrival = take_data(stream, back, segment);
    } else if (segment->has_timestamps && segment->tsval != stream->tsval) {
        start_timer(&stream->echo_timers, segment->tsval, segment->time_ns, stream->partial_rtt_ns);
    }
    if (arrival != ARRIVAL_REORDERED)
        stream->tsval = segment->tsval;
    if (segment->flags & SEGMENT_FIN) {
        start_at(stream, segment->seq);
        const int64_t end = stream_position(stream, segment->seq) + segment->payload_bytes;
        if (end > stream->sent)
            stream_skip_to(stream, end, segment->time_ns);
        stream->has_fin = true;
    }
    return arrival;
}
