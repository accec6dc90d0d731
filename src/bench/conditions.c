#include "bench/conditions.h"

#include "base/clock.h"
#include "base/reference.h"

#include <stdlib.h>
#include <sys/socket.h>

/*
 * For two hosts; more take turns. After a longer rest the workload is colder than TCP's code, and
 * follows the neighbours' use of the caches more than TCP's cost does.
 */
#define PERIOD_NS NS_PER_MS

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
        const struct worker *worker = trial->hosts[node].worker;
        struct host_record *host = &trial->recording->hosts[node];
        trial->references[node].enabled = measuring;
        if (worker) /* the count so far, and then what it has grown by */
            host->wakeups = worker_wakeups(worker) - host->wakeups;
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

/* Of one flow each time. */
void conditions_sample(struct trial *trial)
{
    if (!trial->references)
        return;
    struct flow *flow = &trial->flows[trial->placement_turn++ % trial->plan.spec->flow_count];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const uint32_t node = flow->ends[side].node;
        struct host_record *host = &trial->recording->hosts[node];
        const int cpu = incoming_cpu(flow, side);
        host->placements += cpu >= 0;
        host->remote_placements += cpu >= 0 && cpu != worker_cpu(trial->hosts[node].worker);
    }
}

void conditions_record(const struct trial *trial)
{
    struct recording *recording = trial->recording;
    if (!trial->references)
        return;
    recording->agent.reference_timer =
        trial->plan.links.references ? REFERENCE_BY_RELAY : REFERENCE_BY_WORKERS;
    recording->reference_version = xstrdup(reference_version());
    for (size_t node = 0; node < trial->plan.spec->node_count; node++) {
        recording->hosts[node].reference_ns = trial->references[node].total_ns;
        recording->hosts[node].reference_count = trial->references[node].count;
    }
}
