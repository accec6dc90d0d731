/* Silences that the receiver causes: a shut window, or an ACK held back. */
#include "capture/blame_parts.h"

static void stall_receiver(struct blame *blame, const struct stream streams[2], int64_t start_ns,
                           int64_t now_ns, int64_t unread_bytes)
{
    blame_stop_burst(blame, streams, start_ns, CAUSE_RECEIVE_WINDOW);
    blame_charge_stall(blame, CAUSE_RECEIVER_STALL, now_ns);
    histogram_add(&blame->unread, MAX(1, unread_bytes));
    blame->reopening = true;
}

void blame_end_shut_window(struct blame *blame, const struct stream streams[2],
                           const struct window *window, int64_t unacked_bytes, int64_t now_ns)
{
    const int64_t start_ns = MAX(blame->shut_ns, blame->cursor_ns);
    const bool withheld =
        !blame->rounds[blame->lead].now.lossy && window->basis != SCALE_AT_LEAST &&
        may_withhold_ack(&streams[blame->lead], unacked_bytes) && now_ns - start_ns > 5 * STALL_NS;
    blame->shut_ns = NEVER;
    blame->opened_ns = now_ns;
    if (now_ns - start_ns >= STALL_NS && (window_is_depressed(window) || withheld))
        stall_receiver(blame, streams, start_ns, now_ns,
                       MAX(window->largest_bytes, window->syn_field) - window->bytes +
                           unacked_bytes);
}

/* How long so many bytes may take to come through the bottleneck. */
static int64_t arrival_ns(const struct rounds *rounds, int64_t bytes)
{
    return rounds->capacity > 0 ? STALL_NS + MIN(2 * bytes / rounds->capacity, 1e9)
                                : DELAYED_ACK_NS;
}

void blame_ack(struct blame *blame, const struct stream streams[2], int side,
               const struct ack_news *news, const struct window *before, int64_t now_ns)
{
    const struct stream *stream = &streams[side];
    const bool blocked = stream_is_blocked(stream);
    if (blame->lead < 0 && (news->acked_bytes || (blocked && !stream->window.bytes))) {
        blame_charge(blame, CAUSE_UNKNOWN, now_ns);
        blame->lead = side;
    }
    if (side != blame->lead)
        return;
    rounds_ack(&blame->rounds[side], stream, news, now_ns);
    if (news->acked_bytes || news->edge_bytes > 0)
        blame_remember_ack(blame, reach_or_zero(&streams[!side]), now_ns);
    if (news->acked_bytes)
        blame->reopening = false;

    if (blame->shut_ns == NEVER) {
        const int64_t due_ns = MAX(blame->last_ns + reach_or_zero(stream), stream->prev_ack_ns);
        if (now_ns - due_ns > DELAYED_ACK_NS / 2 && may_withhold_ack(stream, news->acked_bytes) &&
            !blame->rounds[side].now.lossy && stream->skip_ns < blame->last_ns)
            stall_receiver(blame, streams, due_ns, now_ns, news->acked_bytes);
        if (blocked)
            blame->shut_ns = MAX(now_ns, stream->data_ns + reach_or_zero(stream));
    } else if (!blocked) {
        blame_end_shut_window(blame, streams, before,
                              stream->sent - stream->acked + news->acked_bytes, now_ns);
    } else if (news->acked_bytes && before->bytes >= stream->mss && now_ns > blame->shut_ns &&
               now_ns - blame->shut_ns < arrival_ns(&blame->rounds[side], news->acked_bytes)) {
        blame->shut_ns = now_ns; /* the last flight is still arriving */
    }
    if (blame->reopening && news->edge_bytes > 0)
        histogram_add(&blame->read_steps, news->edge_bytes);
}
