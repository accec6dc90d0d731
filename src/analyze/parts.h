/* What summarize.c adds to the cases that it has made from runs. */
#pragma once

#include "analyze/summarize.h"

/* goodput_model.c: what theory expects of a case, to set beside what was measured. */

/* RFC 9438's mean window, or Reno's where that is larger. It assumes evenly spaced losses. */
double model_cubic_bps(double mss_bytes, double rtt_s, double loss);

/* Adds the case's models, from its settings and one of its runs. */
void goodput_models_add(struct arena *arena, const struct case_spec *spec, const struct run *run,
                        struct report_case *one);

/* scaling.c: how the sender's cost for each ACK grows with the segments in flight. */

struct scaling_point {
    double in_flight_segments, cost_ns_per_ack, bytes_per_ack;
};

/* A fit without its variant; NULL when the points do not span a range of windows. */
struct scaling *scaling_fit(struct arena *arena, const struct scaling_point *points, size_t count,
                            bool counted_clock);

/* Fills the report's `scaling` from its cases. */
void scaling_add_fits(struct arena *arena, struct report *report);

/* expect.c: measured cases, held against a scenario's expectations. */

struct expect_outcome {
    bool failed;
    bool unclear;          /* a fit that noise left open */
    struct error unjudged; /* STATUS_OK, or the first that needs a metric which is null */
};

/*
 * Adds the checks to each of `cases`, which has the report's at their places in the scenario, and
 * NULL where one was not measured. The report has its `scaling` already.
 */
struct expect_outcome expect_check(struct arena *arena, const struct scenario *scenario,
                                   struct report_case *const *cases, const struct report *report);
