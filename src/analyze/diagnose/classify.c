#include "analyze/diagnose/classify.h"

#include "analyze/diagnose/limit.h"
#include "base/clock.h"

/* Linux delays an ACK by 40 ms at least; its "time since" fields are good to 10. */
#define DELAYED_ACK_NS (15 * NS_PER_MS)
#define LEAST_ANSWERS 20

static bool is_full(const struct path_state *path)
{
    return !path->way_back && path->utilization >= LINK_FULL;
}

static void count_span(struct classifier *classifier, const struct connection_memory *memory,
                       struct span span)
{
    const struct path_state *path = &memory->previous.path;
    if (!classifier->counting)
        return;
    tally_add(&classifier->tally, span);
    if (!memory->accepted)
        classifier->handshake_ns[span.cause] += span.duration_ns;
    if (is_full(path))
        classifier->link_full_ns[span.cause] += span.duration_ns;
}

static void end_stall(struct classifier *classifier, struct program_stall *stall)
{
    if (classifier->counting && stall->samples > 1 && stall->cause != CAUSE_UNKNOWN)
        tally_add_stall(&classifier->tally,
                        (struct span){stall->cause, stall->start_ns, stall->duration_ns});
    *stall = (struct program_stall){0};
}

static void follow_stall(struct classifier *classifier, const struct direction *d,
                         struct program_stall *stall, bool ready, uint64_t progress_bytes)
{
    if (!ready || progress_bytes != stall->progress_bytes)
        end_stall(classifier, stall);
    if (!ready)
        return;
    if (!stall->samples)
        *stall = (struct program_stall){.start_ns = d->now->time_ns - d->elapsed_ns,
                                        .progress_bytes = progress_bytes,
                                        .cause = CAUSE_UNKNOWN};
    stall->samples++;
    stall->duration_ns += d->elapsed_ns;
}

static void end_silence(struct classifier *classifier, struct silence *silence,
                        const struct socket_sample *last)
{
    if (silence_is_outage(silence->duration_ns, last->rtt_ns,
                          last->totals.data_segments_out - silence->segments_before))
        classifier->outage_ns += silence->duration_ns;
    silence->duration_ns = 0;
}

static void follow_silence(struct classifier *classifier, const struct direction *d)
{
    const struct socket_sample *now = d->writer, *before = d->writer_before;
    struct silence *silence = &d->memory->silence;
    if (now->in_flight_bytes && now->peer_window_bytes && before->phase >= SOCKET_OPEN &&
        now->delivered_segments == before->delivered_segments) {
        silence->duration_ns += classifier->counting ? d->elapsed_ns : 0;
        return;
    }
    end_silence(classifier, silence, before);
    silence->segments_before =
        now->totals.data_segments_out - MIN(now->totals.data_segments_out, now->in_flight_segments);
}

static void end_hold(struct classifier *classifier, struct connection_memory *memory)
{
    count_span(classifier, memory, memory->held);
    if (classifier->counting && memory->held.cause == CAUSE_LOSS)
        classifier->unanswered_ns += memory->held.duration_ns;
    if (classifier->counting && memory->held.cause == CAUSE_NAGLE_DELAYED_ACK)
        tally_add_stall(&classifier->tally, memory->held);
    memory->held = (struct span){0};
}

static void extend_hold(struct connection_memory *memory, struct span span)
{
    if (memory->held.duration_ns)
        memory->held.duration_ns += span.duration_ns;
    else
        memory->held = span;
}

void classifier_end_one(struct classifier *classifier, struct connection_memory *memory)
{
    /* A SYN is sent again only after a second, but a known RTT tells when it is overdue. */
    if (memory->previous.ends[SIDE_SENDER].phase == SOCKET_CONNECTING && classifier->rtt_min_ns &&
        !memory->previous.path.backlogged &&
        memory->previous.time_ns - memory->first_seen_ns >
            2 * classifier->rtt_min_ns + 20 * NS_PER_MS)
        memory->held.cause = CAUSE_LOSS;
    end_hold(classifier, memory);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        end_stall(classifier, &memory->directions[side].unread);
        end_stall(classifier, &memory->directions[side].unwritten);
        end_silence(classifier, &memory->directions[side].silence, &memory->previous.ends[side]);
        memory->directions[side] = (struct direction_memory){.last_limit = CAUSE_UNKNOWN};
        memory->previous.ends[side] = (struct socket_sample){0};
    }
    memory->accepted = false;
}

static struct direction follow_direction(struct classifier *classifier,
                                         struct connection_memory *memory,
                                         const struct observation *now, enum side side)
{
    const struct direction d = {
        .now = now,
        .elapsed_ns = now->time_ns - memory->previous.time_ns,
        .client_segments = now->client_segments - memory->previous.client_segments,
        .side = side,
        .writer = &now->ends[side],
        .reader = &now->ends[!side],
        .writer_before = &memory->previous.ends[side],
        .memory = &memory->directions[side],
    };
    follow_stall(classifier, &d, &d.memory->unread, d.reader->unread_bytes > 0,
                 d.reader->received_bytes - d.reader->unread_bytes);
    follow_stall(classifier, &d, &d.memory->unwritten, limit_writer_is_late(&d),
                 d.writer->sent_bytes + d.writer->unsent_bytes);
    follow_silence(classifier, &d);
    limit_remember(&d);
    return d;
}

static uint64_t pending_bytes(const struct direction *d)
{
    return d->writer->unsent_bytes + limit_bytes_on_the_way(d) + d->reader->unread_bytes +
           limit_writer_is_late(d);
}

static bool holds_small_write(const struct direction *d)
{
    const struct socket_sample *writer = d->writer;
    return d->now->exchanges && writer->unsent_bytes && writer->unsent_bytes < writer->mss_bytes &&
           writer->in_flight_segments && !writer->recovering &&
           d->now->wants_to_write[d->side] != TOGGLE_ON && d->memory->unread.samples < 2 &&
           writer->in_flight_bytes + writer->mss_bytes <= writer->cwnd_bytes &&
           writer->in_flight_bytes + writer->unsent_bytes <= writer->peer_window_bytes;
}

/* Nagle alone costs a round trip. The wait is a stall once the ACK is plainly overdue. */
static void follow_hold(struct classifier *classifier, struct connection_memory *memory,
                        const struct direction *d, struct span span)
{
    if (d->writer->sent_bytes != d->writer_before->sent_bytes)
        end_hold(classifier, memory);
    extend_hold(memory, span);
    if (!limit_bytes_on_the_way(d) && d->reader->phase == SOCKET_OPEN &&
        d->reader->since_data_received_ns >= d->writer->rtt_min_ns / 2 + DELAYED_ACK_NS)
        memory->held.cause = CAUSE_NAGLE_DELAYED_ACK;
    else if (span.cause == CAUSE_LOSS)
        memory->held.cause = CAUSE_LOSS;
}

/* The server's FIN may be lost, and with Fast Open the kernel holds it until the handshake ends. */
static bool awaits_fin(const struct direction *client)
{
    return client->now->server_closes && client->writer->phase == SOCKET_OPEN &&
           client->writer->received_bytes >= client->now->message_bytes[SIDE_RECEIVER];
}

static bool fin_is_overdue(const struct direction *client)
{
    return !client->now->path.backlogged &&
           client->reader->since_data_sent_ns > 2 * client->writer->rtt_ns + 20 * NS_PER_MS;
}

/* The end that has written part of a message, or else the one that was spoken to last. */
static enum side thinking_end(const struct connection_memory *memory, const struct observation *now)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (now->message_bytes[side] && now->ends[!side].received_bytes % now->message_bytes[side])
            return side;
    return !memory->last_writer;
}

static enum cause cause_when_idle(struct classifier *classifier,
                                  const struct connection_memory *memory,
                                  const struct direction *client)
{
    if (awaits_fin(client) && !client->writer->received_fin)
        return fin_is_overdue(client) ? CAUSE_LOSS : CAUSE_ROUND_TRIPS;
    if (limit_turns_are_quick(client))
        return CAUSE_ROUND_TRIPS;
    if (awaits_fin(client))
        return CAUSE_SENDER_STALL;
    if (classifier->counting)
        classifier->think_ns[thinking_end(memory, client->now)] += client->elapsed_ns;
    return CAUSE_THINK_TIME;
}

static void weigh(struct weighted_mean *mean, uint64_t value, int64_t weight_ns)
{
    mean->sum += (double)value * (double)weight_ns;
    mean->weight += (double)weight_ns;
}

static void gather_evidence(struct classifier *classifier, const struct direction *d,
                            enum cause cause)
{
    const struct socket_sample *writer = d->writer;
    if (cause == CAUSE_RECEIVE_WINDOW)
        weigh(&classifier->window, writer->peer_window_bytes, d->elapsed_ns);
    if (cause == CAUSE_SEND_BUFFER)
        weigh(&classifier->in_flight, writer->in_flight_bytes, d->elapsed_ns);
    const bool has_more = writer->unsent_bytes || d->now->wants_to_write[d->side] != TOGGLE_OFF;
    if ((cause == CAUSE_LOSS || cause == CAUSE_CONGESTION_WINDOW) && has_more)
        weigh(&classifier->cwnd, writer->cwnd_bytes, d->elapsed_ns);
    if (cause == CAUSE_RECEIVER_STALL)
        weigh(&classifier->unread, d->reader->unread_bytes, d->elapsed_ns);
    if (cause == CAUSE_CONGESTION_WINDOW && writer->pacing_limit_bps &&
        writer->pacing_rate_bps >= writer->pacing_limit_bps)
        weigh(&classifier->pacing_limit, writer->pacing_limit_bps, d->elapsed_ns);
}

/* Of the side that sends more, while it has a flight of several segments and room for more. */
static void follow_answers(struct classifier *classifier, const struct direction *d)
{
    const struct socket_sample *now = d->writer, *before = d->writer_before;
    const uint64_t outstanding = now->in_flight_bytes + now->unsent_bytes;
    const bool one_at_a_time = d->now->exchanges && d->now->wants_to_write[d->side] != TOGGLE_UNSET;
    if (!classifier->counting || one_at_a_time || !now->rtt_ns ||
        outstanding < 4 * now->mss_bytes || !now->received_bytes)
        return;
    const bool answered =
        now->received_bytes - now->unread_bytes != before->received_bytes - before->unread_bytes;
    const bool wrote =
        now->sent_bytes + now->unsent_bytes != before->sent_bytes + before->unsent_bytes;
    classifier->answers.samples[answered][wrote]++;
    classifier->answers.round_trips += (double)d->elapsed_ns / (double)now->rtt_ns;
    weigh(&classifier->answers.outstanding, outstanding, d->elapsed_ns);
}

/* The program writes when its peer has answered, several times a round trip, and hardly ever
 * otherwise. */
static bool writes_follow_answers(const struct answers *answers)
{
    const uint32_t *quiet = answers->samples[false], *answered = answers->samples[true];
    return answered[true] >= fmax(LEAST_ANSWERS, 1.5 * answers->round_trips) &&
           answered[true] > 2 * answered[false] && quiet[false] >= LEAST_ANSWERS &&
           quiet[false] > 8 * quiet[true];
}

static enum cause cause_when_active(struct classifier *classifier, const struct direction *d)
{
    const enum cause cause = limit_find(d);
    if (cause_info(cause)->stall)
        (d->memory->unread.samples ? &d->memory->unread : &d->memory->unwritten)->cause = cause;
    else if (d->writer->unsent_bytes >= d->writer->mss_bytes)
        d->memory->last_limit = cause;
    if (classifier->counting)
        gather_evidence(classifier, d, cause);
    return cause;
}

static void follow_turns(struct connection_memory *memory, const struct observation *now)
{
    const struct socket_sample *client = &now->ends[SIDE_SENDER];
    const struct socket_sample *server = &now->ends[SIDE_RECEIVER];
    const bool asked = client->sent_bytes != memory->previous.ends[SIDE_SENDER].sent_bytes;
    const bool answered = server->sent_bytes != memory->previous.ends[SIDE_RECEIVER].sent_bytes;
    if (client->phase == SOCKET_ABSENT)
        memory->last_writer = SIDE_RECEIVER;
    else if (asked != answered)
        memory->last_writer = asked ? SIDE_SENDER : SIDE_RECEIVER;
    else if (asked && client->since_data_sent_ns != server->since_data_sent_ns)
        memory->last_writer =
            client->since_data_sent_ns < server->since_data_sent_ns ? SIDE_SENDER : SIDE_RECEIVER;
    else if (asked) /* within one tick: whoever awaits an ACK spoke last */
        memory->last_writer = client->in_flight_segments ? SIDE_SENDER : SIDE_RECEIVER;
}

static void classify(struct classifier *classifier, struct connection_memory *memory,
                     const struct observation *now)
{
    struct direction both[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        both[side] = follow_direction(classifier, memory, now, side);
    follow_turns(memory, now);

    const struct socket_sample *client = &now->ends[SIDE_SENDER];
    enum side active = now->ends[SIDE_RECEIVER].sent_bytes > client->sent_bytes;
    if (now->exchanges)
        active = pending_bytes(&both[SIDE_RECEIVER]) > pending_bytes(&both[SIDE_SENDER]);
    const struct direction *d = &both[active];
    follow_answers(classifier, &both[now->ends[SIDE_RECEIVER].sent_bytes > client->sent_bytes]);

    struct span span = {CAUSE_UNKNOWN, memory->previous.time_ns, d->elapsed_ns};
    if (client->phase == SOCKET_CONNECTING)
        span.cause = client->totals.retransmits                    ? CAUSE_LOSS
                     : is_full(&now->path) && now->path.backlogged ? CAUSE_LINK
                                                                   : CAUSE_ROUND_TRIPS;
    else if (client->sent_bytes && !client->in_flight_segments &&
             now->ends[SIDE_RECEIVER].phase == SOCKET_ABSENT)
        span.cause = CAUSE_RECEIVER_STALL; /* acknowledged, but not yet accepted */
    else if (client->phase == SOCKET_ABSENT || (now->exchanges && !pending_bytes(d)))
        span.cause = cause_when_idle(classifier, memory, &both[SIDE_SENDER]);
    else
        span.cause = cause_when_active(classifier, d);

    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (!pending_bytes(&both[side]))
            both[side].memory->last_limit = CAUSE_UNKNOWN;
    /* A handshake's wait is loss if its SYN turns out to need sending again. */
    if (memory->previous.ends[SIDE_SENDER].phase == SOCKET_CONNECTING && client->totals.retransmits)
        memory->held.cause = CAUSE_LOSS;
    if (client->phase == SOCKET_CONNECTING) {
        extend_hold(memory, span);
    } else if (holds_small_write(d)) {
        follow_hold(classifier, memory, d, span);
    } else {
        end_hold(classifier, memory);
        count_span(classifier, memory, span);
        if (classifier->counting && span.cause == CAUSE_LOSS && !d->writer->unsent_bytes &&
            now->wants_to_write[active] != TOGGLE_ON)
            classifier->unanswered_ns += span.duration_ns;
    }
}

void classifier_observe_one(struct classifier *classifier, struct connection_memory *memory,
                            const struct observation *now)
{
    if (now->connection != memory->previous.connection) {
        classifier_end_one(classifier, memory);
        memory->first_seen_ns = now->time_ns;
    }
    if (now->time_ns > memory->previous.time_ns)
        classify(classifier, memory, now);
    if (!classifier->counting) /* or a wait that ends in the measured time would count whole */
        memory->held = (struct span){0};
    memory->previous = *now;
    memory->accepted |= now->ends[SIDE_RECEIVER].phase >= SOCKET_OPEN;
    classifier->rtt_min_ns = now->ends[SIDE_SENDER].rtt_min_ns ?: classifier->rtt_min_ns;
}

void classifier_observe(struct classifier *classifier, const struct observation *now)
{
    classifier_observe_one(classifier, &classifier->connection, now);
}

static double mean_of(const struct weighted_mean *mean)
{
    return mean->weight > 0 ? mean->sum / mean->weight : NAN;
}

void classifier_finish(struct classifier *classifier, struct evidence *evidence)
{
    classifier_end_one(classifier, &classifier->connection);
    evidence->window_bytes = mean_of(&classifier->window);
    evidence->in_flight_bytes = mean_of(&classifier->in_flight);
    evidence->cwnd_bytes = mean_of(&classifier->cwnd);
    evidence->unread_bytes = mean_of(&classifier->unread);
    evidence->pacing_limit_bps = mean_of(&classifier->pacing_limit);
    const enum cause leader = tally_leader(&classifier->tally);
    const int64_t *time_ns = classifier->tally.time_ns;
    evidence->handshake_share = (double)classifier->handshake_ns[leader] / (double)time_ns[leader];
    evidence->outage_s = seconds_of(classifier->outage_ns);
    evidence->outage_share = (double)classifier->outage_ns / (double)time_ns[CAUSE_LOSS];
    if (writes_follow_answers(&classifier->answers))
        evidence->application_window_bytes = mean_of(&classifier->answers.outstanding);
    if (classifier->connection.previous.exchanges) {
        /* The moments of turning around are not worth a mention. */
        const int64_t least_ns = classifier->tally.time_ns[CAUSE_THINK_TIME] / 20;
        const int64_t *think_ns = classifier->think_ns;
        if (think_ns[SIDE_SENDER] > least_ns)
            evidence->client_think_s = seconds_of(think_ns[SIDE_SENDER]);
        if (think_ns[SIDE_RECEIVER] > least_ns)
            evidence->server_think_s = seconds_of(think_ns[SIDE_RECEIVER]);
    }
}

void classifier_rule_out_loss(struct classifier *classifier)
{
    tally_move(&classifier->tally, CAUSE_LOSS, CAUSE_LINK, classifier->link_full_ns[CAUSE_LOSS]);
    tally_move(&classifier->tally, CAUSE_LOSS, CAUSE_ROUND_TRIPS, classifier->unanswered_ns);
    tally_move(&classifier->tally, CAUSE_LOSS, CAUSE_CONGESTION_WINDOW, NEVER);
    classifier->link_full_ns[CAUSE_LOSS] = 0;
}

void classifier_pool(struct classifier *classifier)
{
    static const enum cause contended[] = {CAUSE_LOSS, CAUSE_SLOW_START, CAUSE_CONGESTION_WINDOW,
                                           CAUSE_ROUND_TRIPS, CAUSE_UNKNOWN};
    for (const enum cause *cause = contended; cause < contended + COUNT_OF(contended); cause++) {
        tally_move(&classifier->tally, *cause, CAUSE_LINK, classifier->link_full_ns[*cause]);
        classifier->link_full_ns[*cause] = 0;
    }
}

void classifier_clear(struct classifier *classifier)
{
    tally_clear(&classifier->tally);
    *classifier = (struct classifier){0};
}
