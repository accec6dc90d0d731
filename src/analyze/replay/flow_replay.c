#include "analyze/replay/flow_replay.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <utlist.h>

#define ROWS_FOR_ALL_FLOWS 32768

static const enum series_column columns[] = {
    SERIES_TIME_S,
    SERIES_DELIVERED_BYTES,
    SERIES_RTT_S,
    SERIES_CWND_BYTES,
    SERIES_SSTHRESH_BYTES,
    SERIES_IN_FLIGHT_BYTES,
    SERIES_PEER_WINDOW_BYTES,
    SERIES_UNSENT_BYTES,
    SERIES_UNREAD_BYTES,
    SERIES_PACING_RATE_BPS,
    SERIES_RETRANSMITS,
    SERIES_BUSY_S,
    SERIES_RWND_LIMITED_S,
    SERIES_SNDBUF_LIMITED_S,
    SERIES_BBR_BANDWIDTH_BPS,
    SERIES_BBR_MIN_RTT_S,
    SERIES_BBR_PACING_GAIN,
};
static const struct series_layout tcp_layout = {columns, COUNT_OF(columns), 2, 5};
static const struct series_layout udp_layout = {columns, 2, 0, 0};

void flow_replay_init(struct flow_replay *flow, const struct flow_spec *spec, size_t flow_count)
{
    const size_t rows = MAX(MIN(ROWS_FOR_ALL_FLOWS / flow_count, 4096), 16);
    *flow = (struct flow_replay){
        .spec = spec,
        .series = {.layout = flow_is_tcp(spec) ? &tcp_layout : &udp_layout,
                   .limit = rows - rows % 4},
    };
}

struct open_transfer {
    struct connection_memory memory;
    struct open_transfer *prev, *next;
};

static void end_transfer(struct flow_replay *flow, struct open_transfer *transfer)
{
    classifier_end_one(&flow->classifier, &transfer->memory);
    DL_DELETE(flow->transfers, transfer);
    free(transfer);
}

static void end_transfers(struct flow_replay *flow)
{
    struct open_transfer *transfer;
    struct open_transfer *next;
    DL_FOREACH_SAFE (flow->transfers, transfer, next)
        end_transfer(flow, transfer);
}

void flow_replay_finish(struct flow_replay *flow, struct evidence *evidence)
{
    end_transfers(flow);
    classifier_finish(&flow->classifier, evidence);
}

void flow_replay_add_to_case(const struct flow_replay *flow, struct tally *together)
{
    struct tally weighed = flow->classifier.tally;
    const double weight = (double)flow->working_ns / (double)MAX(tally_total_ns(&weighed), 1);
    for (enum cause cause = 0; cause < CAUSE_COUNT && weight < 1; cause++)
        weighed.time_ns[cause] = (int64_t)((double)weighed.time_ns[cause] * weight);
    tally_merge(together, &weighed);
}

void flow_replay_clear(struct flow_replay *flow)
{
    end_transfers(flow);
    classifier_clear(&flow->classifier);
    series_clear(&flow->series);
    histogram_clear(&flow->rtt_s);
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
    const double row[COUNT_OF(columns)] = {
        round((double)time_ns / 1e3) / 1e6,
        (double)flow_sample_delivered_bytes(now),
        when(socket->rtt_ns, seconds_of(socket->rtt_ns)),
        when(open, (double)socket->cwnd_bytes),
        when(socket->ssthresh_bytes, (double)socket->ssthresh_bytes),
        (double)socket->in_flight_bytes,
        when(open, (double)socket->peer_window_bytes),
        (double)socket->unsent_bytes,
        (double)now->ends[!side].unread_bytes,
        when(socket->pacing_rate_bps, (double)socket->pacing_rate_bps),
        (double)totals->retransmits,
        seconds_of((int64_t)totals->busy_ns),
        seconds_of((int64_t)totals->rwnd_limited_ns),
        seconds_of((int64_t)totals->sndbuf_limited_ns),
        when(socket->bbr, (double)socket->bbr_bandwidth_bps),
        when(socket->bbr_min_rtt_ns, seconds_of(socket->bbr_min_rtt_ns)),
        when(socket->bbr, socket->bbr_pacing_gain),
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
                              struct observation now)
{
    const struct connection_sample *listed = list->items;
    size_t left = list->count;
    struct open_transfer *transfer;
    struct open_transfer *next;
    DL_FOREACH_SAFE (flow->transfers, transfer, next) {
        if (left && listed->connection == transfer->memory.previous.connection) {
            listed++;
            left--;
        } else {
            end_transfer(flow, transfer);
        }
    }
    for (; left; left--, listed++) {
        transfer = xcalloc(1, sizeof *transfer);
        transfer->memory.previous.time_ns = flow->sampled_ns;
        DL_APPEND(flow->transfers, transfer);
    }
    listed = list->items;
    now.client_segments = 0;
    DL_FOREACH (flow->transfers, transfer) {
        now.connection = listed->connection;
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            now.ends[side] = listed->ends[side];
            now.wants_to_write[side] = listed->wants_to_write[side];
        }
        observe(flow, &transfer->memory, &now);
        listed++;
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

static void add_tcp(struct flow_replay *flow, const struct sample *sample, size_t index,
                    const struct observation *observation)
{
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
        end_transfers(flow);
    flow->classifier.counting = sample->measuring && (flow->transfers || is_at_work(flow, now));
    if (transfers)
        observe_transfers(flow, &sample->connections[index], *observation);
    else
        observe(flow, &flow->classifier.connection, observation);
    sample_rtt(flow, &now->ends[flow_rtt_side(flow->spec)], sample->time_ns);
    flow->all_samples += sample->measuring;
    flow->working_ns += flow->classifier.counting ? sample->time_ns - flow->sampled_ns : 0;
    if (flow->classifier.counting && now->connection) {
        flow->samples++;
        flow->in_flight_segments_sum +=
            (double)(writer->in_flight_segments + now->other_in_flight_segments);
    }
}

void flow_replay_add(struct flow_replay *flow, const struct sample *sample, size_t index,
                     struct path_state path, bool cpu_saturated)
{
    const struct flow_sample *now = &sample->flows[index];
    add_row(flow, now, sample->time_ns);
    if (flow_sample_delivered_bytes(now) != flow->delivered_bytes)
        flow->last_delivery_ns = sample->time_ns;
    flow->delivered_bytes = flow_sample_delivered_bytes(now);
    keep_least_rtt(&flow->rtt_min_ns, now->rtt_min_ns);
    if (flow_is_tcp(flow->spec))
        add_tcp(flow, sample, index,
                &(struct observation){
                    .time_ns = sample->time_ns,
                    .connection = now->connection,
                    .ends = {now->ends[0], now->ends[1]},
                    .client_segments = now->totals[SIDE_SENDER].data_segments_out,
                    .wants_to_write = {now->wants_to_write[0], now->wants_to_write[1]},
                    .exchanges = flow_traits(flow->spec)->request_response,
                    .cpu_saturated = cpu_saturated,
                    .path = path,
                });
    flow->sampled_ns = sample->time_ns;
}
