/*
 * What the charts show of one stream. Events fall into slots of time, which widen as the plot
 * fills; a slot keeps its extremes, so spikes, zero windows and retransmissions survive.
 * A zeroed struct is empty.
 */
#pragma once

#include "capture/tcp/stream.h"
#include "model/analysis.h"

#define PLOT_MIN_SLOTS 16
#define PLOT_MAX_SLOTS 2048

struct plot {
    struct plot_slot *slots;
    size_t count, capacity;
    size_t limit; /* of slots, between the two bounds; the owner keeps it up to date */
    int64_t width_ns;
};

void plot_data(struct plot *plot, int64_t now_ns, int64_t start, int64_t end, bool retransmitted,
               int64_t in_flight_bytes);
/* After stream_ack. `rtt_ns` is a sample, or NEVER. */
void plot_ack(struct plot *plot, int64_t now_ns, const struct stream *stream, int64_t rtt_ns);
/* Gives a connection that has its numbers a `series` and a `sequence`. */
void plot_describe(struct arena *arena, const struct plot *plot, struct analysis_connection *out);
