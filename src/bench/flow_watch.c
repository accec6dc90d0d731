#include "bench/flow_watch.h"

#include "base/clock.h"
#include "bench/tcpinfo.h"
#include "bench/workload/workload.h"

#include <math.h>
#include <stdlib.h>
#include <utlist.h>

#define ROWS_FOR_ALL_FLOWS 32768

static const char *const columns[] = {
    "time_s",
    "delivered_bytes",
    "rtt_s",
    "cwnd_bytes",
    "ssthresh_bytes",
    "in_flight_bytes",
    "peer_window_bytes",
    "unsent_bytes",
    "unread_bytes",
    "pacing_rate_bps",
    "retransmits",
    "busy_s",
    "rwnd_limited_s",
    "sndbuf_limited_s",
    "bbr_bandwidth_bps",
    "bbr_min_rtt_s",
    "bbr_pacing_gain",
};
static const struct series_layout tcp_layout = {columns, COUNT_OF(columns), 2, 5};
static const struct series_layout udp_layout = {columns, 2, 0, 0};

void flow_watch_init(struct flow_watch *watch, struct flow *flow, size_t flow_count)
{
    const size_t rows = MAX(MIN(ROWS_FOR_ALL_FLOWS / flow_count, 4096), 16);
    *watch = (struct flow_watch){
        .flow = flow,
        .series = {.layout = flow_is_tcp(flow->spec) ? &tcp_layout : &udp_layout,
                   .limit = rows - rows % 4},
    };
}

struct followed_transfer {
    struct connection_memory memory;
    struct followed_transfer *prev, *next;
};

static void end_transfer(struct flow_watch *watch, struct followed_transfer *transfer)
{
    classifier_end_one(&watch->classifier, &transfer->memory);
    DL_DELETE(watch->followed, transfer);
    free(transfer);
}

static void end_transfers(struct flow_watch *watch)
{
    struct followed_transfer *transfer;
    struct followed_transfer *next;
    DL_FOREACH_SAFE (watch->followed, transfer, next)
        end_transfer(watch, transfer);
}

void flow_watch_finish(struct flow_watch *watch, struct evidence *evidence)
{
    end_transfers(watch);
    classifier_finish(&watch->classifier, evidence);
}

void flow_watch_add_to_case(const struct flow_watch *watch, struct tally *together)
{
    struct tally weighed = watch->classifier.tally;
    const double weight = (double)watch->working_ns / (double)MAX(tally_total_ns(&weighed), 1);
    for (enum cause cause = 0; cause < CAUSE_COUNT && weight < 1; cause++)
        weighed.time_ns[cause] = (int64_t)((double)weighed.time_ns[cause] * weight);
    tally_merge(together, &weighed);
}

void flow_watch_clear(struct flow_watch *watch)
{
    end_transfers(watch);
    free(watch->transfers.views);
    classifier_clear(&watch->classifier);
    series_clear(&watch->series);
    histogram_clear(&watch->rtt_s);
}

bool flow_watch_look(struct flow_watch *watch, struct error *err)
{
    const struct workload *workload = workload_of(watch->flow);
    const struct socket_totals before[] = {watch->view.totals[0], watch->view.totals[1]};
    if (!workload->look)
        flow_look(watch->flow, &watch->view, &watch->transfers);
    else if (!workload->look(watch->flow, &watch->view, err))
        return false;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        socket_totals_unwrap(&watch->view.totals[side], &before[side]);
    return flow_check(watch->flow, err);
}

static double when(bool known, double value)
{
    return known ? value : NAN;
}

static void add_row(struct flow_watch *watch, int64_t time_ns, enum side side)
{
    const struct socket_sample *socket = &watch->view.ends[side];
    const struct socket_totals *totals = &watch->view.totals[side];
    const bool open = socket->phase >= SOCKET_OPEN;
    const double row[COUNT_OF(columns)] = {
        round((double)time_ns / 1e3) / 1e6,
        (double)flow_view_delivered_bytes(&watch->view),
        when(socket->rtt_ns, seconds_of(socket->rtt_ns)),
        when(open, (double)socket->cwnd_bytes),
        when(socket->ssthresh_bytes, (double)socket->ssthresh_bytes),
        (double)socket->in_flight_bytes,
        when(open, (double)socket->peer_window_bytes),
        (double)socket->unsent_bytes,
        (double)watch->view.ends[!side].unread_bytes,
        when(socket->pacing_rate_bps, (double)socket->pacing_rate_bps),
        (double)totals->retransmits,
        seconds_of((int64_t)totals->busy_ns),
        seconds_of((int64_t)totals->rwnd_limited_ns),
        seconds_of((int64_t)totals->sndbuf_limited_ns),
        when(socket->bbr, (double)socket->bbr_bandwidth_bps),
        when(socket->bbr_min_rtt_ns, seconds_of(socket->bbr_min_rtt_ns)),
        when(socket->bbr, socket->bbr_pacing_gain),
    };
    series_add(&watch->series, row);
}

/* What both the peer's window and the send buffer's payload leave room for. */
static double window_bytes(const struct socket_sample *socket)
{
    if (2 * socket->sndbuf_used_bytes < socket->sndbuf_bytes)
        return (double)socket->peer_window_bytes;
    return (double)MIN(socket->peer_window_bytes, socket->in_flight_bytes + socket->unsent_bytes);
}

/* The time that a flow has not begun, is over, or is between its arrivals is nobody's fault. */
static bool is_at_work(const struct flow_watch *watch)
{
    const struct flow *flow = watch->flow;
    const int64_t finished_ns = flow->finished_ns;
    const int64_t previous_ns = flow->origin_ns + watch->sampled_ns;
    if (flow->stopped ||
        (finished_ns && (finished_ns < previous_ns || tally_total_ns(&watch->classifier.tally))))
        return false;
    return watch->view.connection ||
           (flow_traits(flow->spec)->request_response && flow->started_ns);
}

static void observe(struct flow_watch *watch, struct connection_memory *memory,
                    const struct observation *now)
{
    const struct socket_sample *writer = &now->ends[flow_writer(watch->flow->spec)];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (now->ends[side].phase >= SOCKET_OPEN)
            watch->last_open[side] = now->ends[side];
    classifier_observe_one(&watch->classifier, memory, now);
    if (watch->classifier.counting && writer->phase >= SOCKET_OPEN) {
        watch->window_bytes.sum += window_bytes(writer);
        watch->window_bytes.weight++;
    }
}

/* Every transfer counts. The oldest alone would be the one in most trouble. */
static void observe_transfers(struct flow_watch *watch, struct observation now)
{
    const struct transfer_view *view = watch->transfers.views;
    size_t left = watch->transfers.count;
    struct followed_transfer *transfer;
    struct followed_transfer *next;
    DL_FOREACH_SAFE (watch->followed, transfer, next) {
        if (left && view->connection == transfer->memory.previous.connection) {
            view++;
            left--;
        } else {
            end_transfer(watch, transfer);
        }
    }
    for (; left; left--, view++) {
        transfer = xcalloc(1, sizeof *transfer);
        transfer->memory.previous.time_ns = watch->sampled_ns;
        DL_APPEND(watch->followed, transfer);
    }
    view = watch->transfers.views;
    now.client_segments = 0;
    DL_FOREACH (watch->followed, transfer) {
        now.connection = view->connection;
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            now.ends[side] = view->ends[side];
            now.wants_to_write[side] = view->wants_to_write[side];
        }
        observe(watch, &transfer->memory, &now);
        view++;
    }
}

/* TCP keeps its last estimate for ever, but it is the path's only while ACKs come. */
static void sample_rtt(struct flow_watch *watch, int64_t time_ns)
{
    const struct socket_sample *socket = &watch->view.ends[flow_rtt_side(watch->flow->spec)];
    const bool counting = watch->classifier.counting;
    if (counting && socket->delivered_segments != watch->acked_segments)
        watch->acked_ns = time_ns;
    watch->acked_segments = socket->delivered_segments;
    if (counting && socket->rtt_ns && watch->acked_ns &&
        time_ns - watch->acked_ns <= 2 * socket->rtt_ns)
        histogram_add(&watch->rtt_s, seconds_of(socket_rtt_ns(socket)));
}

static void record_tcp(struct flow_watch *watch, const struct observation *now, bool measuring)
{
    const struct flow_spec *spec = watch->flow->spec;
    const struct socket_sample *writer = &watch->view.ends[flow_writer(spec)];
    const bool one_connection = !flow_traits(spec)->transfers && !spec->reconnect;
    if (one_connection && !watch->first_ssthresh_segments && writer->ssthresh_bytes)
        watch->first_ssthresh_segments = (double)writer->ssthresh_bytes / writer->mss_bytes;
    /* The transfers that a stop cuts off were still at work until then. */
    if (watch->flow->stopped)
        end_transfers(watch);
    watch->classifier.counting = measuring && (watch->followed || is_at_work(watch));
    if (flow_traits(spec)->transfers)
        observe_transfers(watch, *now);
    else
        observe(watch, &watch->classifier.connection, now);
    sample_rtt(watch, now->time_ns);
    watch->all_samples += measuring;
    watch->working_ns += watch->classifier.counting ? now->time_ns - watch->sampled_ns : 0;
    if (watch->classifier.counting && watch->view.connection) {
        watch->samples++;
        watch->in_flight_segments_sum +=
            (double)(writer->in_flight_segments + watch->view.other_in_flight_segments);
    }
}

void flow_watch_record(struct flow_watch *watch, int64_t time_ns, bool measuring,
                       struct path_state path, bool cpu_saturated)
{
    const struct flow_view *view = &watch->view;
    add_row(watch, time_ns, flow_writer(watch->flow->spec));
    if (flow_view_delivered_bytes(view) != watch->delivered_bytes)
        watch->last_delivery_ns = time_ns;
    watch->delivered_bytes = flow_view_delivered_bytes(view);
    keep_least_rtt(&watch->rtt_min_ns, view->rtt_min_ns);
    if (flow_is_tcp(watch->flow->spec))
        record_tcp(watch,
                   &(struct observation){
                       .time_ns = time_ns,
                       .connection = view->connection,
                       .ends = {view->ends[0], view->ends[1]},
                       .client_segments = view->totals[SIDE_SENDER].data_segments_out,
                       .wants_to_write = {view->wants_to_write[0], view->wants_to_write[1]},
                       .exchanges = flow_traits(watch->flow->spec)->request_response,
                       .cpu_saturated = cpu_saturated,
                       .path = path,
                   },
                   measuring);
    watch->sampled_ns = time_ns;
}
