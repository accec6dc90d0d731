/*
 * What key_store makes of each kind of object in a clean scenario. A json_t is the value as it was
 * written, or NULL if the key is left out; it and the texts are borrowed from the document. A spec
 * comes first in its struct, so that a row of the table may name a field of either.
 */
#pragma once

#include "scenario/case.h"

struct scenario_keys {
    struct case_spec spec;
    const char *name, *description, *trace_folder;
    uint64_t seed;
    uint32_t repeat, cases_per_boot;
    json_t *path, *routers, *links; /* the last two are those of `topology` */
    json_t *sysctl, *hosts, *module_params, *flows;
    json_t *variants, *sweep, *figures, *decide, *expect;
};

struct queue_size {
    enum {
        QUEUE_BYTES,
        QUEUE_PACKETS,
        QUEUE_BDPS
    } unit;
    double number;
};

/* `path`, an entry of topology.links, or the `reverse` of either. */
struct link_keys {
    struct link_spec spec;
    const char *from, *to;
    uint32_t count;
    int64_t rtt_ns;
    struct queue_size queue;
    json_t *rate, *jitter, *drop, *late, *trace, *schedule, *schedule_period, *reverse;
};

struct step_keys {
    struct link_step spec;
    int64_t rtt_ns;
    json_t *rate, *rtt, *loss, *outage;
};

struct host_keys {
    struct node_spec spec;
    json_t *sysctl;
};

struct flow_keys {
    struct flow_spec spec;
    const char *from, *to;
    uint32_t count;
    int64_t stagger_ns, think_ns;
    json_t *cc;
};

/* An entry of `expect`, or its `relative_to`. */
struct expectation_keys {
    const char *description;
    bool optional;
    json_t *variant, *where, *flow, *metric, *cause, *scaling, *min, *max, *relative_to;
};
