#include "capture/tcp/connection.h"

#include "base/memory.h"

static int guess_client(const struct segment *first)
{
    if (first->flags & SEGMENT_SYN)
        return first->flags & SEGMENT_ACK ? 1 : 0;
    return first->from.port < first->to.port;
}

struct tcp_connection connection_new(uint64_t index, const struct segment *first, int64_t origin_ns)
{
    return (struct tcp_connection){.index = index,
                                   .ends = {first->from, first->to},
                                   .start_ns = first->time_ns - origin_ns,
                                   .clock_ns = first->time_ns,
                                   .streams = {stream_new(), stream_new()},
                                   .classifier = classify_new(guess_client(first)),
                                   .edges = {{INT64_MAX, 0}, {INT64_MAX, 0}}};
}

void connection_clear(struct tcp_connection *connection)
{
    for (int side = 0; side < 2; side++) {
        stream_clear(&connection->streams[side]);
        histogram_clear(&connection->rtts[side]);
        plot_clear(&connection->plots[side]);
    }
    classify_clear(&connection->classifier);
}

size_t connection_heap_bytes(const struct tcp_connection *connection)
{
    const struct packet_classifier *pc = &connection->classifier;
    /* Each stall may also have taken a bucket in four histograms. */
    size_t items = pc->tally.timeline.capacity + 5 * pc->tally.longest_stalls.capacity +
                   pc->transactions.capacity;
    for (int side = 0; side < 2; side++)
        items += connection->rtts[side].capacity + connection->streams[side].hole_capacity +
                 2 * (size_t)connection->streams[side].retrans.capacity +
                 pc->rounds[side].flights.capacity + pc->rounds[side].limits.capacity;
    return items * sizeof(struct span); /* buckets and holes are of that size too */
}

bool connection_is_superseded(const struct tcp_connection *connection, int side,
                              const struct segment *segment)
{
    const struct stream *stream = &connection->streams[side];
    if (oow_ports_reused(&connection->oow))
        return true;
    if (!(segment->flags & SEGMENT_SYN) || segment->flags & SEGMENT_RST)
        return false;
    const bool used = connection->classifier.active >= 0;
    if (segment->flags & SEGMENT_ACK)
        return used && stream->started && stream->origin != segment->seq + 1;
    if (!stream->started)
        return used || connection->reset;
    return stream->origin != segment->seq + 1 || (used && connection_is_inactive(connection));
}

/* Time never runs backwards here: a small step back is waited out, and a large one cut out. */
static void keep_time(struct tcp_connection *connection, struct segment *segment)
{
    const int64_t step_ns = segment->time_ns - connection->clock_ns - connection->now_ns;
    if (step_ns >= 0)
        connection->now_ns = MIN(connection->now_ns + step_ns, INT64_MAX / 8);
    else if (step_ns < -NS_PER_S)
        connection->clock_ns = segment->time_ns - connection->now_ns;
    connection->backward_steps += step_ns < -NS_PER_MS;
    segment->time_ns = connection->now_ns;
}

static void take_syn(struct tcp_connection *connection, int side, const struct segment *segment)
{
    struct stream *own = &connection->streams[side], *peer = &connection->streams[!side];
    own->syn_retrans.rejected = stream_is_syn_sent(own) && connection->oow.after_syn;
    connection->met_old_connection |= own->syn_retrans.rejected;
    connection->oow.after_syn = false;
    classify_handshake(&connection->classifier, segment->time_ns,
                       own->syn_retrans.rejected ? CAUSE_UNKNOWN
                       : own->has_syn            ? CAUSE_LOSS
                                                 : CAUSE_ROUND_TRIPS,
                       false);
    peer->mss_option = segment->mss;
    if (own->mss_option && segment->mss)
        own->mss_option = peer->mss_option = MIN(own->mss_option, segment->mss);
    window_advertise_in_syn(&peer->window, segment->window);
    /* Scaling needs the option from both ends, and a SYN-ACK has it only if the SYN did. */
    if (segment->has_window_scale) {
        peer->window.scale = MIN(segment->window_scale, WINDOW_MAX_SCALE);
        peer->window.basis = SCALE_NEGOTIATED;
    } else if (!segment->options_cut) {
        own->window.scale = peer->window.scale = 0;
        own->window.unscaled = peer->window.unscaled = true;
        own->window.basis = peer->window.basis = SCALE_NEGOTIATED;
    }
}

/*
 * A short round trip gives more samples a second than a long one, so each counts for the time since
 * the one before. More than a round trip of that was a pause. The ACK of a `small` message may
 * have been delayed, which earns it no more weight.
 */
static void add_rtt(struct tcp_connection *connection, int side, int64_t rtt_ns, int64_t now_ns,
                    bool small)
{
    int64_t weight_ns = small ? MIN(rtt_ns, connection_rtt_ns(connection)) : rtt_ns;
    if (connection->rtts[side].count)
        weight_ns = MIN(MIN(weight_ns, connection->sampled[side].rtt_ns),
                        now_ns - connection->sampled[side].time_ns);
    histogram_add_weighted(&connection->rtts[side], seconds_of(rtt_ns), MAX(weight_ns, 1));
    connection->sampled[side].time_ns = now_ns;
    connection->sampled[side].rtt_ns = rtt_ns;
}

static void take_ack(struct tcp_connection *connection, int side, const struct segment *segment)
{
    struct stream *streams = connection->streams, *stream = &streams[side];
    const struct receive_window before = stream->window;
    const bool handshaking = stream->has_syn && !stream->syn_acked;
    const struct ack_result ack = stream_ack(stream, segment);
    if (handshaking && !(segment->flags & SEGMENT_SYN))
        classify_handshake(&connection->classifier, segment->time_ns, CAUSE_ROUND_TRIPS, true);
    classify_ack(&connection->classifier, streams, side, &ack, &before, segment->time_ns);
    if (ack.edge_bytes > 0) {
        connection->edges[side].position = stream_edge(stream) - ack.edge_bytes;
        connection->edges[side].time_ns = segment->time_ns;
    }

    const int64_t recent_ns = connection->classifier.rounds[side].sender_rtt_ns;
    const int64_t sender_rtt_ns = recent_ns == NEVER ? streams[!side].partial_rtt_ns : recent_ns;
    const int64_t rtt_ns = ack.partial_rtt_ns == NEVER || sender_rtt_ns == NEVER
                               ? NEVER
                               : ack.partial_rtt_ns + sender_rtt_ns;
    if (rtt_ns != NEVER)
        add_rtt(connection, side, rtt_ns, segment->time_ns, ack.acked_bytes < stream->mss);
    if (connection->plots[side].limit && (ack.acked_bytes || ack.edge_bytes))
        plot_ack(&connection->plots[side], segment->time_ns, stream, rtt_ns);
}

/* Lacking handshake and timestamps: data beyond a window's old edge answers the ACK that moved it.
 */
static void time_sender_by_window(struct tcp_connection *connection, int side, int64_t now_ns)
{
    const struct stream *stream = &connection->streams[side];
    struct stream *back = &connection->streams[!side];
    if (!back->has_syn && !stream->timestamps && stream->window.basis != SCALE_AT_LEAST &&
        stream->sent > connection->edges[side].position)
        stream_sample_rtt(back, now_ns - connection->edges[side].time_ns, true);
}

static void plot_segment(struct tcp_connection *connection, int side, const struct segment *segment,
                         enum arrival arrival)
{
    const struct stream *stream = &connection->streams[side], *back = &connection->streams[!side];
    const struct rounds *rounds = &connection->classifier.rounds[side];
    /* Far from the sender, most of a flight is out of sight at any moment. */
    const bool far =
        back->partial_rtt_ns != NEVER && back->partial_rtt_ns > stream->partial_rtt_ns / 8;
    const int64_t in_flight = !back->packets ? 0
                              : far          ? MAX(rounds->flight_bytes, rounds->now.bytes)
                                             : stream->sent - stream->acked;
    const int64_t start = stream_position(stream, segment->seq);
    plot_data(&connection->plots[side], segment->time_ns, start, start + segment->payload_bytes,
              arrival == ARRIVAL_RETRANSMITTED, in_flight);
}

static void take_segment(struct tcp_connection *connection, int side, const struct segment *segment)
{
    struct stream *streams = connection->streams, *stream = &streams[side];
    if (segment->flags & SEGMENT_SYN)
        take_syn(connection, side, segment);
    const int64_t echo_ns =
        streams[!side].echo_timers.count ? stream_echo(&streams[!side], segment) : NEVER;
    if (segment->flags & SEGMENT_ACK)
        take_ack(connection, !side, segment);
    const enum arrival arrival = stream_send(stream, &streams[!side], segment);
    if (arrival == ARRIVAL_NONE)
        return;
    if (arrival == ARRIVAL_NEW)
        time_sender_by_window(connection, side, segment->time_ns);
    classify_data(&connection->classifier, streams, side, segment, arrival, echo_ns);
    stream->data_ns = segment->time_ns;
    if (connection->plots[side].limit)
        plot_segment(connection, side, segment, arrival);
}

/* Both ends go on after a reset that was lost or ignored. */
static void outlive_reset(struct tcp_connection *connection, int side)
{
    connection->since_reset |= 1 << side;
    if (connection->since_reset != 3 || connection->now_ns - connection->classifier.reset_ns <=
                                            MIN(connection_rtt_ns(connection), NS_PER_S))
        return;
    connection->reset = false;
    classify_reopen(&connection->classifier);
}

void connection_add(struct tcp_connection *connection, int side, struct segment *segment)
{
    struct stream *stream = &connection->streams[side];
    stream->packets++;
    stream->payload_bytes += segment->payload_bytes;
    connection->zero_windows +=
        !segment->window && !(segment->flags & (SEGMENT_SYN | SEGMENT_FIN | SEGMENT_RST));
    if (segment->from_text)
        relative_seq_resolve(&connection->relative_seq, side, segment);
    if (oow_check(&connection->oow, connection->streams, side, segment))
        return;
    if ((segment->payload_bytes || segment->flags & SEGMENT_SYN) &&
        duplicate_check(&connection->recent[side], stream, segment)) {
        connection->duplicates++;
        return;
    }
    keep_time(connection, segment);
    if (segment->flags & (SEGMENT_FIN | SEGMENT_RST)) {
        classify_close(&connection->classifier, connection->streams, side, segment);
        if (segment->flags & SEGMENT_RST) {
            connection->reset = true;
            connection->since_reset = 0;
            return;
        }
    }
    if (connection->reset)
        outlive_reset(connection, side);
    take_segment(connection, side, segment);
}

void connection_finish(struct tcp_connection *connection)
{
    /* An answer sent again by the peer's timer looks the same, so any other sample goes first. */
    for (int side = 0; side < 2; side++) {
        struct stream *stream = &connection->streams[side];
        /* A client that repeats its SYN has not yet had the SYN-ACK that it goes on to echo. */
        const bool slow =
            stream->syn_retrans.answer_late ||
            (side != connection->classifier.client && connection->streams[!side].syn_retrans.count);
        if (slow && stream->syn_retrans.echo_ns && stream->partial_rtt_ns == NEVER)
            stream_sample_rtt(stream, stream->syn_retrans.echo_ns, false);
    }
    const int64_t rtt_ns = connection_rtt_ns(connection);
    if (rtt_ns != NEVER && !connection->rtts[0].count && !connection->rtts[1].count &&
        connection->classifier.ready_ns != NEVER)
        add_rtt(connection, connection->classifier.client, rtt_ns, connection->now_ns, true);
    classify_finish(&connection->classifier, connection->streams, connection->now_ns);
}
