/* Silences that the receiver causes: a shut window, or an ACK held back. */
#include "capture/classify/internal.h"

static void stall_receiver(struct packet_classifier *pc, const struct stream streams[2],
                           int64_t start_ns, int64_t now_ns, int64_t unread_bytes)
{
    classify_stop_burst(pc, streams, start_ns, CAUSE_RECEIVE_WINDOW);
    classify_stall_until(pc, CAUSE_RECEIVER_STALL, now_ns);
    histogram_add(&pc->unread, MAX(1, unread_bytes));
    pc->reopening = true;
}

void classify_end_zero_window(struct packet_classifier *pc, const struct stream streams[2],
                              const struct receive_window *window, int64_t unacked_bytes,
                              int64_t now_ns)
{
    const int64_t start_ns = MAX(pc->zero_window_ns, pc->cursor_ns);
    const bool withheld = !pc->rounds[pc->active].now.lossy && window->basis != SCALE_AT_LEAST &&
                          may_withhold_ack(&streams[pc->active], unacked_bytes) &&
                          now_ns - start_ns > 5 * STALL_NS;
    pc->zero_window_ns = NEVER;
    pc->opened_ns = now_ns;
    if (now_ns - start_ns >= STALL_NS && (window_is_reduced(window) || withheld))
        stall_receiver(pc, streams, start_ns, now_ns,
                       MAX(window->largest_bytes, window->syn_field) - window->bytes +
                           unacked_bytes);
}

/* How long so many bytes may take to come through the bottleneck. */
static int64_t arrival_ns(const struct rounds *rounds, int64_t bytes)
{
    return rounds->capacity > 0 ? STALL_NS + MIN(2 * bytes / rounds->capacity, 1e9)
                                : DELAYED_ACK_NS;
}

void classify_ack(struct packet_classifier *pc, const struct stream streams[2], int side,
                  const struct ack_result *ack, const struct receive_window *before, int64_t now_ns)
{
    const struct stream *stream = &streams[side];
    const bool blocked = stream_window_is_full(stream);
    if (pc->active < 0 && (ack->acked_bytes || (blocked && !stream->window.bytes))) {
        classify_until(pc, CAUSE_UNKNOWN, now_ns);
        pc->active = side;
    }
    if (side != pc->active)
        return;
    rounds_ack(&pc->rounds[side], stream, ack, now_ns);
    if (ack->acked_bytes || ack->edge_bytes > 0)
        classify_remember_ack(pc, rtt_or_zero(&streams[!side]), now_ns);
    if (ack->acked_bytes)
        pc->reopening = false;

    if (pc->zero_window_ns == NEVER) {
        const int64_t due_ns = MAX(pc->last_ns + rtt_or_zero(stream), stream->prev_ack_ns);
        if (now_ns - due_ns > DELAYED_ACK_NS / 2 && may_withhold_ack(stream, ack->acked_bytes) &&
            !pc->rounds[side].now.lossy && stream->skip_ns < pc->last_ns)
            stall_receiver(pc, streams, due_ns, now_ns, ack->acked_bytes);
        if (blocked)
            pc->zero_window_ns = MAX(now_ns, stream->data_ns + rtt_or_zero(stream));
    } else if (!blocked) {
        classify_end_zero_window(pc, streams, before,
                                 stream->sent - stream->acked + ack->acked_bytes, now_ns);
    } else if (ack->acked_bytes && before->bytes >= stream->mss && now_ns > pc->zero_window_ns &&
               now_ns - pc->zero_window_ns < arrival_ns(&pc->rounds[side], ack->acked_bytes)) {
        pc->zero_window_ns = now_ns; /* the last flight is still arriving */
    }
    if (pc->reopening && ack->edge_bytes > 0)
        histogram_add(&pc->read_steps, ack->edge_bytes);
}
