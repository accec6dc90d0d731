#include "model/analysis.h"

ENUM_CODEC(input_kind, INPUT_UNKNOWN, NULL, "pcap", "pcapng", "tcpdump-text", "iperf3", "exec",
           "wireshark-text", "iperf-text", "ss");
ENUM_CODEC(trouble, TROUBLE_NONE, NULL, "stalled", "failed");
ENUM_CODEC(diagnosed_from, DIAGNOSED_FROM_UNSTATED, NULL, "sockets", "packets");

static STORED_CODEC(analysis_source, FIELD(analysis_source, name),
                    ENUM(analysis_source, kind, input_kind), FIELD(analysis_source, packets),
                    FIELD(analysis_source, tcp_packets), FIELD(analysis_source, connections),
                    FIELD(analysis_source, evidence, OPTIONAL),
                    ENUM(analysis_source, engine, link_engine, OPTIONAL));

static STORED_CODEC(analysis_endpoint, FIELD(analysis_endpoint, address, NULLABLE),
                    FIELD(analysis_endpoint, port));

static STORED_CODEC(sequence_segments, FIELD(sequence_segments, time_s),
                    FIELD(sequence_segments, start_bytes), FIELD(sequence_segments, end_bytes));

static STORED_CODEC(sequence_acks, FIELD(sequence_acks, time_s), FIELD(sequence_acks, ack_bytes),
                    FIELD(sequence_acks, window_edge_bytes));

static STORED_CODEC(sequence, NESTED(sequence, data, sequence_segments),
                    NESTED(sequence, retransmissions, sequence_segments),
                    NESTED(sequence, acks, sequence_acks));

#define COLUMN(key, column) FIELD_AS(key, time_series, columns[column], OPTIONAL)

static STORED_CODEC_AS(connection_series, time_series, COLUMN("time_s", SERIES_TIME_S),
                       COLUMN("delivered_bytes", SERIES_DELIVERED_BYTES),
                       COLUMN("cwnd_bytes", SERIES_CWND_BYTES),
                       COLUMN("in_flight_bytes", SERIES_IN_FLIGHT_BYTES),
                       COLUMN("peer_window_bytes", SERIES_PEER_WINDOW_BYTES),
                       COLUMN("rtt_s", SERIES_RTT_S));

#define REASON(member) FIELD(connection_reasons, member, OPTIONAL)

static STORED_CODEC(connection_reasons, REASON(start_s), REASON(duration_s), REASON(connect_s),
                    REASON(packets), REASON(goodput_bps), REASON(rtt_min_s), REASON(rtt_median_s),
                    REASON(retransmits), REASON(spurious_retransmits), REASON(zero_windows),
                    REASON(window_max_bytes));

STORED_CODEC(analysis_connection, FIELD(analysis_connection, index),
             NESTED(analysis_connection, sender, analysis_endpoint),
             NESTED(analysis_connection, receiver, analysis_endpoint),
             FIELD(analysis_connection, start_s), FIELD(analysis_connection, duration_s),
             FIELD(analysis_connection, connect_s), FIELD(analysis_connection, packets),
             FIELD(analysis_connection, payload_bytes, REQUIRED),
             FIELD(analysis_connection, goodput_bps), FIELD(analysis_connection, rtt_min_s),
             FIELD(analysis_connection, rtt_median_s), FIELD(analysis_connection, retransmits),
             FIELD(analysis_connection, spurious_retransmits),
             FIELD(analysis_connection, zero_windows), FIELD(analysis_connection, window_max_bytes),
             NESTED(analysis_connection, absent, connection_reasons, OPTIONAL),
             FIELD(analysis_connection, notes), FIELD(analysis_connection, evidence, OPTIONAL),
             NESTED(analysis_connection, diagnosis, diagnosis, REQUIRED, NULLABLE),
             FIELD_WITH(analysis_connection, series, FIELD_POINTER, connection_series_codec,
                        OPTIONAL),
             NESTED(analysis_connection, sequence, sequence, OPTIONAL),
             ENUM(analysis_connection, diagnosed_from, diagnosed_from, OPTIONAL),
             ENUM(analysis_connection, trouble, trouble, OPTIONAL),
             FIELD(analysis_connection, stalled_s, ONLY_IF(analysis_connection, trouble)));

static STORED_CODEC(trouble_group, ENUM(trouble_group, trouble, trouble),
                    ENUM(trouble_group, cause, cause), ENUM(trouble_group, reason, reason),
                    FIELD(trouble_group, connections),
                    NESTED(trouble_group, worst, analysis_connection, REQUIRED));

STORED_CODEC(analysis, FIELD(analysis, format, .blank_text = "tcpbench-analysis/1"),
             NESTED(analysis, source, analysis_source), FIELD(analysis, warnings),
             LIST(analysis, trouble, trouble_group, OPTIONAL),
             LIST(analysis, connections, analysis_connection, REQUIRED),
             FIELD(analysis, valid, .blank_is_true = true, ONLY_IF(analysis, measured)));
