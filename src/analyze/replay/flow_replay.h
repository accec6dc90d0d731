/* A flow's samples, folded into its series, its typical values and what held it back. */
#pragma once

#include "analyze/diagnose/classify.h"
#include "analyze/replay/series.h"

struct flow_replay {
    const struct flow_spec *spec;
    struct classifier classifier;
    struct open_transfer *transfers; /* what it remembers of each, oldest first */
    int64_t sampled_ns;
    struct series series;
    struct socket_sample last_open[SIDE_COUNT]; /* the sockets may be gone by the end */
    struct socket_sample reader_before;         /* on a real path, at the previous sample */

    int64_t rtt_min_ns;       /* since connect: the kernel's own forgets after five minutes */
    int64_t last_delivery_ns; /* the sample that first saw delivered_bytes */
    uint64_t delivered_bytes;
    double first_ssthresh_segments; /* 0 until slow start first ends */
    int64_t first_retransmit_ns;    /* the sample that saw the sender's; 0 for none */

    /* Over the measured time. */
    struct histogram rtt_s;
    int64_t acked_ns; /* the last sample that saw acked_segments grow, or 0 */
    uint32_t acked_segments;
    int64_t working_ns;
    uint64_t all_samples, samples; /* the second while it was at work */
    double in_flight_segments_sum;
    struct weighted_mean window_bytes;
};

/* `flow_count` is the case's, whose flows share one budget for their series. */
void flow_replay_init(struct flow_replay *flow, const struct flow_spec *spec, size_t flow_count);
void flow_replay_clear(struct flow_replay *flow);

/* Adds its part of the sample, in which it is the flow of that index. */
void flow_replay_add(struct flow_replay *flow, const struct sample *sample, size_t index,
                     struct path_state path, bool cpu_saturated);

/* Ends the classification, and fills in the evidence that only the samples give. */
void flow_replay_finish(struct flow_replay *flow, struct evidence *evidence);

/* Adds its time to its case's. Many transfers weigh as one flow. */
void flow_replay_add_to_case(const struct flow_replay *flow, struct tally *together);
