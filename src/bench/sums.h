/* What one flow did in the measured time, or several together, and the metrics that follow. */
#pragma once

#include "bench/ceiling.h"
#include "bench/drops.h"

/* A run's or a flow's `metrics`, and the reason for each that is null. */
struct metric_set {
    json_t *values, *absent;
    json_t *evidence; /* the numbers that the run's sentences quote */
};

/* `reason` is recorded when the value is not finite. */
void metric_set_put(const struct metric_set *set, const char *name, double value,
                    const char *reason);

/* A zeroed struct is empty. */
struct sums {
    bool tcp, udp, cross_traffic, timed[LATENCY_KIND_COUNT]; /* what its flows are */
    uint32_t sized, unfinished;
    struct period period;   /* that rates are taken over */
    double delivered_bytes; /* by TCP */
    double acks, segments_sent, segments_lost, retransmits;
    double spurious_retransmits; /* NaN where a receiver cannot report them */
    double in_flight_segments;   /* the mean while it had a connection */
    double in_flight_throughout; /* the same mean, with the time that it had none */
    double rtt_min_s, completion_s;
    double piled_up_transfers; /* how many more were open at the end than at the start */
    double datagram_s;         /* the time that UDP's rate is taken over */
    double datagram_bytes, datagrams_due, datagrams_lost;
    bool sampled; /* a connection was seen in the measured time */
    struct histogram rtt_s;
    struct durations latency_s[LATENCY_KIND_COUNT];
};

struct sums sums_of_flow(const struct trial *trial, size_t index, const struct drops *drops);
/* Leaves the times of `into` alone. */
void sums_add(struct sums *into, const struct sums *more);
void sums_clear(struct sums *sums);

/* NaN for an empty period. */
double sums_goodput_bps(const struct sums *sums);
/* Of transactions, transfers or echoes; NaN where the unfinished ones hide it. */
double sums_quantile_s(const struct sums *sums, enum latency_kind kind, double quantile);
void sums_put_metrics(const struct sums *sums, const struct metric_set *set);

/* For sized flows, from the first connect to the last byte. */
struct period trial_measured(const struct trial *trial);
double trial_measured_s(const struct trial *trial);
