#include "bench/hystart.h"

#include "base/format.h"
#include "base/json.h"
#include "bench/trial.h"

#include <math.h>
#include <string.h>

/* From tcp_cubic.c: a longer gap ends a train of ACKs, and the rise in RTT that ends slow start. */
#define TRAIN_GAP_S 0.002
#define LEAST_RISE_S 0.004
#define MOST_RISE_S 0.016
#define LEAST_WINDOW_BYTES (16 * 1514)
#define BYTES_PER_ACK (2 * 1514)

bool hystart_follow(struct trial *trial, int64_t time_ns, bool measuring, struct error *err)
{
    const struct flow_spec *flow = trial->flows[0].spec;
    if (trial->plan.links.counted_clock || trial->plan.spec->flow_count != 1 ||
        !flow_traits(flow)->stream || strcmp(flow->cc, "cubic") != 0)
        return true;
    struct hystart_watch *watch = &trial->hystart;
    const struct flow_view *view = &trial->watches[0].view;
    if (!watch->first_retransmit_ns && view->totals[SIDE_SENDER].retransmits)
        watch->first_retransmit_ns = time_ns;
    if (watch->exit_bytes > 0 || !view->ends[SIDE_SENDER].ssthresh_bytes)
        return true;
    struct link_health health;
    if (!network_health(trial->network, &health, err))
        return false;
    watch->exit_bytes = (double)view->ends[SIDE_SENDER].ssthresh_bytes;
    watch->held_ns = MAX(health.late_max_ns, trial->begin.health.late_max_ns);
    watch->measured_held_ns = measuring ? health.late_max_ns : 0;
    return true;
}

void hystart_check(const struct hystart_watch *watch, const struct hystart_outcome *outcome,
                   json_t *problems, json_t *evidence)
{
    const double held_s = seconds_of(watch->held_ns);
    const double bdp_bytes = outcome->rate_bps / 8 * outcome->rtt_min_s;
    const double ack_gap_s = 8 * BYTES_PER_ACK / outcome->rate_bps;
    /* An unbroken train ends slow start once it lasts half an RTT: between 1 and 1.5 BDP. */
    const bool late = ack_gap_s < TRAIN_GAP_S && bdp_bytes > 2 * LEAST_WINDOW_BYTES &&
                      held_s + ack_gap_s > TRAIN_GAP_S && watch->exit_bytes > 1.5 * bdp_bytes &&
                      outcome->first_overflow_measured;
    const bool early = held_s > fmin(fmax(outcome->rtt_min_s / 8, LEAST_RISE_S), MOST_RISE_S) &&
                       watch->exit_bytes < bdp_bytes && outcome->opening_share > 0.05;
    if (late || early)
        json_append_textf(
            problems,
            "the relay was held up for %s during slow start, which HyStart then left "
            "too %s, at %s on a path that holds %s; run again on a quieter machine, "
            "or lengthen the warm-up",
            format_seconds(json_quote(evidence, "slow_start_held_s", held_s)).text,
            late ? "late" : "early",
            format_bytes(json_quote(evidence, "slow_start_exit_bytes", watch->exit_bytes)).text,
            format_bytes(json_quote(evidence, "bdp_bytes", bdp_bytes)).text);
}

void hystart_review(const struct trial *trial, const json_t *run, json_t *problems)
{
    const struct hystart_watch *watch = &trial->hystart;
    if (!(watch->exit_bytes > 0))
        return;
    const json_t *metrics = json_object_get(run, "metrics");
    uint64_t overflows = 0;
    for (size_t i = 0; i < trial->plan.spec->link_count; i++)
        overflows += trial->end.links[i].queue_drops;
    /* Drops go on for a round trip after the first, and their repair takes another. */
    const double repaired_s =
        seconds_of(watch->first_retransmit_ns) + 2 * json_get_figure(metrics, "rtt_p99_s");
    const struct tally *tally = &trial->watches[0].classifier.tally;
    const struct hystart_outcome outcome = {
        .rate_bps = json_get_figure(metrics, "ceiling_bps"),
        .rtt_min_s = json_get_figure(metrics, "rtt_min_s"),
        .first_overflow_measured = overflows && json_get_figure(metrics, "retransmits") > 0 &&
                                   repaired_s > seconds_of(trial->begin.time_ns),
        .opening_share =
            (double)(tally->time_ns[CAUSE_SLOW_START] + tally->time_ns[CAUSE_CONGESTION_WINDOW]) /
            (double)MAX(tally_total_ns(tally), 1),
    };
    hystart_check(watch, &outcome, problems, json_object_get(run, "evidence"));
}
