#include "bench/sampler.h"

#include "base/clock.h"
#include "bench/conditions.h"
#include "bench/datagram_loss.h"
#include "bench/flow_sampler.h"
#include "bench/machine.h"
#include "bench/tap.h"
#include "bench/workload/workload.h"

#include <stdlib.h>
#include <string.h>

#define LOAD_PERIOD_NS (50 * NS_PER_MS)
/* A pause in our own scheduling that is worth waiting out, and the longest wait. */
#define LEAST_PAUSE_NS (2 * NS_PER_MS)
#define MOST_SETTLING_NS (30 * NS_PER_MS)

struct sampler {
    struct trial *trial;
    const struct case_spec *spec;
    struct site *site;
    struct recording *recording;
    struct sample *sample; /* the recording's latest */
    struct feed *feed;
    struct queue_age *queues; /* for each link */
    struct cpu_reading load;  /* as of load_ns */
    int64_t load_ns;
    int64_t reset_late_ns; /* the relay's worst lateness in the measured time, before a reset */
};

static int64_t elapsed_ns(const struct sampler *sampler)
{
    return clock_now_ns() - sampler->trial->origin_ns;
}

static void adopt_programs(const struct sampler *sampler, const struct flow *flow)
{
    for (const struct flow_end *end = flow->ends; end < flow->ends + SIDE_COUNT; end++) {
        const pid_t program = end->program;
        clockid_t clock;
        if (program && clock_getcpuclockid(program, &clock) == 0)
            cpu_meter_adopt(sampler->trial->plan.meter, end->node, program, clock);
    }
}

static bool sample_flows(const struct sampler *sampler, struct error *err)
{
    const struct site *site = sampler->site;
    for (size_t i = 0; i < sampler->spec->flow_count; i++) {
        struct flow *flow = &sampler->trial->flows[i];
        struct flow_sample *out = &sampler->sample->flows[i];
        struct connection_list *connections = &sampler->sample->connections[i];
        const struct socket_totals before[] = {out->totals[0], out->totals[1]};
        if (!workload_of(flow)->sample)
            flow_sample_sockets(flow, site && flow->spec->to == site->node, out, connections);
        else if (!workload_of(flow)->sample(flow, out, connections, err))
            return false;
        for (enum side side = 0; side < SIDE_COUNT; side++)
            socket_totals_unwrap(&out->totals[side], &before[side]);
        out->started_ns = flow_time_ns(flow, flow->started_ns);
        out->finished_ns = flow_time_ns(flow, flow->finished_ns);
        out->stopped = flow->stopped;
        if (!flow_check(flow, err)) {
            if (site)
                site->ops->explain(sampler->trial, flow, err);
            return false;
        }
        adopt_programs(sampler, flow);
    }
    return true;
}

/* Those that are read at every sample, or else the others. */
static bool read_links(const struct sampler *sampler, bool sampled, struct link_stats *out,
                       struct error *err)
{
    for (uint32_t link = 0; !sampler->site && link < sampler->spec->link_count; link++)
        if (link_is_sampled(&sampler->spec->links[link]) == sampled &&
            !network_link_stats(sampler->trial->network, link, &out[link], err))
            return false;
    return true;
}

static void sample_load(struct sampler *sampler)
{
    const struct trial *trial = sampler->trial;
    const int64_t period_ns = sampler->sample->time_ns - sampler->load_ns;
    if (period_ns < LOAD_PERIOD_NS)
        return;
    struct cpu_reading now = {.hosts = xcalloc(sampler->spec->node_count, sizeof *now.hosts)};
    const struct cpu_reading *was = &sampler->load;
    cpu_meter_read(trial->plan.meter, &now);
    for (size_t node = 0; node < sampler->spec->node_count; node++) {
        struct load_sample *load = &sampler->sample->hosts[node];
        struct worker *worker = trial->hosts[node].worker;
        load->period_ns = period_ns;
        load->thread_ns = now.hosts[node].thread_ns - was->hosts[node].thread_ns;
        load->softirq_ns = now.hosts[node].softirq_ns - was->hosts[node].softirq_ns;
        load->busy_per_cpu_ns = (now.busy_ns - was->busy_ns) / sampler->recording->setup.cpu_count;
        load->never_idle = worker && worker_was_never_idle(worker);
    }
    free(was->hosts);
    sampler->load = now;
    sampler->load_ns = sampler->sample->time_ns;
}

/* How late the relay has been when a lone CUBIC flow leaves slow start; see replay/hystart.h. */
static bool note_slow_start_exit(struct sampler *sampler, struct error *err)
{
    const struct flow_spec *flow = sampler->spec->flows;
    struct recording *recording = sampler->recording;
    const uint64_t ssthresh_bytes = sampler->sample->flows->ends[SIDE_SENDER].ssthresh_bytes;
    if (recording->setup.counted_clock || sampler->site || sampler->spec->flow_count != 1 ||
        recording->agent.slow_start_exit_bytes || !ssthresh_bytes || !flow_traits(flow)->stream ||
        strcmp(flow->cc, "cubic") != 0)
        return true;
    struct link_health health;
    if (!network_health(sampler->trial->network, &health, err))
        return false;
    recording->agent.slow_start_exit_bytes = ssthresh_bytes;
    recording->agent.slow_start_late_ns =
        MAX(health.late_max_ns, recording->begin.health.late_max_ns);
    sampler->reset_late_ns = sampler->sample->measuring ? health.late_max_ns : 0;
    return true;
}

static bool take_sample(struct sampler *sampler, struct error *err)
{
    struct trial *trial = sampler->trial;
    struct sample *sample = sampler->sample;
    if (trial->tap && !tap_drain(trial->tap, err))
        return false;
    sample->time_ns = elapsed_ns(sampler);
    if (!sample_flows(sampler, err) || !read_links(sampler, true, sample->links, err))
        return false;
    for (size_t link = 0; link < sampler->spec->link_count; link++)
        queue_age_update(&sampler->queues[link], &sample->links[link], sample->time_ns);
    sample_load(sampler);
    if (sample->measuring)
        conditions_sample(trial);
    recording_write(sampler->recording, RECORDING_SAMPLE, &sampler->feed->bytes);
    /* On a real path the recording would compete with the flows. */
    const struct site *site = sampler->site;
    return note_slow_start_exit(sampler, err) && (site || feed_send_samples(sampler->feed, err)) &&
           ((site && site->node == NODE_FAR) ||
            feed_send_progress(sampler->feed, sampler->recording, err));
}

static bool sized_flows_are_done(const struct sampler *sampler)
{
    if (sampler->site)
        return sampler->site->finished;
    for (size_t i = 0; i < sampler->spec->flow_count; i++) {
        const struct flow *flow = &sampler->trial->flows[i];
        if (flow_is_sized(flow->spec) && !flow->finished_ns && !flow->stopped)
            return false;
    }
    return true;
}

static bool sleep_until(const struct sampler *sampler, int64_t time_ns, struct error *err)
{
    const int64_t instant_ns = sampler->trial->origin_ns + time_ns;
    if (sampler->site)
        return sampler->site->ops->sleep_until(sampler->trial, instant_ns, err);
    clock_sleep_until(instant_ns);
    return true;
}

/*
 * Just after we were not scheduled, what fell due meanwhile has yet to be delivered, and would be
 * counted on the wrong side of an edge of the measured time. So the edge waits for as long again.
 */
static int64_t settled_ns(const struct sampler *sampler, int64_t due_ns)
{
    const int64_t late_ns = sampler->sample->time_ns - due_ns;
    const bool waits = late_ns > LEAST_PAUSE_NS && !sampler->recording->setup.counted_clock &&
                       !sampler->spec->finite && !sampler->site;
    return waits ? sampler->sample->time_ns + MIN(late_ns, MOST_SETTLING_NS) : 0;
}

/*
 * At multiples of the interval, so two machines sample together. A sample that is late stands for
 * the whole gap; those that it missed are not made up.
 */
static bool sample_until(struct sampler *sampler, int64_t end_ns, struct error *err)
{
    const int64_t interval_ns = sampler->spec->sample_interval_ns;
    const int64_t latest_ns = end_ns + 2 * MOST_SETTLING_NS;
    while (sampler->sample->time_ns < end_ns &&
           !(sampler->spec->finite && sized_flows_are_done(sampler))) {
        const int64_t now_ns = MAX(elapsed_ns(sampler), 0);
        const int64_t due_ns = MIN(now_ns - now_ns % interval_ns + interval_ns, end_ns);
        if (!sleep_until(sampler, due_ns, err))
            return false;
        if (sampler->sample->measuring)
            sampler->recording->agent.wakeups
                .counts[lateness_bucket(elapsed_ns(sampler) - due_ns)]++;
        if (!take_sample(sampler, err))
            return false;
        end_ns = MAX(end_ns, MIN(settled_ns(sampler, due_ns), latest_ns));
    }
    return true;
}

/* These take a while, so they are read just outside the measured time. */
static bool read_slow_totals(const struct sampler *sampler, struct running_totals *out,
                             struct error *err)
{
    const struct trial *trial = sampler->trial;
    for (uint32_t node = 0; node < sampler->spec->node_count; node++) {
        if (!trial->hosts[node].worker)
            continue;
        if ((trial->network && !network_enter(trial->network, node, err)) ||
            !(out->counters[node] = machine_read_counters(err)))
            return false;
        if (trial->hosts[node].tid)
            out->run_delay_ns[node] = machine_thread_run_delay_ns(trial->hosts[node].tid);
    }
    if (!read_links(sampler, false, out->links, err))
        return false;
    out->machine_busy_ns = machine_busy_ns();
    return !trial->network || network_health(trial->network, &out->health, err);
}

/* Bytes, ACKs and CPU time, as nearly at one instant as can be. */
static bool read_quick_totals(const struct sampler *sampler, struct running_totals *out,
                              struct error *err)
{
    struct trial *trial = sampler->trial;
    if (!sample_flows(sampler, err))
        return false;
    /* That takes long where sockets are many or locked; the other counts are quick. */
    out->time_ns = elapsed_ns(sampler);
    for (size_t i = 0; i < sampler->spec->flow_count; i++) {
        out->flows[i] = sampler->sample->flows[i];
        if (!workload_of(&trial->flows[i])->sample)
            flow_count_bytes(&trial->flows[i], &out->flows[i]);
    }
    datagram_loss_count(trial, sampler->queues, out);
    cpu_meter_read(trial->plan.meter, &out->cpu);
    return read_links(sampler, true, out->links, err);
}

static void mark(const struct sampler *sampler, bool measuring)
{
    struct trial *trial = sampler->trial;
    const struct agent_hooks *hooks = trial->plan.hooks;
    void (*const hook)(void *) = measuring ? hooks->interval_begins : hooks->interval_ends;
    if (hook)
        hook(hooks->context);
    conditions_mark(trial, measuring);
    for (size_t i = 0; i < sampler->spec->flow_count; i++)
        flow_set_measuring(&trial->flows[i], measuring);
    sampler->sample->measuring = measuring;
}

/* Without a warm-up the totals are read before the flows can move, so that nothing is missed. */
static bool begin(struct sampler *sampler, struct error *err)
{
    struct trial *trial = sampler->trial;
    struct running_totals *totals = &sampler->recording->begin;
    const int64_t warmup_ns = trial_unmeasured_ns(trial);
    if (!warmup_ns) {
        if (!read_slow_totals(sampler, totals, err) || !read_quick_totals(sampler, totals, err) ||
            !trial_start(trial, err) || !sleep_until(sampler, -200 * NS_PER_US, err))
            return false;
        totals->time_ns = 0;
        cpu_meter_read(trial->plan.meter, &totals->cpu);
    } else if (!trial_start(trial, err)) {
        return false;
    }
    cpu_meter_read(trial->plan.meter, &sampler->load);
    if (warmup_ns &&
        (!sample_until(sampler, warmup_ns, err) || !read_slow_totals(sampler, totals, err) ||
         !read_quick_totals(sampler, totals, err)))
        return false;
    mark(sampler, true);
    return true;
}

static bool measure(struct sampler *sampler, struct error *err)
{
    struct trial *trial = sampler->trial;
    struct recording *recording = sampler->recording;
    const struct case_spec *spec = sampler->spec;
    const int64_t length_ns = spec->finite ? MIN(spec->timeout_ns, NEVER / 2) : spec->duration_ns;
    if (!begin(sampler, err) || !sample_until(sampler, recording->begin.time_ns + length_ns, err) ||
        !read_quick_totals(sampler, &recording->end, err))
        return false;
    mark(sampler, false);
    if (!read_slow_totals(sampler, &recording->end, err))
        return false;
    struct link_health *health = &recording->end.health;
    health->late_max_ns = MAX(health->late_max_ns, sampler->reset_late_ns);
    if (trial->tap) {
        recording->agent.missed_captures = tap_missed(trial->tap);
        return tap_drain(trial->tap, err);
    }
    return !sampler->site || sampler->site->ops->await_end(trial, err);
}

bool sampler_run(struct trial *trial, struct feed *feed, struct error *err)
{
    const struct case_spec *spec = trial->plan.spec;
    AUTO_FREE struct queue_age *queues = xcalloc(spec->link_count, sizeof *queues);
    struct sampler sampler = {
        .trial = trial,
        .spec = spec,
        .site = trial->plan.site,
        .recording = trial->recording,
        .sample = &trial->recording->sample,
        .feed = feed,
        .queues = queues,
        .load.hosts = xcalloc(spec->node_count, sizeof(struct host_cpu)),
    };
    recording_write(trial->recording, RECORDING_SETUP, &feed->bytes);
    const bool measured = measure(&sampler, err);
    free(sampler.load.hosts);
    if (!measured)
        return false;
    trial_finish(trial);
    recording_write(trial->recording, RECORDING_TOTALS, &feed->bytes);
    return true;
}
