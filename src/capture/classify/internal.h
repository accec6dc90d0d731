/* What the files of blame.h share. */
#pragma once

#include "base/memory.h"
#include "capture/classify/classify.h"

/* Shorter than this, a pause is only a host turning a packet round. */
#define TURNAROUND_NS (500 * NS_PER_US)
#define STALL_NS (2 * NS_PER_MS)
/* An ACK this late was held back: delayed-ACK timers run for 40 ms or more, less a tick. */
#define DELAYED_ACK_NS (32 * NS_PER_MS)
#define LONGEST_DELAYED_ACK_NS (250 * NS_PER_MS)
#define LEAST_RTO_NS (200 * NS_PER_MS)
/* Data of this size is a transfer, whose pauses are stalls; less is a message. */
#define BULK_BYTES 4096
#define BRIEF_BYTES 256

static inline int64_t rtt_or_never(const struct stream *stream)
{
    return stream_has_rtt(stream) ? stream->partial_rtt_ns : NEVER;
}

static inline int64_t rtt_or_zero(const struct stream *stream)
{
    return stream_has_rtt(stream) ? stream->partial_rtt_ns : 0;
}

/*
 * Linux withholds the ACK of data that is not being read. Two full segments are otherwise
 * acknowledged at once, and close to the receiver no path can explain the silence.
 */
static inline bool may_withhold_ack(const struct stream *stream, int64_t unacked_bytes)
{
    return rtt_or_never(stream) < 2 * STALL_NS && unacked_bytes > 2 * stream->mss;
}

static inline bool last_was_full(const struct packet_classifier *pc, const struct stream *stream)
{
    return pc->last_bytes == stream->mss ||
           (pc->last_bytes > stream->mss && pc->last_bytes % stream->mss == 0);
}

/* Each charge covers the time from the cursor to `until_ns`. */
void classify_until(struct packet_classifier *pc, enum cause cause, int64_t until_ns);
void classify_stall_until(struct packet_classifier *pc, enum cause cause, int64_t until_ns);
void classify_think_until(struct packet_classifier *pc, int side, int64_t until_ns);
/* Ends the lead's burst at `until_ns`. With one direction unseen, only loss shows in it. */
void classify_stop_burst(struct packet_classifier *pc, const struct stream streams[2],
                         int64_t until_ns, enum cause alone);
/* When a receiver that never delays would have acknowledged the lead's latest segment. */
int64_t classify_ack_due_ns(const struct packet_classifier *pc, const struct stream *stream);
/* When the receiver had all of the lead's data, by the ACK if that was prompt. */
int64_t classify_delivered_ns(const struct packet_classifier *pc, const struct stream *stream,
                              int64_t now_ns);
/* Takes back the charges of loss that later packets have shown to be none. */
void classify_revise_loss(struct packet_classifier *pc, const struct stream streams[2]);
void classify_end_transaction(struct packet_classifier *pc, const struct stream streams[2]);
void classify_remember_ack(struct packet_classifier *pc, int64_t sender_rtt_ns, int64_t now_ns);
void classify_end_zero_window(struct packet_classifier *pc, const struct stream streams[2],
                              const struct receive_window *window, int64_t unacked_bytes,
                              int64_t now_ns);
/* New data from the lead, all of whose earlier data has been acknowledged. */
void classify_resume(struct packet_classifier *pc, const struct stream streams[2],
                     const struct segment *segment);
/* New data while some is outstanding: was the gap before it the program's doing? */
void classify_note_gap(struct packet_classifier *pc, const struct stream streams[2],
                       int64_t now_ns);
