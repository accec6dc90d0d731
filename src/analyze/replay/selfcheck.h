/* The instrument's check of itself: did the bench, rather than TCP, shape the result? Pure. */
#pragma once

#include "model/run.h"
#include "model/sample.h"

/* What a run shows of the bench. Times and shares are over the measured time. */
struct bench_health {
    bool counted_clock;
    bool emulated; /* some link is more than a wire */
    uint32_t cpu_count;
    double measured_s;
    double rtt_s; /* the flows' median */

    struct link_health before, after;
    double sampler_delay_s;  /* the longest */
    struct lateness wakeups; /* the sampler's */
    uint64_t memory_pressures, socket_overflows;

    /* The link that was asked for most. Its rate is 0 when none is shaped. */
    double rate_bps, carried_bps;
    double frame_fill;   /* the mean size of its packets, as a share of the largest; 0 if unknown */
    bool real_path_full; /* by its sockets, where there is no link to ask */
    double withheld_share;  /* the worst link's: capacity unused although packets were waiting */
    double overshoot_share; /* likewise: carried beyond its capacity */

    double cpu_bound_share; /* of the flows' time with cause `cpu` */
    double link_share;      /* with cause `link` */
    double stalled_share;   /* and with a late program as the cause */
    bool cpu_is_split;      /* the next three are known */
    double link_cpu, busiest_host_cpu, busiest_softirq_cpu; /* shares of one CPU */
    double neighbours_cpu; /* what the rest of the machine used, in CPUs */
    double starved_share;  /* of the flows' working time that a worker waited for a CPU, at worst */
    double unread_share;  /* of the streams' goodput that data left unread at an edge moved it by */
    double surplus_share; /* by which goodput passes the ceiling, with nothing to explain it */
};

/* Adds to the run's problems and evidence each way in which the result cannot be trusted. */
void selfcheck(const struct bench_health *health, struct arena *arena, struct run *run);

/*
 * A tail is made by few samples, so rare lateness that leaves a run valid can make all of it.
 * Returns that lateness, or 0 if the quantile's time is the path's own. `by_workers` is whether
 * the time includes the workers' waits for a CPU.
 */
double selfcheck_quantile(const struct bench_health *health, double quantile, double time_s,
                          bool by_workers);

/* The end of a lone CUBIC flow's first slow start, and what it led to. */
struct slow_start_exit {
    double window_bytes;
    double late_s;                /* the relay's worst lateness until then */
    double rate_bps, rtt_min_s;   /* of the path */
    bool first_overflow_measured; /* the queue's first losses were repaired in the measured time */
    double opening_share;         /* of that time, in which the window was still too small */
    double idle_share; /* of the link, where it was so nearly full that it counted as the limit */
};

/*
 * CUBIC leaves slow start by the spacing and the delay of ACKs (HyStart), so a relay that is late
 * by two milliseconds just once can move that exit, and with it the window for many seconds. The
 * exit is mostly in the warm-up, where lateness is otherwise not judged.
 * Adds a problem if the relay moved the exit, and that shows in the measured time.
 */
void selfcheck_slow_start(const struct slow_start_exit *exit, struct arena *arena, struct run *run);
