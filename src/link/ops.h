/* What an engine offers to the layer that builds networks. */
#pragma once

#include "link/engine.h"
#include "link/netns.h"

#define MAX_HOPS 4

/* Where one direction of a link crosses the middlebox. All are zero for a plain wire. */
struct link_site {
    struct device entry;          /* its packets come in here */
    struct device exit;           /* and go out here */
    struct device hops[MAX_HOPS]; /* out of each middlebox in turn; the last is `exit` */
};

struct link_engine_ops {
    /* The kernel forwards in a middlebox namespace for each link; otherwise all links share one. */
    bool in_kernel;

    /* Whether it can do all that the case asks, on this kernel. It may change `scratch`. */
    bool (*can_run)(const struct case_spec *spec, struct netns *scratch, struct error *err);

    /*
     * Borrows `spec` and `sites`, one for each link. Call in the shared middlebox namespace, if
     * any. The rest are as their namesakes in topo/network.h, and `health` gets a zeroed struct.
     */
    void *(*create)(const struct case_spec *spec, const struct link_options *options,
                    const struct link_site *sites, struct error *err);
    void (*free)(void *engine);
    void (*start)(void *engine, int64_t origin_ns);
    bool (*stats)(void *engine, uint32_t link, struct link_stats *out, struct error *err);
    bool (*health)(void *engine, struct link_health *out, struct error *err);
    int64_t (*cpu_ns)(const void *engine, int64_t *node_ns);
    void (*add_notes)(const void *engine, struct blob *notes); /* may be NULL */
};

extern const struct link_engine_ops netem_ops, relay_ops;

const struct link_engine_ops *link_engine_ops(enum link_engine engine);

/* No rate, delay or impairment in this direction. */
bool link_is_plain(const struct link_spec *link);
bool link_is_random(const struct link_spec *link);
/* The middlebox namespaces that the qdiscs of a direction take, up to MAX_HOPS. */
uint32_t netem_hop_count(const struct link_spec *link);
/* The most segments that an offloaded packet may hold and still fit every queue and policer. */
uint32_t link_offload_segments(const struct case_spec *spec);
/* Each direction of each link has a seed of its own. */
uint64_t link_seed(const struct link_options *options, uint32_t link);
