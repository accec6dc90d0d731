#include "analyze/replay/state.h"

#define ROWS_FOR_ALL_FLOWS 32768

void flow_replay_init(struct replay *replay, size_t index)
{
    static const struct series_layout tcp = {SERIES_DELIVERED_BYTES, SERIES_BBR_PACING_GAIN,
                                             .peak = SERIES_RTT_S, .dip = SERIES_IN_FLIGHT_BYTES};
    static const struct series_layout udp = {SERIES_DELIVERED_BYTES, SERIES_DELIVERED_BYTES};
    const size_t rows = MAX(MIN(ROWS_FOR_ALL_FLOWS / replay->flows.count, 4096), 16);
    struct flow_replay *flow = &replay->flows.items[index];
    flow->spec = &replay->spec.flows[index];
    flow->series = series_new(replay->arena, flow_is_tcp(flow->spec) ? tcp : udp, rows - rows % 4);
    if (!replay->recording->setup.real_path) {
        const struct flow_spec *spec = flow->spec;
        flow->classifier.rtt_min_ns =
            MAX(routes_state(replay->routes, spec->from, spec->to, spec->start_ns).rtt_ns, 1);
    }
}

/* Ends all but those in the list, which is in the same order. */
static void keep_transfers(struct flow_replay *flow, const struct connection_list *list)
{
    size_t kept = 0;
    LIST_EACH (memory, &flow->transfers) {
        if (kept < list->count && list->items[kept].connection == memory->previous.connection)
            flow->transfers.items[kept++] = *memory;
        else
            classifier_end_one(&flow->classifier, memory);
    }
    flow->transfers.count = kept;
}

void flow_replay_finish(struct flow_replay *flow)
{
    keep_transfers(flow, &(struct connection_list){0});
    flow->evidence = evidence_none();
    classifier_finish(&flow->classifier, &flow->evidence);
}

void flow_replay_add_to_case(const struct flow_replay *flow, struct tally *together)
{
    struct tally weighed = flow->classifier.tally;
    const double weight = (double)flow->working_ns / (double)MAX(tally_total_ns(&weighed), 1);
    for (enum cause cause = 0; cause < CAUSE_COUNT && weight < 1; cause++)
        weighed.time_ns[cause] = (int64_t)((double)weighed.time_ns[cause] * weight);
    tally_merge(together, &weighed);
}

static double when(bool known, double value)
{
    return known ? value : NAN;
}

static void add_row(struct flow_replay *flow, const struct flow_sample *now, int64_t time_ns)
{
    const enum side side = flow_writer(flow->spec);
    const struct socket_sample *socket = &now->ends[side];
    const struct socket_totals *totals = &now->totals[side];
    const bool open = socket->phase >= SOCKET_OPEN;
    const double row[SERIES_COLUMN_COUNT] = {
        [SERIES_TIME_S] = round((double)time_ns / 1e3) / 1e6,
        [SERIES_DELIVERED_BYTES] = (double)flow_sample_delivered_bytes(now),
        [SERIES_RTT_S] = when(socket->rtt_ns, seconds_of(socket->rtt_ns)),
        [SERIES_CWND_BYTES] = when(open, (double)socket->cwnd_bytes),
        [SERIES_SSTHRESH_BYTES] = when(socket->ssthresh_bytes, (double)socket->ssthresh_bytes),
        [SERIES_IN_FLIGHT_BYTES] = (double)socket->in_flight_bytes,
        [SERIES_PEER_WINDOW_BYTES] = when(open, (double)socket->peer_window_bytes),
        [SERIES_UNSENT_BYTES] = (double)socket->unsent_bytes,
        [SERIES_UNREAD_BYTES] = (double)now->ends[!side].unread_bytes,
        [SERIES_PACING_RATE_BPS] = when(socket->pacing_rate_bps, (double)socket->pacing_rate_bps),
        [SERIES_RETRANSMITS] = (double)totals->retransmits,
        [SERIES_BUSY_S] = seconds_of((int64_t)totals->busy_ns),
        [SERIES_RWND_LIMITED_S] = seconds_of((int64_t)totals->rwnd_limited_ns),
        [SERIES_SNDBUF_LIMITED_S] = seconds_of((int64_t)totals->sndbuf_limited_ns),
        [SERIES_BBR_BANDWIDTH_BPS] = when(socket->bbr, (double)socket->bbr_bandwidth_bps),
        [SERIES_BBR_MIN_RTT_S] = when(socket->bbr_min_rtt_ns, seconds_of(socket->bbr_min_rtt_ns)),
        [SERIES_BBR_PACING_GAIN] = when(socket->bbr, socket->bbr_pacing_gain),
    };
    series_add(&flow->series, row);
}

/* What both the peer's window and the send buffer's payload leave room for. */
static double window_bytes(const struct socket_sample *socket)
{
    if (2 * socket->sndbuf_used_bytes < socket->sndbuf_bytes)
        return (double)socket->peer_window_bytes;
    return (double)MIN(socket->peer_window_bytes, socket->in_flight_bytes + socket->unsent_bytes);
}

/* The time that a flow has not begun, is over, or is between its arrivals is nobody's fault. */
static bool is_at_work(const struct flow_replay *flow, const struct flow_sample *now)
{
    if (now->stopped || (now->finished_ns != NEVER && (now->finished_ns < flow->sampled_ns ||
                                                       tally_total_ns(&flow->classifier.tally))))
        return false;
    return now->connection ||
           (flow_traits(flow->spec)->request_response && now->started_ns != NEVER);
}

static void observe(struct flow_replay *flow, struct connection_memory *memory,
                    const struct observation *now)
{
    const struct socket_sample *writer = &now->ends[flow_writer(flow->spec)];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (now->ends[side].phase >= SOCKET_OPEN)
            flow->last_open[side] = now->ends[side];
    classifier_observe_one(&flow->classifier, memory, now);
    if (flow->classifier.counting && writer->phase >= SOCKET_OPEN) {
        flow->window_bytes.sum += window_bytes(writer);
        flow->window_bytes.weight++;
    }
}

/* Every transfer counts. The oldest alone would be the one in most trouble. */
static void observe_transfers(struct flow_replay *flow, const struct connection_list *list,
                              struct observation now, struct arena *arena)
{
    keep_transfers(flow, list);
    while (flow->transfers.count < list->count)
        LIST_ADD(arena, &flow->transfers)->previous.time_ns = flow->sampled_ns;
    now.client_segments = 0;
    for (size_t i = 0; i < list->count; i++) {
        now.connection = list->items[i].connection;
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            now.ends[side] = list->items[i].ends[side];
            now.wants_to_write[side] = list->items[i].wants_to_write[side];
        }
        observe(flow, &flow->transfers.items[i], &now);
    }
}

/* TCP keeps its last estimate for ever, but it is the path's only while ACKs come. */
static void sample_rtt(struct flow_replay *flow, const struct socket_sample *socket,
                       int64_t time_ns)
{
    const bool counting = flow->classifier.counting;
    if (counting && socket->delivered_segments != flow->acked_segments)
        flow->acked_ns = time_ns;
    flow->acked_segments = socket->delivered_segments;
    if (counting && socket->rtt_ns && flow->acked_ns &&
        time_ns - flow->acked_ns <= 2 * socket->rtt_ns)
        histogram_add(&flow->rtt_s, seconds_of(socket_rtt_ns(socket)));
}

static void add_tcp(struct replay *replay, size_t index, const struct sample *sample,
                    const struct observation *observation)
{
    struct flow_replay *flow = &replay->flows.items[index];
    const struct flow_sample *now = &sample->flows[index];
    const struct socket_sample *writer = &now->ends[flow_writer(flow->spec)];
    const bool transfers = flow_traits(flow->spec)->transfers;
    if (!transfers && !flow->spec->reconnect && !flow->first_ssthresh_segments &&
        writer->ssthresh_bytes)
        flow->first_ssthresh_segments = (double)writer->ssthresh_bytes / writer->mss_bytes;
    if (!flow->first_retransmit_ns && now->totals[SIDE_SENDER].retransmits)
        flow->first_retransmit_ns = sample->time_ns;
    /* The transfers that a stop cuts off were still at work until then. */
    if (now->stopped)
        keep_transfers(flow, &(struct connection_list){0});
    flow->classifier.counting =
        sample->measuring && (flow->transfers.count || is_at_work(flow, now));
    if (transfers)
        observe_transfers(flow, &sample->connections[index], *observation, replay->arena);
    else
        observe(flow, &flow->classifier.connection, observation);
    sample_rtt(flow, &now->ends[flow_rtt_side(flow->spec)], sample->time_ns);
    flow->all_samples += sample->measuring;
    flow->working_ns += flow->classifier.counting ? sample->time_ns - flow->sampled_ns : 0;
    if (flow->classifier.counting && now->connection) {
        flow->samples++;
        flow->in_flight_segments_sum +=
            (double)(writer->in_flight_segments + now->other_in_flight_segments);
        const uint64_t levels[LEVEL_COUNT] = {now->memory_bytes[SIDE_SENDER],
                                              now->memory_bytes[SIDE_RECEIVER],
                                              writer->cwnd_bytes,
                                              writer->peer_window_bytes,
                                              writer->sndbuf_bytes,
                                              now->ends[!flow_writer(flow->spec)].rcvbuf_bytes};
        for (enum level level = 0; level < LEVEL_COUNT; level++)
            flow->level_sums[level] += (double)levels[level];
    }
}

void flow_replay_add(struct replay *replay, size_t index, const struct sample *sample,
                     struct path_state path, bool cpu_saturated)
{
    struct flow_replay *flow = &replay->flows.items[index];
    const struct flow_sample *now = &sample->flows[index];
    add_row(flow, now, sample->time_ns);
    if (flow_sample_delivered_bytes(now) != flow->delivered_bytes)
        flow->last_delivery_ns = sample->time_ns;
    flow->delivered_bytes = flow_sample_delivered_bytes(now);
    keep_least_rtt(&flow->rtt_min_ns, now->rtt_min_ns);
    if (flow_is_tcp(flow->spec))
        add_tcp(replay, index, sample,
                &(struct observation){
                    .time_ns = sample->time_ns,
                    .connection = now->connection,
                    .ends = {now->ends[0], now->ends[1]},
                    .client_segments = now->totals[SIDE_SENDER].data_segments_out,
                    .wants_to_write = {now->wants_to_write[0], now->wants_to_write[1]},
                    .exchanges = flow_traits(flow->spec)->request_response,
                    .message_bytes = {write_list_bytes(&flow->spec->request),
                                      write_list_bytes(&flow->spec->response)},
                    .server_closes = flow_server_closes(flow->spec),
                    .cpu_saturated = cpu_saturated,
                    .path = path,
                });
    flow->sampled_ns = sample->time_ns;
}
