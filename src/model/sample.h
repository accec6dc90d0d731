/*
 * What an agent reads at one instant, in bytes and nanoseconds. Times count from the start of the
 * flows. These structs are recorded word by word: see recording.h before changing one.
 */
#pragma once

#include "base/lateness.h"
#include "model/enums.h"

enum socket_phase {
    SOCKET_ABSENT,
    SOCKET_CONNECTING,
    SOCKET_OPEN,
    SOCKET_CLOSING, /* its program has written all that it will */
};

/* Running totals, which add up over the connections of a flow. */
struct socket_totals {
    uint64_t segments_in, data_segments_out;
    uint64_t retransmits, spurious_retransmits;
    uint64_t output_bytes, retransmitted_bytes; /* of payload; the first includes the second */
    uint64_t busy_ns, rwnd_limited_ns, sndbuf_limited_ns;
};

/* A zeroed one is no socket. */
struct socket_sample {
    enum socket_phase phase;
    struct socket_totals totals;

    uint64_t sent_bytes; /* each counted once */
    uint64_t in_flight_bytes, unsent_bytes;
    uint32_t in_flight_segments;
    uint32_t delivered_segments; /* by ACK or SACK; it wraps */
    uint64_t received_bytes, unread_bytes;

    uint32_t mss_bytes;
    bool timestamps, sack;
    bool received_fin;
    uint64_t cwnd_bytes;
    uint64_t ssthresh_bytes; /* 0 until slow start first ends */
    uint64_t peer_window_bytes;
    bool recovering; /* from loss: fast recovery, or a timeout */
    uint64_t pacing_rate_bps;
    uint64_t pacing_limit_bps; /* 0 for none */

    int64_t rtt_ns, rtt_min_ns;                         /* 0 until measured */
    int64_t since_data_sent_ns, since_data_received_ns; /* to the kernel's tick */

    uint64_t sndbuf_bytes, sndbuf_used_bytes, rcvbuf_bytes; /* with the kernel's overhead */

    bool bbr;
    uint64_t bbr_bandwidth_bps;
    int64_t bbr_min_rtt_ns;
    double bbr_pacing_gain;

    uint64_t memory_bytes; /* in its queues, and reserved */
};

/* `ends` are the two sockets of the flow's oldest connection. */
struct flow_sample {
    struct socket_sample ends[SIDE_COUNT];
    uint64_t connection; /* its serial number; 0 for none */
    enum toggle wants_to_write[SIDE_COUNT];
    struct socket_totals totals[SIDE_COUNT]; /* over all its connections */
    int64_t rtt_min_ns;                      /* likewise, the sender's; 0 until measured */
    uint64_t read_bytes[SIDE_COUNT], written_bytes[SIDE_COUNT];
    uint64_t datagrams_due, datagrams_lost; /* those whose fate is known; in running_totals only */
    uint64_t open_connections;              /* the sender's */
    uint64_t other_in_flight_segments;      /* the writer's, on the connections not shown */
    int64_t started_ns, finished_ns;        /* as in flow_counts; NEVER until then */
    bool stopped;
    bool torn; /* two machines saw different connections, and the sample says nothing */
    uint64_t memory_bytes[SIDE_COUNT]; /* of all its connections */
};

/* One connection of a flow that has many at once. */
struct connection_sample {
    struct socket_sample ends[SIDE_COUNT];
    uint64_t connection; /* unique in the flow, and not 0 */
    enum toggle wants_to_write[SIDE_COUNT];
    uint16_t client_port;
    /* Only of another program's connections: */
    uint16_t server_port;
    bool reversed;          /* the client is on the flow's `to` node */
    bool one_end_closed;    /* and shows nothing more; the other alone would mislead */
    int64_t syn_ns, age_ns; /* the time of its SYN in the capture, and since */
};

struct connection_list {
    struct connection_sample *items; /* oldest first */
    size_t count, capacity;
};

/* One direction of a link since it was built. Packets and bytes are as on the wire. */
struct link_stats {
    uint64_t packets, bytes; /* whose turn at the bottleneck has come */
    uint64_t queue_drops;    /* by a full queue or its discipline */
    uint64_t loss_drops;     /* planned: random, burst and exact loss, outages */
    uint64_t policer_drops;
    uint64_t ecn_marks;
    uint64_t backlog_bytes;  /* waiting at the bottleneck now, not those in flight */
    double capacity_bytes;   /* what it could have carried, by rate, schedule or trace; else 0 */
    uint64_t oversize_drops; /* by an MTU black hole */
};

/* All links together since they were built. */
struct link_health {
    uint64_t unplanned_drops; /* by full rings, backlogs and interfaces: not the scenario's */
    uint64_t deliveries;      /* packets whose lateness is known; netem knows none */
    int64_t late_sum_ns;      /* how long after their time those were delivered */
    int64_t late_max_ns;      /* the worst since the last call */
    struct lateness lateness; /* of each of them */
    int64_t busy_ns;          /* time that the engine's busiest thread was at work, not waiting */
};

/* A host's use of the CPU in the latest period of 50 ms or more; zeroed before the first. */
struct load_sample {
    int64_t period_ns;
    int64_t thread_ns, softirq_ns;
    int64_t busy_per_cpu_ns; /* of all that we know to be at work on its machine */
    bool never_idle;         /* its worker had work at every turn */
};

/* The arrays follow the case's nodes, links and flows. */
struct sample {
    int64_t time_ns;
    bool measuring; /* the time since the previous sample is measured */
    struct load_sample *hosts;
    struct link_stats *links; /* zeroed unless link_is_sampled */
    struct flow_sample *flows;
    struct connection_list *connections; /* empty for a flow that has one at a time */
};

struct host_cpu {
    int64_t calls_ns, softirq_ns; /* meaningful only where CPU time is accounted */
    int64_t thread_ns;            /* its threads' own clocks, with whatever ran on their time */
};

struct cpu_reading {
    struct host_cpu *hosts; /* for each node; the caller's */
    int64_t link_ns;
    int64_t busy_ns; /* all that we know to be at work: on the counted clock, the whole guest */
};

/* Whether packets can queue there. The other links are read only at the ends of the run. */
bool link_is_sampled(const struct link_spec *link);
uint64_t link_stats_drops(const struct link_stats *stats);
void link_health_add(struct link_health *sum, const struct link_health *more);

/* Either end has data in flight, or waiting to be sent. */
bool connection_has_unacked_data(const struct connection_sample *connection);

/* Payload that the programs have read, both ways. */
uint64_t flow_sample_delivered_bytes(const struct flow_sample *flow);

/*
 * The socket's least RTT, or 0. The ACK of a retransmission is timed by timestamps, in whole
 * milliseconds, and can seem faster than the path; such a value gives way to its upper bound.
 */
int64_t socket_least_rtt_ns(const struct socket_sample *socket);
/* Its smoothed RTT, or 0; no less than that. */
int64_t socket_rtt_ns(const struct socket_sample *socket);
/* Either may be 0, for none. */
void keep_least_rtt(int64_t *least_ns, int64_t rtt_ns);

void socket_totals_add(struct socket_totals *sum, const struct socket_totals *more);
/* The kernel counts segments in 32 bits. This carries them on from an earlier sample. */
void socket_totals_unwrap(struct socket_totals *now, const struct socket_totals *before);
/* The share of the data sent between two readings that was repeated, and not in vain; or NaN. */
double socket_totals_loss(const struct socket_totals *before, const struct socket_totals *after);
