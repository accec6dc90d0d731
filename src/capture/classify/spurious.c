/* Time that was charged to loss, where it turns out that nothing was lost. */
#include "capture/classify/internal.h"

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
static void revise_handshake(struct packet_classifier *pc, const struct stream streams[2])
{
    const int64_t until_ns = MIN(pc->ready_ns, pc->cursor_ns);
    if (stream_has_rtt(&streams[0]) && stream_has_rtt(&streams[1])) {
        const int64_t rtt_ns = streams[0].partial_rtt_ns + streams[1].partial_rtt_ns;
        pc->syns_spurious = pc->ready_ns <= rtt_ns + rtt_ns / 4;
        if (!pc->syns_spurious)
            return;
        move_loss(&pc->tally, CAUSE_ROUND_TRIPS, pc->syn_loss_ns, 0, until_ns);
    } else if (streams[0].syn_retrans.answer_late || streams[1].syn_retrans.answer_late) {
        move_loss(&pc->tally, CAUSE_UNKNOWN, pc->syn_loss_ns, 0, until_ns);
    } else {
        return;
    }
    pc->syn_loss_ns = 0;
}

void classify_revise_loss(struct packet_classifier *pc, const struct stream streams[2])
{
    if (streams[0].syn_retrans.count || streams[1].syn_retrans.count)
        revise_handshake(pc, streams);
    const struct retransmit_log *one = &streams[0].retrans, *other = &streams[1].retrans;
    const uint64_t spurious = one->spurious + other->spurious, open = one->open + other->open;
    pc->data_spurious = spurious > open && spurious + open == one->total + other->total &&
                        !one->lost_acks && !other->lost_acks && pc->ending != ENDING_FROZEN;
    if (pc->data_spurious)
        move_loss(&pc->tally, CAUSE_CONGESTION_WINDOW,
                  pc->tally.time_ns[CAUSE_LOSS] - pc->syn_loss_ns,
                  pc->ready_ns == NEVER ? 0 : pc->ready_ns, NEVER);
}
