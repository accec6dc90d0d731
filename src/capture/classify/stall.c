/*
 * Silences in mid-connection. The receiver's are a zero window or a withheld ACK, and the sender's
 * are Nagle's algorithm, pacing, or a program with no data.
 */
#include "capture/classify/internal.h"

/* So little after a transfer is a new message, such as TLS's close_notify, and not its rest. */
#define BRIEF_BYTES 256

static void stall_until(struct packet_classifier *pc, enum cause cause, int64_t until_ns)
{
    if (until_ns > pc->cursor_ns)
        tally_add_stall(&pc->tally, (struct span){cause, pc->cursor_ns, until_ns - pc->cursor_ns});
    classify_until(pc, cause, until_ns);
}

/* When a receiver that never delays would have acknowledged the latest segment. */
static int64_t ack_due_ns(const struct packet_classifier *pc)
{
    const double capacity = pc->rounds[pc->active].capacity;
    const int64_t wire_ns = capacity > 0 && pc->data->partial_rtt_ns > TURNAROUND_NS
                                ? MIN(pc->last_bytes / capacity, 1e9)
                                : 0;
    return MAX(pc->data->data_ns + stream_rtt_or(pc->data, 0), pc->data->prev_ack_ns) + wire_ns;
}

int64_t classify_delivered_ns(const struct packet_classifier *pc, int64_t now_ns)
{
    const int64_t due_ns = ack_due_ns(pc), ack_ns = pc->data->ack_ns;
    return MIN(now_ns, ack_ns < now_ns && ack_ns - due_ns < DELAYED_ACK_NS ? ack_ns : due_ns);
}

static void stall_receiver(struct packet_classifier *pc, int64_t start_ns, int64_t now_ns,
                           int64_t unread_bytes)
{
    classify_stop_burst(pc, start_ns, CAUSE_RECEIVE_WINDOW);
    stall_until(pc, CAUSE_RECEIVER_STALL, now_ns);
    histogram_add(&pc->unread, MAX(1, unread_bytes));
    pc->reopening = true;
}

void classify_end_zero_window(struct packet_classifier *pc, const struct receive_window *window,
                              int64_t unacked_bytes, int64_t now_ns)
{
    const int64_t start_ns = MAX(pc->zero_window_ns, pc->cursor_ns);
    const int64_t taken_bytes = MAX(window->largest_bytes, window->syn_field) - window->bytes;
    const bool withheld = !pc->rounds[pc->active].now.lossy && window->basis != SCALE_AT_LEAST &&
                          may_withhold_ack(pc->data, unacked_bytes) &&
                          now_ns - start_ns > 5 * STALL_NS;
    pc->zero_window_ns = NEVER;
    pc->opened_ns = now_ns;
    if (now_ns - start_ns >= STALL_NS && (window_is_reduced(window) || withheld))
        stall_receiver(pc, start_ns, now_ns, taken_bytes + unacked_bytes);
}

/* How long so many bytes may take to come through the bottleneck. */
static int64_t arrival_ns(double capacity, int64_t bytes)
{
    return capacity > 0 ? STALL_NS + MIN(2 * bytes / capacity, 1e9) : DELAYED_ACK_NS;
}

/* ACKs are remembered in 64 slots, which together span more than the way to the sender and back. */
static int64_t slot_of(const struct packet_classifier *pc, int64_t time_ns)
{
    const int64_t least_ns = MAX(stream_rtt_or(pc->back, 0) / 48, TURNAROUND_NS / 2);
    return time_ns >> (64 - __builtin_clzll(least_ns));
}

/* These bytes were one pushed packet, and perhaps less than a segment. */
static bool was_one_write(const struct packet_classifier *pc, int64_t bytes)
{
    return bytes == pc->last_bytes && pc->last_pushed && may_be_small(pc->data, pc->last_bytes);
}

void classify_ack(struct packet_classifier *pc, int side, const struct ack_result *ack,
                  int64_t now_ns)
{
    const struct stream *stream = &pc->streams[side];
    struct rounds *rounds = &pc->rounds[side];
    if (pc->active < 0 &&
        (ack->acked_bytes || (!stream->window.bytes && stream_window_is_full(stream)))) {
        classify_until(pc, CAUSE_UNKNOWN, now_ns);
        classify_activate(pc, side);
    }
    if (side != pc->active)
        return;
    rounds_ack(rounds, ack, now_ns);
    if (ack->acked_bytes || ack->edge_bytes > 0) {
        const uint64_t passed = slot_of(pc, now_ns) - pc->ack_slot;
        pc->ack_slots = (passed < 64 ? pc->ack_slots << passed : 0) | 1;
        pc->ack_slot += passed;
    }
    if (ack->acked_bytes)
        pc->reopening = false;

    const bool full = stream_window_is_full(stream);
    if (pc->zero_window_ns == NEVER) {
        const int64_t due_ns = MAX(pc->last_ns + stream_rtt_or(stream, 0), stream->prev_ack_ns);
        if (now_ns - due_ns > DELAYED_ACK_NS / 2 && may_withhold_ack(stream, ack->acked_bytes) &&
            !rounds->now.lossy && stream->skip_ns < pc->last_ns &&
            !(was_one_write(pc, ack->acked_bytes) && ack->edge_bytes >= ack->acked_bytes))
            stall_receiver(pc, due_ns, now_ns, ack->acked_bytes);
        if (full)
            pc->zero_window_ns = MAX(now_ns, stream->data_ns + stream_rtt_or(stream, 0));
    } else if (!full) {
        classify_end_zero_window(pc, &ack->window_before,
                                 stream->sent - stream->acked + ack->acked_bytes, now_ns);
    } else if (ack->acked_bytes && ack->window_before.bytes >= stream->mss &&
               now_ns > pc->zero_window_ns &&
               now_ns - pc->zero_window_ns < arrival_ns(rounds->capacity, ack->acked_bytes)) {
        pc->zero_window_ns = now_ns; /* the last flight is still arriving */
    }
    if (pc->reopening && ack->edge_bytes > 0)
        histogram_add(&pc->read_steps, ack->edge_bytes);
}

/* By the sender's own clock, whose rate shows since its SYN, most of the pause was in the path. */
static bool was_delayed(const struct packet_classifier *pc, const struct segment *segment,
                        int64_t pause_ns)
{
    const int32_t ticks = pc->last_tsval - pc->data->syn_tsval;
    if (!segment->has_timestamps || !pc->data->has_syn || ticks < 100)
        return false;
    const double tick_ns = (double)(pc->last_ns - pc->data->syn_ns) / ticks;
    const double waited_ns = (1.0 + (uint32_t)(segment->tsval - pc->last_tsval)) * tick_ns;
    return waited_ns < segment->time_ns - pc->last_ns - 0.5 * pause_ns;
}

/* Until the way to the sender and back is timed, a pause may be no more than that. */
static bool may_be_the_path(const struct packet_classifier *pc, int64_t pause_ns)
{
    if (stream_has_rtt(pc->back) || pause_ns >= NS_PER_S)
        return false;
    /* A sample that is not yet trusted still bounds it from above. */
    return flights_are_hidden(pc->data, NEVER) || pause_ns / 2 < pc->back->partial_rtt_ns;
}

/* Offload pushes the last segment of every burst, but only an empty buffer pushes each. */
static bool pushes_each(const struct packet_classifier *pc)
{
    return pc->two_pushed && pc->last_bytes == pc->data->mss;
}

/* The sender had every ACK and had room, yet sent nothing. */
static enum cause pause_cause(const struct packet_classifier *pc, const struct segment *segment,
                              int64_t pause_ns)
{
    const struct stream *stream = pc->data;
    /* After bytes that passed unseen, the pause may be the capture's own. */
    if (may_be_the_path(pc, pause_ns) || stream->skip_ns > stream->data_ns)
        return CAUSE_UNKNOWN;
    if (last_was_full(pc)) {
        /* Past the place of loss, a timeout's retransmission looks like new data. */
        const bool far_from_sender = stream_rtt_or(pc->back, NEVER) > stream->partial_rtt_ns;
        const bool long_train = pc->train_bytes > 2 * stream->mss;
        if (far_from_sender && pause_ns >= RTO_MIN_NS / 2 && pc->rounds[pc->active].lost)
            return CAUSE_LOSS;
        if (far_from_sender && !pc->last_pushed &&
            (pause_ns >= RTO_MIN_NS || (!segment->has_timestamps && long_train)))
            return CAUSE_UNKNOWN;
        if (!long_train && pause_ns < RTO_MIN_NS && !pushes_each(pc))
            return CAUSE_CONGESTION_WINDOW; /* pacing */
    }
    if (was_delayed(pc, segment, pause_ns))
        return CAUSE_UNKNOWN;
    const bool in_transfer = pc->run_bytes >= BULK_BYTES && segment->payload_bytes >= BRIEF_BYTES;
    return in_transfer ? CAUSE_SENDER_STALL : CAUSE_THINK_TIME;
}

void classify_resume(struct packet_classifier *pc, const struct segment *segment)
{
    const struct stream *stream = pc->data;
    const int64_t now_ns = segment->time_ns, sender_rtt_ns = stream_rtt_or(pc->back, 0);
    const int64_t pause_ns = now_ns - sender_rtt_ns - MAX(stream->ack_ns, pc->opened_ns);
    if (pause_ns < STALL_NS + sender_rtt_ns / 4 ||
        (flights_are_hidden(stream, stream_rtt_or(pc->back, NEVER)) && pause_ns < DELAYED_ACK_NS)) {
        const bool small =
            segment->payload_bytes < stream->mss || (was_one_write(pc, stream->last_acked_bytes) &&
                                                     may_be_small(stream, segment->payload_bytes));
        if (small && stream->ack_ns > pc->opened_ns &&
            stream->ack_ns - ack_due_ns(pc) >= DELAYED_ACK_NS / 2 + stream_rtt_or(stream, 0) / 32) {
            classify_stop_burst(pc, ack_due_ns(pc), CAUSE_ROUND_TRIPS);
            stall_until(pc, CAUSE_NAGLE_DELAYED_ACK, stream->ack_ns);
        }
        return;
    }
    const enum cause cause = pause_cause(pc, segment, pause_ns);
    const int64_t free_ns = MAX(classify_delivered_ns(pc, now_ns), pc->opened_ns) + sender_rtt_ns;
    classify_stop_burst(pc, MIN(free_ns, now_ns),
                        cause == CAUSE_THINK_TIME ? CAUSE_ROUND_TRIPS : cause);
    if (cause == CAUSE_THINK_TIME)
        classify_think_until(pc, pc->active, now_ns);
    else if (cause == CAUSE_SENDER_STALL)
        stall_until(pc, cause, now_ns);
    else
        classify_until(pc, cause, now_ns);
    pc->run_bytes = 0;
}

/* An ACK reached the sender just before it sent what is passing now. */
static bool is_ack_clocked(const struct packet_classifier *pc, int64_t now_ns)
{
    const int64_t sender_rtt_ns = stream_rtt_or(pc->back, 0);
    if (sender_rtt_ns < TURNAROUND_NS / 2)
        return now_ns - pc->data->ack_ns < sender_rtt_ns + TURNAROUND_NS / 2;
    const int64_t age = pc->ack_slot - slot_of(pc, now_ns - sender_rtt_ns);
    return age < 0 ? age == -1 : age < 63 && (pc->ack_slots >> age & 3);
}

void classify_gap(struct packet_classifier *pc, int64_t now_ns)
{
    const bool emptied = last_was_full(pc) ? pushes_each(pc) : pc->last_pushed;
    if (emptied && !is_ack_clocked(pc, now_ns))
        pc->rounds[pc->active].now.app_limited_ns += now_ns - pc->data->data_ns;
}
