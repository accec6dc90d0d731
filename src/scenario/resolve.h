/* The steps of case_spec_parse. Each reads a clean document and adds to the spec. */
#pragma once

#include "scenario/internal.h"
#include "scenario/route.h"

/* The hosts that a link's `count` made; they lie together among the nodes. */
struct host_group {
    const char *name;
    uint32_t first, count;
};

/* Where a pair of links came from. */
struct link_origin {
    const json_t *object, *reverse;
    char where[40];
    struct queue_size queues[2];
};

struct resolver {
    struct arena *arena;
    json_t *document;
    struct scenario_keys keys;
    struct case_spec *spec;
    struct host_group groups[MAX_HOSTS];
    size_t group_count;
    struct link_origin origins[MAX_LINKS]; /* for links[2 * i] and the way back */
    struct routes *routes;
};

/* topology.c: the nodes and the links, from `path` or `topology`. */
bool resolve_topology(struct resolver *resolver, struct error *err);
/* A group by that name, or a host as a group of one. */
bool resolve_hosts_named(const struct resolver *resolver, const char *name,
                         struct host_group *hosts, struct error *err);

/* hosts.c: sysctls, module parameters and each host's own settings. */
bool resolve_settings(const struct resolver *resolver, struct error *err);
/* After those: sets one that the host has not. It keeps the texts. */
void resolve_default_sysctl(const struct resolver *resolver, uint32_t host, const char *name,
                            const char *value);

/* links.c: both directions of a link, but for their ends and queues. */
bool resolve_link(struct arena *arena, struct link_spec pair[2], struct link_origin *origin,
                  struct error *err);
/* The queues come last, because a BDP depends on the round trips of the flows. */
bool resolve_queues(const struct resolver *resolver, struct error *err);

/* schedule.c: the steps of both directions, whose first states are set. */
bool resolve_schedule(struct arena *arena, struct link_spec pair[2], const struct link_keys *link,
                      const struct link_keys *reverse, const char *where, struct error *err);

/* flows.c */
bool resolve_flows(const struct resolver *resolver, struct error *err);

/* decide.c */
bool resolve_decide(const struct resolver *resolver, struct error *err);
