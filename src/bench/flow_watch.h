/* A flow as sampled: its series, its typical values and what held it back. */
#pragma once

#include "bench/flow_view.h"
#include "bench/series.h"

struct flow_watch {
    struct flow *flow;
    struct flow_view view;          /* the latest */
    struct transfer_list transfers; /* likewise */
    struct classifier classifier;
    struct followed_transfer *followed; /* what it remembers of each of those, oldest first */
    int64_t sampled_ns;
    struct series series;
    struct socket_sample last_open[SIDE_COUNT]; /* the sockets may be gone by the end */

    int64_t rtt_min_ns;       /* since connect: the kernel's own forgets after five minutes */
    int64_t last_delivery_ns; /* the sample that first saw delivered_bytes */
    uint64_t delivered_bytes;
    double first_ssthresh_segments; /* 0 until slow start first ends */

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
void flow_watch_init(struct flow_watch *watch, struct flow *flow, size_t flow_count);
void flow_watch_clear(struct flow_watch *watch);

/* Refreshes `view`. Fails when the flow has. */
bool flow_watch_look(struct flow_watch *watch, struct error *err);

/* Records the view as the sample at `time_ns`, which counts from the start of the flows. */
void flow_watch_record(struct flow_watch *watch, int64_t time_ns, bool measuring,
                       struct path_state path, bool cpu_saturated);

/* Ends the classification, and fills in the evidence that only the samples give. */
void flow_watch_finish(struct flow_watch *watch, struct evidence *evidence);

/* Adds its time to its case's. Many transfers weigh as one flow. */
void flow_watch_add_to_case(const struct flow_watch *watch, struct tally *together);
