/*
 * How full one direction of a real path is, where no link can be asked. There are two signs: the
 * flows together carry the rate that the path is said to have, or their RTT shows a standing queue.
 * It is pure.
 */
#pragma once

#include "analyze/diagnose/classify.h"

/* What the flows that write one way showed at one sample. A zeroed struct is ready. */
struct traffic {
    uint32_t flows;
    double wire_bytes, payload_bytes; /* that arrived since the sample before */
    double on_the_way_bytes;
    double frame_bytes;         /* the largest */
    int64_t rtt_ns, rtt_min_ns; /* of the flow with most on the way */
    uint64_t most_on_the_way_bytes;
};

/* One flow's two sockets, now and at the sample before. */
struct traffic_source {
    const struct socket_sample *writer, *reader, *reader_before;
    bool exchanges, ipv6;
};

void traffic_add(struct traffic *traffic, const struct traffic_source *source);

/* Zeroed but for the rate, it is ready. */
struct inference {
    double stated_rate_bps; /* of Ethernet frames; 0 if none */
    int64_t last_ns;
    double wire_bps, recent_wire_bps, payload_bps, queued_share; /* fading means */
};

struct path_state inference_observe(struct inference *inference, int64_t time_ns,
                                    const struct traffic *traffic);
