#include "bench/conditions.h"

#include "base/json.h"
#include "base/reference.h"

#include <math.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>

/*
 * For two hosts; more take turns. After a longer rest the workload is colder than TCP's code, and
 * follows the neighbours' use of the caches more than TCP's cost does.
 */
#define PERIOD_NS NS_PER_MS
#define LEAST_TIMINGS 10

static bool times_round_trips(const struct case_spec *spec)
{
    for (size_t i = 0; i < spec->flow_count; i++)
        if (flow_traits(&spec->flows[i])->request_response || flow_traits(&spec->flows[i])->echo)
            return true;
    return false;
}

void conditions_prepare(struct trial *trial)
{
    struct trial_plan *plan = &trial->plan;
    if (plan->links.counted_clock || cpu_meter_absent(plan->meter, plan->spec))
        return;
    const bool plain = case_is_plain(plan->spec);
    if (plain && times_round_trips(plan->spec))
        return; /* they take microseconds, and the workload would show in their p99 */
    const size_t count = plan->spec->node_count;
    trial->references = xcalloc(count, sizeof *trial->references);
    for (size_t node = 0; node < count; node++)
        trial->references[node].period_ns = PERIOD_NS * (int64_t)count / 2;
    if (plan->links.engine == ENGINE_RELAY && !plain)
        plan->links.references = trial->references;
}

static struct reference *workers_reference(const struct trial *trial, uint32_t node)
{
    return trial->references && !trial->plan.links.references ? &trial->references[node] : NULL;
}

void conditions_follow_worker(const struct trial *trial, uint32_t node)
{
    if (trial->references)
        worker_trace(trial->hosts[node].worker, workers_reference(trial, node));
}

void conditions_mark(struct trial *trial, bool measuring)
{
    for (size_t node = 0; trial->references && node < trial->plan.spec->node_count; node++) {
        struct host *host = &trial->hosts[node];
        trial->references[node].enabled = measuring;
        if (host->worker) /* the count so far, and then what it has grown by */
            host->wakeups = worker_wakeups(host->worker) - host->wakeups;
    }
}

/* Of its oldest socket, or -1. */
static int incoming_cpu(struct flow *flow, enum side side)
{
    int cpu = -1;
    pthread_mutex_lock(&flow->lock);
    if (flow->ends[side].sockets)
        getsockopt(flow->ends[side].sockets->fd, SOL_SOCKET, SO_INCOMING_CPU, &cpu,
                   &(socklen_t){sizeof cpu});
    pthread_mutex_unlock(&flow->lock);
    return cpu;
}

/* Looks at one flow each time. */
void conditions_sample(struct trial *trial)
{
    if (!trial->references)
        return;
    struct flow *flow = &trial->flows[trial->placement_turn++ % trial->plan.spec->flow_count];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct host *host = &trial->hosts[flow->ends[side].node];
        const int cpu = incoming_cpu(flow, side);
        host->placements += cpu >= 0;
        host->remote_placements += cpu >= 0 && cpu != worker_cpu(host->worker);
    }
}

int64_t conditions_worker_ns(const struct trial *trial, uint32_t node)
{
    const struct reference *reference = workers_reference(trial, node);
    return reference ? reference->total_ns : 0;
}

int64_t conditions_relay_ns(const struct trial *trial)
{
    int64_t total_ns = 0;
    for (size_t node = 0; trial->plan.links.references && node < trial->plan.spec->node_count;
         node++)
        total_ns += trial->references[node].total_ns;
    return total_ns;
}

static bool has_end(const struct case_spec *spec, uint32_t node, enum side side)
{
    for (const struct flow_spec *flow = spec->flows; flow < spec->flows + spec->flow_count; flow++)
        if (flow_is_tcp(flow) && (side == SIDE_SENDER ? flow->from : flow->to) == node)
            return true;
    return false;
}

/* Of all the hosts that send, or that receive. */
static json_t *describe_side(const struct trial *trial, enum side side)
{
    double total_ns = 0;
    double timings = 0;
    double wakeups = 0;
    double remote_wakeups = 0;
    double waiting_ns = 0;
    double span_ns = 0;
    for (uint32_t node = 0; node < trial->plan.spec->node_count; node++) {
        const struct host *host = &trial->hosts[node];
        if (!has_end(trial->plan.spec, node, side))
            continue;
        total_ns += (double)trial->references[node].total_ns;
        timings += (double)trial->references[node].count;
        wakeups += (double)host->wakeups;
        waiting_ns += (double)(trial->end.starved_ns[node] - trial->begin.starved_ns[node]);
        span_ns += (double)(trial->end.time_ns - trial->begin.time_ns);
        remote_wakeups +=
            (double)host->wakeups * host->remote_placements / MAX(host->placements, 1);
    }
    json_t *object = json_object();
    json_put_figure(object, "reference_s",
                    timings < LEAST_TIMINGS ? NAN : total_ns / timings / 1e9);
    json_put_figure(object, "wakeups", wakeups);
    json_put_figure(object, "remote_wakeup_share", remote_wakeups / fmax(wakeups, 1));
    json_put_figure(object, "waiting_share", fmin(waiting_ns / fmax(span_ns, 1), 1));
    return object;
}

/* The kernel counts the machine's time in ticks, so in a short run this is rough. */
static double other_load(const struct trial *trial)
{
    const int64_t busy_ns = trial->end.machine_busy_ns - trial->begin.machine_busy_ns;
    const int64_t own_ns = trial->end.cpu.busy_ns - trial->begin.cpu.busy_ns;
    const int64_t room_ns = (trial->end.time_ns - trial->begin.time_ns) * get_nprocs() - own_ns;
    return room_ns > 0 ? fmin(fmax((double)(busy_ns - own_ns) / (double)room_ns, 0), 1) : 0;
}

void conditions_put(const struct trial *trial, json_t *run)
{
    if (!trial->references)
        return;
    json_t *conditions = json_object();
    json_put_text(conditions, "reference", reference_version());
    json_object_set_new(conditions, "sender", describe_side(trial, SIDE_SENDER));
    json_object_set_new(conditions, "receiver", describe_side(trial, SIDE_RECEIVER));
    json_put_figure(conditions, "other_load", other_load(trial));
    json_object_set_new(run, "conditions", conditions);
}
