/*
 * What limited a stream while data flowed, judged one round trip at a time. A round begins with a
 * segment, and ends with the first one that the sender can have sent after hearing its ACK. The
 * bytes between are then the sender's flight, wherever the capture was taken.
 */
#pragma once

#include "base/histogram.h"
#include "capture/tcp/stream.h"
#include "model/cause.h"

#define ROUND_RATES 15

struct round_trip {
    int64_t start_ns, start;
    int64_t answered_ns; /* when its first byte was acknowledged; NEVER until then */
    int64_t bytes, acked_bytes;
    int64_t window_bytes;                   /* on offer as it began */
    int64_t receiver_rtt_ns, sender_rtt_ns; /* the least samples of the two parts of the RTT */
    int64_t max_receiver_rtt_ns;
    int64_t app_limited_ns; /* spent waiting for the program to write */
    bool blocked, lossy;
    bool ends_short; /* the latest segment was not full */
    /* The pace of ACKs, over equal shares of the flight. */
    float rates[ROUND_RATES];
    uint8_t rate_count;
};

struct rounds {
    struct round_trip now;
    bool open;
    uint32_t in_burst; /* rounds finished since the stream last stood still */
    enum cause cause;  /* of the latest of them */
    int64_t idle_ns;   /* before this burst */
    int64_t flight_bytes, peak_bytes;
    uint32_t since_peak, since_loss; /* in rounds */
    bool lost, restarted;
    int64_t min_receiver_rtt_ns; /* the least reach of data, which takes longer than a SYN */
    int64_t sender_rtt_ns;       /* the sender's part of the RTT of late, with its queue */
    int64_t min_sender_rtt_ns;   /* the least since the path grew longer; 0 if it has not */
    double capacity;             /* of the bottleneck in bytes a nanosecond; 0 if unknown */
    double best_rate;            /* of a whole round, likewise */
    bool capacity_proven;
    bool has_queued;                  /* any packet, ever */
    uint32_t queued_rounds;           /* in a row, up to the latest */
    int64_t share_ns, share_bytes;    /* the share of the flight that is being timed */
    struct histogram flights, limits; /* in bytes; the latter of windows that were the limit */
};

struct rounds rounds_new(void);
void rounds_clear(struct rounds *rounds);

/*
 * Throughout, `near_ns` is the least time from the point of capture to the sender and back, or
 * NEVER. Close to the receiver and without it, flights do not show, and rounds have a fixed length.
 */
static inline bool rounds_lack_rtt(const struct stream *stream, int64_t sender_rtt_ns)
{
    return sender_rtt_ns == NEVER && stream->partial_rtt_ns < 2 * NS_PER_MS;
}

static inline bool rounds_is_due(const struct rounds *rounds, const struct stream *stream,
                                 int64_t now_ns, int64_t sender_rtt_ns)
{
    const int64_t wait_ns = rounds_lack_rtt(stream, sender_rtt_ns) ? 200 * NS_PER_MS
                            : sender_rtt_ns == NEVER               ? 0
                                                     : sender_rtt_ns - sender_rtt_ns / 32;
    return rounds->open && rounds->now.answered_ns != NEVER &&
           now_ns - rounds->now.answered_ns >= wait_ns;
}

/* Begins a round with the segment at `start`. */
void rounds_begin(struct rounds *rounds, const struct stream *stream, int64_t start,
                  int64_t now_ns);
void rounds_ack(struct rounds *rounds, const struct stream *stream, const struct ack_result *ack,
                int64_t now_ns);
void rounds_note_loss(struct rounds *rounds);
/* Ends a round that another follows at once, and judges it. */
enum cause rounds_finish(struct rounds *rounds, const struct stream *stream, int64_t now_ns,
                         int64_t sender_rtt_ns);
/* Ends the burst, and judges its last round; `alone` is the cause if it fitted into one. */
enum cause rounds_stop(struct rounds *rounds, const struct stream *stream, int64_t now_ns,
                       int64_t sender_rtt_ns, enum cause alone);
