#include "bench/review.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/json.h"
#include "bench/ceiling.h"
#include "bench/counters.h"
#include "bench/cpu/cost.h"
#include "bench/remarks.h"
#include "bench/selfcheck.h"
#include "bench/sums.h"
#include "link/schedule.h"
#include "model/metric.h"

#include <math.h>
#include <string.h>

static uint64_t counter_total(const json_t *run, const char *name)
{
    const json_t *hosts = json_object_get(run, "hosts");
    json_int_t total = 0;
    for (size_t i = 0; i < json_array_size(hosts); i++)
        total += json_integer_value(
            json_object_get(json_object_get(json_array_get(hosts, i), "counters"), name));
    return (uint64_t)total;
}

/* The kernel counts only the moment that pressure begins, so the warm-up matters too. */
static uint64_t memory_pressures(const struct trial *trial)
{
    uint64_t total = 0;
    for (uint32_t node = 0; node < trial->plan.spec->node_count; node++)
        if (trial->end.counters[node])
            total += counters_memory_pressures(trial->network ? "" : trial->begin.counters[node],
                                               trial->end.counters[node]);
    return total;
}

static void take_link_vitals(const struct trial *trial, struct vitals *vitals)
{
    double fullest = -1;
    for (uint32_t i = 0; i < trial->plan.spec->link_count; i++) {
        const struct link_spec *spec = &trial->plan.spec->links[i];
        const double rate_bps = trial_link_rate_bps(trial, i);
        const double carried = (double)(trial->end.links[i].bytes - trial->begin.links[i].bytes);
        const double capacity = rate_bps / 8 * vitals->measured_s;
        if (!(rate_bps > 0)) {
            if (fullest < 0)
                vitals->carried_bps = fmax(vitals->carried_bps, 8 * carried / vitals->measured_s);
            continue;
        }
        if (trial->links->links[i].flows && carried / capacity > fullest) {
            fullest = carried / capacity;
            vitals->rate_bps = rate_bps;
            vitals->carried_bps = 8 * carried / vitals->measured_s;
            const uint64_t packets = trial->end.links[i].packets - trial->begin.links[i].packets;
            vitals->frame_fill =
                carried / (double)MAX(packets, 1) / (spec->mtu + ETHERNET_HEADER_BYTES);
        }
        const double grain = link_watch_grain_bytes(spec, rate_bps);
        vitals->withheld_share = fmax(vitals->withheld_share,
                                      (trial->links->links[i].withheld_bytes - grain) / capacity);
        vitals->overshoot_share = fmax(vitals->overshoot_share, (carried - grain) / capacity - 1);
    }
}

static void take_cpu_vitals(const struct trial *trial, struct vitals *vitals)
{
    const double span_ns = 1e9 * vitals->measured_s;
    vitals->cpu_is_split = !cpu_meter_absent(trial->plan.meter, trial->plan.spec);
    vitals->link_cpu = (double)(trial->end.cpu.link_ns - trial->begin.cpu.link_ns) / span_ns;
    const int64_t own_ns = trial->end.cpu.busy_ns - trial->begin.cpu.busy_ns;
    vitals->neighbours_cpu =
        (double)(trial->end.machine_busy_ns - trial->begin.machine_busy_ns - own_ns) / span_ns;
    for (uint32_t node = 0; node < trial->plan.spec->node_count; node++) {
        const struct host_cpu cpu = cost_of_host(trial, node);
        const int64_t starved_ns = trial->end.starved_ns[node] - trial->begin.starved_ns[node];
        vitals->busiest_host_cpu =
            fmax(vitals->busiest_host_cpu, (double)(cpu.calls_ns + cpu.softirq_ns) / span_ns);
        vitals->busiest_softirq_cpu =
            fmax(vitals->busiest_softirq_cpu, (double)cpu.softirq_ns / span_ns);
        vitals->starved_share = fmax(vitals->starved_share, (double)starved_ns / span_ns);
    }
}

static double share_of(const struct tally *tally, enum cause cause)
{
    return (double)tally->time_ns[cause] / (double)MAX(tally_total_ns(tally), 1);
}

static struct vitals take_vitals(const struct trial *trial, const struct tally *tally,
                                 const json_t *run)
{
    const json_t *metrics = json_object_get(run, "metrics");
    struct vitals vitals = {
        .counted_clock = trial->plan.links.counted_clock,
        .emulated = trial->network && !case_is_plain(trial->plan.spec),
        .cpu_count = trial->cpu_count,
        .measured_s = seconds_of(trial->end.time_ns - trial->begin.time_ns),
        .rtt_s = fmin(json_get_figure(metrics, "rtt_median_s"),
                      json_get_figure(metrics, "probe_rtt_median_s")),
        .before = trial->begin.health,
        .after = trial->end.health,
        .sampler_delay_s = seconds_of(trial->longest_delay_ns),
        .wakeups = trial->wakeups,
        .memory_pressures = memory_pressures(trial),
        .socket_overflows = trial->network ? counter_total(run, "UdpRcvbufErrors") : 0,
        .cpu_bound_share = share_of(tally, CAUSE_CPU),
        .stalled_share =
            share_of(tally, CAUSE_SENDER_STALL) + share_of(tally, CAUSE_RECEIVER_STALL),
    };
    if (trial->network)
        take_link_vitals(trial, &vitals);
    else
        vitals.real_path_full = share_of(tally, CAUSE_LINK) > 0.97;
    take_cpu_vitals(trial, &vitals);
    /* Transactions between long pauses are disturbed by waits that are short beside the run. */
    if (json_object_get(metrics, "transactions"))
        vitals.starved_share /= fmax(1 - share_of(tally, CAUSE_THINK_TIME), 0.1);
    return vitals;
}

static const struct quantile_metric {
    const char *name;
    double quantile;
    bool by_workers;
} quantile_metrics[] = {
    {"rtt_median_s", 0.5, false},        {"rtt_p99_s", 0.99, false},
    {"probe_rtt_median_s", 0.5, false},  {"probe_rtt_p99_s", 0.99, false},
    {"transaction_median_s", 0.5, true}, {"transaction_p99_s", 0.99, true},
    {"completion_median_s", 0.5, true},  {"completion_p99_s", 0.99, true},
};

static double lateness_in(const struct vitals *vitals, const struct quantile_metric *row,
                          const json_t *metrics)
{
    const double time_s = json_get_figure(metrics, row->name);
    return isnan(time_s) ? 0 : selfcheck_quantile(vitals, row->quantile, time_s, row->by_workers);
}

static void trim_flow(const struct vitals *vitals, json_t *flow)
{
    json_t *metrics = json_object_get(flow, "metrics");
    for (size_t i = 0; i < COUNT_OF(quantile_metrics); i++)
        if (lateness_in(vitals, &quantile_metrics[i], metrics) > 0)
            json_put_figure(metrics, quantile_metrics[i].name, NAN);
    const bool by_workers = !workload_traits[workload_find(json_get_text(flow, "type"))].echo;
    json_t *quantiles = json_object_get(json_object_get(flow, "latency"), "quantile");
    json_t *times = json_object_get(json_object_get(flow, "latency"), "time_s");
    for (size_t i = json_array_size(times);
         i-- > 1 && selfcheck_quantile(vitals, json_as_figure(json_array_get(quantiles, i)),
                                       json_as_figure(json_array_get(times, i)), by_workers) > 0;) {
        json_array_remove(quantiles, i);
        json_array_remove(times, i);
    }
}

/* A disturbed tail is null. A disturbed median spoils the run, unless something else has. */
static void review_quantiles(const struct vitals *vitals, json_t *run, json_t *problems)
{
    json_t *evidence = json_object_get(run, "evidence");
    const struct metric_set set = {json_object_get(run, "metrics"), json_object_get(run, "absent")};
    for (size_t i = 0; i < COUNT_OF(quantile_metrics) && !json_array_size(problems); i++) {
        const struct quantile_metric *row = &quantile_metrics[i];
        const double late_s = lateness_in(vitals, row, set.values);
        if (late_s <= 0)
            continue;
        AUTO_FREE char *name = xasprintf("lateness_in_%s", row->name);
        AUTO_FREE char *reason = xasprintf("tcpbench itself was late by up to %s, often enough to "
                                           "set the %s; run again on a quieter machine",
                                           format_seconds(json_quote(evidence, name, late_s)).text,
                                           metric_find(row->name)->label);
        if (row->quantile > 0.5)
            metric_set_put(&set, row->name, NAN, reason);
        else
            json_append_textf(problems, "%s", reason);
    }
    const json_t *flows = json_object_get(run, "flows");
    for (size_t i = 0; i < json_array_size(flows) && !json_array_size(problems); i++)
        trim_flow(vitals, json_array_get(flows, i));
}

void review_run(const struct trial *trial, const struct tally *tally, json_t *run)
{
    json_t *problems = json_array();
    json_t *notes = json_array();
    json_t *evidence = json_object_get(run, "evidence");
    const struct vitals vitals = take_vitals(trial, tally, run);
    selfcheck(&vitals, problems, evidence);
    if (!json_array_size(problems))
        hystart_review(trial, run, problems);
    review_quantiles(&vitals, run, problems);
    remarks_add(trial, run, problems, notes);
    if (trial->network)
        network_add_notes(trial->network, notes);
    if (vitals.cpu_bound_share > 0.3 && vitals.cpu_is_split && vitals.emulated)
        json_append_textf(notes, "emulating the link took %s of a CPU beside the endpoints",
                          format_percent(json_quote(evidence, "link_cpu", vitals.link_cpu)).text);
    json_object_set_new(run, "valid", json_boolean(!json_array_size(problems)));
    json_object_set_new(run, "problems", problems);
    json_object_set_new(run, "notes", notes);
}
