#include "bench/flow_result.h"

#include "base/clock.h"
#include "base/json.h"
#include "bench/cpu/cost.h"

#include <math.h>

static double cpu_share(const struct trial *trial, uint32_t node)
{
    const struct host_cpu cpu = cost_of_host(trial, node);
    if (cpu_meter_absent(trial->plan.meter, trial->plan.spec))
        return NAN;
    return (double)(cpu.calls_ns + cpu.softirq_ns) /
           (double)(trial->end.time_ns - trial->begin.time_ns);
}

/* The least RTT since connect does not tell it under a schedule, jitter or reordering. */
static double idle_rtt_s(const struct trial *trial, const struct flow_spec *flow,
                         struct period period)
{
    const struct link_spec *links = trial->plan.spec->links;
    bool varies = false;
    ROUTE_FOREACH (trial->routes, trial->plan.spec, flow->from, flow->to, i)
        for (const struct link_spec *link = &links[i & ~1U]; link <= &links[i | 1]; link++)
            varies |= link->step_count || link->jitter_ns || link->reorder > 0;
    double sum = 0;
    for (int64_t at_ns = period.from_ns; varies && at_ns < period.to_ns;) {
        const struct route_state state = routes_state(trial->routes, flow->from, flow->to, at_ns);
        sum += seconds_of(state.rtt_ns) * (double)(MIN(state.until_ns, period.to_ns) - at_ns);
        at_ns = state.until_ns;
    }
    return sum > 0 ? sum / (double)(period.to_ns - period.from_ns) : NAN;
}

void evidence_put_outcome(struct evidence *evidence, const struct sums *sums, double ceiling_bps)
{
    evidence->goodput_bps = sums_goodput_bps(sums);
    evidence->ceiling_bps = ceiling_bps > 0 && isfinite(ceiling_bps) ? ceiling_bps : NAN;
    evidence->retransmits = sums->retransmits - fmax(sums->spurious_retransmits, 0);
    evidence->loss_rate = sums->segments_lost / sums->segments_sent;
    const struct durations *transfers = &sums->latency_s[LATENCY_TRANSFER];
    const struct durations *transactions = &sums->latency_s[LATENCY_TRANSACTION];
    evidence->health_unproven =
        (transfers->unfinished.count && isnan(sums_quantile_s(sums, LATENCY_TRANSFER, 0.5))) ||
        (transactions->unfinished.count && !transactions->finished.count);
    const bool overdue = durations_overdue(transfers) || durations_overdue(transactions);
    evidence->unfinished =
        overdue ? (double)(transfers->unfinished.count + transactions->unfinished.count) : NAN;
    evidence->unfinished_longest_s = fmax(transfers->unfinished.max, transactions->unfinished.max);
    evidence->did_not_run = isnan(evidence->goodput_bps);
}

static void gather_evidence(struct flow_result *result, struct trial *trial, size_t index,
                            const struct drops *drops)
{
    struct flow_watch *watch = &trial->watches[index];
    const struct sums *sums = &result->sums;
    const struct flow_end *ends = watch->flow->ends;
    const struct socket_sample *writer = &watch->last_open[flow_writer(watch->flow->spec)];

    struct evidence *evidence = &result->evidence;
    flow_watch_finish(watch, evidence);
    evidence_put_outcome(evidence, sums, ceiling_of_flow(trial, index, sums->period));
    if (!drops->ever) {
        classifier_rule_out_loss(&watch->classifier);
        evidence->needless_retransmits = sums->retransmits;
    }
    if (flow_traits(watch->flow->spec)->transfers && link_watch_is_alone(trial->links, index))
        classifier_pool(&watch->classifier);
    evidence->loss_is_bound = !drops->counted && isnan(sums->spurious_retransmits);
    evidence->loss_was_earlier = !drops->measured;
    evidence->part_time =
        seconds_of(sums->period.to_ns - sums->period.from_ns) < 0.999 * trial_measured_s(trial);
    evidence->rtt_min_s = sums->rtt_min_s > 0 ? sums->rtt_min_s : NAN;
    const double idle_s = idle_rtt_s(trial, watch->flow->spec, sums->period);
    evidence->idle_rtt_s = idle_s > sums->rtt_min_s ? idle_s : NAN;
    evidence->bdp_bytes = ceiling_bdp_bytes(trial, index, sums->period, sums->rtt_min_s);
    evidence->rtt_median_s = histogram_quantile(&sums->rtt_s, 0.5);
    evidence->sndbuf_bytes = (double)writer->sndbuf_bytes;
    evidence->transaction_s = sums_quantile_s(sums, LATENCY_TRANSACTION, 0.5);
    evidence->sender_cpu = cpu_share(trial, ends[SIDE_SENDER].node);
    evidence->receiver_cpu = cpu_share(trial, ends[SIDE_RECEIVER].node);
    evidence->shared_cpu = trial->network && trial->cpu_count == 1;
}

static json_t *end_json(const struct trial *trial, size_t index, enum side side)
{
    const struct flow_watch *watch = &trial->watches[index];
    const struct socket_sample *socket = &watch->last_open[side];
    const struct socket_totals *old = &trial->begin.flows[index].totals[side];
    const struct socket_totals *new = &trial->end.flows[index].totals[side];
    const double seen = socket->phase == SOCKET_ABSENT ? NAN : 1;
    json_t *end = json_object();
    json_put_figure(end, "sndbuf_bytes", seen * (double)socket->sndbuf_bytes);
    json_put_figure(end, "rcvbuf_bytes", seen * (double)socket->rcvbuf_bytes);
    json_put_figure(end, "mss_bytes", seen * socket->mss_bytes);
    json_put_figure(end, "busy_s", (double)(new->busy_ns - old->busy_ns) / 1e9);
    json_put_figure(end, "rwnd_limited_s",
                    (double)(new->rwnd_limited_ns - old->rwnd_limited_ns) / 1e9);
    json_put_figure(end, "sndbuf_limited_s",
                    (double)(new->sndbuf_limited_ns - old->sndbuf_limited_ns) / 1e9);
    if (side == flow_writer(watch->flow->spec))
        json_put_figure(end, "window_bytes",
                        round(watch->window_bytes.sum / watch->window_bytes.weight));
    return end;
}

/* It ends at the last quantile that is known. */
static json_t *latency_json(const struct sums *sums, enum latency_kind kind)
{
    static const double tail[] = {0.96, 0.97, 0.98, 0.99, 0.995, 0.999, 1};
    const struct histogram *finished = &sums->latency_s[kind].finished;
    if (isnan(sums_quantile_s(sums, kind, 0)))
        return json_null();
    json_t *quantiles = json_pack("[i]", 0);
    json_t *values = json_pack("[f]", finished->min);
    for (size_t i = 1; i < 20 + COUNT_OF(tail); i++) {
        const double quantile = i < 20 ? (double)i / 20 : tail[i - 20];
        const double time_s = sums_quantile_s(sums, kind, quantile);
        if (isnan(time_s))
            break;
        json_array_append_new(quantiles, json_figure(quantile));
        json_array_append_new(values, json_real(quantile < 1 ? time_s : finished->max));
    }
    return json_pack("{so so}", "quantile", quantiles, "time_s", values);
}

struct flow_result flow_result_create(struct trial *trial, size_t index, const bool *hosts_dropped)
{
    const struct drops drops = drops_of_flow(trial, index, hosts_dropped);
    const struct flow_spec *spec = trial->flows[index].spec;
    const struct node_spec *nodes = trial->plan.spec->nodes;
    const struct metric_set set = {json_object(), NULL};
    struct flow_result result = {
        .sums = sums_of_flow(trial, index, &drops),
        .evidence = evidence_none(),
        .json = json_pack("{so so ss so so ss? so sn}", "name", json_text(spec->name), "group",
                          json_text(spec->group), "type", flow_traits(spec)->name, "from",
                          json_text(nodes[spec->from].name), "to", json_text(nodes[spec->to].name),
                          "cc", flow_is_tcp(spec) ? flow_cc(spec, flow_writer(spec)) : NULL,
                          "metrics", set.values, "diagnosis"),
    };
    sums_put_metrics(&result.sums, &set);
    if (flow_is_tcp(spec)) {
        gather_evidence(&result, trial, index, &drops);
        if (!flow_traits(spec)->request_response)
            json_put_figure(set.values, "ceiling_bps", result.evidence.ceiling_bps);
        json_object_set_new(
            result.json, "diagnosis",
            diagnosis_json(&trial->watches[index].classifier.tally, &result.evidence));
        json_object_set_new(result.json, "sender", end_json(trial, index, SIDE_SENDER));
        json_object_set_new(result.json, "receiver", end_json(trial, index, SIDE_RECEIVER));
    }
    json_object_set_new(result.json, "series", series_json(&trial->watches[index].series));
    json_object_set_new(result.json, "latency",
                        latency_json(&result.sums, flow_traits(spec)->latency));
    return result;
}
