#include "analyze/replay/selfcheck.h"

#include "analyze/replay/parts.h"

#define LEAST_LATENESS_S 200e-6

static bool link_was_full(const struct bench_health *h)
{
    return h->real_path_full || (h->rate_bps > 0 && h->carried_bps >= 0.97 * h->rate_bps);
}

/*
 * When the CPU runs out, the result is TCP's only if an endpoint is what used it up. It is the
 * bench's if the relay's thread was the one saturated, or if emulating the rate asked for would
 * take a whole CPU by itself.
 */
static bool emulator_was_the_limit(const struct bench_health *h)
{
    if (!h->emulated || link_was_full(h))
        return false;
    const double relay_busy = seconds_of(h->after.busy_ns - h->before.busy_ns) / h->measured_s;
    /* A sender that uses a whole CPU to write small packets is not waiting for the relay. */
    const bool tiny_writes = h->frame_fill > 0 && h->frame_fill < 0.25 && h->cpu_bound_share > 0.9;
    if (h->cpu_count > 1 && relay_busy > 0.9 && !tiny_writes)
        return !(h->cpu_is_split && h->busiest_softirq_cpu > 0.7);
    /* The relay outranks the workers, and one that it keeps waiting looks like a late program. */
    if (h->cpu_bound_share < 0.3)
        return h->cpu_bound_share + h->stalled_share >= 0.3 && h->starved_share > 0.1 &&
               h->link_cpu > 0.25;
    if (!h->cpu_is_split)
        return true; /* nothing shows that it was not */
    /* Its cost is by the packet, and that they are small is the sender's doing. */
    if (h->rate_bps > 0)
        return h->link_cpu * h->rate_bps * (h->frame_fill ?: 1) >= h->carried_bps;
    return h->link_cpu > h->busiest_host_cpu;
}

static void check_capacity(const struct bench_health *h, bool overloaded, struct arena *arena,
                           struct run *run)
{
    if (overloaded || h->withheld_share > 0.02)
        PROBLEM("the emulated link%s%s could carry only about %s here; lower the rate, "
                "set path.offload, or use a faster CPU",
                h->rate_bps > 0 ? " of " : "", h->rate_bps > 0 ? RATE("rate_bps", h->rate_bps) : "",
                RATE("carried_bps", h->carried_bps));
    if (h->overshoot_share > 0.01)
        PROBLEM("a link carried %s more than its rate allows",
                SHARE("overshoot_share", h->overshoot_share));
    /* Those of the warm-up count too: they set the window that the flows start from. */
    if (h->after.unplanned_drops + h->socket_overflows)
        PROBLEM("the bench dropped %s packets that the scenario did not ask for, at %s",
                COUNT("unplanned_drops", h->after.unplanned_drops + h->socket_overflows),
                RATE("carried_bps", h->carried_bps));
}

static void check_timing(const struct bench_health *h, struct arena *arena, struct run *run)
{
    const double deliveries = (double)(h->after.deliveries - h->before.deliveries);
    const double mean_late_s =
        seconds_of(h->after.late_sum_ns - h->before.late_sum_ns) / deliveries;
    const double pause_limit_s = fmax(0.025, 0.01 * h->measured_s);
    if (mean_late_s > fmax(LEAST_LATENESS_S, 0.02 * h->rtt_s))
        PROBLEM("the relay delivered packets %s late on average, carrying %s; the "
                "machine is too busy or too slow for this path",
                TIME("relay_late_mean_s", mean_late_s), RATE("carried_bps", h->carried_bps));
    else if (seconds_of(h->after.late_max_ns) > pause_limit_s)
        PROBLEM("the relay was held up for %s; run again on a quieter machine",
                TIME("relay_late_max_s", seconds_of(h->after.late_max_ns)));
}

static void check_neighbours(const struct bench_health *h, struct arena *arena, struct run *run)
{
    if (h->sampler_delay_s > fmax(0.15, 0.02 * h->measured_s))
        PROBLEM("tcpbench was not scheduled for %s; run again on a quieter machine",
                TIME("sampler_delay_s", h->sampler_delay_s));
    /* On a link that is otherwise full, even a short wait that lets it run empty shows. */
    const bool emptied = h->link_share > 0.5 && h->carried_bps < 0.985 * h->rate_bps &&
                         h->stalled_share > 0.005 && h->starved_share > h->stalled_share;
    if ((emptied || (h->starved_share > 0.2 && !link_was_full(h))) && h->neighbours_cpu > 0.25)
        PROBLEM("other processes kept a worker from running for %s of the time; run "
                "again on a quieter machine",
                SHARE("starved_share", fmin(h->starved_share, 1)));
    else if (h->unread_share > 0.01 && h->neighbours_cpu > 0.25 &&
             h->cpu_bound_share + h->stalled_share < 0.3)
        PROBLEM("other processes kept a receiver from reading at an edge of the measured time, "
                "which moves goodput by %s; run again on a quieter machine, or for longer",
                SHARE("unread_share", fmin(h->unread_share, 1)));
    else if (h->surplus_share > 0.01 && h->cpu_bound_share + h->stalled_share < 0.3)
        PROBLEM("goodput is %s more than the path can carry, so the machine held data up just "
                "before the measured time; run again on a quieter machine, or for longer",
                SHARE("surplus_share", h->surplus_share));
}

void selfcheck(const struct bench_health *health, struct arena *arena, struct run *run)
{
    const bool overloaded = emulator_was_the_limit(health);
    check_capacity(health, overloaded, arena, run);
    /* An endpoint that saturates the only CPU delays the relay too, and that is the finding. */
    if (!overloaded && health->cpu_bound_share < 0.3)
        check_timing(health, arena, run);
    if (!health->counted_clock)
        check_neighbours(health, arena, run);
    if (health->memory_pressures)
        PROBLEM("the whole machine ran short of memory for TCP (net.ipv4.tcp_mem), "
                "which shrinks windows; use smaller buffers or fewer flows");
}

double selfcheck_quantile(const struct bench_health *health, double quantile, double time_s,
                          bool by_workers)
{
    if (health->cpu_bound_share >= 0.3)
        return 0;
    /* A sample is exposed there and back, and chance may give it more than its share. */
    const double share = (1 - quantile) / 3;
    const struct lateness deliveries =
        lateness_between(&health->before.lateness, &health->after.lateness);
    int64_t late_ns = lateness_of_worst(&deliveries, share);
    if (by_workers && !health->counted_clock && health->neighbours_cpu > 0.25)
        late_ns = MAX(late_ns, lateness_of_worst(&health->wakeups, share));
    return seconds_of(late_ns) > fmax(LEAST_LATENESS_S, 0.05 * time_s) ? seconds_of(late_ns) : 0;
}

/* From tcp_cubic.c: a longer gap ends a train of ACKs, and the rise in RTT that ends slow start. */
#define TRAIN_GAP_S 0.002
#define LEAST_RISE_S 0.004
#define MOST_RISE_S 0.016
#define LEAST_WINDOW_BYTES (16 * 1514)
#define BYTES_PER_ACK (2 * 1514)

void selfcheck_slow_start(const struct slow_start_exit *exit, struct arena *arena, struct run *run)
{
    const double bdp_bytes = exit->rate_bps / 8 * exit->rtt_min_s;
    const double ack_gap_s = 8 * BYTES_PER_ACK / exit->rate_bps;
    /* An unbroken train ends slow start once it lasts half an RTT: between 1 and 1.5 BDP. */
    const bool late = ack_gap_s < TRAIN_GAP_S && bdp_bytes > 2 * LEAST_WINDOW_BYTES &&
                      exit->late_s + ack_gap_s > TRAIN_GAP_S &&
                      exit->window_bytes > 1.5 * bdp_bytes && exit->first_overflow_measured;
    /* A segment and its ACK can both be late. */
    const bool early =
        2 * exit->late_s > fmin(fmax(exit->rtt_min_s / 8, LEAST_RISE_S), MOST_RISE_S) &&
        exit->window_bytes < bdp_bytes && (exit->opening_share > 0.05 || exit->idle_share > 0.005);
    if (late || early)
        PROBLEM("the relay was held up for %s during slow start, which HyStart then left too %s, "
                "at %s on a path that holds %s; run again on a quieter machine, or lengthen the "
                "warm-up",
                TIME("slow_start_held_s", exit->late_s), late ? "late" : "early",
                SIZE("slow_start_exit_bytes", exit->window_bytes), SIZE("bdp_bytes", bdp_bytes));
}
