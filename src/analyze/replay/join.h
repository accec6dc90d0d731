/*
 * The recordings of two machines, each of which saw its own ends of the flows, made into one, as if
 * a single sampler had seen both. It is pure.
 */
#pragma once

#include "model/recording.h"

/* How the far machine's clock stood to the near one. */
struct clock_fix {
    int64_t at_ns;     /* on the near clock */
    int64_t offset_ns; /* the far clock less that; true to half the round trip */
    int64_t rtt_ns;
};

struct far_clock {
    struct clock_fix before, after; /* the flows ran; the far start was set by the first */
    int64_t origin_ns;              /* that start, on the near clock */
};

/* How much the far clock gains on the near one, as a fraction; 0 when the fixes cannot tell. */
double far_clock_drift(const struct far_clock *clock);

struct join;

/* Borrows the case and the two whole recordings. Fails if one is damaged or cut short. */
struct join *join_create(const struct case_spec *spec, const struct blob *near,
                         const struct blob *far, const struct far_clock *clock, struct error *err);
void join_free(struct join *join);
DEFINE_AUTO(join)

/* Appends the next part of the joined recording. False when that was the last. */
bool join_next(struct join *join, struct blob *out);
