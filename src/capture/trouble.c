#include "capture/trouble.h"

#include "base/json.h"

/* Each that takes the lead is copied, so it must do so by a margin. */
#define WORSE_BY 1.05

enum trouble trouble_of(const struct tcp_connection *connection, double *stalled_s)
{
    const struct packet_classifier *pc = &connection->classifier;
    const int64_t *time_ns = pc->tally.time_ns;
    const int64_t still_ns = pc->timeout_ns + pc->syn_loss_ns + time_ns[CAUSE_RECEIVER_STALL] +
                             time_ns[CAUSE_NAGLE_DELAYED_ACK];
    *stalled_s = seconds_of(still_ns + (pc->ending == ENDING_FROZEN ? pc->last_wait_ns : 0));
    /* A SYN may simply be the capture's last packet. */
    if (pc->ending == ENDING_REFUSED || pc->ending == ENDING_CUT_SHORT ||
        pc->ending == ENDING_FROZEN || (pc->ending == ENDING_UNCONNECTED && pc->syn_loss_ns))
        return TROUBLE_FAILED;
    return still_ns >= RTO_MIN_NS && 4 * still_ns >= pc->busy_ns - time_ns[CAUSE_THINK_TIME]
               ? TROUBLE_STALLED
               : TROUBLE_NONE;
}

static bool is_worse(const struct analysis_connection *one, const struct analysis_connection *other)
{
    return one->stalled_s > WORSE_BY * other->stalled_s;
}

static struct trouble_group *group_of(struct arena *arena, struct analysis *analysis,
                                      const struct analysis_connection *one)
{
    LIST_EACH (group, &analysis->trouble)
        if (group->trouble == one->trouble && group->cause == one->diagnosis->cause &&
            group->reason == one->diagnosis->reason)
            return group;
    struct trouble_group *group = LIST_ADD(arena, &analysis->trouble);
    *group = (struct trouble_group){one->trouble, one->diagnosis->cause, one->diagnosis->reason};
    return group;
}

void trouble_add(struct arena *arena, struct analysis *analysis,
                 const struct analysis_connection *one)
{
    struct trouble_group *group = group_of(arena, analysis, one);
    group->connections++;
    if (!group->worst || is_worse(one, group->worst)) {
        struct analysis_connection plain = *one;
        plain.series = NULL;
        plain.sequence = NULL;
        json_auto_t *copy = ENCODE(analysis_connection, &plain);
        group->worst = DECODE(arena, analysis_connection, copy, NULL);
    }
    for (; group > analysis->trouble.items && group->connections > group[-1].connections; group--) {
        const struct trouble_group larger = *group;
        *group = group[-1];
        group[-1] = larger;
    }
}

void trouble_recount(struct arena *arena, struct analysis *analysis)
{
    if (analysis->source.connections != (double)analysis->connections.count)
        return;
    analysis->trouble.count = 0;
    LIST_EACH (one, &analysis->connections)
        if (one->trouble)
            trouble_add(arena, analysis, one);
}
