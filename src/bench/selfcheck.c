#include "bench/selfcheck.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/json.h"

#include <math.h>

#define LEAST_LATENESS_S 200e-6

static bool link_was_full(const struct vitals *v)
{
    return v->real_path_full || (v->rate_bps > 0 && v->carried_bps >= 0.97 * v->rate_bps);
}

/*
 * When the CPU runs out, the figure is TCP's only if an endpoint is what used it up. It is the
 * bench's if the relay's thread was the one saturated, or if emulating the rate asked for would
 * take a whole CPU by itself.
 */
static bool emulator_was_the_limit(const struct vitals *v)
{
    if (!v->emulated || link_was_full(v))
        return false;
    const double relay_busy = seconds_of(v->after.busy_ns - v->before.busy_ns) / v->measured_s;
    /* A sender that uses a whole CPU to write small packets is not waiting for the relay. */
    const bool tiny_writes = v->frame_fill > 0 && v->frame_fill < 0.25 && v->cpu_bound_share > 0.9;
    if (v->cpu_count > 1 && relay_busy > 0.9 && !tiny_writes)
        return !(v->cpu_is_split && v->busiest_softirq_cpu > 0.7);
    /* The relay outranks the workers, and one that it keeps waiting looks like a late program. */
    if (v->cpu_bound_share < 0.3)
        return v->cpu_bound_share + v->stalled_share >= 0.3 && v->starved_share > 0.1 &&
               v->link_cpu > 0.25;
    if (!v->cpu_is_split)
        return true; /* nothing shows that it was not */
    /* Its cost is by the packet, and that they are small is the sender's doing. */
    if (v->rate_bps > 0)
        return v->link_cpu * v->rate_bps * (v->frame_fill ?: 1) >= v->carried_bps;
    return v->link_cpu > v->busiest_host_cpu;
}

static void check_capacity(const struct vitals *v, bool overloaded, json_t *problems,
                           json_t *evidence)
{
    if (overloaded || v->withheld_share > 0.02)
        json_append_textf(
            problems,
            "the emulated link%s%s could carry only about %s here; lower the rate, "
            "set path.offload, or use a faster CPU",
            v->rate_bps > 0 ? " of " : "",
            v->rate_bps > 0 ? format_rate(json_quote(evidence, "rate_bps", v->rate_bps)).text : "",
            format_rate(json_quote(evidence, "carried_bps", v->carried_bps)).text);
    if (v->overshoot_share > 0.01)
        json_append_textf(
            problems, "a link carried %s more than its rate allows",
            format_percent(json_quote(evidence, "overshoot_share", v->overshoot_share)).text);
    /* Those of the warm-up count too: they set the window that the flows start from. */
    if (v->after.unplanned_drops + v->socket_overflows)
        json_append_textf(
            problems, "the bench dropped %s packets that the scenario did not ask for, at %s",
            format_count(json_quote(evidence, "unplanned_drops",
                                    (double)(v->after.unplanned_drops + v->socket_overflows)))
                .text,
            format_rate(json_quote(evidence, "carried_bps", v->carried_bps)).text);
}

static void check_timing(const struct vitals *v, json_t *problems, json_t *evidence)
{
    const double deliveries = (double)(v->after.deliveries - v->before.deliveries);
    const double mean_late_s =
        seconds_of(v->after.late_sum_ns - v->before.late_sum_ns) / deliveries;
    const double pause_limit_s = fmax(0.025, 0.01 * v->measured_s);
    if (mean_late_s > fmax(LEAST_LATENESS_S, 0.02 * v->rtt_s))
        json_append_textf(
            problems,
            "the relay delivered packets %s late on average, carrying %s; the "
            "machine is too busy or too slow for this path",
            format_seconds(json_quote(evidence, "relay_late_mean_s", mean_late_s)).text,
            format_rate(json_quote(evidence, "carried_bps", v->carried_bps)).text);
    else if (seconds_of(v->after.late_max_ns) > pause_limit_s)
        json_append_textf(problems, "the relay was held up for %s; run again on a quieter machine",
                          format_seconds(json_quote(evidence, "relay_late_max_s",
                                                    seconds_of(v->after.late_max_ns)))
                              .text);
}

static void check_neighbours(const struct vitals *v, json_t *problems, json_t *evidence)
{
    if (v->sampler_delay_s > fmax(0.15, 0.02 * v->measured_s))
        json_append_textf(
            problems, "the bench stood still for %s; run again on a quieter machine",
            format_seconds(json_quote(evidence, "sampler_delay_s", v->sampler_delay_s)).text);
    if (v->starved_share > 0.2 && !link_was_full(v) && v->neighbours_cpu > 0.25)
        json_append_textf(
            problems,
            "other processes kept a worker from running for %s of the time; run "
            "again on a quieter machine",
            format_percent(json_quote(evidence, "starved_share", fmin(v->starved_share, 1))).text);
}

void selfcheck(const struct vitals *vitals, json_t *problems, json_t *evidence)
{
    const bool overloaded = emulator_was_the_limit(vitals);
    check_capacity(vitals, overloaded, problems, evidence);
    /* An endpoint that saturates the only CPU delays the relay too, and that is the finding. */
    if (!overloaded && vitals->cpu_bound_share < 0.3)
        check_timing(vitals, problems, evidence);
    if (!vitals->counted_clock)
        check_neighbours(vitals, problems, evidence);
    if (vitals->memory_pressures)
        json_append_textf(problems,
                          "the whole machine ran short of memory for TCP (net.ipv4.tcp_mem), "
                          "which shrinks windows; use smaller buffers or fewer flows");
}

double selfcheck_quantile(const struct vitals *vitals, double quantile, double time_s,
                          bool by_workers)
{
    if (vitals->cpu_bound_share >= 0.3)
        return 0;
    /* A sample is exposed there and back, and chance may give it more than its share. */
    const double share = (1 - quantile) / 3;
    const struct lateness deliveries =
        lateness_between(&vitals->before.lateness, &vitals->after.lateness);
    int64_t late_ns = lateness_of_worst(&deliveries, share);
    if (by_workers && !vitals->counted_clock && vitals->neighbours_cpu > 0.25)
        late_ns = MAX(late_ns, lateness_of_worst(&vitals->wakeups, share));
    return seconds_of(late_ns) > fmax(LEAST_LATENESS_S, 0.05 * time_s) ? seconds_of(late_ns) : 0;
}
