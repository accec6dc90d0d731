/* Time that was charged to loss, where it turns out that nothing was lost. */
#include "capture/blame_parts.h"

/* Moves `amount_ns` of loss, which lay between the two times, to another cause. */
static void move_loss(struct tally *tally, enum cause cause, int64_t amount_ns, int64_t from_ns,
                      int64_t until_ns)
{
    tally->time_ns[CAUSE_LOSS] -= amount_ns;
    tally->time_ns[cause] += amount_ns;
    struct span_list *list = &tally->timeline;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct span span = list->spans[i];
        if (span.cause == CAUSE_LOSS && span.start_ns >= from_ns && span.start_ns < until_ns)
            span.cause = cause;
        if (kept && list->spans[kept - 1].cause == span.cause)
            list->spans[kept - 1].duration_ns += span.duration_ns;
        else
            list->spans[kept++] = span;
    }
    list->count = kept;
}

/* On a path that is longer than the first timeout, every SYN is sent twice. */
static void revise_handshake(struct blame *blame, const struct stream streams[2])
{
    const int64_t until_ns = MIN(blame->ready_ns, blame->cursor_ns);
    if (stream_trusts_reach(&streams[0]) && stream_trusts_reach(&streams[1])) {
        const int64_t rtt_ns = streams[0].reach_ns + streams[1].reach_ns;
        blame->syns_spurious = blame->ready_ns <= rtt_ns + rtt_ns / 4;
        if (!blame->syns_spurious)
            return;
        move_loss(&blame->tally, CAUSE_ROUND_TRIPS, blame->syn_loss_ns, 0, until_ns);
    } else if (streams[0].syn_repeats.answer_late || streams[1].syn_repeats.answer_late) {
        move_loss(&blame->tally, CAUSE_UNKNOWN, blame->syn_loss_ns, 0, until_ns);
    } else {
        return;
    }
    blame->syn_loss_ns = 0;
}

void blame_revise_loss(struct blame *blame, const struct stream streams[2])
{
    if (streams[0].syn_repeats.count || streams[1].syn_repeats.count)
        revise_handshake(blame, streams);
    const struct resent *one = &streams[0].resent, *other = &streams[1].resent;
    const uint64_t spurious = one->spurious + other->spurious, open = one->open + other->open;
    blame->data_spurious = spurious > open && spurious + open == one->total + other->total &&
                           !one->lost_acks && !other->lost_acks && blame->ending != ENDING_FROZEN;
    if (blame->data_spurious)
        move_loss(&blame->tally, CAUSE_CONGESTION_WINDOW,
                  blame->tally.time_ns[CAUSE_LOSS] - blame->syn_loss_ns,
                  blame->ready_ns == NEVER ? 0 : blame->ready_ns, NEVER);
}
