#include "capture/tcp/stream.h"

#include <string.h>

#define MAX_HOLES 1024
#define TIMESTAMP_OPTION_BYTES 12
#define MAX_SACK_BYTES (64 << 20)
#define LOST_ACK_NS (200 * NS_PER_MS)
#define ETHERNET_MSS 1460
/* With no round trip to go by, Wireshark's limit between reordering and retransmission. */
#define REORDERING_NS (3 * NS_PER_MS)

static void start_at(struct stream *stream, uint32_t seq)
{
    if (!stream->started)
        stream->origin = seq;
    stream->started = true;
}

static uint32_t wire_segments(const struct stream *stream, uint32_t bytes)
{
    return bytes < 2 * stream->mss ? 1 : (bytes + stream->mss / 2) / MAX(stream->mss, 1);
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

/* Moves `sent` over bytes that never showed. */
static void skip_to(struct stream *stream, int64_t position, int64_t now_ns)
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
        skip_to(stream, stream->sacked_end, segment->time_ns);
    if (segment->payload_bytes > stream->largest_segment || segment->payload_bytes < stream->mss)
        learn_mss(stream, segment);
    if (start > stream->sent) {
        skip_to(stream, start, segment->time_ns);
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
            skip_to(stream, end, segment->time_ns);
        stream->has_fin = true;
    }
    return arrival;
}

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
        skip_to(stream, acked, segment->time_ns);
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
        stream->last_acked_bytes = ack.acked_bytes;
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
