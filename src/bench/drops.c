#include "bench/drops.h"

#include "bench/tcpinfo.h"
#include "link/schedule.h"

#include <math.h>

/* For a worker to read what has arrived. */
#define READING_NS (20 * NS_PER_MS)

uint64_t drops_of_link(const struct link_stats *stats)
{
    return stats->queue_drops + stats->loss_drops + stats->policer_drops;
}

bool drops_are_hidden(const struct link_spec *link)
{
    return link->corrupt > 0;
}

static bool loss_varies(const struct link_spec *link)
{
    for (size_t i = 0; i < link->step_count; i++)
        if (link->steps[i].loss != link->loss)
            return true;
    return false;
}

/* One direction of a flow's way. */
struct way {
    double dropped, share; /* in the measured time */
    bool ever, uneven;
    bool hidden, miscounted; /* it may lose more than it counts */
    bool shared;
};

static struct way count_way(const struct trial *trial, uint32_t from, uint32_t to)
{
    const struct case_spec *spec = trial->plan.spec;
    const uint32_t first_mtu = spec->links[routes_next_link(trial->routes, from, to)].mtu;
    struct way way = {0};
    ROUTE_FOREACH (trial->routes, spec, from, to, i) {
        const struct link_spec *link = &spec->links[i];
        const struct link_stats *old = &trial->begin.links[i];
        const struct link_stats *new = &trial->end.links[i];
        const double dropped = (double)(drops_of_link(new) - drops_of_link(old));
        const double passed = (double)(new->packets - old->packets) / (1 + link->duplicate);
        way.dropped += dropped;
        way.share += dropped > 0 ? (1 - way.share) * dropped / (dropped + passed) : 0;
        way.ever |= drops_of_link(new) > 0;
        way.uneven |=
            dropped > (loss_varies(link) ? 0 : (double)(new->loss_drops - old->loss_drops));
        way.hidden |= drops_are_hidden(link) || link->mtu < first_mtu;
        way.miscounted |= dropped > 0 && link->offload && trial->plan.links.engine == ENGINE_NETEM;
        way.shared |= trial->links->links[i].users > 1;
    }
    return way;
}

struct drops drops_of_flow(const struct trial *trial, size_t index, const bool *hosts_dropped)
{
    const struct flow *flow = &trial->flows[index];
    const enum side side = flow_writer(flow->spec);
    const struct socket_totals *old = &trial->begin.flows[index].totals[side];
    const struct socket_totals *new = &trial->end.flows[index].totals[side];
    struct drops drops = {
        .ever = true, .measured = true, .uneven = true, .share = socket_totals_loss(old, new)};
    const uint32_t writer = flow->ends[side].node;
    const uint32_t reader = flow->ends[!side].node;
    if (!trial->network ||
        (flow_is_tcp(flow->spec) && (hosts_dropped[writer] || hosts_dropped[reader])))
        return drops;

    const struct way there = count_way(trial, writer, reader);
    const struct way back = count_way(trial, reader, writer);
    drops.ever = there.ever || there.hidden || back.ever || back.hidden;
    drops.measured = there.dropped + back.dropped > 0 || there.hidden || back.hidden;
    drops.uneven = there.uneven || (back.uneven && flow_traits(flow->spec)->echo);
    if (there.hidden || there.miscounted)
        return drops;
    drops.counted = !there.shared;
    if (drops.counted)
        drops.share = there.share;
    else if (drops.share > 0)
        drops.share = fmin(
            drops.share, there.dropped / (double)(new->data_segments_out - old->data_segments_out));
    return drops;
}

/* The longest that a datagram still on that way can have been on it. */
static int64_t longest_crossing_ns(const struct trial *trial, uint32_t from, uint32_t to,
                                   int64_t time_ns, bool *reorders)
{
    const struct case_spec *spec = trial->plan.spec;
    int64_t crossing_ns = 0;
    ROUTE_FOREACH (trial->routes, spec, from, to, i) {
        const struct link_record *record = &trial->links->links[i];
        crossing_ns += schedule_max_delay_ns(&spec->links[i], time_ns);
        crossing_ns += record->shaped ? MAX(time_ns - record->cleared_ns, 0) : 0;
        *reorders |= spec->links[i].reorder > 0;
    }
    return crossing_ns;
}

/* Those still on the way are not lost: one is due once a later one has come, or it is overdue. */
void drops_count_datagrams(struct trial *trial, size_t index, struct snapshot *at)
{
    struct flow *flow = &trial->flows[index];
    const struct flow_spec *spec = flow->spec;
    struct flow_view *view = &at->flows[index];
    const uint64_t sent = view->written_bytes[SIDE_SENDER] / spec->bytes;
    if (!sent)
        return;
    bool reorders = false;
    int64_t time_ns = at->time_ns;
    int64_t crossing_ns = longest_crossing_ns(trial, spec->from, spec->to, time_ns, &reorders);
    if (flow_traits(spec)->echo) {
        crossing_ns += longest_crossing_ns(trial, spec->to, spec->from, time_ns, &reorders);
        time_ns = MIN(time_ns, spec->stop_ns); /* after which nothing listens for echoes */
    }
    const int64_t sent_by_ns = trial->origin_ns + time_ns - flow->latest_send_ns - READING_NS -
                               MAX(crossing_ns, flow->slowest_datagram_ns * 5 / 4);
    const double overdue =
        floor((double)(sent_by_ns - flow->started_ns) / flow_datagram_gap_ns(spec)) + 1;
    const uint64_t due = (uint64_t)fmax(fmin(overdue, (double)sent),
                                        (double)trial->begin.flows[index].datagrams_due);

    pthread_mutex_lock(&flow->lock);
    flow->datagrams_due = view->datagrams_due = reorders ? due : MAX(due, flow->datagrams.highest);
    view->datagrams_lost = datagram_log_missing(&flow->datagrams, view->datagrams_due);
    pthread_mutex_unlock(&flow->lock);
}
