#include "analyze/replay/parts.h"

#include "base/clock.h"
#include "link/schedule.h"

#include <math.h>
#include <stdlib.h>

#define TIMESTAMP_OPTION_BYTES 12

struct period replay_interval(const struct replay *replay)
{
    return (struct period){replay->recording->begin.time_ns, replay->recording->end.time_ns};
}

struct link_stats link_growth(const struct replay *replay, uint32_t link)
{
    const struct link_stats *old = &replay->recording->begin.links[link];
    const struct link_stats *new = &replay->recording->end.links[link];
    return (struct link_stats){
        .packets = new->packets - old->packets,
        .bytes = new->bytes - old->bytes,
        .queue_drops = new->queue_drops - old->queue_drops,
        .loss_drops = new->loss_drops - old->loss_drops,
        .policer_drops = new->policer_drops - old->policer_drops,
        .ecn_marks = new->ecn_marks - old->ecn_marks,
        .capacity_bytes = new->capacity_bytes - old->capacity_bytes,
    };
}

/* The engine gives the capacity at the instants of its counts. For others the schedule does. */
double link_utilization(const struct replay *replay, uint32_t link, struct period period)
{
    const struct link_stats growth = link_growth(replay, link);
    double capacity = growth.capacity_bytes;
    if (period.to_ns < replay_interval(replay).to_ns && capacity > 0)
        capacity =
            fmax((double)growth.bytes, schedule_capacity_bytes(&replay->spec.links[link],
                                                               period.from_ns, period.to_ns, 0));
    return capacity > 0 ? (double)growth.bytes / capacity : NAN;
}

double link_rate_bps(const struct replay *replay, uint32_t link)
{
    const struct link_spec *spec = &replay->spec.links[link];
    if (!link_spec_rate_varies(spec))
        return spec->rate_bps ? (double)spec->rate_bps : NAN;
    return 8 * link_growth(replay, link).capacity_bytes / period_length_s(replay_interval(replay));
}

/* The rate less what Ethernet, IP and TCP add to each segment of the size that was agreed. */
double ceiling_of_link(const struct case_spec *spec, uint32_t link, double rate_bps,
                       const struct socket_sample *writer)
{
    const struct link_spec *own = &spec->links[link];
    const bool known = writer->phase != SOCKET_ABSENT;
    const double headers =
        (spec->ipv6 ? 60 : 40) + (!known || writer->timestamps ? TIMESTAMP_OPTION_BYTES : 0);
    const double payload = known ? writer->mss_bytes : own->mtu - headers;
    const double allowed_bps =
        fmin(rate_bps, own->policer_rate_bps ? (double)own->policer_rate_bps : INFINITY);
    return allowed_bps * payload / (payload + headers + 14);
}

#define DATA_LINKS_FOREACH(replay, index, link)                                        \
    ROUTE_FOREACH ((replay)->routes, &(replay)->spec, data_node(replay, index, false), \
                   data_node(replay, index, true), link)

static uint32_t data_node(const struct replay *replay, size_t index, bool reads)
{
    const struct flow_spec *flow = &replay->spec.flows[index];
    return flow_node(flow, flow_writer(flow) ^ reads);
}

/* Within `steady`, the link's schedule does not change. */
static double alone_bps(const struct replay *replay, size_t index, uint32_t link,
                        struct period steady)
{
    const struct flow_replay *flow = &replay->flows[index];
    const struct link_spec *spec = &replay->spec.links[link];
    const struct link_state state = schedule_state(spec, steady.from_ns);
    const double rate_bps =
        state.loss < 1 ? schedule_rate_bps(spec, &state, steady.from_ns, steady.to_ns) : 0;
    return ceiling_of_link(&replay->spec, link, rate_bps,
                           &flow->last_open[flow_writer(flow->spec)]);
}

/* `taken` is the share of each link that other flows have; it may be NULL. */
static double room_bps(const struct replay *replay, size_t index, struct period steady,
                       const double *taken)
{
    double least_bps = INFINITY;
    DATA_LINKS_FOREACH (replay, index, link)
        least_bps = fmin(least_bps, alone_bps(replay, index, link, steady) *
                                        (taken ? fmax(1 - taken[link], 0) : 1));
    return least_bps;
}

static double share_of(struct period part, struct period whole)
{
    return (double)(part.to_ns - part.from_ns) / (double)(whole.to_ns - whole.from_ns);
}

double ceiling_of_flow(const struct replay *replay, size_t index, struct period period)
{
    const struct flow_spec *flow = &replay->spec.flows[index];
    double mean_bps = period.from_ns < period.to_ns ? 0 : NAN;
    for (struct period steady = period; steady.from_ns < period.to_ns;
         steady.from_ns = steady.to_ns) {
        steady.to_ns =
            MIN(routes_state(replay->routes, flow->from, flow->to, steady.from_ns).until_ns,
                period.to_ns);
        mean_bps += room_bps(replay, index, steady, NULL) * share_of(steady, period);
    }
    return mean_bps;
}

double ceiling_bdp_bytes(const struct replay *replay, size_t index, struct period period,
                         double least_rtt_s)
{
    const struct flow_spec *flow = &replay->spec.flows[index];
    double most_bytes = NAN;
    for (struct period steady = period; steady.from_ns < period.to_ns;
         steady.from_ns = steady.to_ns) {
        const struct route_state state =
            routes_state(replay->routes, flow->from, flow->to, steady.from_ns);
        steady.to_ns = MIN(state.until_ns, period.to_ns);
        const double rtt_s =
            fmax(least_rtt_s, replay->recording->setup.real_path ? 0 : seconds_of(state.rtt_ns));
        most_bytes = fmax(most_bytes, room_bps(replay, index, steady, NULL) / 8 * rtt_s);
    }
    return isfinite(most_bytes) ? most_bytes : NAN;
}

struct claim {
    size_t flow, rivals;
    double alone_bps;
};

static int by_rivals(const void *one, const void *other)
{
    const struct claim *a = one;
    const struct claim *b = other;
    if (a->rivals != b->rivals)
        return a->rivals < b->rivals ? -1 : 1;
    if (a->alone_bps != b->alone_bps)
        return a->alone_bps > b->alone_bps ? -1 : 1;
    return a->flow < b->flow ? -1 : 1;
}

/* Each stream in turn takes all the room on its way. */
static double fill_bps(const struct replay *replay, const struct claim *claims, size_t count,
                       struct period steady)
{
    AUTO_FREE double *taken = xcalloc(replay->spec.link_count, sizeof *taken);
    double total_bps = 0;
    for (const struct claim *claim = claims; claim < claims + count; claim++) {
        const double rate_bps = room_bps(replay, claim->flow, steady, taken);
        total_bps += rate_bps;
        DATA_LINKS_FOREACH (replay, claim->flow, link)
            taken[link] += fmax(rate_bps / alone_bps(replay, claim->flow, link, steady), 0);
    }
    return total_bps;
}

/* Those in fewest others' way go first. */
double ceiling_of_streams(const struct replay *replay, struct period period)
{
    const struct case_spec *spec = &replay->spec;
    AUTO_FREE struct claim *claims = xcalloc(spec->flow_count, sizeof *claims);
    size_t count = 0;
    for (size_t i = 0; i < spec->flow_count; i++) {
        if (!flow_is_tcp(&spec->flows[i]) || flow_traits(&spec->flows[i])->request_response)
            continue;
        struct claim *claim = &claims[count++];
        *claim = (struct claim){i, 0, ceiling_of_flow(replay, i, period)};
        DATA_LINKS_FOREACH (replay, i, link)
            claim->rivals += MAX(replay->links->links[link].flows, 1) - 1;
    }
    qsort(claims, count, sizeof *claims, by_rivals);

    double mean_bps = count ? 0 : NAN;
    for (struct period steady = period; steady.from_ns < period.to_ns;
         steady.from_ns = steady.to_ns) {
        steady.to_ns = period.to_ns;
        for (size_t link = 0; link < spec->link_count; link++)
            steady.to_ns =
                MIN(steady.to_ns, schedule_state(&spec->links[link], steady.from_ns).until_ns);
        mean_bps += fill_bps(replay, claims, count, steady) * share_of(steady, period);
    }
    return mean_bps;
}
