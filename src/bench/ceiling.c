#include "bench/ceiling.h"

#include "link/schedule.h"

#include <math.h>
#include <stdlib.h>

#define TIMESTAMP_OPTION_BYTES 12

static double capacity_bytes(const struct trial *trial, uint32_t link)
{
    return trial->end.links[link].capacity_bytes - trial->begin.links[link].capacity_bytes;
}

double trial_link_utilization(const struct trial *trial, uint32_t link)
{
    const double carried = (double)(trial->end.links[link].bytes - trial->begin.links[link].bytes);
    return capacity_bytes(trial, link) > 0 ? carried / capacity_bytes(trial, link) : NAN;
}

double trial_link_rate_bps(const struct trial *trial, uint32_t link)
{
    const struct link_spec *spec = &trial->plan.spec->links[link];
    if (!link_spec_rate_varies(spec))
        return spec->rate_bps ? (double)spec->rate_bps : NAN;
    return 8 * capacity_bytes(trial, link) / seconds_of(trial->end.time_ns - trial->begin.time_ns);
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

#define DATA_LINKS_FOREACH(trial, index, link)                                          \
    ROUTE_FOREACH ((trial)->routes, (trial)->plan.spec, data_node(trial, index, false), \
                   data_node(trial, index, true), link)

static uint32_t data_node(const struct trial *trial, size_t index, bool reads)
{
    const struct flow *flow = &trial->flows[index];
    return flow->ends[flow_writer(flow->spec) ^ reads].node;
}

/* Within `steady`, the link's schedule does not change. */
static double alone_bps(const struct trial *trial, size_t index, uint32_t link,
                        struct period steady)
{
    const struct flow_watch *watch = &trial->watches[index];
    const struct link_spec *spec = &trial->plan.spec->links[link];
    const struct link_state state = schedule_state(spec, steady.from_ns);
    const double rate_bps =
        state.loss < 1 ? schedule_rate_bps(spec, &state, steady.from_ns, steady.to_ns) : 0;
    return ceiling_of_link(trial->plan.spec, link, rate_bps,
                           &watch->last_open[flow_writer(watch->flow->spec)]);
}

/* `taken` is the share of each link that other flows have; it may be NULL. */
static double room_bps(const struct trial *trial, size_t index, struct period steady,
                       const double *taken)
{
    double least_bps = INFINITY;
    DATA_LINKS_FOREACH (trial, index, link)
        least_bps = fmin(least_bps, alone_bps(trial, index, link, steady) *
                                        (taken ? fmax(1 - taken[link], 0) : 1));
    return least_bps;
}

static double share_of(struct period part, struct period whole)
{
    return (double)(part.to_ns - part.from_ns) / (double)(whole.to_ns - whole.from_ns);
}

double ceiling_of_flow(const struct trial *trial, size_t index, struct period period)
{
    const struct flow_spec *flow = trial->flows[index].spec;
    double mean_bps = period.from_ns < period.to_ns ? 0 : NAN;
    for (struct period steady = period; steady.from_ns < period.to_ns;
         steady.from_ns = steady.to_ns) {
        steady.to_ns =
            MIN(routes_state(trial->routes, flow->from, flow->to, steady.from_ns).until_ns,
                period.to_ns);
        mean_bps += room_bps(trial, index, steady, NULL) * share_of(steady, period);
    }
    return mean_bps;
}

double ceiling_bdp_bytes(const struct trial *trial, size_t index, struct period period,
                         double least_rtt_s)
{
    const struct flow_spec *flow = trial->flows[index].spec;
    double most_bytes = NAN;
    for (struct period steady = period; steady.from_ns < period.to_ns;
         steady.from_ns = steady.to_ns) {
        const struct route_state state =
            routes_state(trial->routes, flow->from, flow->to, steady.from_ns);
        steady.to_ns = MIN(state.until_ns, period.to_ns);
        const double rtt_s = fmax(least_rtt_s, trial->network ? seconds_of(state.rtt_ns) : 0);
        most_bytes = fmax(most_bytes, room_bps(trial, index, steady, NULL) / 8 * rtt_s);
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
static double fill_bps(const struct trial *trial, const struct claim *claims, size_t count,
                       struct period steady)
{
    AUTO_FREE double *taken = xcalloc(trial->plan.spec->link_count, sizeof *taken);
    double total_bps = 0;
    for (const struct claim *claim = claims; claim < claims + count; claim++) {
        const double rate_bps = room_bps(trial, claim->flow, steady, taken);
        total_bps += rate_bps;
        DATA_LINKS_FOREACH (trial, claim->flow, link)
            taken[link] += fmax(rate_bps / alone_bps(trial, claim->flow, link, steady), 0);
    }
    return total_bps;
}

/* Those in fewest others' way go first. */
double ceiling_of_streams(const struct trial *trial, struct period period)
{
    const struct case_spec *spec = trial->plan.spec;
    AUTO_FREE struct claim *claims = xcalloc(spec->flow_count, sizeof *claims);
    size_t count = 0;
    for (size_t i = 0; i < spec->flow_count; i++) {
        if (!flow_is_tcp(&spec->flows[i]) || flow_traits(&spec->flows[i])->request_response)
            continue;
        struct claim *claim = &claims[count++];
        *claim = (struct claim){i, 0, ceiling_of_flow(trial, i, period)};
        DATA_LINKS_FOREACH (trial, i, link)
            claim->rivals += MAX(trial->links->links[link].flows, 1) - 1;
    }
    qsort(claims, count, sizeof *claims, by_rivals);

    double mean_bps = count ? 0 : NAN;
    for (struct period steady = period; steady.from_ns < period.to_ns;
         steady.from_ns = steady.to_ns) {
        steady.to_ns = period.to_ns;
        for (size_t link = 0; link < spec->link_count; link++)
            steady.to_ns =
                MIN(steady.to_ns, schedule_state(&spec->links[link], steady.from_ns).until_ns);
        mean_bps += fill_bps(trial, claims, count, steady) * share_of(steady, period);
    }
    return mean_bps;
}
