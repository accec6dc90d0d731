/* A finished trial as a report's run. */
#include "base/clock.h"
#include "base/json.h"
#include "bench/counters.h"
#include "bench/cpu/cost.h"
#include "bench/flow_result.h"
#include "bench/review.h"
#include "link/schedule.h"

#include <math.h>

static json_t *hosts_json(const struct trial *trial)
{
    const struct case_spec *spec = trial->plan.spec;
    const double seen = cpu_meter_absent(trial->plan.meter, spec) ? NAN : 1;
    json_t *hosts = json_array();
    for (uint32_t node = 0; node < spec->node_count; node++) {
        const struct host_cpu cpu = cost_of_host(trial, node);
        if (!trial->end.counters[node])
            continue;
        json_t *host = json_object();
        json_put_text(host, "name", spec->nodes[node].name);
        json_put_figure(host, "cpu_ns", seen * (double)(cpu.calls_ns + cpu.softirq_ns));
        json_put_figure(host, "softirq_cpu_ns", seen * (double)cpu.softirq_ns);
        json_object_set_new(
            host, "counters",
            counters_between(trial->begin.counters[node], trial->end.counters[node]));
        json_array_append_new(hosts, host);
    }
    return hosts;
}

/* The last sample of sized flows comes up to an interval after their end. */
static double utilization(const struct trial *trial, uint32_t link)
{
    const struct case_spec *spec = trial->plan.spec;
    for (size_t i = 0; i < spec->flow_count; i++)
        if (!flow_is_sized(&spec->flows[i]) || !spec->finite)
            return trial_link_utilization(trial, link);
    const struct period period = trial_measured(trial);
    const uint64_t bytes = trial->end.links[link].bytes - trial->begin.links[link].bytes;
    const double capacity =
        schedule_capacity_bytes(&spec->links[link], period.from_ns, period.to_ns, bytes);
    return capacity > 0 ? fmin((double)bytes / capacity, 1) : NAN;
}

static json_t *link_json(const struct trial *trial, uint32_t index)
{
    const struct link_stats *old = &trial->begin.links[index];
    const struct link_stats *new = &trial->end.links[index];
    const struct link_record *record = &trial->links->links[index];
    json_t *link = json_object();
    json_put_text(link, "name", trial->plan.spec->links[index].name);
    json_put_figure(link, "rate_bps", trial_link_rate_bps(trial, index));
    json_put_figure(link, "packets", (double)(new->packets - old->packets));
    json_put_figure(link, "bytes", (double)(new->bytes - old->bytes));
    json_put_figure(link, "queue_drops", (double)(new->queue_drops - old->queue_drops));
    json_put_figure(link, "loss_drops", (double)(new->loss_drops - old->loss_drops));
    json_put_figure(link, "policer_drops", (double)(new->policer_drops - old->policer_drops));
    json_put_figure(link, "warmup_drops", (double)drops_of_link(old));
    json_put_figure(link, "ecn_marks", (double)(new->ecn_marks - old->ecn_marks));
    json_put_figure(link, "queue_max_bytes", (double)record->max_backlog_bytes);
    json_put_figure(link, "utilization", utilization(trial, index));
    json_object_set_new(link, "series",
                        record->shaped ? series_json(&record->series) : json_null());
    return link;
}

static json_t *links_json(const struct trial *trial, const struct metric_set *set)
{
    json_t *links = json_array();
    const char *const unseen = "the queues of a real path cannot be seen from its ends";
    double drops = trial->network ? 0 : NAN;
    double longest = drops;
    for (uint32_t i = 0; trial->network && i < trial->plan.spec->link_count; i++) {
        json_t *link = link_json(trial, i);
        drops += json_get_figure(link, "queue_drops");
        longest = fmax(longest, json_get_figure(link, "queue_max_bytes"));
        json_array_append_new(links, link);
    }
    metric_set_put(set, "queue_drops", drops, unseen);
    metric_set_put(set, "queue_max_bytes", longest, unseen);
    return links;
}

static void put_ceiling(const struct trial *trial, const struct sums *all,
                        const struct metric_set *set)
{
    const double ceiling_bps = ceiling_of_streams(trial, all->period);
    if (ceiling_bps == 0)
        metric_set_put(set, "ceiling_bps", NAN, "the path was down for all of the measured time");
    else if (!isnan(ceiling_bps))
        metric_set_put(set, "ceiling_bps", ceiling_bps,
                       trial->network ? "the path is unshaped"
                                      : "the real path's rate is not known; state it as path.rate");
}

static void put_fairness(const struct trial *trial, const struct flow_result *flows,
                         const struct metric_set *set)
{
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++) {
        const double goodput_bps = flows[i].evidence.goodput_bps;
        if (!flow_traits(trial->flows[i].spec)->stream || isnan(goodput_bps))
            continue;
        count++;
        sum += goodput_bps;
        squares += goodput_bps * goodput_bps;
    }
    if (count > 0)
        metric_set_put(set, "fairness", sum * sum / (count * squares),
                       "nothing was delivered in the measured time");
}

/* Of several flows: their time and outcome together, with the sizes of the one that shows the cause
 * most. */
static json_t *diagnose(const struct trial *trial, const struct flow_result *flows,
                        const struct sums *all, const struct tally *together, const json_t *metrics)
{
    const enum cause cause = tally_leader(together);
    size_t tcp_flows = 0;
    size_t chosen = 0;
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++)
        if (flow_is_tcp(trial->flows[i].spec) &&
            (!tcp_flows++ || trial->watches[i].classifier.tally.time_ns[cause] >
                                 trial->watches[chosen].classifier.tally.time_ns[cause]))
            chosen = i;
    if (!tcp_flows)
        return json_null();

    struct evidence evidence = flows[chosen].evidence;
    evidence.sender_cpu_ns_per_ack = json_get_figure(metrics, "sender_cpu_ns_per_ack");
    if (tcp_flows == 1)
        return diagnosis_json(&trial->watches[chosen].classifier.tally, &evidence);
    evidence_put_outcome(&evidence, all, json_get_figure(metrics, "ceiling_bps"));
    evidence.example = trial->flows[chosen].spec->name;
    evidence.part_time = false;
    double needless = 0;
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++) {
        if (!flow_is_tcp(trial->flows[i].spec))
            continue;
        needless += flows[i].evidence.needless_retransmits;
        evidence.loss_is_bound |= flows[i].evidence.loss_is_bound;
        evidence.loss_was_earlier &= flows[i].evidence.loss_was_earlier;
    }
    evidence.needless_retransmits = needless;
    return diagnosis_json(together, &evidence);
}

static bool *find_dropping_hosts(const struct trial *trial)
{
    bool *dropped = xcalloc(trial->plan.spec->node_count, sizeof *dropped);
    for (size_t node = 0; node < trial->plan.spec->node_count; node++)
        dropped[node] = trial->end.counters[node] && counters_show_drops(trial->end.counters[node]);
    return dropped;
}

json_t *trial_result(struct trial *trial)
{
    const struct case_spec *spec = trial->plan.spec;
    const struct metric_set set = {json_object(), json_object(), json_object()};
    json_t *run =
        json_pack("{sn sf so sn sn sn so so so sn so}", "seed", "warmup_s",
                  seconds_of(spec->warmup_ns), "measured_s", json_figure(trial_measured_s(trial)),
                  "valid", "problems", "notes", "metrics", set.values, "absent", set.absent,
                  "evidence", set.evidence, "diagnosis", "hosts", hosts_json(trial));

    AUTO_FREE bool *hosts_dropped = find_dropping_hosts(trial);
    AUTO_FREE struct flow_result *flows = xcalloc(spec->flow_count, sizeof *flows);
    json_t *flows_json = json_array();
    struct sums all = {.period = trial_measured(trial),
                       .datagram_s = seconds_of(trial->end.time_ns - trial->begin.time_ns)};
    struct tally together = {0};
    size_t tcp_flows = 0;
    for (size_t i = 0; i < spec->flow_count; i++)
        tcp_flows += flow_is_tcp(&spec->flows[i]);
    for (size_t i = 0; i < spec->flow_count; i++) {
        flows[i] = flow_result_create(trial, i, hosts_dropped);
        json_array_append_new(flows_json, flows[i].json);
        sums_add(&all, &flows[i].sums);
        sums_clear(&flows[i].sums);
        if (tcp_flows > 1)
            classifier_pool(&trial->watches[i].classifier);
        flow_watch_add_to_case(&trial->watches[i], &together);
    }
    sums_put_metrics(&all, &set);
    if (spec->flow_count == 1 && trial->watches[0].first_ssthresh_segments > 0)
        json_put_figure(set.values, "slow_start_exit_segments",
                        trial->watches[0].first_ssthresh_segments);
    put_ceiling(trial, &all, &set);
    put_fairness(trial, flows, &set);
    cost_put_metrics(trial, &all, &set, run);
    json_object_set_new(run, "links", links_json(trial, &set));
    json_object_set_new(run, "flows", flows_json);
    json_object_set_new(run, "diagnosis", diagnose(trial, flows, &all, &together, set.values));
    review_run(trial, &together, run);
    sums_clear(&all);
    tally_clear(&together);
    return run;
}
