#include "base/clock.h"
#include "bench/trial.h"
#include "link/schedule.h"

#include <math.h>

/* For a worker to read what has arrived. */
#define READING_NS (20 * NS_PER_MS)

void datagram_loss_watch_queues(struct trial *trial)
{
    for (size_t i = 0; i < trial->spec->link_count; i++) {
        struct queue_age *age = &trial->queues[i];
        const struct link_stats *now = &trial->sample->links[i];
        if (now->backlog_bytes && now->bytes < age->marked_bytes)
            continue;
        age->cleared_ns = now->backlog_bytes ? age->marked_ns : trial->sample->time_ns;
        age->marked_ns = trial->sample->time_ns;
        age->marked_bytes = now->bytes + now->backlog_bytes;
    }
}

/* The longest that a datagram still on that way can have been on it. */
static int64_t longest_crossing_ns(const struct trial *trial, const int64_t *links_ns,
                                   uint32_t from, uint32_t to, bool *reorders)
{
    int64_t crossing_ns = 0;
    ROUTE_FOREACH (trial->routes, trial->spec, from, to, i) {
        crossing_ns += links_ns[i];
        *reorders |= trial->spec->links[i].reorder > 0;
    }
    return crossing_ns;
}

/* One is due once a later one has come, or it is overdue. */
static void count_flow(struct trial *trial, size_t index, const int64_t *links_ns,
                       struct running_totals *totals)
{
    struct flow *flow = &trial->flows[index];
    const struct flow_spec *spec = flow->spec;
    struct flow_sample *out = &totals->flows[index];
    const uint64_t sent = out->written_bytes[SIDE_SENDER] / spec->bytes;
    if (!sent)
        return;
    bool reorders = false;
    int64_t time_ns = totals->time_ns;
    int64_t crossing_ns = longest_crossing_ns(trial, links_ns, spec->from, spec->to, &reorders);
    if (flow_traits(spec)->echo) {
        crossing_ns += longest_crossing_ns(trial, links_ns, spec->to, spec->from, &reorders);
        time_ns = MIN(time_ns, spec->stop_ns); /* after which nothing listens for echoes */
    }
    const int64_t sent_by_ns = trial->origin_ns + time_ns - flow->latest_send_ns - READING_NS -
                               MAX(crossing_ns, flow->slowest_datagram_ns * 5 / 4);
    const double overdue =
        floor((double)(sent_by_ns - flow->started_ns) / flow_datagram_gap_ns(spec)) + 1;
    const uint64_t due = (uint64_t)fmax(fmin(overdue, (double)sent), (double)flow->datagrams_due);

    pthread_mutex_lock(&flow->lock);
    flow->datagrams_due = out->datagrams_due = reorders ? due : MAX(due, flow->datagrams.highest);
    out->datagrams_lost = datagram_log_missing(&flow->datagrams, out->datagrams_due);
    pthread_mutex_unlock(&flow->lock);
}

/* The longest that a packet still on each link can have been on it. The caller frees. */
static int64_t *longest_on_links_ns(const struct case_spec *spec, const struct queue_age *queues,
                                    int64_t time_ns)
{
    int64_t *links_ns = xcalloc(spec->link_count, sizeof *links_ns);
    for (size_t i = 0; i < spec->link_count; i++) {
        links_ns[i] = schedule_max_delay_ns(&spec->links[i], time_ns);
        if (link_is_sampled(&spec->links[i]))
            links_ns[i] += MAX(time_ns - queues[i].cleared_ns, 0);
    }
    return links_ns;
}

void datagram_loss_count(struct trial *trial, struct running_totals *totals)
{
    const struct case_spec *spec = trial->spec;
    AUTO_FREE int64_t *links_ns = NULL;
    for (size_t i = 0; i < spec->flow_count; i++) {
        if (flow_is_tcp(&spec->flows[i]))
            continue;
        if (!links_ns)
            links_ns = longest_on_links_ns(spec, trial->queues, totals->time_ns);
        count_flow(trial, i, links_ns, totals);
    }
}
