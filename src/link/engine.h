/* What the link engines have in common, as the layers above see it. */
#pragma once

#include "base/lateness.h"
#include "base/reference.h"
#include "model/enums.h"

struct link_options {
    enum link_engine engine; /* ENGINE_AUTO only until link_choose_engine */
    uint64_t seed;
    bool counted_clock;   /* timers are exact, and spinning would be counted as work */
    bool time_deliveries; /* see network_cpu_ns */
    bool other_programs;  /* make the sockets, which so get the hosts' defaults */
    bool rings; /* the relay receives as it would without privilege under a small rmem_max */
    struct reference *references; /* for each node, to time after delivering to it; or NULL */
};

/* One direction of a link since it was built. Packets and bytes are as on the wire. */
struct link_stats {
    uint64_t packets, bytes; /* whose turn at the bottleneck has come */
    uint64_t queue_drops;    /* by a full queue or its discipline */
    uint64_t loss_drops;     /* planned: random, burst and exact loss, outages */
    uint64_t policer_drops;
    uint64_t ecn_marks;
    uint64_t backlog_bytes; /* waiting at the bottleneck now, not those in flight */
    double capacity_bytes;  /* what it could have carried, by rate, schedule or trace; else 0 */
};

/* All links together since they were built. */
struct link_health {
    uint64_t unplanned_drops; /* by full rings, backlogs and interfaces: not the scenario's */
    uint64_t deliveries;      /* packets whose lateness is known; netem knows none */
    int64_t late_sum_ns;      /* how long after their time those were delivered */
    int64_t late_max_ns;      /* the worst since the last call */
    struct lateness lateness; /* of each of them */
    int64_t busy_ns;          /* time that the engine's busiest thread was at work, not waiting */
};

/*
 * Settles options->engine for a set of cases, so that one engine serves a whole report: netem where
 * the kernel has it and it can do all that they ask, or else the relay. Where the engine asked for,
 * or both, cannot, it fails with STATUS_UNSUPPORTED and names the feature and the remedy. A netem
 * that takes no seed is passed over where a link is random, unless the clock is counted: such a
 * guest's own generator is seeded. Call sandbox_enter first.
 */
bool link_choose_engine(const struct case_spec *const *specs, size_t count,
                        struct link_options *options, struct error *err);
