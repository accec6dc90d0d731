#include "bench/review.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/json.h"
#include "bench/ceiling.h"
#include "bench/cost.h"
#include "bench/counters.h"
#include "bench/selfcheck.h"
#include "bench/sums.h"

#include <math.h>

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

static void review_flows(const struct trial *trial, json_t *problems, json_t *notes)
{
    const struct case_spec *spec = trial->plan.spec;
    size_t tcp_flows = 0;
    size_t unconnected = 0;
    size_t unfinished = 0;
    size_t timeouts = 0;
    double hung_s = 0;
    bool copied = false;
    for (size_t i = 0; i < spec->flow_count; i++) {
        const struct flow *flow = &trial->flows[i];
        tcp_flows += flow_is_tcp(flow->spec);
        unconnected += flow_is_tcp(flow->spec) && !flow->connected;
        unfinished += flow_is_sized(flow->spec) && !flow->finished_ns;
        timeouts += flow->timeouts;
        hung_s = fmax(hung_s, trial_hung_s(trial, i));
        copied |= flow->zerocopy_was_copied;
    }
    const struct formatted length = format_seconds(seconds_of(trial->end.time_ns));
    if (unconnected && unconnected == tcp_flows)
        json_append_textf(problems,
                          "no connection was made in %s, so TCP was not measured: the "
                          "path lost or delayed every handshake",
                          length.text);
    else if (unconnected)
        json_append_textf(notes, "%zu of %zu flows did not connect in %s", unconnected, tcp_flows,
                          length.text);
    if (unfinished && unconnected < tcp_flows)
        json_append_textf(spec->finite ? problems : notes,
                          "a sized flow had not finished after %s; raise `%s`", length.text,
                          spec->finite ? "timeout" : "duration");
    if (timeouts)
        json_append_textf(notes, "TCP gave up on %zu of the connections, after too many timeouts",
                          timeouts);
    if (hung_s > 0)
        json_append_textf(notes, "a transaction was still unanswered after %s, at the end",
                          format_seconds(hung_s).text);
    if (copied)
        json_append_textf(notes, "the kernel copied the MSG_ZEROCOPY data after all, as it does "
                                 "for a receiver on the same machine");
}

static void note_caveats(const struct trial *trial, const json_t *metrics, json_t *notes)
{
    /* Beyond what whole packets at the two ends of the time can explain. */
    const double excess_bps =
        json_get_figure(metrics, "goodput_bps") - 1.005 * json_get_figure(metrics, "ceiling_bps");
    if (excess_bps * trial_measured_s(trial) > 8 * 3000)
        json_append_textf(notes, "goodput passes the ceiling because data that arrived before the "
                                 "measured time, or in a policer's burst, was delivered in it");
    if (trial->tap)
        json_append_textf(notes, "the CPU figures include the cost of capturing");
    if (trial->missed_captures)
        json_append_textf(notes, "the capture lacks %s packets that came too fast for it",
                          format_count((double)trial->missed_captures).text);
}

void review_run(const struct trial *trial, const struct tally *tally, json_t *run)
{
    json_t *problems = json_array();
    json_t *notes = json_array();
    const struct vitals vitals = take_vitals(trial, tally, run);
    selfcheck(&vitals, problems);
    review_flows(trial, problems, notes);
    note_caveats(trial, json_object_get(run, "metrics"), notes);
    if (trial->network)
        network_add_notes(trial->network, notes);
    if (vitals.cpu_bound_share > 0.3 && vitals.cpu_is_split && vitals.emulated)
        json_append_textf(notes, "emulating the link took %s of a CPU beside the endpoints",
                          format_percent(vitals.link_cpu).text);
    if (!json_array_size(problems))
        hystart_review(trial, run, problems);
    json_object_set_new(run, "valid", json_boolean(!json_array_size(problems)));
    json_object_set_new(run, "problems", problems);
    json_object_set_new(run, "notes", notes);
}
