#include "capture/classify/internal.h"

struct packet_classifier classify_new(int client)
{
    return (struct packet_classifier){.active = -1,
                                      .client = client,
                                      .rounds = {rounds_new(), rounds_new()},
                                      .ready_ns = NEVER,
                                      .zero_window_ns = NEVER,
                                      .request_ns = NEVER,
                                      .fin_ns = {NEVER, NEVER},
                                      .reset_ns = NEVER};
}

void classify_clear(struct packet_classifier *pc)
{
    tally_clear(&pc->tally);
    rounds_clear(&pc->rounds[0]);
    rounds_clear(&pc->rounds[1]);
    histogram_clear(&pc->read_steps);
    histogram_clear(&pc->unread);
    histogram_clear(&pc->transactions);
}

void classify_until(struct packet_classifier *pc, enum cause cause, int64_t until_ns)
{
    if (until_ns <= pc->cursor_ns)
        return;
    tally_add(&pc->tally, (struct span){cause, pc->cursor_ns, until_ns - pc->cursor_ns});
    pc->cursor_ns = until_ns;
}

void classify_stall_until(struct packet_classifier *pc, enum cause cause, int64_t until_ns)
{
    if (until_ns > pc->cursor_ns)
        tally_add_stall(&pc->tally, (struct span){cause, pc->cursor_ns, until_ns - pc->cursor_ns});
    classify_until(pc, cause, until_ns);
}

void classify_think_until(struct packet_classifier *pc, int side, int64_t until_ns)
{
    if (until_ns - pc->cursor_ns < TURNAROUND_NS) {
        classify_until(pc, CAUSE_ROUND_TRIPS, until_ns);
        return;
    }
    pc->think_ns[side] += until_ns - pc->cursor_ns;
    classify_until(pc, CAUSE_THINK_TIME, until_ns);
}

void classify_stop_burst(struct packet_classifier *pc, const struct stream streams[2],
                         int64_t until_ns, enum cause alone)
{
    const int active = pc->active;
    const enum cause cause = rounds_stop(&pc->rounds[active], &streams[active], until_ns,
                                         rtt_or_never(&streams[!active]), alone);
    classify_until(pc, streams[0].packets && streams[1].packets ? cause : CAUSE_UNKNOWN, until_ns);
}

int64_t classify_ack_due_ns(const struct packet_classifier *pc, const struct stream *stream)
{
    const struct rounds *rounds = &pc->rounds[pc->active];
    const int64_t wire_ns = rounds->capacity > 0 && stream->partial_rtt_ns > TURNAROUND_NS
                                ? MIN(pc->last_bytes / rounds->capacity, 1e9)
                                : 0;
    return MAX(stream->data_ns + rtt_or_zero(stream), stream->prev_ack_ns) + wire_ns;
}

int64_t classify_delivered_ns(const struct packet_classifier *pc, const struct stream *stream,
                              int64_t now_ns)
{
    const int64_t due_ns = classify_ack_due_ns(pc, stream);
    const bool prompt = stream->ack_ns < now_ns && stream->ack_ns - due_ns < DELAYED_ACK_NS;
    return MIN(now_ns, prompt ? stream->ack_ns : due_ns);
}

void classify_handshake(struct packet_classifier *pc, int64_t now_ns, enum cause cause,
                        bool completes)
{
    if (pc->active >= 0 || pc->ready_ns != NEVER)
        return;
    if (cause == CAUSE_LOSS)
        pc->syn_loss_ns += now_ns - pc->cursor_ns;
    classify_until(pc, cause, now_ns);
    if (completes)
        pc->ready_ns = now_ns;
}

void classify_end_transaction(struct packet_classifier *pc, const struct stream streams[2])
{
    const struct stream *response = &streams[!pc->client];
    if (pc->request_ns != NEVER && response->data_ns > pc->request_ns)
        histogram_add(&pc->transactions,
                      seconds_of(response->data_ns - pc->request_ns + rtt_or_zero(response)));
}

/* Data from the other side answers the lead's, or else merely runs beside it. */
static bool becomes_active(const struct packet_classifier *pc, const struct stream streams[2],
                           int side)
{
    const struct stream *active = &streams[!side], *other = &streams[side];
    if (pc->zero_window_ns != NEVER && window_is_reduced(&active->window))
        return false;
    if (active->acked < active->sent)
        return other->sent - other->acked > 4 * (active->sent - active->acked);
    return pc->last_pushed || pc->last_bytes < active->mss ||
           other->sent - other->acked >= other->mss;
}

static void make_active(struct packet_classifier *pc, const struct stream streams[2], int side,
                        int64_t now_ns)
{
    if (!streams[!side].packets) {
        classify_until(pc, CAUSE_UNKNOWN, now_ns);
    } else if (pc->active < 0 && pc->ready_ns == NEVER) {
        classify_until(pc, streams[side].has_syn ? CAUSE_ROUND_TRIPS : CAUSE_UNKNOWN, now_ns);
    } else if (pc->active < 0) {
        const int64_t told_ns = side == pc->client ? 0 : rtt_or_zero(&streams[!side]);
        classify_until(pc, CAUSE_ROUND_TRIPS, MIN(now_ns, pc->ready_ns + told_ns));
        classify_think_until(pc, side, now_ns);
    } else {
        const struct stream *active = &streams[!side];
        const bool answered = active->acked == active->sent;
        classify_stop_burst(pc, streams,
                            answered ? classify_delivered_ns(pc, active, now_ns) : now_ns,
                            CAUSE_ROUND_TRIPS);
        const int64_t before_ns = pc->think_ns[side];
        classify_think_until(pc, side, now_ns);
        if (side != pc->client && pc->think_ns[side] > before_ns) {
            pc->reply_wait_ns += pc->think_ns[side] - before_ns;
            pc->late_replies++;
        }
    }
    if (side == pc->client) {
        classify_end_transaction(pc, streams);
        pc->request_ns = now_ns;
    }
    pc->active = side;
    pc->zero_window_ns = NEVER;
    pc->run_bytes = pc->ack_slots = 0;
}

static void retransmit(struct packet_classifier *pc, const struct stream streams[2], int64_t now_ns)
{
    const int side = pc->active;
    const struct stream *stream = &streams[side];
    const int64_t rtt_ns = rtt_or_zero(stream) + rtt_or_zero(&streams[!side]);
    const int64_t quiet_ns = MAX(stream->data_ns, stream->ack_ns);
    if (now_ns - quiet_ns > MAX(LEAST_RTO_NS * 3 / 4, rtt_ns * 3 / 2)) {
        classify_stop_burst(pc, streams, quiet_ns, CAUSE_LOSS);
        classify_until(pc, CAUSE_LOSS, now_ns);
    }
}

/*
 * The segment left before an ACK had reached the sender, although that ACK has had more than its
 * usual time. So the way has grown longer, and the pause before the segment was not the sender's.
 */
static bool is_held_up(const struct stream streams[2], int side, const struct segment *segment)
{
    const struct stream *stream = &streams[side], *back = &streams[!side];
    const int64_t sender_rtt_ns = rtt_or_zero(back);
    /* Some senders never echo a bare ACK. */
    return segment->time_ns - stream->ack_ns > sender_rtt_ns + sender_rtt_ns / 4 + STALL_NS &&
           segment->has_timestamps && back->echoed && stream->ack_tsval &&
           (int32_t)(segment->tsecr - stream->ack_tsval) < 0;
}

static void add_to_round(struct packet_classifier *pc, const struct stream streams[2],
                         const struct segment *segment, int64_t echo_ns)
{
    const int side = pc->active;
    const struct stream *stream = &streams[side];
    struct rounds *rounds = &pc->rounds[side];
    rounds->min_sender_rtt_ns = MIN(rounds->min_sender_rtt_ns, echo_ns);
    const int64_t now_ns = segment->time_ns;
    const int64_t sender_rtt_ns = MAX(rtt_or_never(&streams[!side]), rounds->min_sender_rtt_ns);
    const bool due = rounds_is_due(rounds, stream, now_ns, sender_rtt_ns);
    if (due) {
        rounds->now.ends_short = !last_was_full(pc, stream);
        classify_until(pc, rounds_finish(rounds, stream, now_ns, sender_rtt_ns), now_ns);
    }
    if (due || !rounds->open)
        rounds_begin(rounds, stream, stream_position(stream, segment->seq), now_ns);
    rounds->now.bytes += segment->payload_bytes;
    /* A packet that queued follows another closely. After a gap, the delay was the sender's. */
    if (echo_ns == NEVER || sender_rtt_ns == NEVER)
        return;
    const bool on_the_way = (now_ns - stream->data_ns) * 2 < echo_ns - sender_rtt_ns ||
                            is_held_up(streams, side, segment);
    rounds->now.sender_rtt_ns =
        MIN(rounds->now.sender_rtt_ns, on_the_way ? echo_ns : sender_rtt_ns);
}

void classify_data(struct packet_classifier *pc, const struct stream streams[2], int side,
                   const struct segment *segment, enum arrival arrival, int64_t echo_ns)
{
    const struct stream *stream = &streams[side];
    const int64_t now_ns = segment->time_ns;
    const bool is_new = arrival == ARRIVAL_NEW;
    if (side != pc->active) {
        if (pc->active >= 0 && !(is_new && becomes_active(pc, streams, side)))
            return;
        if (arrival == ARRIVAL_RETRANSMITTED && pc->ready_ns != NEVER) {
            /* The first data was lost, as what followed it showed. */
            make_active(pc, streams, side, MAX(stream->skip_ns, pc->ready_ns));
            classify_until(pc, CAUSE_LOSS, now_ns);
        } else {
            make_active(pc, streams, side, now_ns);
        }
    } else if (pc->zero_window_ns < now_ns && window_is_reduced(&stream->window)) {
        return; /* a probe, or the last scrap of the window: the stall goes on */
    } else if (arrival == ARRIVAL_RETRANSMITTED) {
        if (stream_position(stream, segment->seq) + segment->payload_bytes == stream->sent &&
            may_withhold_ack(stream, stream->sent - stream->acked))
            return; /* a tail-loss probe; its answer will tell */
        retransmit(pc, streams, now_ns);
    } else if (is_new && stream->acked == stream->sent - segment->payload_bytes) {
        if (!is_held_up(streams, side, segment))
            classify_resume(pc, streams, segment);
        classify_note_gap(pc, streams, now_ns);
    } else {
        classify_note_gap(pc, streams, now_ns);
    }
    add_to_round(pc, streams, segment, echo_ns);
    if (arrival == ARRIVAL_RETRANSMITTED)
        rounds_note_loss(&pc->rounds[side]);
    if (!is_new)
        return;
    if (stream->acked == stream->sent - segment->payload_bytes)
        pc->awaited_ns = now_ns;
    pc->run_bytes += segment->payload_bytes;
    pc->train_bytes =
        segment->payload_bytes + (now_ns - stream->data_ns < 2 * STALL_NS ? pc->train_bytes : 0);
    pc->last_bytes = segment->payload_bytes;
    pc->last_ns = now_ns;
    pc->last_tsval = segment->tsval;
    pc->two_pushed = pc->last_pushed && segment->flags & SEGMENT_PSH;
    pc->last_pushed = segment->flags & SEGMENT_PSH;
    pc->reopening = false;
    pc->zero_window_ns = NEVER;
    if (stream_window_is_full(stream)) {
        pc->zero_window_ns = now_ns + rtt_or_zero(stream);
        pc->rounds[side].now.blocked = true;
    }
}
