/* What one look at a TCP socket shows, in bytes and nanoseconds. A zeroed one is no socket. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
};
