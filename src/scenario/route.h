/* The way through a case's links: fewest hops, by way of routers only, the same both ways. */
#pragma once

#include "scenario/case.h"

#define NO_LINK UINT32_MAX

struct routes;

struct routes *routes_create(const struct case_spec *spec);
void routes_free(struct routes *routes);
DEFINE_AUTO(routes)

/* The link that leaves `from` for `to`; NO_LINK when they are one node or are not connected. */
uint32_t routes_next_link(const struct routes *routes, uint32_t from, uint32_t to);

/* What a flow meets on its way, before any schedule changes it. */
struct route_summary {
    uint32_t bottleneck; /* the link of least rate, or the first where none is shaped; NO_LINK on
                            loopback */
    double rate_bps;     /* its rate: a trace's mean, a policer's if lower; 0 when unshaped */
    int64_t rtt_ns;      /* idle, there and back */
    double loss;  /* mean probability of a planned loss on the way there, corruption included */
    uint32_t mtu; /* the least */
};

struct route_summary routes_summarize(const struct routes *routes, uint32_t from, uint32_t to);

/* The same at one moment of the links' schedules, counted from the start of the flows. */
struct route_state {
    int64_t rtt_ns;
    double loss;
    bool down;        /* every packet is lost, one way or the other */
    int64_t until_ns; /* the next change, or NEVER */
};

struct route_state routes_state(const struct routes *routes, uint32_t from, uint32_t to,
                                int64_t time_ns);

/* Each link from one node to another, in turn. */
#define ROUTE_FOREACH(routes, spec, source, target, link)                             \
    for (uint32_t link = routes_next_link(routes, source, target); (link) != NO_LINK; \
         (link) = routes_next_link(routes, (spec)->links[link].to, target))
