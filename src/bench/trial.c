#include "bench/trial.h"

#include "base/clock.h"
#include "bench/conditions.h"
#include "bench/machine.h"
#include "bench/tap.h"
#include "bench/tcpinfo.h"
#include "bench/workload/sockopt.h"
#include "bench/workload/workload.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

/* Time for each worker's thread to start before its flows are due. */
#define START_LEAD_NS (300 * NS_PER_US)

static size_t buffer_bytes(const struct case_spec *spec, uint32_t node)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < spec->flow_count; i++) {
        const struct flow_spec *flow = &spec->flows[i];
        if (flow->from != node && flow->to != node)
            continue;
        const struct end_spec *end = flow->from == node ? &flow->sender : &flow->receiver;
        const uint64_t needed =
            flow_is_tcp(flow) ? MAX(end->write_bytes, end->read_bytes) : flow->bytes;
        bytes = MAX(bytes, needed);
    }
    return bytes;
}

/*
 * A kernel's first connect() fills its tables of secrets, which takes millions of instructions.
 * A guest has just booted, so that is done here, by a refused connection within one host.
 */
static bool prime_kernel(const struct trial *trial, struct error *err)
{
    const struct flow_end *end = &trial->flows[0].ends[SIDE_SENDER]; /* nothing listens on port 0 */
    if (!network_enter(trial->network, end->node, err))
        return false;
    AUTO_CLOSE int fd = socket(end->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (fd >= 0)
        (void)!connect(fd, (const struct sockaddr *)&end->address, end->address_length);
    return true;
}

static bool prepare(struct trial *trial, struct error *err)
{
    const struct case_spec *spec = trial->plan.spec;
    conditions_prepare(trial);
    trial->network = network_create(spec, &trial->plan.links, err);
    if (!trial->network || !cpu_meter_watch(trial->plan.meter, spec, trial->network, err))
        return false;
    if (trial->plan.links.counted_clock && !prime_kernel(trial, err))
        return false;
    for (uint32_t node = 0; node < spec->node_count; node++) {
        const size_t bytes = buffer_bytes(spec, node);
        if (!bytes)
            continue;
        trial->hosts[node].worker = worker_create(trial->network, node, bytes, err);
        if (!trial->hosts[node].worker || !network_enter(trial->network, node, err))
            return false;
        trial->recording->hosts[node].sends_dsack = machine_sends_dsack();
    }
    for (size_t i = 0; i < spec->flow_count; i++) {
        struct flow *flow = &trial->flows[i];
        if (!network_enter(trial->network, flow->spec->to, err) ||
            !workload_of(flow)->prepare(trial->hosts[flow->spec->to].worker, flow, err))
            return flow_fail_in(flow, err);
    }
    if (!trial->plan.capture)
        return true;

    size_t first = 0;
    while (first + 1 < spec->flow_count && !flow_is_tcp(&spec->flows[first]))
        first++;
    return network_enter(trial->network, spec->flows[first].from, err) &&
           (trial->tap = tap_open(trial->plan.output, workload_of(&trial->flows[first])->notice,
                                  &trial->flows[first], err)) != NULL;
}

static bool prepare_at_site(struct trial *trial, struct error *err)
{
    const struct case_spec *spec = trial->plan.spec;
    struct site *site = trial->plan.site;
    site->auth.refusals = 0;
    struct worker *worker = trial->hosts[site->node].worker =
        worker_create(NULL, site->node, buffer_bytes(spec, site->node), err);
    trial->recording->hosts[site->node].sends_dsack = machine_sends_dsack();
    for (size_t i = 0; worker && i < spec->flow_count; i++) {
        struct flow *flow = &trial->flows[i];
        flow->auth = &site->auth;
        for (struct flow_end *end = flow->ends; end < flow->ends + SIDE_COUNT; end++) {
            end->address = end->node == site->node ? site->own : site->peer;
            end->address_length = site->address_length;
        }
        flow_set_port(flow, site->first_port ? (uint16_t)(site->first_port + i) : 0);
        if (!(flow->spec->to == site->node ? workload_of(flow)->prepare(worker, flow, err)
                                           : sockopt_check_end(flow, SIDE_SENDER, err)))
            return flow_fail_in(flow, err);
    }
    return worker && cpu_meter_watch(trial->plan.meter, spec, NULL, err);
}

struct trial *trial_create(const struct trial_plan *plan, struct error *err)
{
    const struct case_spec *spec = plan->spec;
    if (!tcpinfo_check(err))
        return NULL;
    AUTO(trial) *trial = xcalloc(1, sizeof *trial);
    trial->plan = *plan;
    trial->hosts = xcalloc(spec->node_count, sizeof *trial->hosts);
    trial->flows = aligned_alloc(_Alignof(struct flow), spec->flow_count * sizeof *trial->flows);
    for (size_t i = 0; i < spec->flow_count; i++)
        flow_init(&trial->flows[i], spec, i, plan->links.seed);
    trial->routes = routes_create(spec);
    cpu_set_t cpus;
    trial->recording = recording_create(spec);
    trial->recording->setup = (struct recording_setup){
        .delay_stretch = plan->delay_stretch,
        .engine = plan->links.engine,
        .cpu_count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE,
        .machine_cpu_count = get_nprocs(),
        .counted_clock = plan->links.counted_clock,
        .ipv6 = plan->site ? plan->site->peer.ss_family == AF_INET6 : spec->ipv6,
        .plain = case_is_plain(spec),
        .captured = plan->capture,
        .real_path = plan->site != NULL,
    };
    return (plan->site ? prepare_at_site : prepare)(trial, err) ? TAKE(trial) : NULL;
}

int64_t trial_unmeasured_ns(const struct trial *trial)
{
    const struct case_spec *spec = trial->plan.spec;
    int64_t first_ns = NEVER;
    for (size_t i = 0; i < spec->flow_count; i++)
        if (flow_is_sized(&spec->flows[i]))
            first_ns = MIN(first_ns, spec->flows[i].start_ns);
    return spec->finite ? MAX(first_ns - 20 * NS_PER_MS, 0) : spec->warmup_ns;
}

static bool choose_origin(struct trial *trial, struct error *err)
{
    const struct trial_plan *plan = &trial->plan;
    if (plan->site)
        return plan->site->ops->agree_start(trial, &trial->origin_ns, err);
    int64_t origin_ns = clock_now_ns() + (int64_t)(plan->spec->node_count + 8) * START_LEAD_NS;
    /* The same phase against the kernel's tick, however long setting up took. */
    if (plan->links.counted_clock)
        origin_ns = roundup(origin_ns + 50 * NS_PER_MS, 100 * NS_PER_MS);
    trial->origin_ns = origin_ns + plan->start_delay_ns;
    return true;
}

bool trial_start(struct trial *trial, struct error *err)
{
    const struct case_spec *spec = trial->plan.spec;
    const bool measuring = trial_unmeasured_ns(trial) == 0;
    if (!choose_origin(trial, err))
        return false;
    for (size_t i = 0; i < spec->flow_count; i++) {
        trial->flows[i].origin_ns = trial->origin_ns;
        trial->flows[i].measuring = measuring;
        if (trial->hosts[spec->flows[i].from].worker)
            workload_schedule(trial->hosts[spec->flows[i].from].worker, &trial->flows[i]);
        else
            workload_expect_stop(trial->hosts[spec->flows[i].to].worker, &trial->flows[i]);
    }
    if (trial->network)
        network_start(trial->network, trial->origin_ns);
    for (uint32_t node = 0; node < spec->node_count; node++) {
        struct host *host = &trial->hosts[node];
        if (!host->worker)
            continue;
        conditions_follow_worker(trial, node);
        if (!worker_start(host->worker, &host->tid, &host->clock, err))
            return false;
        cpu_meter_adopt(trial->plan.meter, node, host->tid, host->clock);
        if (trial->plan.site)
            trial->recording->hosts[node].late_ns = MAX(clock_now_ns() - trial->origin_ns, 0);
    }
    return true;
}

static void stop(struct trial *trial)
{
    const struct case_spec *spec = trial->plan.spec;
    for (size_t node = 0; node < spec->node_count; node++)
        if (trial->hosts[node].worker)
            worker_stop(trial->hosts[node].worker);
    for (size_t i = 0; i < spec->flow_count; i++)
        if (workload_of(&trial->flows[i])->stop)
            workload_of(&trial->flows[i])->stop(&trial->flows[i]);
    for (size_t node = 0; node < spec->node_count; node++)
        if (trial->hosts[node].worker)
            worker_free(TAKE(trial->hosts[node].worker));
}

void trial_finish(struct trial *trial)
{
    const struct site *site = trial->plan.site;
    struct recording *recording = trial->recording;
    stop(trial);
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++) {
        const struct flow *flow = &trial->flows[i];
        struct flow_record *record = &recording->flows[i];
        record->counts = (struct flow_counts){
            .started_ns = flow_time_ns(flow, flow->started_ns),
            .finished_ns = flow_time_ns(flow, flow->finished_ns),
            .command = flow->command,
            .timeouts = flow->timeouts,
            .connected = flow->connected,
            .zerocopy_was_copied = flow->zerocopy_was_copied,
        };
        if (site)
            record->counts.sockets[site->node] = flow->connections;
        durations_merge(&record->latency_s, &flow->latency_s);
        histogram_merge(&record->connection_rtt_s, &flow->connection_rtt_s);
    }
    const char *cpu_absent = cpu_meter_absent(trial->plan.meter, trial->plan.spec);
    recording->cpu_absent = cpu_absent ? xstrdup(cpu_absent) : NULL;
    conditions_record(trial);
    if (site)
        recording->hosts[site->node].refused_connections = site->auth.refusals;
    else
        recording->engine_notes = network_notes(trial->network);
}

void trial_free(struct trial *trial)
{
    const struct case_spec *spec = trial->plan.spec;
    stop(trial);
    for (size_t i = 0; i < spec->flow_count; i++)
        flow_clear(&trial->flows[i]);
    if (trial->tap)
        tap_free(trial->tap);
    if (trial->network)
        network_free(trial->network);
    routes_free(trial->routes);
    recording_free(trial->recording);
    free(trial->references);
    free(trial->flows);
    free(trial->hosts);
    free(trial);
}
