/* The most that links and flows could have carried. Times count from the start of the flows. */
#pragma once

#include "bench/trial.h"

struct period {
    int64_t from_ns, to_ns;
};

/* Bytes that a link carried in the measured time over those it could have; NaN if unshaped. */
double trial_link_utilization(const struct trial *trial, uint32_t link);
/* The mean rate that it was given; likewise. */
double trial_link_rate_bps(const struct trial *trial, uint32_t link);

/* The goodput that a link of that rate allows a writer, after its policer. Infinite is unshaped. */
double ceiling_of_link(const struct case_spec *spec, uint32_t link, double rate_bps,
                       const struct socket_sample *writer);
/* The mean, over the period, of the least of those on the way of a TCP flow's data. */
double ceiling_of_flow(const struct trial *trial, size_t index, struct period period);
/* The most that it takes in flight to reach that, with an RTT of `least_rtt_s` at least. */
double ceiling_bdp_bytes(const struct trial *trial, size_t index, struct period period,
                         double least_rtt_s);
/* The ceiling of the case's streams together, which share their links. NaN if it has none. */
double ceiling_of_streams(const struct trial *trial, struct period period);
