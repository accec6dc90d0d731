/* What the files of classify.h share. */
#pragma once

#include "capture/classify/classify.h"

/* Shorter than this, a pause is only a host turning a packet round. */
#define TURNAROUND_NS (500 * NS_PER_US)
#define STALL_NS (2 * NS_PER_MS)
/* An ACK this late was held back: delayed-ACK timers run for 40 ms or more, less a tick. */
#define DELAYED_ACK_NS (32 * NS_PER_MS)
/* Data of this size is a transfer, whose pauses are stalls; less is a message. */
#define BULK_BYTES 4096

/*
 * Linux withholds the ACK of data that is not being read. Two full segments are otherwise
 * acknowledged at once, and close to the receiver no path can explain the silence.
 */
static inline bool may_withhold_ack(const struct stream *stream, int64_t unacked_bytes)
{
    return unacked_bytes > 2 * stream->mss && stream_rtt_or(stream, NEVER) < 2 * STALL_NS;
}

/* Without the handshake, a large packet may be one segment of loopback's or of a jumbo frame. */
static inline bool may_be_small(const struct stream *stream, uint32_t bytes)
{
    return bytes < stream->mss || (!stream->mss_option && bytes % stream->mss);
}

static inline bool last_was_full(const struct packet_classifier *pc)
{
    return pc->last_bytes == pc->data->mss ||
           (pc->last_bytes > pc->data->mss && pc->last_bytes % pc->data->mss == 0);
}

/* Each of these classifies the time from the cursor to `until_ns`. */
void classify_until(struct packet_classifier *pc, enum cause cause, int64_t until_ns);
void classify_think_until(struct packet_classifier *pc, int side, int64_t until_ns);
/* `alone` is as for rounds_stop. With one direction unseen, the cause is unknown. */
void classify_stop_burst(struct packet_classifier *pc, int64_t until_ns, enum cause alone);

void classify_activate(struct packet_classifier *pc, int side);
void classify_end_transaction(struct packet_classifier *pc);
/* When the receiver had all of the active stream's data, by the ACK if that was prompt. */
int64_t classify_delivered_ns(const struct packet_classifier *pc, int64_t now_ns);
void classify_end_zero_window(struct packet_classifier *pc, const struct receive_window *window,
                              int64_t unacked_bytes, int64_t now_ns);
/* New data, all before which has been acknowledged. */
void classify_resume(struct packet_classifier *pc, const struct segment *segment);
/* Data that follows a gap of TURNAROUND_NS or more: was the sender app-limited? */
void classify_gap(struct packet_classifier *pc, int64_t now_ns);
