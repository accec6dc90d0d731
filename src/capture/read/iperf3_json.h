/* What is read of iperf3's JSON, under its own keys. What it leaves out is NaN, NULL or "". */
#pragma once

#include "model/analysis.h"

#include <uthash.h>

#define IPERF_MAX_STREAMS 20000
#define IPERF_MAX_TEXT_STREAMS 1024 /* of one test */

/* Of one stream, in an interval or at the end. Times of TCP's are in microseconds. */
struct iperf3_stats {
    double socket, seconds, bytes, bits_per_second, retransmits, snd_cwnd, snd_wnd, rtt, min_rtt;
    bool omitted, sender, has_sender;
};

struct iperf3_interval {
    LIST_OF(struct iperf3_stats) streams;
};

struct iperf3_totals {
    struct iperf3_stats sender, receiver;
};

struct iperf3_stream {
    double socket, local_port, remote_port;
    const char *local_host, *remote_host;
    /* Found by the socket's number. The totals are blank if the test was cut off. */
    UT_hash_handle hh;
    LIST_OF(const struct iperf3_stats *) intervals;
    const struct iperf3_totals *totals;
    const struct iperf3_stream *at_sender; /* the same in the server's output, if that sends */
    /* Only of text: */
    double idle_rtt_s; /* the handshake's */
    size_t rows;
};

struct iperf3_start {
    LIST_OF(struct iperf3_stream) connected;
    const char *version, *cookie;
    double tcp_mss_default, tcp_mss, sock_bufsize, sndbuf_actual, target_bitrate;
    json_t *accepted_connection;
    bool at_server;
    struct iperf3_settings {
        const char *protocol;
        double reverse, target_bitrate, fqrate;
    } test_start;
};

struct iperf3_end {
    LIST_OF(struct iperf3_totals) streams;
    struct iperf3_cpu {
        double host_total, remote_total;
    } cpu_utilization_percent;
    const char *sender_tcp_congestion;
};

struct iperf3_test {
    struct iperf3_start start;
    LIST_OF(struct iperf3_interval) intervals;
    struct iperf3_end end;
    const char *error;
    const char *event;  /* --json-stream has a line for each, in place of all the above */
    json_t *data;       /* of the event */
    const char *format; /* of a tcpbench document that was given by mistake */
    json_t *server_output_json;
    bool from_text;
};

struct iperf3_log {
    struct arena *arena;
    LIST_OF(struct iperf3_test) tests;
};

struct iperf3_test *iperf3_blank_test(struct arena *arena);
struct iperf3_totals *iperf3_blank_totals(struct arena *arena);
/* Changes the text. It stops soon after either limit. */
void iperf_text_parse(struct iperf3_log *log, char *text);

/* `ends` are the local and the remote one. */
void iperf3_describe(struct arena *arena, const struct iperf3_test *test,
                     const struct iperf3_stream *stream, const struct analysis_endpoint ends[2],
                     struct analysis_connection *out);
