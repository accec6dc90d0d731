/* What the files behind replay_finish share. Times count from the start of the flows. */
#pragma once

#include "analyze/replay/replay.h"
#include "analyze/replay/sentences.h"
#include "analyze/replay/stats.h"

/* ceiling.c: the most that links and flows could have carried. */

/* From one set of running totals to the other. */
struct period replay_interval(const struct replay *replay);
/* What a link's counts grew by in that time. */
struct link_stats link_growth(const struct replay *replay, uint32_t link);
/* Those bytes over what it could have carried in the period that holds them; NaN if unshaped. */
double link_utilization(const struct replay *replay, uint32_t link, struct period period);
/* The mean rate that it was given; likewise. */
double link_rate_bps(const struct replay *replay, uint32_t link);
/* The mean, over the period, of the least ceiling_of_link on the way of a TCP flow's data. */
double ceiling_of_flow(const struct replay *replay, size_t index, struct period period);
/* The most that it takes in flight to reach that, with an RTT of `least_rtt_s` at least. */
double ceiling_bdp_bytes(const struct replay *replay, size_t index, struct period period,
                         double least_rtt_s);
/* The ceiling of the case's streams together, which share their links. NaN if it has none. */
double ceiling_of_streams(const struct replay *replay, struct period period);

/* drops.c: what was lost on a flow's way. */

struct drops {
    bool ever;     /* a packet may have been lost either way, warm-up included */
    bool measured; /* likewise, in the measured time */
    bool uneven;   /* and then by a queue, a policer or a schedule, which do not drop at one rate */
    bool counted;  /* the share is the links' own count, and not TCP's view */
    double share;  /* of a TCP flow's packets in the direction of its data; NaN if it sent none */
};

/* `hosts_dropped` has a flag for each node; see counters_show_drops. */
struct drops drops_of_flow(const struct replay *replay, size_t index, const bool *hosts_dropped);

/* flow_result.c: one flow's part of a run. */

struct flow_result {
    struct flow_stats stats; /* the caller clears them */
    struct evidence evidence;
};

/* Ends the flow's classifier, and fills in `out`. */
struct flow_result flow_result_create(struct replay *replay, size_t index,
                                      const struct drops *drops, struct arena *arena,
                                      struct run_flow *out);
/* Sets what a flow's sentence and a case's each say of their own: goodput, loss, the unfinished. */
void evidence_put_outcome(struct evidence *evidence, const struct flow_stats *stats,
                          double ceiling_bps);

/* cost.c: which hosts count as senders and receivers, and what they spent. */

/* Over the measured time. */
struct host_cpu cost_of_host(const struct replay *replay, uint32_t node);
/* Sets the CPU metrics, link_cpu_ns and write_ahead_cpu_ns. */
void cost_put(const struct replay *replay, const struct flow_stats *all, struct arena *arena,
              struct run *run);
/* The state that the machine was in; NULL where the reference workload was not timed. */
struct run_conditions *cost_conditions(const struct replay *replay, struct arena *arena);

/* These add to the problems, notes and evidence of a run that is otherwise complete. */

/* validity.c: whether the bench shaped the result. `tally` is that of all the flows. */
void validity_check(const struct replay *replay, const struct tally *tally, struct arena *arena,
                    struct run *run);
/* remarks.c: flows that did not finish, and odd values. */
void remarks_add(const struct replay *replay, struct arena *arena, struct run *run);
/* real_path.c: what is particular to two machines. Sets `remote` too. */
void real_path_add_remarks(const struct replay *replay, struct arena *arena, struct run *run);
