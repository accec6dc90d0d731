/* The agent's first thread while flows run: it samples them, and marks the measured time. */
#include "base/clock.h"

#include "bench/conditions.h"
#include "bench/counters.h"
#include "bench/drops.h"
#include "bench/machine.h"
#include "bench/progress.h"
#include "bench/tap.h"
#include "bench/trial.h"

#include <stdlib.h>

/* A standstill that is worth waiting out, and the longest wait. */
#define LEAST_STANDSTILL_NS (2 * NS_PER_MS)
#define MOST_SETTLING_NS (30 * NS_PER_MS)

struct sampler {
    struct trial *trial;
    int64_t time_ns; /* of the latest sample, from the start of the flows */
    struct progress_meter progress;
};

static int64_t elapsed_ns(const struct trial *trial)
{
    return clock_now_ns() - trial->origin_ns;
}

static void follow_load(struct trial *trial, int64_t time_ns)
{
    const size_t node_count = trial->plan.spec->node_count;
    const double span_ns = (double)(time_ns - trial->load_ns);
    if (span_ns < LOAD_PERIOD_NS)
        return;
    struct cpu_reading now = {.hosts = xcalloc(node_count, sizeof *now.hosts)};
    cpu_meter_read(trial->plan.meter, &now);
    const bool all_busy =
        (double)(now.busy_ns - trial->load.busy_ns) > 0.95 * span_ns * trial->cpu_count;
    for (size_t node = 0; node < node_count; node++) {
        const struct host_cpu *was = &trial->load.hosts[node];
        const int64_t used_ns = MAX(now.hosts[node].thread_ns - was->thread_ns,
                                    now.hosts[node].softirq_ns - was->softirq_ns);
        struct host *host = &trial->hosts[node];
        host->cpu_saturated = (host->worker && worker_was_never_idle(host->worker)) || all_busy ||
                              (double)used_ns > SATURATED_SHARE * span_ns;
    }
    free(trial->load.hosts);
    trial->load = now;
    trial->load_ns = time_ns;
}

static bool look_at_flows(struct trial *trial, struct error *err)
{
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++) {
        if (!flow_watch_look(&trial->watches[i], err))
            return false;
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            const struct flow_end *end = &trial->flows[i].ends[side];
            const pid_t program = end->program;
            clockid_t clock;
            if (program && clock_getcpuclockid(program, &clock) == 0)
                cpu_meter_adopt(trial->plan.meter, end->node, program, clock);
        }
    }
    return true;
}

static bool report_progress(struct sampler *sampler, struct error *err)
{
    const struct trial *trial = sampler->trial;
    if (trial->plan.links.counted_clock)
        return true;
    uint64_t bytes = 0;
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++)
        if (flow_is_tcp(trial->flows[i].spec))
            bytes += flow_view_delivered_bytes(&trial->watches[i].view);
    return progress_report(&sampler->progress, trial->plan.output, sampler->time_ns, bytes, err);
}

static bool take_sample(struct sampler *sampler, bool measuring, struct error *err)
{
    struct trial *trial = sampler->trial;
    const int64_t time_ns = sampler->time_ns = elapsed_ns(trial);
    if (!look_at_flows(trial, err) ||
        !link_watch_sample(trial->links, trial->network, time_ns, measuring, err))
        return false;
    follow_load(trial, time_ns);
    if (measuring)
        conditions_sample(trial);
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++) {
        const struct flow_spec *flow = trial->flows[i].spec;
        flow_watch_record(&trial->watches[i], time_ns, measuring, link_watch_path(trial->links, i),
                          trial->hosts[flow->from].cpu_saturated ||
                              trial->hosts[flow->to].cpu_saturated);
    }
    return hystart_follow(trial, time_ns, measuring, err) &&
           (!trial->tap || tap_drain(trial->tap, err)) && report_progress(sampler, err);
}

static bool sized_flows_are_done(const struct trial *trial)
{
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++) {
        const struct flow *flow = &trial->flows[i];
        if (flow_is_sized(flow->spec) && !flow->finished_ns && !flow->stopped)
            return false;
    }
    return true;
}

int64_t trial_next_sample_ns(const struct trial *trial, int64_t end_ns)
{
    const int64_t interval_ns = trial->plan.spec->sample_interval_ns;
    const int64_t now_ns = MAX(elapsed_ns(trial), 0);
    return MIN(now_ns - now_ns % interval_ns + interval_ns, end_ns);
}

/*
 * Just after a standstill, what fell due in it has yet to be delivered, and would be counted on the
 * wrong side of an edge of the measured time. So the edge waits for as long again.
 */
static int64_t settled_ns(const struct sampler *sampler, int64_t due_ns)
{
    const struct trial_plan *plan = &sampler->trial->plan;
    const int64_t late_ns = sampler->time_ns - due_ns;
    const bool waits =
        late_ns > LEAST_STANDSTILL_NS && !plan->links.counted_clock && !plan->spec->finite;
    return waits ? sampler->time_ns + MIN(late_ns, MOST_SETTLING_NS) : 0;
}

/* A sample that is late stands for the whole gap; those that it missed are not made up. */
static bool sample_until(struct sampler *sampler, int64_t end_ns, bool measuring, struct error *err)
{
    struct trial *trial = sampler->trial;
    const struct case_spec *spec = trial->plan.spec;
    const int64_t interval_ns = spec->sample_interval_ns;
    const int64_t latest_ns = end_ns + 2 * MOST_SETTLING_NS;
    while (sampler->time_ns < end_ns && !(spec->finite && sized_flows_are_done(trial))) {
        const int64_t due_ns = trial_next_sample_ns(trial, end_ns);
        const int64_t previous_ns = sampler->time_ns;
        clock_sleep_until(trial->origin_ns + due_ns);
        if (measuring)
            trial->wakeups.counts[lateness_bucket(elapsed_ns(trial) - due_ns)]++;
        if (!take_sample(sampler, measuring, err))
            return false;
        end_ns = MAX(end_ns, MIN(settled_ns(sampler, due_ns), latest_ns));
        /* In the warm-up too, where it would set off TCP's timers and shrink the window. */
        trial->longest_delay_ns =
            MAX(trial->longest_delay_ns, sampler->time_ns - previous_ns - interval_ns);
    }
    return true;
}

/* These take a while, so they are read just outside the measured time. */
static bool read_slow_totals(struct trial *trial, struct snapshot *out, struct error *err)
{
    const struct case_spec *spec = trial->plan.spec;
    for (uint32_t node = 0; node < spec->node_count; node++) {
        if (!trial->hosts[node].worker)
            continue;
        if (!network_enter(trial->network, node, err) ||
            !(out->counters[node] = counters_read(err)))
            return false;
        if (trial->hosts[node].tid)
            out->starved_ns[node] = machine_thread_starved_ns(trial->hosts[node].tid);
    }
    for (uint32_t link = 0; link < spec->link_count; link++)
        if (!trial->links->links[link].shaped &&
            !network_link_stats(trial->network, link, &out->links[link], err))
            return false;
    out->machine_busy_ns = machine_busy_ns();
    return network_health(trial->network, &out->health, err);
}

/* Bytes, ACKs and CPU time, as nearly at one instant as can be. */
static bool read_quick_totals(struct trial *trial, struct snapshot *out, struct error *err)
{
    const struct case_spec *spec = trial->plan.spec;
    if (!look_at_flows(trial, err))
        return false;
    /* Looking takes long where sockets are many or locked; the other counts are quick. */
    out->time_ns = elapsed_ns(trial);
    for (size_t i = 0; i < spec->flow_count; i++) {
        out->flows[i] = trial->watches[i].view;
        if (!flow_traits(trial->flows[i].spec)->program)
            flow_count_bytes(&trial->flows[i], &out->flows[i]);
        if (!flow_is_tcp(trial->flows[i].spec))
            drops_count_datagrams(trial, i, out);
    }
    cpu_meter_read(trial->plan.meter, &out->cpu);
    for (uint32_t link = 0; link < spec->link_count; link++)
        if (trial->links->links[link].shaped &&
            !network_link_stats(trial->network, link, &out->links[link], err))
            return false;
    return true;
}

static void mark(struct trial *trial, bool measuring)
{
    const struct agent_hooks *hooks = trial->plan.hooks;
    void (*const hook)(void *) = measuring ? hooks->interval_begins : hooks->interval_ends;
    if (hook)
        hook(hooks->context);
    conditions_mark(trial, measuring);
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++)
        flow_set_measuring(&trial->flows[i], measuring);
}

/* Without a warm-up the totals are read before the flows can move, so that nothing is missed. */
static bool begin(struct sampler *sampler, struct error *err)
{
    struct trial *trial = sampler->trial;
    const int64_t warmup_ns = trial_unmeasured_ns(trial);
    if (!warmup_ns) {
        if (!read_slow_totals(trial, &trial->begin, err) ||
            !read_quick_totals(trial, &trial->begin, err) || !trial_start(trial, err))
            return false;
        trial->begin.time_ns = 0;
        clock_sleep_until(trial->origin_ns - 200 * NS_PER_US);
        cpu_meter_read(trial->plan.meter, &trial->begin.cpu);
    } else if (!trial_start(trial, err)) {
        return false;
    }
    cpu_meter_read(trial->plan.meter, &trial->load);
    if (warmup_ns && (!sample_until(sampler, warmup_ns, false, err) ||
                      !read_slow_totals(trial, &trial->begin, err) ||
                      !read_quick_totals(trial, &trial->begin, err)))
        return false;
    mark(trial, true);
    return true;
}

bool trial_run(struct trial *trial, struct error *err)
{
    const struct case_spec *spec = trial->plan.spec;
    struct sampler sampler = {.trial = trial};
    if (!begin(&sampler, err))
        return false;
    const int64_t length_ns = spec->finite ? spec->timeout_ns : spec->duration_ns;
    if (!sample_until(&sampler, trial->begin.time_ns + length_ns, true, err) ||
        !read_quick_totals(trial, &trial->end, err))
        return false;
    mark(trial, false);
    if (!read_slow_totals(trial, &trial->end, err))
        return false;
    struct link_health *health = &trial->end.health;
    health->late_max_ns = MAX(health->late_max_ns, trial->hystart.measured_held_ns);
    if (trial->tap) {
        trial->missed_captures = tap_missed(trial->tap);
        if (!tap_drain(trial->tap, err))
            return false;
    }
    trial_stop(trial);
    return true;
}
