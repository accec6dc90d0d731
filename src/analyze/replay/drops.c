/*
 * A retransmission proves no loss: reordering, a sudden delay or a long first round trip sets one
 * off as well. So TCP's view is held to what the links counted.
 */
#include "analyze/replay/parts.h"

/* One direction of a flow's way. */
struct way {
    double dropped, share; /* in the measured time */
    bool ever, uneven;
    bool hidden, miscounted; /* it may lose more than it counts */
    bool shared;
};

static struct way count_way(const struct replay *replay, uint32_t from, uint32_t to)
{
    const struct case_spec *spec = &replay->spec;
    const uint32_t first_link = routes_next_link(replay->routes, from, to);
    struct way way = {0};
    ROUTE_FOREACH (replay->routes, spec, from, to, i) {
        const struct link_spec *link = &spec->links[i];
        const struct link_stats growth = link_growth(replay, i);
        const double dropped = (double)link_stats_drops(&growth);
        const double passed = (double)growth.packets / (1 + link->duplicate);
        way.dropped += dropped;
        way.share += dropped > 0 ? (1 - way.share) * dropped / (dropped + passed) : 0;
        way.ever |= link_stats_drops(&replay->recording->end.links[i]) > 0;
        way.uneven |= dropped > (link_spec_loss_varies(link) ? 0 : (double)growth.loss_drops);
        way.hidden |= link_spec_hides_drops(link) || link->mtu < spec->links[first_link].mtu;
        way.miscounted |=
            dropped > 0 && link->offload && replay->recording->setup.engine == ENGINE_NETEM;
        way.shared |= replay->links[i].users > 1;
    }
    return way;
}

struct drops drops_of_flow(const struct replay *replay, size_t index, const bool *hosts_dropped)
{
    const struct flow_spec *flow = &replay->spec.flows[index];
    const enum side side = flow_writer(flow);
    const struct socket_totals *old = &replay->recording->begin.flows[index].totals[side];
    const struct socket_totals *new = &replay->recording->end.flows[index].totals[side];
    struct drops drops = {
        .ever = true, .measured = true, .uneven = true, .share = socket_totals_loss(old, new)};
    const uint32_t writer = writing_node(flow);
    const uint32_t reader = reading_node(flow);
    if (replay->recording->setup.real_path ||
        (flow_is_tcp(flow) && (hosts_dropped[writer] || hosts_dropped[reader])))
        return drops;

    const struct way there = count_way(replay, writer, reader);
    const struct way back = count_way(replay, reader, writer);
    drops.ever = there.ever || there.hidden || back.ever || back.hidden;
    drops.measured = there.dropped + back.dropped > 0 || there.hidden || back.hidden;
    drops.uneven = there.uneven || (back.uneven && flow_traits(flow)->echo);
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
