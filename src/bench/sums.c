#include "bench/sums.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/json.h"

#include <math.h>

void metric_set_put(const struct metric_set *set, const char *name, double value,
                    const char *reason)
{
    json_put_figure(set->values, name, value);
    if (!isfinite(value) && set->absent)
        json_put_text(set->absent, name, reason);
}

struct period trial_measured(const struct trial *trial)
{
    int64_t first_ns = trial->end.time_ns;
    int64_t last_ns = 0;
    bool all_finished = trial->plan.spec->finite;
    for (size_t i = 0; all_finished && i < trial->plan.spec->flow_count; i++) {
        const struct flow *flow = &trial->flows[i];
        if (!flow_is_sized(flow->spec))
            continue;
        all_finished = flow->finished_ns != 0;
        first_ns = MIN(first_ns, flow->started_ns - trial->origin_ns);
        last_ns = MAX(last_ns, flow->finished_ns - trial->origin_ns);
    }
    return all_finished ? (struct period){first_ns, last_ns}
                        : (struct period){trial->begin.time_ns, trial->end.time_ns};
}

static double length_s(struct period period)
{
    return period.to_ns > period.from_ns ? seconds_of(period.to_ns - period.from_ns) : NAN;
}

double trial_measured_s(const struct trial *trial)
{
    return length_s(trial_measured(trial));
}

static void sum_tcp(struct sums *sums, const struct trial *trial, size_t index,
                    const struct drops *drops)
{
    const struct flow_watch *watch = &trial->watches[index];
    const struct flow *flow = watch->flow;
    const struct flow_view *begin = &trial->begin.flows[index];
    const struct flow_view *end = &trial->end.flows[index];
    sums->delivered_bytes =
        (double)(flow_view_delivered_bytes(end) - flow_view_delivered_bytes(begin));
    sums->acks =
        (double)(end->totals[SIDE_SENDER].segments_in - begin->totals[SIDE_SENDER].segments_in);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct socket_totals *old = &begin->totals[side];
        const struct socket_totals *new = &end->totals[side];
        const bool unreported = !trial->hosts[flow->ends[!side].node].sends_dsack ||
                                (watch->last_open[side].phase && !watch->last_open[side].sack);
        const uint64_t retransmits = new->retransmits - old->retransmits;
        sums->retransmits += (double)retransmits;
        sums->spurious_retransmits +=
            unreported && retransmits
                ? NAN
                : (double)MIN(new->spurious_retransmits - old->spurious_retransmits, retransmits);
        if (side == flow_writer(flow->spec))
            sums->segments_sent = (double)(new->data_segments_out - old->data_segments_out);
    }
    sums->segments_lost = fmax(drops->share * sums->segments_sent, 0);
    sums->rtt_min_s = seconds_of(watch->rtt_min_ns);
    if (flow_traits(flow->spec)->transfers)
        sums->piled_up_transfers = (double)end->open_connections - (double)begin->open_connections;
    sums->sampled = watch->samples > 0;
    if (watch->samples) {
        sums->in_flight_segments = watch->in_flight_segments_sum / (double)watch->samples;
        sums->in_flight_throughout = watch->in_flight_segments_sum / (double)watch->all_samples;
    }
    /* Samples fall mostly on connections in trouble, but a few long ones are better sampled. */
    const uint64_t bytes = flow->spec->bytes + write_list_bytes(&flow->spec->request) +
                           write_list_bytes(&flow->spec->response);
    const bool each_once = flow->connection_rtt_s.count >= (bytes < 1 << 20 ? 1 : 20);
    histogram_merge(&sums->rtt_s, each_once ? &flow->connection_rtt_s : &watch->rtt_s);
}

static void sum_datagrams(struct sums *sums, const struct trial *trial, size_t index,
                          const struct drops *drops)
{
    const struct flow_view *begin = &trial->begin.flows[index];
    const struct flow_view *end = &trial->end.flows[index];
    if (!flow_traits(trial->flows[index].spec)->echo)
        sums->datagram_bytes =
            (double)(end->read_bytes[SIDE_RECEIVER] - begin->read_bytes[SIDE_RECEIVER]);
    sums->datagrams_due = (double)(end->datagrams_due - begin->datagrams_due);
    /* Otherwise one that is missing has only not been read yet. */
    if (drops->ever)
        sums->datagrams_lost = fmax((double)end->datagrams_lost - (double)begin->datagrams_lost, 0);
    /* The first to be sent found the queue empty, and do not stand for those that are not due yet.
     */
    const uint64_t sent_bytes = end->written_bytes[SIDE_SENDER] - begin->written_bytes[SIDE_SENDER];
    if (drops->uneven &&
        sums->datagrams_due * (double)trial->flows[index].spec->bytes < 0.8 * (double)sent_bytes)
        sums->datagrams_lost = NAN;
}

struct sums sums_of_flow(const struct trial *trial, size_t index, const struct drops *drops)
{
    const struct flow *flow = &trial->flows[index];
    const struct flow_spec *spec = flow->spec;
    const struct workload_traits *traits = flow_traits(spec);
    struct sums sums = {.tcp = traits->tcp,
                        .udp = !traits->tcp,
                        .cross_traffic = !traits->tcp && !traits->echo,
                        .sized = flow_is_sized(spec)};
    sums.timed[traits->latency] = true;
    /* What a flow had in flight when it stopped still arrives, and takes its time. */
    const int64_t over_ns = MAX(spec->stop_ns, trial->watches[index].last_delivery_ns);
    sums.period = (struct period){MAX(spec->start_ns, trial->begin.time_ns),
                                  MIN(over_ns, trial->end.time_ns)};
    if (sums.sized && flow->finished_ns &&
        flow->finished_ns - trial->origin_ns <= trial->end.time_ns) {
        sums.period = (struct period){flow->started_ns - trial->origin_ns,
                                      flow->finished_ns - trial->origin_ns};
        sums.completion_s = length_s(sums.period);
    } else {
        sums.unfinished = sums.sized;
    }

    (flow_is_tcp(spec) ? sum_tcp : sum_datagrams)(&sums, trial, index, drops);
    sums.datagram_s = length_s(sums.period);
    durations_merge(&sums.latency_s[traits->latency], &flow->latency_s);
    return sums;
}

void sums_add(struct sums *into, const struct sums *more)
{
    into->tcp |= more->tcp;
    into->udp |= more->udp;
    into->cross_traffic |= more->cross_traffic;
    into->sized += more->sized;
    into->unfinished += more->unfinished;
    into->delivered_bytes += more->delivered_bytes;
    into->acks += more->acks;
    into->segments_sent += more->segments_sent;
    into->retransmits += more->retransmits;
    into->spurious_retransmits += more->spurious_retransmits;
    into->segments_lost += more->segments_lost;
    into->in_flight_segments += more->in_flight_throughout;
    into->sampled |= more->sampled;
    if (more->rtt_min_s > 0 && (into->rtt_min_s == 0 || more->rtt_min_s < into->rtt_min_s))
        into->rtt_min_s = more->rtt_min_s;
    into->completion_s = fmax(into->completion_s, more->completion_s);
    into->piled_up_transfers += more->piled_up_transfers;
    into->datagram_bytes += more->datagram_bytes;
    into->datagrams_due += more->datagrams_due;
    into->datagrams_lost += more->datagrams_lost;
    histogram_merge(&into->rtt_s, &more->rtt_s);
    for (enum latency_kind kind = 0; kind < LATENCY_KIND_COUNT; kind++) {
        into->timed[kind] |= more->timed[kind];
        durations_merge(&into->latency_s[kind], &more->latency_s[kind]);
    }
}

void sums_clear(struct sums *sums)
{
    histogram_clear(&sums->rtt_s);
    for (enum latency_kind kind = 0; kind < LATENCY_KIND_COUNT; kind++)
        durations_clear(&sums->latency_s[kind]);
}

double sums_goodput_bps(const struct sums *sums)
{
    return 8 * sums->delivered_bytes / length_s(sums->period);
}

static const char *const inactive = "the flow did not run in the measured time";

static void put_tcp_metrics(const struct sums *sums, const struct metric_set *set)
{
    const char *const unsampled = "no sample saw an open connection";
    const char *const no_rtt =
        sums->sampled ? "nothing was acknowledged in the measured time" : unsampled;
    metric_set_put(set, "goodput_bps", sums_goodput_bps(sums), inactive);
    metric_set_put(set, "delivered_bytes", sums->delivered_bytes, NULL);
    metric_set_put(set, "rtt_min_s", sums->rtt_min_s > 0 ? sums->rtt_min_s : NAN,
                   "nothing was acknowledged");
    metric_set_put(set, "rtt_median_s", histogram_quantile(&sums->rtt_s, 0.5), no_rtt);
    metric_set_put(set, "rtt_p99_s", histogram_quantile(&sums->rtt_s, 0.99), no_rtt);
    metric_set_put(set, "retransmits", sums->retransmits, NULL);
    metric_set_put(set, "spurious_retransmits", sums->spurious_retransmits,
                   "the receiver does not report duplicates (DSACK)");
    metric_set_put(set, "acks", sums->acks, NULL);
    metric_set_put(set, "acks_per_s", sums->acks / length_s(sums->period), inactive);
    metric_set_put(set, "in_flight_segments", sums->sampled ? sums->in_flight_segments : NAN,
                   unsampled);
    if (sums->sized)
        metric_set_put(set, "completion_s", sums->unfinished ? NAN : sums->completion_s,
                       "a sized flow did not finish in time");
}

static const struct latency_metrics {
    const char *count, *least, *median, *p99, *none, *unfinished;
} latency_metrics[LATENCY_KIND_COUNT] = {
    [LATENCY_TRANSACTION] = {"transactions", NULL, "transaction_median_s", "transaction_p99_s",
                             "no transaction finished in the measured time",
                             "transactions that were still unanswered"},
    [LATENCY_TRANSFER] = {"transfers", NULL, "completion_median_s", "completion_p99_s",
                          "no transfer finished in the measured time",
                          "transfers that were still unfinished"},
    [LATENCY_ECHO] = {NULL, "probe_rtt_min_s", "probe_rtt_median_s", "probe_rtt_p99_s",
                      "no probe came back in the measured time", "probes that had not come back"},
};

/* Then each takes longer than the one before, and no quantile would hold still. */
static bool is_swamped(const struct sums *sums, enum latency_kind kind)
{
    return kind == LATENCY_TRANSFER &&
           sums->piled_up_transfers > 8 + 0.2 * (double)sums->latency_s[kind].finished.count;
}

double sums_quantile_s(const struct sums *sums, enum latency_kind kind, double quantile)
{
    return is_swamped(sums, kind) ? NAN : durations_quantile(&sums->latency_s[kind], quantile);
}

static void put_quantile(const struct sums *sums, enum latency_kind kind,
                         const struct metric_set *set, const char *name, double quantile)
{
    const struct durations *times = &sums->latency_s[kind];
    const double time_s = sums_quantile_s(sums, kind, quantile);
    if (!isnan(time_s) || !times->finished.count) {
        metric_set_put(set, name, time_s, latency_metrics[kind].none);
    } else if (!isnan(durations_quantile(times, quantile))) {
        metric_set_put(set, name, NAN,
                       "many transfers were still open at the end: they arrive faster than the "
                       "path carries them, or the warm-up is too short");
    } else {
        AUTO_FREE char *bound = xasprintf("least_%s", name);
        AUTO_FREE char *reason =
            xasprintf("it is more than %s, and falls among the %s at the end",
                      format_seconds(json_quote(set->evidence, bound, times->finished.max)).text,
                      latency_metrics[kind].unfinished);
        metric_set_put(set, name, NAN, reason);
    }
}

void sums_put_metrics(const struct sums *sums, const struct metric_set *set)
{
    if (sums->tcp)
        put_tcp_metrics(sums, set);
    for (enum latency_kind kind = 0; kind < LATENCY_KIND_COUNT; kind++) {
        const struct latency_metrics *names = &latency_metrics[kind];
        const struct histogram *times = &sums->latency_s[kind].finished;
        if (!sums->timed[kind] || !names->median)
            continue;
        if (names->count)
            metric_set_put(set, names->count, (double)times->count, NULL);
        if (names->least)
            metric_set_put(set, names->least, times->count ? times->min : NAN, names->none);
        put_quantile(sums, kind, set, names->median, 0.5);
        put_quantile(sums, kind, set, names->p99, 0.99);
    }
    if (sums->cross_traffic)
        metric_set_put(set, "udp_delivered_bps", 8 * sums->datagram_bytes / sums->datagram_s,
                       inactive);
    if (sums->udp)
        metric_set_put(set, "udp_loss", sums->datagrams_lost / sums->datagrams_due,
                       isnan(sums->datagrams_lost)
                           ? "the fate of many datagrams was still open at the end; lengthen the "
                             "warm-up or the duration"
                           : "no datagram was due to arrive in the measured time");
}
