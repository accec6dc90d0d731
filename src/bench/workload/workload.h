/* What each type of flow does. Its traits are in scenario/workload.h. */
#pragma once

#include "bench/tap.h"
#include "bench/worker.h"

struct workload {
    /* In the receiver's namespace, before any worker runs: get ready for the sender. */
    bool (*prepare)(struct worker *receiver, struct flow *flow, struct error *err);
    /* The sender's first step, at the flow's start time. */
    task_step *start;
    /* Optional: takes the flow, and each packet that is captured at its sender, before a sample. */
    tap_visitor *notice;
    /* Optional: replaces flow_sample_sockets. `out` and `connections` hold the previous sample. */
    bool (*sample)(struct flow *flow, struct flow_sample *out, struct connection_list *connections,
                   struct error *err);
    /* Optional: ends what the flow has outside its workers. May be called twice. */
    void (*stop)(struct flow *flow);
};

#define WORKLOAD_DECLARE(type, word, ...) extern const struct workload workload_##word;
WORKLOADS(WORKLOAD_DECLARE)

const struct workload *workload_of(const struct flow *flow);

/* Sets the flow to start and stop at its times, counted from flow->origin_ns. */
void workload_schedule(struct worker *sender, struct flow *flow);
/* Where the sender is on another machine: the reset with which it stops is then no failure. */
void workload_expect_stop(struct worker *receiver, struct flow *flow);
