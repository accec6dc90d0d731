#include "analyze/diagnose/snapshots.h"

#include "analyze/diagnose/intervals.h"
#include "base/clock.h"

#include <string.h>

#define LONG_IDLE_S 1
#define MUCH_UNREAD_BYTES 65536

static double in_flight_bytes(const struct socket_snapshot *now)
{
    return now->unacked_segments * now->mss_bytes;
}

static bool has_queue(const struct socket_snapshot *now)
{
    const double queue_s = now->rtt_s - now->rtt_min_s;
    return queue_s >= fmax(now->rtt_min_s / 8, SHORT_PATH_S) && !now->app_limited &&
           in_flight_bytes(now) * queue_s / now->rtt_s >= 4 * now->mss_bytes &&
           now->unsent_bytes > 0;
}

static bool is_paced(const struct socket_snapshot *now)
{
    return now->pacing_rate_bps >= 0.98 * now->pacing_limit_bps && now->unsent_bytes > 0 &&
           8 * in_flight_bytes(now) / now->rtt_s >= 0.7 * now->pacing_limit_bps;
}

/* Nothing waits to be sent or acknowledged. */
static enum cause cause_at_rest(const struct socket_snapshot *now)
{
    if (now->unread_bytes >= fmax(MUCH_UNREAD_BYTES, now->rcvbuf_bytes / 4))
        return CAUSE_RECEIVER_STALL;
    return now->since_sent_s > LONG_IDLE_S && now->since_received_s > LONG_IDLE_S ? CAUSE_THINK_TIME
                                                                                  : CAUSE_UNKNOWN;
}

static enum cause cause_of_cwnd(const struct socket_snapshot *now)
{
    const double lost = now->retransmits - now->spurious_retransmits;
    if (strncmp(now->cc ?: "", "bbr", 3) == 0) /* it keeps no queue on a full link */
        return 100 * lost > now->data_segments_out ? CAUSE_LOSS : CAUSE_UNKNOWN;
    if (!(now->unsent_bytes > 0) || 2 * now->unacked_segments < now->cwnd_segments)
        return CAUSE_UNKNOWN;
    if (!(now->cwnd_segments >= now->ssthresh_segments) && !(lost > 0))
        return CAUSE_SLOW_START;
    /* One loss is how congestion control finds a full link. */
    return 1000 * lost > now->data_segments_out ? CAUSE_LOSS
           : lost > 0                           ? CAUSE_UNKNOWN
                                                : CAUSE_CONGESTION_WINDOW;
}

static enum cause cause_of_snapshot(const struct socket_snapshot *now)
{
    if (now->connecting)
        return now->backoffs + now->retransmits > 0 ? CAUSE_LOSS : CAUSE_ROUND_TRIPS;
    if (now->unacked_segments == 0 && now->unsent_bytes == 0)
        return cause_at_rest(now);
    if (now->unacked_segments == 0 && !(now->peer_window_bytes >= now->mss_bytes))
        return CAUSE_RECEIVER_STALL;
    if (now->backoffs > 0)
        return CAUSE_LOSS;
    if (has_queue(now))
        return CAUSE_LINK;
    if (is_paced(now))
        return CAUSE_CONGESTION_WINDOW;
    if (now->rwnd_limited_s > now->busy_s / 2 ||
        (now->unsent_bytes > 0 && in_flight_bytes(now) >= 0.9 * now->peer_window_bytes))
        return CAUSE_RECEIVE_WINDOW;
    return now->sndbuf_limited_s > now->busy_s / 4 ? CAUSE_SEND_BUFFER : cause_of_cwnd(now);
}

struct diagnosis *snapshots_diagnose(struct arena *arena, const struct socket_snapshots *snapshots,
                                     double goodput_bps)
{
    __attribute__((cleanup(tally_clear))) struct tally tally = {0};
    LIST_EACH (now, snapshots)
        tally.time_ns[cause_of_snapshot(now)] += NS_PER_S;
    const struct socket_snapshot *last = snapshots->items;
    LIST_EACH (now, snapshots)
        if (cause_of_snapshot(now) == tally_leader(&tally))
            last = now;

    struct evidence facts = evidence_none();
    facts.source = SOURCE_SNAPSHOTS;
    facts.setup.cc = last->cc;
    facts.goodput_bps = goodput_bps;
    facts.rtt_min_s = last->rtt_min_s;
    facts.rtt_median_s = last->rtt_s;
    facts.window_bytes = last->peer_window_bytes;
    facts.window_unscaled = !last->window_scaling && !last->connecting;
    facts.in_flight_bytes = in_flight_bytes(last);
    facts.cwnd_bytes = last->cwnd_segments * last->mss_bytes;
    facts.sndbuf_bytes = last->sndbuf_bytes;
    facts.unread_bytes = last->unread_bytes;
    facts.retransmits = last->retransmits - last->spurious_retransmits;
    facts.loss_rate = finite_or_nan(facts.retransmits / last->data_segments_out);
    facts.reorderings = last->reorderings;
    facts.ecn_marks = last->ecn_marks;
    facts.handshake_share = last->connecting;
    facts.health_unproven = true;
    facts.pacing_limit_bps = is_paced(last) ? last->pacing_limit_bps : NAN;
    return diagnosis_create(arena, &tally, &facts);
}
