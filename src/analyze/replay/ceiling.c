#include "analyze/replay/parts.h"

#include "link/schedule.h"

#include <stdlib.h>

#define TIMESTAMP_OPTION_BYTES 12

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
        .oversize_drops = new->oversize_drops - old->oversize_drops,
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

/* Within `steady`, the link's schedule does not change. */
static double alone_bps(const struct replay *replay, const struct flow_replay *flow, uint32_t link,
                        struct period steady)
{
    const struct link_spec *spec = &replay->spec.links[link];
    const struct link_state state = schedule_state(spec, steady.from_ns);
    const double rate_bps =
        state.loss < 1 ? schedule_rate_bps(spec, &state, steady.from_ns, steady.to_ns) : 0;
    return ceiling_of_link(&replay->spec, link, rate_bps,
                           &flow->last_open[flow_writer(flow->spec)]);
}

/* `taken` is the share of each link that other flows have; it may be NULL. */
static double room_bps(const struct replay *replay, const struct flow_replay *flow,
                       struct period steady, const double *taken)
{
    double least_bps = INFINITY;
    DATA_LINKS_FOREACH (replay, flow->spec, link)
        least_bps = fmin(least_bps, alone_bps(replay, flow, link, steady) *
                                        (taken ? fmax(1 - taken[link], 0) : 1));
    return least_bps;
}

static double share_of(struct period part, struct period whole)
{
    return (double)(part.to_ns - part.from_ns) / (double)(whole.to_ns - whole.from_ns);
}

struct flow_path path_of_flow(const struct replay *replay, const struct flow_replay *flow,
                              struct period period, double least_rtt_s)
{
    struct flow_path path = {period.from_ns < period.to_ns ? 0 : NAN, .bdp_bytes = NAN};
    for (struct period steady = period; steady.from_ns < period.to_ns;
         steady.from_ns = steady.to_ns) {
        const struct route_state state =
            routes_state(replay->routes, flow->spec->from, flow->spec->to, steady.from_ns);
        steady.to_ns = MIN(state.until_ns, period.to_ns);
        const double rate_bps = room_bps(replay, flow, steady, NULL);
        const double rtt_s = replay->recording->setup.real_path ? 0 : seconds_of(state.rtt_ns);
        path.ceiling_bps += rate_bps * share_of(steady, period);
        path.bdp_bytes = fmax(path.bdp_bytes, rate_bps / 8 * fmax(least_rtt_s, rtt_s));
        path.idle_rtt_s += rtt_s * share_of(steady, period);
    }
    path.bdp_bytes = finite_or_nan(path.bdp_bytes);
    return path;
}

struct claim {
    const struct flow_replay *flow;
    struct period period;
    size_t rivals;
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

/* Each stream in turn takes all the room on its way, and leaves none to the next on that way. */
static double fill_bps(const struct replay *replay, const struct claim *claims, size_t count,
                       struct period steady)
{
    AUTO_FREE double *taken = xcalloc(replay->spec.link_count, sizeof *taken);
    double total_bps = 0;
    const struct flow_spec *last = NULL;
    for (const struct claim *claim = claims; claim < claims + count; claim++) {
        const struct flow_spec *own = claim->flow->spec;
        if (steady.from_ns < claim->period.from_ns || steady.from_ns >= claim->period.to_ns ||
            (last && last->from == own->from && last->to == own->to))
            continue;
        last = own;
        const double rate_bps = room_bps(replay, claim->flow, steady, taken);
        total_bps += rate_bps;
        DATA_LINKS_FOREACH (replay, own, link)
            taken[link] += fmax(rate_bps / alone_bps(replay, claim->flow, link, steady), 0);
    }
    return total_bps;
}

/* Those in fewest others' way go first. */
double ceiling_of_streams(const struct replay *replay, struct period period, bool while_sending)
{
    const struct case_spec *spec = &replay->spec;
    AUTO_FREE struct claim *claims = xcalloc(spec->flow_count, sizeof *claims);
    size_t count = 0;
    LIST_EACH (flow, &replay->flows) {
        if (!flow_is_tcp(flow->spec) || flow_traits(flow->spec)->request_response)
            continue;
        struct claim *claim = &claims[count++];
        const size_t index = (size_t)(flow - replay->flows.items);
        *claim = (struct claim){flow, while_sending ? period_of_flow(replay, index) : period, 0,
                                path_of_flow(replay, flow, period, 0).ceiling_bps};
        DATA_LINKS_FOREACH (replay, flow->spec, link)
            claim->rivals += MAX(replay->links[link].flows, 1) - 1;
    }
    qsort(claims, count, sizeof *claims, by_rivals);

    double mean_bps = count ? 0 : NAN;
    for (struct period steady = period; steady.from_ns < period.to_ns;
         steady.from_ns = steady.to_ns) {
        steady.to_ns = period.to_ns;
        for (size_t link = 0; link < spec->link_count; link++)
            steady.to_ns =
                MIN(steady.to_ns, schedule_state(&spec->links[link], steady.from_ns).until_ns);
        for (const struct claim *claim = claims; claim < claims + count; claim++) {
            const struct period own = claim->period;
            if (own.to_ns > steady.from_ns)
                steady.to_ns =
                    MIN(steady.to_ns, own.from_ns > steady.from_ns ? own.from_ns : own.to_ns);
        }
        mean_bps += fill_bps(replay, claims, count, steady) * share_of(steady, period);
    }
    return mean_bps;
}
