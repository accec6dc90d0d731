/*
 * The qdiscs of one direction of a link on the netem engine. Up to three stand one below the other:
 * netem for delay and impairments, TBF for the rate, and the queue's discipline. netem's own rate
 * and limit would not do: the limit counts packets in flight, and a new rate misses those already
 * queued. TBF lets a packet go at the start of its turn, so on a slow link a second netem, one hop
 * further on, holds it until its last bit.
 */
#pragma once

#include "link/ops.h"
#include "link/qdisc.h"

struct qdisc_stack {
    const struct link_spec *link;
    struct qdisc loss; /* the same as `delay`, unless it loses_separately */
    struct qdisc delay, shaper, discipline, serializer;
    struct link_state state;
    uint64_t seed;
    bool seeded, counted_clock; /* the first, whether this kernel takes a seed */
    uint32_t largest_bytes;     /* of a packet, as the shaper counts it */
    bool loses, dropped;        /* by plan, ever; for any reason, so far */
    uint64_t loss_drops;
    int64_t serialize_from_ns; /* after a rise in rate; or NEVER */
};

/* The caller sets `link`, `seed`, `seeded` and `counted_clock`. A plain wire gets no qdisc. */
bool qdisc_stack_build(struct qdisc_stack *stack, const struct link_site *site,
                       uint32_t max_segments, struct error *err);
/* Makes the changes that are due by `time_ns`, which counts from the start of the flows. */
bool qdisc_stack_follow_schedule(struct qdisc_stack *stack, int64_t time_ns, struct error *err);
/* When the next is due, or NEVER. */
int64_t qdisc_stack_next_change_ns(const struct qdisc_stack *stack);
bool qdisc_stack_read_stats(struct qdisc_stack *stack, struct link_stats *out, struct error *err);
/* Adds what its netem has dropped although the link has no loss. */
bool qdisc_stack_add_unplanned_drops(const struct qdisc_stack *stack, uint64_t *drops,
                                     struct error *err);
