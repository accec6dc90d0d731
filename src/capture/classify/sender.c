/* Silences that the sender causes: Nagle's algorithm, pacing, or a program with no data. */
#include "capture/classify/internal.h"

/* ACKs are remembered in 64 slots, which together span more than the way to the sender and back. */
static int slot_shift(int64_t sender_rtt_ns)
{
    return 64 - __builtin_clzll(MAX(sender_rtt_ns / 48, TURNAROUND_NS / 2));
}

void classify_remember_ack(struct packet_classifier *pc, int64_t sender_rtt_ns, int64_t now_ns)
{
    const int64_t slot = now_ns >> slot_shift(sender_rtt_ns);
    const uint64_t passed = slot - pc->ack_slot;
    pc->ack_slots = (passed < 64 ? pc->ack_slots << passed : 0) | 1;
    pc->ack_slot = slot;
}

/* An ACK reached the sender just before it sent what is passing now. */
static bool is_ack_clocked(const struct packet_classifier *pc, const struct stream *stream,
                           int64_t sender_rtt_ns, int64_t now_ns)
{
    if (sender_rtt_ns < TURNAROUND_NS / 2)
        return now_ns - stream->ack_ns < sender_rtt_ns + TURNAROUND_NS / 2;
    const int64_t age = pc->ack_slot - ((now_ns - sender_rtt_ns) >> slot_shift(sender_rtt_ns));
    return age < 0 ? age == -1 : age < 63 && (pc->ack_slots >> age & 3);
}

/* By the sender's own clock, whose rate shows since its SYN, most of the pause was on the way. */
static bool was_delayed(const struct packet_classifier *pc, const struct stream *stream,
                        const struct segment *segment, int64_t pause_ns)
{
    const int32_t ticks = pc->last_tsval - stream->syn_tsval;
    if (!segment->has_timestamps || !stream->has_syn || ticks < 100)
        return false;
    const double tick_ns = (double)(pc->last_ns - stream->syn_ns) / ticks;
    const double waited_ns = (1.0 + (uint32_t)(segment->tsval - pc->last_tsval)) * tick_ns;
    return waited_ns < segment->time_ns - pc->last_ns - 0.5 * pause_ns;
}

/* Until the way to the sender and back is timed, a pause may be no more than that. */
static bool may_be_the_path(const struct stream *stream, const struct stream *back,
                            int64_t pause_ns)
{
    if (stream_has_rtt(back) || pause_ns >= NS_PER_S)
        return false;
    /* A sample that is not yet trusted still bounds it from above. */
    return rounds_lack_rtt(stream, NEVER) || pause_ns / 2 < back->partial_rtt_ns;
}

/* The sender had heard every ACK and had room, yet sent nothing. Returns the cause. */
static enum cause pause_cause(const struct packet_classifier *pc, const struct stream streams[2],
                              const struct segment *segment, int64_t pause_ns)
{
    const struct stream *stream = &streams[pc->active];
    const int64_t sender_rtt_ns = rtt_or_never(&streams[!pc->active]);
    if (may_be_the_path(stream, &streams[!pc->active], pause_ns))
        return CAUSE_UNKNOWN;
    if (stream->skip_ns > stream->data_ns)
        return CAUSE_UNKNOWN; /* the pause may be the capture's own */
    if (last_was_full(pc, stream)) {
        /* Past the place of loss, a timeout's retransmission looks like new data. */
        const bool far_from_sender = sender_rtt_ns > stream->partial_rtt_ns;
        if (far_from_sender && pause_ns >= LEAST_RTO_NS / 2 && pc->rounds[pc->active].lost)
            return CAUSE_LOSS;
        if (far_from_sender && !pc->last_pushed &&
            (pause_ns >= LEAST_RTO_NS ||
             (!segment->has_timestamps && pc->train_bytes > 2 * stream->mss)))
            return CAUSE_UNKNOWN;
        if (pc->train_bytes <= 2 * stream->mss && pause_ns < LEAST_RTO_NS &&
            !(pc->two_pushed && pc->last_bytes == stream->mss))
            return CAUSE_CONGESTION_WINDOW; /* pacing */
    }
    if (was_delayed(pc, stream, segment, pause_ns))
        return CAUSE_UNKNOWN;
    /* A few bytes after a transfer are a new message, such as TLS's goodbye, and not its rest. */
    return pc->run_bytes >= BULK_BYTES && segment->payload_bytes >= BRIEF_BYTES ? CAUSE_SENDER_STALL
                                                                                : CAUSE_THINK_TIME;
}

void classify_resume(struct packet_classifier *pc, const struct stream streams[2],
                     const struct segment *segment)
{
    const int side = pc->active;
    const struct stream *stream = &streams[side];
    const int64_t now_ns = segment->time_ns, sender_rtt_ns = rtt_or_zero(&streams[!side]);
    const int64_t pause_ns = now_ns - sender_rtt_ns - MAX(stream->ack_ns, pc->opened_ns);
    const bool spacing =
        rounds_lack_rtt(stream, rtt_or_never(&streams[!side])) && pause_ns < DELAYED_ACK_NS;
    if (pause_ns < STALL_NS + sender_rtt_ns / 4 || spacing) {
        const int64_t due_ns = classify_ack_due_ns(pc, stream);
        if (segment->payload_bytes < stream->mss && stream->ack_ns > pc->opened_ns &&
            stream->ack_ns - due_ns >= DELAYED_ACK_NS / 2 + rtt_or_zero(stream) / 32) {
            classify_stop_burst(pc, streams, due_ns, CAUSE_ROUND_TRIPS);
            classify_stall_until(pc, CAUSE_NAGLE_DELAYED_ACK, stream->ack_ns);
        }
        return;
    }
    const enum cause cause = pause_cause(pc, streams, segment, pause_ns);
    const int64_t free_ns =
        MAX(classify_delivered_ns(pc, stream, now_ns), pc->opened_ns) + sender_rtt_ns;
    classify_stop_burst(pc, streams, MIN(free_ns, now_ns),
                        cause == CAUSE_THINK_TIME ? CAUSE_ROUND_TRIPS : cause);
    if (cause == CAUSE_THINK_TIME)
        classify_think_until(pc, side, now_ns);
    else if (cause == CAUSE_SENDER_STALL)
        classify_stall_until(pc, cause, now_ns);
    else
        classify_until(pc, cause, now_ns);
    pc->run_bytes = 0;
}

void classify_note_gap(struct packet_classifier *pc, const struct stream streams[2], int64_t now_ns)
{
    const struct stream *stream = &streams[pc->active];
    struct round_trip *round = &pc->rounds[pc->active].now;
    if (now_ns - stream->data_ns < TURNAROUND_NS)
        return;
    /* Offload pushes the last segment of every burst, but only an empty buffer pushes each. */
    const bool emptied = last_was_full(pc, stream) ? pc->two_pushed && pc->last_bytes == stream->mss
                                                   : pc->last_pushed;
    if (emptied && !is_ack_clocked(pc, stream, rtt_or_zero(&streams[!pc->active]), now_ns))
        round->app_limited_ns += now_ns - stream->data_ns;
}
