/*
 * What lost a stream's packets, from when each was sent, whether it had to be sent again, and how
 * long those before it took. It takes a capture near the sender, which sees the lost ones.
 */
#pragma once

#include "analyze/diagnose/diagnosis.h"
#include "capture/tcp/stream.h"

#define LOSS_LOG_LEAST 32
#define LOSS_LOG_MOST 16384

/* One wire-sized segment. */
struct transmission {
    int64_t time_ns, start;
    float rtt_s; /* to its ACK; 0 until then, and NaN if a hole before it held that up */
    uint16_t bytes;
    bool lost;
};

struct token_bucket {
    double rate_bps, least_rate_bps,
        burst_bytes; /* of Ethernet frames; the first is NaN if it does not show */
};

/* The latest transmissions, and the verdicts on those that have left. A zeroed struct is new. */
struct loss_log {
    struct transmission *sent;
    uint32_t count, capacity;
    uint32_t limit;    /* between the two bounds; the owner keeps it up to date */
    uint32_t resolved; /* all before it are acknowledged or lost */
    uint32_t losses;   /* among them all */
    uint32_t judged;   /* logs; after a few, no more is kept */
    uint32_t unexplained;
    struct loss_shares explained; /* as counts */
    struct token_bucket policer;
    bool queue_stood; /* the one that dropped them did so seldom and was seldom empty, so its link
                         was full */
};

/* After stream_send, for data. */
void losses_send(struct loss_log *log, const struct stream *stream, const struct segment *segment,
                 enum arrival arrival);
/* After stream_ack, for one that advanced. */
void losses_ack(struct loss_log *log, const struct stream *stream, int64_t now_ns);
/* Judges what is left, and frees it. */
void losses_finish(struct loss_log *log, const struct stream *stream);
void losses_put(const struct loss_log *log, struct evidence *facts);

/* policer.c: whether one token bucket accounts for which of these were lost and which were not. */
bool policer_fit(const struct transmission *sent, size_t count, struct token_bucket *out);
