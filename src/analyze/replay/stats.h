/* What one flow did in the measured time, or several together, and the metrics that follow. */
#pragma once

#include "base/durations.h"
#include "model/run.h"

struct period {
    int64_t from_ns, to_ns;
};

/* NaN if it is empty. */
double period_length_s(struct period period);

/* A zeroed struct is empty. */
struct flow_stats {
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

struct drops;
struct replay;

/* For sized flows, from the first connect to the last byte. */
struct period replay_measured(const struct replay *replay);

struct flow_stats stats_of_flow(const struct replay *replay, size_t index,
                                const struct drops *drops);
/* Leaves the times of `into` alone. */
void stats_add(struct flow_stats *into, const struct flow_stats *more);
void stats_clear(struct flow_stats *stats);

/* NaN for an empty period. */
double stats_goodput_bps(const struct flow_stats *stats);
/* Of transactions, transfers or echoes; NaN where the unfinished ones hide it. */
double stats_quantile_s(const struct flow_stats *stats, enum latency_kind kind, double quantile);
/* The numbers that a reason quotes go into `evidence`, which may be NULL. */
void stats_put_metrics(const struct flow_stats *stats, struct arena *arena, struct metrics *set,
                       struct named_numbers *evidence);
