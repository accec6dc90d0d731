/* How a connection ends: refused, cut short, left waiting, or merely idle. */
#include "capture/blame_parts.h"

void blame_close(struct blame *blame, const struct stream streams[2], int side,
                 const struct segment *segment)
{
    const int64_t now_ns = segment->time_ns;
    if (segment->flags & SEGMENT_RST) {
        blame->aborted |= blame->fin_ns[0] == NEVER && blame->fin_ns[1] == NEVER;
        blame->reset_ns = MIN(blame->reset_ns, now_ns);
        if (side != blame->client && streams[!side].has_syn && !streams[!side].syn_acked &&
            !streams[side].has_syn && !streams[side].segments) {
            blame->ending = ENDING_REFUSED;
            blame_charge(blame, CAUSE_UNKNOWN, now_ns);
        }
    } else {
        if (now_ns - blame->fin_ns[side] > STALL_NS)
            blame->fin_repeated[side] = true;
        blame->fin_ns[side] = MIN(blame->fin_ns[side], now_ns);
    }
}

void blame_reopen(struct blame *blame)
{
    blame->reset_ns = NEVER;
    blame->aborted = false;
}

static int64_t closed_ns(const struct blame *blame, int side)
{
    return MIN(blame->fin_ns[side], blame->reset_ns);
}

/* Data is outstanding, or the last segment was full and unpushed, so that more was to follow. */
static bool is_unfinished(const struct blame *blame, const struct stream *stream)
{
    if (stream->skip_ns > blame->last_ns)
        return false; /* the capture missed the end */
    return stream->acked < stream->sent ||
           (last_was_full(blame, stream) && !blame->last_pushed && !stream->has_fin);
}

/* An upload to a server that never speaks expects no reply; any other last word may. */
static bool may_expect_reply(const struct blame *blame, const struct stream streams[2])
{
    return blame->lead == blame->client &&
           (streams[!blame->client].sent ||
            (streams[blame->client].has_syn && blame->run_bytes < BULK_BYTES));
}

/* Whether the silence up to `until_ns` is too long to be part of closing. */
static bool is_long_wait(const struct stream streams[2], int64_t since_ns, int64_t until_ns)
{
    const int64_t wait_ns = until_ns - since_ns;
    const int64_t rtt_ns = reach_or_zero(&streams[0]) + reach_or_zero(&streams[1]);
    return wait_ns > LEAST_RTO_NS + 2 * rtt_ns && wait_ns > MIN(since_ns, NS_PER_S);
}

static void judge_ending(struct blame *blame, const struct stream streams[2], int64_t end_ns)
{
    const struct stream *stream = &streams[blame->lead];
    const bool unfinished = is_unfinished(blame, stream);
    const bool outstanding = unfinished && stream->acked < stream->sent;
    /* A server that has not had the client's FIN may be waiting for it. */
    const int silent = unfinished                           ? blame->lead
                       : blame->fin_repeated[blame->client] ? blame->client
                                                            : !blame->client;
    /* A FIN that follows data does not end the wait for its ACK. */
    const int64_t until_ns = MIN(end_ns, outstanding ? blame->reset_ns : closed_ns(blame, silent));
    /* Retransmissions that draw no ACK are part of the silence, unless the window is shut. */
    const bool in_vain = outstanding && stream->resent.open && stream->window.bytes > 0;
    const int64_t since_ns =
        in_vain ? MIN(blame->cursor_ns, MAX(stream->ack_ns, blame->awaited_ns)) : blame->cursor_ns;
    const bool waited = is_long_wait(streams, since_ns, until_ns);
    if (unfinished && waited) {
        blame->ending = ENDING_FROZEN;
        blame->last_wait_ns = until_ns - since_ns;
        blame_charge(blame, in_vain ? CAUSE_LOSS : CAUSE_UNKNOWN, until_ns);
        blame->busy_ns = MAX(blame->busy_ns, until_ns);
    } else if (unfinished && blame->aborted) {
        blame->ending = ENDING_CUT_SHORT;
    } else if (waited && may_expect_reply(blame, streams)) {
        blame->ending = ENDING_UNANSWERED;
        blame->last_wait_ns = until_ns - blame->cursor_ns;
        /* It may have been no request, so it does not bury the cause of a transfer before it. */
        if (tally_leader(&blame->tally) == CAUSE_ROUND_TRIPS)
            blame_charge(blame, CAUSE_THINK_TIME, until_ns);
    }
}

/*
 * Only near the receiver does data that has passed count as delivered. Elsewhere a late ACK may be
 * a delayed one or a slow link, unless the link's pace is known, and no ACK is delayed for long.
 */
static void await_last_ack(struct blame *blame, const struct stream streams[2])
{
    const struct stream *stream = &streams[blame->lead];
    const int64_t late_ns = stream->ack_ns - blame->cursor_ns;
    const bool near_receiver =
        stream_trusts_reach(stream) && stream->reach_ns < reach_or_zero(&streams[!blame->lead]) / 4;
    if (late_ns <= 0 || near_receiver || stream->skip_ns > blame->last_ns)
        return;
    if (late_ns > LONGEST_DELAYED_ACK_NS)
        blame_charge(blame, CAUSE_UNKNOWN, stream->ack_ns);
    else if (!(blame->rounds[blame->lead].capacity > 0))
        blame_charge(blame, CAUSE_ROUND_TRIPS, stream->ack_ns);
}

static void finish_data(struct blame *blame, const struct stream streams[2], int64_t end_ns)
{
    const struct stream *stream = &streams[blame->lead];
    if (blame->shut_ns < end_ns && window_is_depressed(&stream->window))
        blame_end_shut_window(blame, streams, &stream->window, stream->sent - stream->acked,
                              end_ns);
    const bool delivered = stream->acked == stream->sent && stream->packets;
    blame_stop_burst(blame, streams,
                     delivered ? blame_delivered_ns(blame, stream, end_ns + 1)
                               : MAX(stream->data_ns, stream->ack_ns),
                     CAUSE_ROUND_TRIPS);
    if (delivered)
        await_last_ack(blame, streams);
    /* A response that is still coming has taken no time that could be given. */
    if (blame->lead == blame->client || !is_unfinished(blame, stream))
        blame_end_transaction(blame, streams);
}

static void judge_dataless(struct blame *blame, const struct stream streams[2], int64_t end_ns)
{
    const int64_t until_ns = MIN(end_ns, MIN(closed_ns(blame, 0), closed_ns(blame, 1)));
    blame->ending = stream_is_opening(&streams[blame->client]) ? ENDING_UNCONNECTED : ENDING_UNUSED;
    if (streams[0].packets && streams[1].packets && blame->ready_ns != NEVER &&
        is_long_wait(streams, blame->cursor_ns, until_ns))
        blame_charge(blame, CAUSE_THINK_TIME, until_ns); /* opened, and never used */
}

void blame_finish(struct blame *blame, const struct stream streams[2], int64_t end_ns)
{
    if (blame->lead >= 0)
        finish_data(blame, streams, end_ns);
    blame->busy_ns = blame->cursor_ns;
    if (blame->ending == ENDING_REFUSED && streams[!blame->client].has_syn)
        blame->ending = ENDING_UNREMARKABLE; /* a later SYN was accepted */
    if (blame->ending == ENDING_REFUSED)
        return;
    if (blame->lead < 0)
        judge_dataless(blame, streams, end_ns);
    else if (streams[0].packets && streams[1].packets)
        judge_ending(blame, streams, end_ns);
    blame_revise_loss(blame, streams);
}
