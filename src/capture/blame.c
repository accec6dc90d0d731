#include "capture/blame_parts.h"

struct blame blame_new(int client)
{
    return (struct blame){.lead = -1,
                          .client = client,
                          .rounds = {rounds_new(), rounds_new()},
                          .ready_ns = NEVER,
                          .shut_ns = NEVER,
                          .request_ns = NEVER,
                          .fin_ns = {NEVER, NEVER},
                          .reset_ns = NEVER};
}

void blame_clear(struct blame *blame)
{
    tally_clear(&blame->tally);
    rounds_clear(&blame->rounds[0]);
    rounds_clear(&blame->rounds[1]);
    histogram_clear(&blame->read_steps);
    histogram_clear(&blame->unread);
    histogram_clear(&blame->transactions);
}

void blame_charge(struct blame *blame, enum cause cause, int64_t until_ns)
{
    if (until_ns <= blame->cursor_ns)
        return;
    tally_add(&blame->tally, (struct span){cause, blame->cursor_ns, until_ns - blame->cursor_ns});
    blame->cursor_ns = until_ns;
}

void blame_charge_stall(struct blame *blame, enum cause cause, int64_t until_ns)
{
    if (until_ns > blame->cursor_ns)
        tally_add_stall(&blame->tally,
                        (struct span){cause, blame->cursor_ns, until_ns - blame->cursor_ns});
    blame_charge(blame, cause, until_ns);
}

void blame_charge_thinking(struct blame *blame, int side, int64_t until_ns)
{
    if (until_ns - blame->cursor_ns < TURNAROUND_NS) {
        blame_charge(blame, CAUSE_ROUND_TRIPS, until_ns);
        return;
    }
    blame->think_ns[side] += until_ns - blame->cursor_ns;
    blame_charge(blame, CAUSE_THINK_TIME, until_ns);
}

void blame_stop_burst(struct blame *blame, const struct stream streams[2], int64_t until_ns,
                      enum cause alone)
{
    const int lead = blame->lead;
    const enum cause cause = rounds_stop(&blame->rounds[lead], &streams[lead], until_ns,
                                         trusted_reach(&streams[!lead]), alone);
    blame_charge(blame, streams[0].packets && streams[1].packets ? cause : CAUSE_UNKNOWN, until_ns);
}

int64_t blame_ack_due_ns(const struct blame *blame, const struct stream *stream)
{
    const struct rounds *rounds = &blame->rounds[blame->lead];
    const int64_t wire_ns = rounds->capacity > 0 && stream->reach_ns > TURNAROUND_NS
                                ? MIN(blame->last_bytes / rounds->capacity, 1e9)
                                : 0;
    return MAX(stream->data_ns + reach_or_zero(stream), stream->prev_ack_ns) + wire_ns;
}

int64_t blame_delivered_ns(const struct blame *blame, const struct stream *stream, int64_t now_ns)
{
    const int64_t due_ns = blame_ack_due_ns(blame, stream);
    const bool prompt = stream->ack_ns < now_ns && stream->ack_ns - due_ns < DELAYED_ACK_NS;
    return MIN(now_ns, prompt ? stream->ack_ns : due_ns);
}

void blame_handshake(struct blame *blame, int64_t now_ns, enum cause cause, bool completes)
{
    if (blame->lead >= 0 || blame->ready_ns != NEVER)
        return;
    if (cause == CAUSE_LOSS)
        blame->syn_loss_ns += now_ns - blame->cursor_ns;
    blame_charge(blame, cause, now_ns);
    if (completes)
        blame->ready_ns = now_ns;
}

void blame_end_transaction(struct blame *blame, const struct stream streams[2])
{
    const struct stream *response = &streams[!blame->client];
    if (blame->request_ns != NEVER && response->data_ns > blame->request_ns)
        histogram_add(&blame->transactions,
                      seconds_of(response->data_ns - blame->request_ns + reach_or_zero(response)));
}

/* Data from the other side answers the lead's, or else merely runs beside it. */
static bool takes_lead(const struct blame *blame, const struct stream streams[2], int side)
{
    const struct stream *lead = &streams[!side], *other = &streams[side];
    if (blame->shut_ns != NEVER && window_is_depressed(&lead->window))
        return false;
    if (lead->acked < lead->sent)
        return other->sent - other->acked > 4 * (lead->sent - lead->acked);
    return blame->last_pushed || blame->last_bytes < lead->mss ||
           other->sent - other->acked >= other->mss;
}

static void take_lead(struct blame *blame, const struct stream streams[2], int side, int64_t now_ns)
{
    if (!streams[!side].packets) {
        blame_charge(blame, CAUSE_UNKNOWN, now_ns);
    } else if (blame->lead < 0 && blame->ready_ns == NEVER) {
        blame_charge(blame, streams[side].has_syn ? CAUSE_ROUND_TRIPS : CAUSE_UNKNOWN, now_ns);
    } else if (blame->lead < 0) {
        const int64_t told_ns = side == blame->client ? 0 : reach_or_zero(&streams[!side]);
        blame_charge(blame, CAUSE_ROUND_TRIPS, MIN(now_ns, blame->ready_ns + told_ns));
        blame_charge_thinking(blame, side, now_ns);
    } else {
        const struct stream *lead = &streams[!side];
        const bool answered = lead->acked == lead->sent;
        blame_stop_burst(blame, streams,
                         answered ? blame_delivered_ns(blame, lead, now_ns) : now_ns,
                         CAUSE_ROUND_TRIPS);
        const int64_t before_ns = blame->think_ns[side];
        blame_charge_thinking(blame, side, now_ns);
        if (side != blame->client && blame->think_ns[side] > before_ns) {
            blame->reply_wait_ns += blame->think_ns[side] - before_ns;
            blame->late_replies++;
        }
    }
    if (side == blame->client) {
        blame_end_transaction(blame, streams);
        blame->request_ns = now_ns;
    }
    blame->lead = side;
    blame->shut_ns = NEVER;
    blame->run_bytes = blame->ack_slots = 0;
}

static void retransmit(struct blame *blame, const struct stream streams[2], int64_t now_ns)
{
    const int side = blame->lead;
    const struct stream *stream = &streams[side];
    const int64_t rtt_ns = reach_or_zero(stream) + reach_or_zero(&streams[!side]);
    const int64_t quiet_ns = MAX(stream->data_ns, stream->ack_ns);
    if (now_ns - quiet_ns > MAX(LEAST_RTO_NS * 3 / 4, rtt_ns * 3 / 2)) {
        blame_stop_burst(blame, streams, quiet_ns, CAUSE_LOSS);
        blame_charge(blame, CAUSE_LOSS, now_ns);
    }
}

/*
 * The segment left before an ACK had reached the sender, although that ACK has had more than its
 * usual time. So the way has grown longer, and the pause before the segment was not the sender's.
 */
static bool is_held_up(const struct stream streams[2], int side, const struct segment *segment)
{
    const struct stream *stream = &streams[side], *back = &streams[!side];
    const int64_t near_ns = reach_or_zero(back);
    /* Some senders never echo a bare ACK. */
    return segment->time_ns - stream->ack_ns > near_ns + near_ns / 4 + STALL_NS &&
           segment->has_timestamps && back->echoed && stream->ack_tsval &&
           (int32_t)(segment->tsecr - stream->ack_tsval) < 0;
}

static void add_to_round(struct blame *blame, const struct stream streams[2],
                         const struct segment *segment, int64_t echo_ns)
{
    const int side = blame->lead;
    const struct stream *stream = &streams[side];
    struct rounds *rounds = &blame->rounds[side];
    rounds->least_near_ns = MIN(rounds->least_near_ns, echo_ns);
    const int64_t now_ns = segment->time_ns;
    const int64_t near_ns = MAX(trusted_reach(&streams[!side]), rounds->least_near_ns);
    const bool due = rounds_is_due(rounds, stream, now_ns, near_ns);
    if (due) {
        rounds->now.ends_short = !last_was_full(blame, stream);
        blame_charge(blame, rounds_finish(rounds, stream, now_ns, near_ns), now_ns);
    }
    if (due || !rounds->open)
        rounds_begin(rounds, stream, stream_position(stream, segment->seq), now_ns);
    rounds->now.bytes += segment->payload_bytes;
    /* A packet that queued follows another closely. After a gap, the delay was the sender's. */
    if (echo_ns == NEVER || near_ns == NEVER)
        return;
    const bool on_the_way =
        (now_ns - stream->data_ns) * 2 < echo_ns - near_ns || is_held_up(streams, side, segment);
    rounds->now.near_ns = MIN(rounds->now.near_ns, on_the_way ? echo_ns : near_ns);
}

void blame_data(struct blame *blame, const struct stream streams[2], int side,
                const struct segment *segment, enum arrival arrival, int64_t echo_ns)
{
    const struct stream *stream = &streams[side];
    const int64_t now_ns = segment->time_ns;
    const bool is_new = arrival == ARRIVAL_NEW;
    if (side != blame->lead) {
        if (blame->lead >= 0 && !(is_new && takes_lead(blame, streams, side)))
            return;
        if (arrival == ARRIVAL_RETRANSMITTED && blame->ready_ns != NEVER) {
            /* The first data was lost, as what followed it showed. */
            take_lead(blame, streams, side, MAX(stream->skip_ns, blame->ready_ns));
            blame_charge(blame, CAUSE_LOSS, now_ns);
        } else {
            take_lead(blame, streams, side, now_ns);
        }
    } else if (blame->shut_ns < now_ns && window_is_depressed(&stream->window)) {
        return; /* a probe, or the last scrap of the window: the stall goes on */
    } else if (arrival == ARRIVAL_RETRANSMITTED) {
        if (stream_position(stream, segment->seq) + segment->payload_bytes == stream->sent &&
            may_withhold_ack(stream, stream->sent - stream->acked))
            return; /* a tail-loss probe; its answer will tell */
        retransmit(blame, streams, now_ns);
    } else if (is_new && stream->acked == stream->sent - segment->payload_bytes) {
        if (!is_held_up(streams, side, segment))
            blame_resume(blame, streams, segment);
        blame_note_gap(blame, streams, now_ns);
    } else {
        blame_note_gap(blame, streams, now_ns);
    }
    add_to_round(blame, streams, segment, echo_ns);
    if (arrival == ARRIVAL_RETRANSMITTED)
        rounds_lose(&blame->rounds[side]);
    if (!is_new)
        return;
    if (stream->acked == stream->sent - segment->payload_bytes)
        blame->awaited_ns = now_ns;
    blame->run_bytes += segment->payload_bytes;
    blame->train_bytes =
        segment->payload_bytes + (now_ns - stream->data_ns < 2 * STALL_NS ? blame->train_bytes : 0);
    blame->last_bytes = segment->payload_bytes;
    blame->last_ns = now_ns;
    blame->last_tsval = segment->tsval;
    blame->two_pushed = blame->last_pushed && segment->flags & SEGMENT_PSH;
    blame->last_pushed = segment->flags & SEGMENT_PSH;
    blame->reopening = false;
    blame->shut_ns = NEVER;
    if (stream_is_blocked(stream)) {
        blame->shut_ns = now_ns + reach_or_zero(stream);
        blame->rounds[side].now.blocked = true;
    }
}
