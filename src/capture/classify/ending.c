/* How a connection ends: refused, cut short, left waiting, or merely idle. */
#include "capture/classify/internal.h"

void classify_close(struct packet_classifier *pc, const struct stream streams[2], int side,
                    const struct segment *segment)
{
    const int64_t now_ns = segment->time_ns;
    if (segment->flags & SEGMENT_RST) {
        pc->aborted |= pc->fin_ns[0] == NEVER && pc->fin_ns[1] == NEVER;
        pc->reset_ns = MIN(pc->reset_ns, now_ns);
        if (side != pc->client && streams[!side].has_syn && !streams[!side].syn_acked &&
            !streams[side].has_syn && !streams[side].segments) {
            pc->ending = ENDING_REFUSED;
            classify_until(pc, CAUSE_UNKNOWN, now_ns);
        }
    } else {
        if (now_ns - pc->fin_ns[side] > STALL_NS)
            pc->fin_repeated[side] = true;
        pc->fin_ns[side] = MIN(pc->fin_ns[side], now_ns);
    }
}

void classify_reopen(struct packet_classifier *pc)
{
    pc->reset_ns = NEVER;
    pc->aborted = false;
}

static int64_t closed_ns(const struct packet_classifier *pc, int side)
{
    return MIN(pc->fin_ns[side], pc->reset_ns);
}

/* Data is outstanding, or the last segment was full and unpushed, so that more was to follow. */
static bool is_unfinished(const struct packet_classifier *pc, const struct stream *stream)
{
    if (stream->skip_ns > pc->last_ns)
        return false; /* the capture missed the end */
    return stream->acked < stream->sent ||
           (last_was_full(pc, stream) && !pc->last_pushed && !stream->has_fin);
}

/* An upload to a server that never speaks expects no reply; any other last word may. */
static bool may_expect_reply(const struct packet_classifier *pc, const struct stream streams[2])
{
    return pc->active == pc->client && (streams[!pc->client].sent || (streams[pc->client].has_syn &&
                                                                      pc->run_bytes < BULK_BYTES));
}

/* Whether the silence up to `until_ns` is too long to be part of closing. */
static bool is_long_wait(const struct stream streams[2], int64_t since_ns, int64_t until_ns)
{
    const int64_t wait_ns = until_ns - since_ns;
    const int64_t rtt_ns = rtt_or_zero(&streams[0]) + rtt_or_zero(&streams[1]);
    return wait_ns > LEAST_RTO_NS + 2 * rtt_ns && wait_ns > MIN(since_ns, NS_PER_S);
}

static void end_with_data(struct packet_classifier *pc, const struct stream streams[2],
                          int64_t end_ns)
{
    const struct stream *stream = &streams[pc->active];
    const bool unfinished = is_unfinished(pc, stream);
    const bool outstanding = unfinished && stream->acked < stream->sent;
    /* A server that has not had the client's FIN may be waiting for it. */
    const int silent = unfinished                     ? pc->active
                       : pc->fin_repeated[pc->client] ? pc->client
                                                      : !pc->client;
    /* A FIN that follows data does not end the wait for its ACK. */
    const int64_t until_ns = MIN(end_ns, outstanding ? pc->reset_ns : closed_ns(pc, silent));
    /* Retransmissions that draw no ACK are part of the silence, unless the window is shut. */
    const bool in_vain = outstanding && stream->retrans.open && stream->window.bytes > 0;
    const int64_t since_ns =
        in_vain ? MIN(pc->cursor_ns, MAX(stream->ack_ns, pc->awaited_ns)) : pc->cursor_ns;
    const bool waited = is_long_wait(streams, since_ns, until_ns);
    if (unfinished && waited) {
        pc->ending = ENDING_FROZEN;
        pc->last_wait_ns = until_ns - since_ns;
        classify_until(pc, in_vain ? CAUSE_LOSS : CAUSE_UNKNOWN, until_ns);
        pc->busy_ns = MAX(pc->busy_ns, until_ns);
    } else if (unfinished && pc->aborted) {
        pc->ending = ENDING_CUT_SHORT;
    } else if (waited && may_expect_reply(pc, streams)) {
        pc->ending = ENDING_UNANSWERED;
        pc->last_wait_ns = until_ns - pc->cursor_ns;
        /* It may have been no request, so it does not bury the cause of a transfer before it. */
        if (tally_leader(&pc->tally) == CAUSE_ROUND_TRIPS)
            classify_until(pc, CAUSE_THINK_TIME, until_ns);
    }
}

/*
 * Only near the receiver does data that has passed count as delivered. Elsewhere a late ACK may be
 * a delayed one or a slow link, unless the link's pace is known, and no ACK is delayed for long.
 */
static void await_last_ack(struct packet_classifier *pc, const struct stream streams[2])
{
    const struct stream *stream = &streams[pc->active];
    const int64_t late_ns = stream->ack_ns - pc->cursor_ns;
    const bool near_receiver =
        stream_has_rtt(stream) && stream->partial_rtt_ns < rtt_or_zero(&streams[!pc->active]) / 4;
    if (late_ns <= 0 || near_receiver || stream->skip_ns > pc->last_ns)
        return;
    if (late_ns > LONGEST_DELAYED_ACK_NS)
        classify_until(pc, CAUSE_UNKNOWN, stream->ack_ns);
    else if (!(pc->rounds[pc->active].capacity > 0))
        classify_until(pc, CAUSE_ROUND_TRIPS, stream->ack_ns);
}

static void finish_data(struct packet_classifier *pc, const struct stream streams[2],
                        int64_t end_ns)
{
    const struct stream *stream = &streams[pc->active];
    if (pc->zero_window_ns < end_ns && window_is_reduced(&stream->window))
        classify_end_zero_window(pc, streams, &stream->window, stream->sent - stream->acked,
                                 end_ns);
    const bool delivered = stream->acked == stream->sent && stream->packets;
    classify_stop_burst(pc, streams,
                        delivered ? classify_delivered_ns(pc, stream, end_ns + 1)
                                  : MAX(stream->data_ns, stream->ack_ns),
                        CAUSE_ROUND_TRIPS);
    if (delivered)
        await_last_ack(pc, streams);
    /* A response that is still coming has taken no time that could be given. */
    if (pc->active == pc->client || !is_unfinished(pc, stream))
        classify_end_transaction(pc, streams);
}

static void end_without_data(struct packet_classifier *pc, const struct stream streams[2],
                             int64_t end_ns)
{
    const int64_t until_ns = MIN(end_ns, MIN(closed_ns(pc, 0), closed_ns(pc, 1)));
    pc->ending = stream_is_syn_sent(&streams[pc->client]) ? ENDING_UNCONNECTED : ENDING_UNUSED;
    if (streams[0].packets && streams[1].packets && pc->ready_ns != NEVER &&
        is_long_wait(streams, pc->cursor_ns, until_ns))
        classify_until(pc, CAUSE_THINK_TIME, until_ns); /* opened, and never used */
}

void classify_finish(struct packet_classifier *pc, const struct stream streams[2], int64_t end_ns)
{
    if (pc->active >= 0)
        finish_data(pc, streams, end_ns);
    pc->busy_ns = pc->cursor_ns;
    if (pc->ending == ENDING_REFUSED && streams[!pc->client].has_syn)
        pc->ending = ENDING_UNREMARKABLE; /* a later SYN was accepted */
    if (pc->ending == ENDING_REFUSED)
        return;
    if (pc->active < 0)
        end_without_data(pc, streams, end_ns);
    else if (streams[0].packets && streams[1].packets)
        end_with_data(pc, streams, end_ns);
    classify_revise_loss(pc, streams);
}
