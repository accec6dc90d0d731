/* How the sender's cost for each ACK grows with the segments in flight. */
#pragma once

#include "model/report.h"

struct scaling_point {
    double in_flight_segments, cost_ns_per_ack, bytes_per_ack;
};

/* A fit without its variant; NULL when the points do not span a range of windows. */
struct scaling *scaling_fit(struct arena *arena, const struct scaling_point *points, size_t count,
                            bool counted_clock);

/* Fills the report's `scaling` from its cases. */
void scaling_add_fits(struct arena *arena, struct report *report);
