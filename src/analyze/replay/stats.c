#include "analyze/replay/parts.h"

double period_length_s(struct period period)
{
    return period.to_ns > period.from_ns ? seconds_of(period.to_ns - period.from_ns) : NAN;
}

struct period replay_interval(const struct replay *replay)
{
    return (struct period){replay->recording->begin.time_ns, replay->recording->end.time_ns};
}

struct period replay_measured(const struct replay *replay)
{
    struct period sized = {replay->recording->end.time_ns, 0};
    for (size_t i = 0; i < replay->spec.flow_count; i++) {
        const struct flow_counts *counts = &replay->recording->flows[i].counts;
        if (flow_is_sized(&replay->spec.flows[i]))
            sized = (struct period){MIN(sized.from_ns, counts->started_ns),
                                    MAX(sized.to_ns, counts->finished_ns)};
    }
    return replay->spec.finite && sized.to_ns != NEVER ? sized : replay_interval(replay);
}

static void add_tcp(struct flow_stats *stats, const struct replay *replay, size_t index,
                    const struct drops *drops)
{
    const struct flow_replay *flow = &replay->flows.items[index];
    const struct flow_record *record = &replay->recording->flows[index];
    const struct flow_sample *begin = &replay->recording->begin.flows[index];
    const struct flow_sample *end = &replay->recording->end.flows[index];
    stats->tcp = true;
    stats->delivered_bytes +=
        (double)(flow_sample_delivered_bytes(end) - flow_sample_delivered_bytes(begin));
    stats->acks +=
        (double)(end->totals[SIDE_SENDER].segments_in - begin->totals[SIDE_SENDER].segments_in);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct socket_totals *old = &begin->totals[side];
        const struct socket_totals *new = &end->totals[side];
        const bool unreported =
            !replay->recording->hosts[flow_node(flow->spec, !side)].sends_dsack ||
            (flow->last_open[side].phase && !flow->last_open[side].sack);
        const uint64_t retransmits = new->retransmits - old->retransmits;
        stats->retransmits += (double)retransmits;
        stats->spurious_retransmits +=
            unreported && retransmits
                ? NAN
                : (double)MIN(new->spurious_retransmits - old->spurious_retransmits, retransmits);
    }
    const enum side writer = flow_writer(flow->spec);
    const double sent =
        (double)(end->totals[writer].data_segments_out - begin->totals[writer].data_segments_out);
    stats->segments_sent += sent;
    stats->segments_lost += fmax(drops->share * sent, 0);
    keep_least_rtt(&stats->rtt_min_ns, flow->rtt_min_ns);
    if (flow_traits(flow->spec)->transfers)
        stats->piled_up_transfers +=
            (double)end->open_connections - (double)begin->open_connections;
    stats->sampled |= flow->samples > 0;
    const double samples = (double)MAX(stats->whole_case ? flow->all_samples : flow->samples, 1);
    stats->in_flight_segments += flow->in_flight_segments_sum / samples;
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        stats->levels[level] += flow->level_sums[level] / samples;
    stats->verified |= flow->spec->verify;
    stats->corrupt_bytes += (double)record->counts.corrupt_bytes;
    /* Samples fall mostly on connections in trouble, but a few long ones are better sampled. */
    const uint64_t bytes = flow->spec->bytes + write_list_bytes(&flow->spec->request) +
                           write_list_bytes(&flow->spec->response);
    const bool each_once = record->connection_rtt_s.count >= (bytes < 1 << 20 ? 1 : 20);
    histogram_merge(&stats->rtt_s, each_once ? &record->connection_rtt_s : &flow->rtt_s);
}

static void add_datagrams(struct flow_stats *stats, const struct replay *replay, size_t index,
                          const struct drops *drops)
{
    const struct flow_sample *begin = &replay->recording->begin.flows[index];
    const struct flow_sample *end = &replay->recording->end.flows[index];
    const struct flow_spec *spec = &replay->spec.flows[index];
    const double due = (double)(end->datagrams_due - begin->datagrams_due);
    stats->udp = true;
    stats->cross_traffic |= !flow_traits(spec)->echo;
    if (!flow_traits(spec)->echo)
        stats->datagram_bytes +=
            (double)(end->read_bytes[SIDE_RECEIVER] - begin->read_bytes[SIDE_RECEIVER]);
    stats->datagrams_due += due;
    /* Otherwise one that is missing has only not been read yet. */
    if (drops->ever)
        stats->datagrams_lost +=
            fmax((double)end->datagrams_lost - (double)begin->datagrams_lost, 0);
    /* The first sent found the queue empty, and do not stand for those that are not due yet. */
    const uint64_t sent_bytes = end->written_bytes[SIDE_SENDER] - begin->written_bytes[SIDE_SENDER];
    if (drops->uneven && due * (double)spec->bytes < 0.8 * (double)sent_bytes)
        stats->datagrams_lost = NAN;
}

static bool has_finished(const struct replay *replay, size_t index)
{
    return flow_is_sized(&replay->spec.flows[index]) &&
           replay->recording->flows[index].counts.finished_ns <= replay->recording->end.time_ns;
}

struct period period_of_flow(const struct replay *replay, size_t index)
{
    const struct flow_replay *flow = &replay->flows.items[index];
    const struct flow_counts *counts = &replay->recording->flows[index].counts;
    if (has_finished(replay, index))
        return (struct period){counts->started_ns, counts->finished_ns};
    /* What a flow had in flight when it stopped still arrives, and takes its time. */
    const int64_t over_ns = MAX(flow->spec->stop_ns, flow->last_delivery_ns);
    return (struct period){MAX(flow->spec->start_ns, replay->recording->begin.time_ns),
                           MIN(over_ns, replay->recording->end.time_ns)};
}

void stats_add(struct flow_stats *stats, const struct replay *replay, size_t index,
               const struct drops *drops)
{
    const struct flow_spec *spec = &replay->spec.flows[index];
    const enum latency_kind kind = flow_traits(spec)->latency;
    stats->sized |= flow_is_sized(spec);
    if (has_finished(replay, index))
        stats->completion_s =
            fmax(stats->completion_s, period_length_s(period_of_flow(replay, index)));
    else
        stats->unfinished |= flow_is_sized(spec);
    (flow_is_tcp(spec) ? add_tcp : add_datagrams)(stats, replay, index, drops);
    stats->timed[kind] = true;
    durations_merge(&stats->latency_s[kind], &replay->recording->flows[index].latency_s);
}

void stats_clear(struct flow_stats *stats)
{
    histogram_clear(&stats->rtt_s);
    for (enum latency_kind kind = 0; kind < LATENCY_KIND_COUNT; kind++)
        durations_clear(&stats->latency_s[kind]);
}

double stats_goodput_bps(const struct flow_stats *stats)
{
    return 8 * stats->delivered_bytes / period_length_s(stats->period);
}

static const char *const inactive = "the flow did not run in the measured time";

static void put_tcp_metrics(const struct flow_stats *stats, struct metrics *set)
{
    const char *const unsampled = "no sample saw an open connection";
    const char *const no_rtt =
        stats->sampled ? "nothing was acknowledged in the measured time" : unsampled;
    metrics_set(set, METRIC_GOODPUT_BPS, stats_goodput_bps(stats), inactive);
    metrics_set(set, METRIC_DELIVERED_BYTES, stats->delivered_bytes, NULL);
    metrics_set(set, METRIC_RTT_MIN_S, stats->rtt_min_ns ? seconds_of(stats->rtt_min_ns) : NAN,
                "nothing was acknowledged");
    metrics_set(set, METRIC_RTT_MEDIAN_S, histogram_quantile(&stats->rtt_s, 0.5), no_rtt);
    metrics_set(set, METRIC_RTT_P99_S, histogram_quantile(&stats->rtt_s, 0.99), no_rtt);
    metrics_set(set, METRIC_RETRANSMITS, stats->retransmits, NULL);
    metrics_set(set, METRIC_SPURIOUS_RETRANSMITS, stats->spurious_retransmits,
                "the receiver does not report duplicates (DSACK)");
    metrics_set(set, METRIC_ACKS, stats->acks, NULL);
    metrics_set(set, METRIC_ACKS_PER_S, stats->acks / period_length_s(stats->period), inactive);
    metrics_set(set, METRIC_IN_FLIGHT_SEGMENTS, stats->sampled ? stats->in_flight_segments : NAN,
                unsampled);
    if (stats->sized)
        metrics_set(set, METRIC_COMPLETION_S, stats->unfinished ? NAN : stats->completion_s,
                    "a sized flow did not finish in time");
    if (stats->whole_case || stats->verified)
        metrics_set(set, METRIC_CORRUPT_BYTES, stats->verified ? stats->corrupt_bytes : NAN,
                    "no flow has `verify`");
    static const enum metric_id of_level[LEVEL_COUNT] = {
        METRIC_SENDER_MEMORY_BYTES,  METRIC_RECEIVER_MEMORY_BYTES, METRIC_CWND_BYTES,
        METRIC_RECEIVE_WINDOW_BYTES, METRIC_SNDBUF_BYTES,          METRIC_RCVBUF_BYTES};
    for (enum level level = 0; stats->whole_case && level < LEVEL_COUNT; level++)
        metrics_set(set, of_level[level], stats->sampled ? stats->levels[level] : NAN, unsampled);
}

static const struct latency_metrics {
    enum metric_id count, least, median, p99; /* METRIC_COUNT where there is none */
    const char *none, *unfinished;
} latency_metrics[LATENCY_KIND_COUNT] = {
    [LATENCY_TRANSACTION] = {METRIC_TRANSACTIONS, METRIC_COUNT, METRIC_TRANSACTION_MEDIAN_S,
                             METRIC_TRANSACTION_P99_S,
                             "no transaction finished in the measured time",
                             "transactions that were still unanswered"},
    [LATENCY_TRANSFER] = {METRIC_TRANSFERS, METRIC_COUNT, METRIC_COMPLETION_MEDIAN_S,
                          METRIC_COMPLETION_P99_S, "no transfer finished in the measured time",
                          "transfers that were still unfinished"},
    [LATENCY_ECHO] = {METRIC_COUNT, METRIC_PROBE_RTT_MIN_S, METRIC_PROBE_RTT_MEDIAN_S,
                      METRIC_PROBE_RTT_P99_S, "no probe came back in the measured time",
                      "probes that had not come back"},
};

/* Then each takes longer than the one before, and no quantile would hold still. */
static bool is_swamped(const struct flow_stats *stats, enum latency_kind kind)
{
    return kind == LATENCY_TRANSFER &&
           stats->piled_up_transfers > 8 + 0.2 * (double)stats->latency_s[kind].finished.count;
}

double stats_quantile_s(const struct flow_stats *stats, enum latency_kind kind, double quantile)
{
    return is_swamped(stats, kind) ? NAN : durations_quantile(&stats->latency_s[kind], quantile);
}

/* Why that quantile, which is the metric `id`, is not known. */
static const char *why_unknown(const struct flow_stats *stats, enum latency_kind kind,
                               enum metric_id id, double quantile, struct arena *arena,
                               struct named_numbers *evidence)
{
    const struct durations *times = &stats->latency_s[kind];
    if (!times->finished.count)
        return latency_metrics[kind].none;
    if (!isnan(durations_quantile(times, quantile)))
        return "many transfers were still open at the end: they arrive faster than the path "
               "carries them, or the warm-up is too short";
    named_numbers_set(arena, evidence, arena_printf(arena, "least_%s", metric_name(id)),
                      times->finished.max);
    return arena_printf(arena, "it is more than %s, and falls among the %s at the end",
                        format_seconds(times->finished.max).text, latency_metrics[kind].unfinished);
}

static void put_latency_metrics(const struct flow_stats *stats, enum latency_kind kind,
                                struct arena *arena, struct metrics *set,
                                struct named_numbers *evidence)
{
    const struct latency_metrics *row = &latency_metrics[kind];
    const struct histogram *times = &stats->latency_s[kind].finished;
    if (row->count != METRIC_COUNT)
        metrics_set(set, row->count, (double)times->count, NULL);
    if (row->least != METRIC_COUNT)
        metrics_set(set, row->least, times->count ? times->min : NAN, row->none);
    for (int tail = 0; tail < 2; tail++) {
        const enum metric_id id = tail ? row->p99 : row->median;
        const double quantile = tail ? 0.99 : 0.5;
        const double time_s = stats_quantile_s(stats, kind, quantile);
        metrics_set(set, id, time_s,
                    isnan(time_s) ? why_unknown(stats, kind, id, quantile, arena, evidence) : NULL);
    }
}

void stats_put_metrics(const struct flow_stats *stats, struct arena *arena, struct metrics *set,
                       struct named_numbers *evidence)
{
    if (stats->tcp)
        put_tcp_metrics(stats, set);
    for (enum latency_kind kind = LATENCY_NONE + 1; kind < LATENCY_KIND_COUNT; kind++)
        if (stats->timed[kind])
            put_latency_metrics(stats, kind, arena, set, evidence);
    if (stats->cross_traffic)
        metrics_set(set, METRIC_UDP_DELIVERED_BPS, 8 * stats->datagram_bytes / stats->datagram_s,
                    inactive);
    if (stats->udp)
        metrics_set(set, METRIC_UDP_LOSS, stats->datagrams_lost / stats->datagrams_due,
                    isnan(stats->datagrams_lost)
                        ? "the fate of many datagrams was still open at the end; lengthen the "
                          "warm-up or the duration"
                        : "no datagram was due to arrive in the measured time");
}
