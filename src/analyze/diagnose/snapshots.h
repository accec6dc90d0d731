/* What limits a socket that is known only by a few readings of TCP_INFO, such as those of ss. */
#pragma once

#include "analyze/diagnose/diagnosis.h"

/* What was not printed is NaN, except for counts, which ss leaves out when they are 0. */
struct socket_snapshot {
    double unread_bytes, unsent_bytes, unacked_segments;
    double acked_bytes, received_bytes;
    double mss_bytes, cwnd_segments, ssthresh_segments, peer_window_bytes;
    double rtt_s, rtt_min_s, pacing_rate_bps, pacing_limit_bps;
    double data_segments_out, retransmits, spurious_retransmits, backoffs, reorderings, ecn_marks;
    double busy_s, rwnd_limited_s, sndbuf_limited_s, since_sent_s, since_received_s;
    double sndbuf_bytes, rcvbuf_bytes;
    bool app_limited, connecting, window_scaling;
    const char *cc; /* or NULL */
};

DEFINE_LIST(socket_snapshots, struct socket_snapshot);

/* Each snapshot has one vote. The diagnosis has shares, but no timeline. */
struct diagnosis *snapshots_diagnose(struct arena *arena, const struct socket_snapshots *snapshots,
                                     double goodput_bps);
