/*
 * Names what holds a live connection back at each sample, from the sockets at its two ends, the
 * links and the CPUs, and adds the time to a tally. It is pure, and sees measurements only.
 *
 * TCP_INFO's own limited-time counters are mere hints: a flow that fills a deep queue shows as
 * window-limited, and one held by its send buffer may never show so. The rules are in limit.c.
 */
#pragma once

#include "analyze/diagnose/diagnosis.h"
#include "model/sample.h"

/* The fullest link that a flow crosses, either way. */
struct path_state {
    double utilization;        /* over the last few round trips; 0 when nothing is shaped */
    double recent_utilization; /* over the last few samples */
    double capacity_bps;       /* of payload, over the last few round trips */
    bool backlogged;
    uint32_t flows;    /* whose data crosses it */
    bool way_back;     /* it carries this flow's ACKs */
    bool rate_unknown; /* a real path, which may be full without showing it */
};

struct observation {
    int64_t time_ns;     /* from the start of the flows */
    uint64_t connection; /* changes with the connection that `ends` shows */
    struct socket_sample ends[SIDE_COUNT];
    uint64_t client_segments; /* of data, over all its connections; 0 if there is only one */
    enum toggle wants_to_write[SIDE_COUNT]; /* its program has more to write; unset if unknown */
    bool exchanges;                         /* requests and responses, not a stream */
    uint64_t message_bytes[SIDE_COUNT];     /* of each request and response; 0 if unknown */
    bool server_closes;                     /* after each response, and the client waits for that */
    bool cpu_saturated;
    struct path_state path;
};

struct weighted_mean {
    double sum, weight;
};

/* A stretch in which one program left its socket alone although it was ready. */
struct program_stall {
    int64_t start_ns, duration_ns;
    uint64_t progress_bytes;
    uint32_t samples;
    enum cause cause; /* CAUSE_UNKNOWN until it has held the flow back */
};

/* A stretch in which data was outstanding and none was delivered. */
struct silence {
    int64_t duration_ns;
    uint64_t segments_before; /* that had been sent and answered, or given up, as it began */
};

/* Samples, by whether the peer's program answered in them, and whether this one wrote. */
struct answers {
    uint32_t samples[2][2];
    struct weighted_mean outstanding;
    double round_trips; /* that those took */
};

/* What the rules remember of one direction of a connection. */
struct direction_memory {
    bool lossy;
    uint64_t retransmits_at_restart;
    uint64_t cwnd_before_restart_bytes; /* 0 unless the window was cut after a pause */
    uint64_t largest_window_bytes, largest_sndbuf_bytes;
    int64_t buffers_grew_ns, sndbuf_filled_ns, sndbuf_limited_at_ns, stalled_ns;
    uint64_t last_burst_bytes;
    double flat_windows; /* delivered, with more waiting, since the congestion window last moved */
    double rate_bps;
    enum cause last_limit;
    int64_t held_back_ns; /* when it last had more to send than its windows or its buffer took */
    struct program_stall unread, unwritten;
    struct silence silence;
};

/* What is remembered of one connection. A zeroed struct is ready, at time 0. */
struct connection_memory {
    struct observation previous;
    struct direction_memory directions[SIDE_COUNT];
    enum side last_writer;
    int64_t first_seen_ns;
    bool accepted;    /* the server has had a socket for it */
    struct span held; /* a small write or a handshake is waiting, and the reason shows later */
};

/* A zeroed struct is ready. */
struct classifier {
    struct tally tally;
    bool counting; /* set by the caller when the measured time begins */

    struct connection_memory connection; /* of a flow that has one at a time */
    int64_t rtt_min_ns; /* the latest that any connection had; at first the path's */
    struct weighted_mean window, in_flight, cwnd, unread, pacing_limit;
    int64_t think_ns[SIDE_COUNT];
    int64_t outage_ns, handshake_ns[CAUSE_COUNT];
    struct answers answers;
    int64_t unanswered_ns;             /* the part of `loss` in which all had been sent */
    int64_t link_full_ns[CAUSE_COUNT]; /* the part of each in which the link was full */
};

/* The time since the previous observation takes the cause that this one shows. */
void classifier_observe(struct classifier *classifier, const struct observation *now);
/* The same for one of several connections that are open at once. Their times add up. */
void classifier_observe_one(struct classifier *classifier, struct connection_memory *memory,
                            const struct observation *now);
void classifier_end_one(struct classifier *classifier, struct connection_memory *memory);
/* Ends the open stalls, and fills in the evidence that only the samples give. */
void classifier_finish(struct classifier *classifier, struct evidence *evidence);
/* After that, where nothing was dropped: what looked like loss was reordering or delay. */
void classifier_rule_out_loss(struct classifier *classifier);
/* Likewise, for connections taken together: the time in which they contended for a full link is
 * `link`. */
void classifier_pool(struct classifier *classifier);
void classifier_clear(struct classifier *classifier);
