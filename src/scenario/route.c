#include "scenario/route.h"

#include "base/clock.h"
#include "base/random.h"

#include <stdlib.h>

#define UNREACHED (UINT64_MAX / 2)

struct routes {
    const struct case_spec *spec;
    uint32_t *next; /* [from * node_count + to] */
};

/*
 * One hop, and a fixed arbitrary tie-breaker. No two ways then cost the same, so the cheapest is
 * the same from either end and from every router along it.
 */
static uint64_t link_cost(size_t link)
{
    struct random random = random_stream(0, link / 2);
    return (UINT64_C(1) << 52) + (random_next(&random) >> 24);
}

static void try_via(struct routes *routes, uint64_t *cost, size_t via)
{
    const size_t n = routes->spec->node_count;
    for (size_t from = 0; from < n; from++)
        for (size_t to = 0; to < n; to++)
            if (cost[from * n + via] + cost[via * n + to] < cost[from * n + to]) {
                cost[from * n + to] = cost[from * n + via] + cost[via * n + to];
                routes->next[from * n + to] = routes->next[from * n + via];
            }
}

/* Floyd and Warshall's algorithm, passing through routers only. */
struct routes *routes_create(const struct case_spec *spec)
{
    const size_t n = spec->node_count;
    struct routes *routes = xcalloc(1, sizeof *routes);
    *routes = (struct routes){spec, xcalloc(n * n, sizeof *routes->next)};
    AUTO_FREE uint64_t *cost = xcalloc(n * n, sizeof *cost);
    for (size_t from = 0; from < n; from++)
        for (size_t to = 0; to < n; to++) {
            cost[from * n + to] = from == to ? 0 : UNREACHED;
            routes->next[from * n + to] = NO_LINK;
        }
    for (uint32_t i = 0; i < spec->link_count; i++) {
        const size_t at = spec->links[i].from * n + spec->links[i].to;
        cost[at] = link_cost(i);
        routes->next[at] = i;
    }
    for (size_t via = 0; via < n; via++)
        if (spec->nodes[via].router)
            try_via(routes, cost, via);
    return routes;
}

void routes_free(struct routes *routes)
{
    free(routes->next);
    free(routes);
}

uint32_t routes_next_link(const struct routes *routes, uint32_t from, uint32_t to)
{
    return routes->next[from * routes->spec->node_count + to];
}

static double mean_burst_loss(const struct burst_loss *burst)
{
    if (burst->enter == 0)
        return 0;
    const double bad = burst->enter / (burst->enter + burst->leave);
    return bad * burst->loss_bad + (1 - bad) * burst->loss_good;
}

struct route_state routes_state(const struct routes *routes, uint32_t from, uint32_t to,
                                int64_t time_ns)
{
    const struct link_spec *links = routes->spec->links;
    struct route_state state = {.until_ns = NEVER};
    ROUTE_FOREACH (routes, routes->spec, from, to, i) {
        const struct link_state there = schedule_state(&links[i], time_ns);
        const struct link_state back = schedule_state(&links[i ^ 1], time_ns);
        state.rtt_ns += there.delay_ns + back.delay_ns;
        state.loss += (1 - state.loss) * there.loss;
        state.loss += (1 - state.loss) * links[i].corrupt;
        state.loss += (1 - state.loss) * mean_burst_loss(&links[i].burst_loss);
        state.down |= there.loss == 1 || back.loss == 1;
        state.until_ns = MIN(state.until_ns, MIN(there.until_ns, back.until_ns));
    }
    return state;
}

struct route_summary routes_summarize(const struct routes *routes, uint32_t from, uint32_t to)
{
    const struct route_state first = routes_state(routes, from, to, -1);
    struct route_summary summary = {.bottleneck = routes_next_link(routes, from, to),
                                    .rtt_ns = first.rtt_ns,
                                    .loss = first.loss};
    ROUTE_FOREACH (routes, routes->spec, from, to, i) {
        const struct link_spec *link = &routes->spec->links[i];
        double rate_bps = link_spec_mean_rate_bps(link);
        if (link->policer_rate_bps && (rate_bps == 0 || link->policer_rate_bps < rate_bps))
            rate_bps = link->policer_rate_bps;
        if (rate_bps > 0 && (summary.rate_bps == 0 || rate_bps < summary.rate_bps)) {
            summary.rate_bps = rate_bps;
            summary.bottleneck = i;
        }
        summary.mtu = summary.mtu ? MIN(summary.mtu, link->mtu) : link->mtu;
    }
    summary.mtu = MIN(summary.mtu, routes->spec->nodes[from].mtu ?: UINT32_MAX);
    summary.mtu = MIN(summary.mtu, routes->spec->nodes[to].mtu ?: UINT32_MAX);
    return summary;
}
