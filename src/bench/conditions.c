#include "base/clock.h"
#include "bench/trial.h"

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
    if (trial->links.counted_clock || cpu_meter_absent(trial->meter, trial->spec))
        return;
    const bool plain = case_is_plain(trial->spec);
    if (plain && times_round_trips(trial->spec))
        return; /* they take microseconds, and the workload would show in their p99 */
    const size_t count = trial->spec->node_count;
    trial->references = arena_alloc(trial->arena, count, sizeof *trial->references);
    for (size_t node = 0; node < count; node++)
        trial->references[node].period_ns = PERIOD_NS * (int64_t)count / 2;
    if (trial->links.engine == ENGINE_RELAY && !plain)
        trial->links.references = trial->references;
}

void conditions_follow_worker(const struct trial *trial, uint32_t node)
{
    trial->workers[node]->traced = trial->references || trial->links.counted_clock;
    if (trial->references && !trial->links.references)
        trial->workers[node]->reference = &trial->references[node];
}

void conditions_mark(struct trial *trial, bool measuring)
{
    for (size_t node = 0; node < trial->spec->node_count; node++) {
        const struct worker *worker = trial->workers[node];
        struct host_record *host = &trial->recording->hosts[node];
        if (trial->references)
            trial->references[node].enabled = measuring;
        if (worker) /* the count so far, and then what it has grown by */
            host->wakeups = worker->wakeups - host->wakeups;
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
    struct flow *flow = &trial->flows[trial->placement_turn++ % trial->spec->flow_count];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const uint32_t node = flow->ends[side].node;
        struct host_record *host = &trial->recording->hosts[node];
        const int cpu = incoming_cpu(flow, side);
        host->placements += cpu >= 0;
        host->remote_placements += cpu >= 0 && cpu != trial->workers[node]->cpu;
    }
}

void conditions_record(const struct trial *trial)
{
    struct recording *recording = trial->recording;
    if (!trial->references)
        return;
    recording->agent.reference_timer =
        trial->links.references ? REFERENCE_BY_RELAY : REFERENCE_BY_WORKERS;
    recording->reference_version = xstrdup(reference_version());
    for (size_t node = 0; node < trial->spec->node_count; node++) {
        recording->hosts[node].reference_ns = trial->references[node].total_ns;
        recording->hosts[node].reference_count = trial->references[node].count;
    }
}
