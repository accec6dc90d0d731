/* What `analyze` and `exec` write. docs/reports.md gives the meanings. */
#pragma once

#include "model/run.h"

enum input_kind {
    INPUT_UNKNOWN,
    INPUT_PCAP,
    INPUT_PCAPNG,
    INPUT_TCPDUMP_TEXT,
    INPUT_IPERF3,
    INPUT_EXEC,
    INPUT_WIRESHARK_TEXT,
    INPUT_IPERF_TEXT,
    INPUT_SS,
};

enum trouble {
    TROUBLE_NONE,
    TROUBLE_STALLED,
    TROUBLE_FAILED,
};

enum diagnosed_from {
    DIAGNOSED_FROM_UNSTATED,
    DIAGNOSED_FROM_SOCKETS,
    DIAGNOSED_FROM_PACKETS,
};

struct analysis_source {
    const char *name;
    enum input_kind kind;
    double packets, tcp_packets, connections;
    struct named_numbers evidence;
    enum link_engine engine; /* of `exec` */
    const json_t *stored;
};

struct analysis_endpoint {
    const char *address; /* may be NULL */
    double port;
    const json_t *stored;
};

struct sequence_segments {
    struct numbers time_s, start_bytes, end_bytes;
    const json_t *stored;
};

struct sequence_acks {
    struct numbers time_s, ack_bytes, window_edge_bytes;
    const json_t *stored;
};

/* For the time-sequence graph. */
struct sequence {
    struct sequence_segments data, retransmissions;
    struct sequence_acks acks;
    const json_t *stored;
};

/* Why the connection's member of the same name is NaN; else NULL. */
struct connection_reasons {
    const char *start_s, *duration_s, *connect_s, *packets, *goodput_bps, *rtt_min_s, *rtt_median_s;
    const char *retransmits, *spurious_retransmits, *zero_windows, *window_max_bytes;
    const json_t *stored;
};

struct analysis_connection {
    double index;
    struct analysis_endpoint sender, receiver;
    double start_s, duration_s, connect_s, packets, payload_bytes, goodput_bps;
    double rtt_min_s, rtt_median_s;
    double retransmits, spurious_retransmits, zero_windows, window_max_bytes;
    struct connection_reasons absent;
    struct texts notes;
    struct named_numbers evidence;
    struct diagnosis *diagnosis;
    struct time_series *series;
    struct sequence *sequence;
    enum diagnosed_from diagnosed_from;
    enum trouble trouble;
    double stalled_s; /* written only with that */
    const json_t *stored;
};

/* The connections that stalled or failed in one way. */
struct trouble_group {
    enum trouble trouble;
    enum cause cause;
    enum reason reason;
    double connections;
    struct analysis_connection *worst;
    const json_t *stored;
};

struct analysis {
    const char *format;
    struct analysis_source source;
    struct texts warnings;
    LIST_OF(struct trouble_group) trouble; /* the largest first */
    LIST_OF(struct analysis_connection) connections;
    bool measured; /* by `exec`; only then is `valid` written */
    bool valid;
    const json_t *stored;
};

const char *input_kind_name(enum input_kind value);
const char *trouble_name(enum trouble value);
const char *diagnosed_from_name(enum diagnosed_from value);

extern const struct codec analysis_connection_codec, analysis_codec;
