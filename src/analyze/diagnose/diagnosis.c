#include "analyze/diagnose/diagnosis.h"

#include "analyze/diagnose/wording.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct evidence evidence_none(void)
{
    return (struct evidence){
        .goodput_bps = NAN,
        .ceiling_bps = NAN,
        .rtt_min_s = NAN,
        .rtt_median_s = NAN,
        .idle_rtt_s = NAN,
        .bdp_bytes = NAN,
        .window_bytes = NAN,
        .in_flight_bytes = NAN,
        .cwnd_bytes = NAN,
        .sndbuf_bytes = NAN,
        .unread_bytes = NAN,
        .read_bytes = NAN,
        .loss_rate = NAN,
        .retransmits = NAN,
        .needless_retransmits = NAN,
        .unfinished = NAN,
        .unfinished_longest_s = NAN,
        .pacing_limit_bps = NAN,
        .transaction_s = NAN,
        .client_think_s = NAN,
        .server_think_s = NAN,
        .reply_wait_s = NAN,
        .late_replies = NAN,
        .last_wait_s = NAN,
        .connect_s = NAN,
        .sender_cpu = NAN,
        .receiver_cpu = NAN,
        .sender_cpu_ns_per_ack = NAN,
    };
}

static int earliest_first(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static json_t *spans_json(const struct span_list *list)
{
    AUTO_FREE struct span *spans = xcalloc(list->count, sizeof *spans);
    for (size_t i = 0; i < list->count; i++)
        spans[i] = list->spans[i];
    qsort(spans, list->count, sizeof *spans, earliest_first);

    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(
            array, json_pack("{ss so so}", "cause", cause_name(spans[i].cause), "start_s",
                             json_figure(seconds_of(spans[i].start_ns)), "duration_s",
                             json_figure(seconds_of(spans[i].duration_ns))));
    return array;
}

static json_t *stalls_json(const struct tally *tally)
{
    const struct stall_stats *worst = NULL;
    enum cause worst_cause = CAUSE_UNKNOWN;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct stall_stats *stats = tally->stalls[cause];
        if (stats && (!worst || stats->lengths_s.sum > worst->lengths_s.sum)) {
            worst = stats;
            worst_cause = cause;
        }
    }
    if (!worst)
        return json_null();

    json_t *stalls = json_object();
    json_put_text(stalls, "cause", cause_name(worst_cause));
    json_put_figure(stalls, "count", (double)worst->lengths_s.count);
    json_put_figure(stalls, "median_s", histogram_quantile(&worst->lengths_s, 0.5));
    json_put_figure(stalls, "longest_s", worst->lengths_s.max);
    json_put_figure(stalls, "period_s", histogram_quantile(&worst->periods_s, 0.5));
    json_object_set_new(stalls, "events", spans_json(&tally->longest_stalls));
    return stalls;
}

json_t *diagnosis_json(const struct tally *tally, const struct evidence *evidence)
{
    const enum cause leader = tally_leader(tally);
    const struct wording wording = wording_for(leader, tally, evidence);
    json_t *shares = json_object();
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (tally->time_ns[cause] > 0)
            json_put_figure(shares, cause_name(cause),
                            (double)tally->time_ns[cause] / (double)tally_total_ns(tally));

    return json_pack("{ss so ss so so so so}", "cause", cause_name(leader), "explanation",
                     json_text(wording.explanation.text), "advice", wording.advice.text, "evidence",
                     wording.quoted, "shares", shares, "stalls", stalls_json(tally), "timeline",
                     spans_json(&tally->timeline));
}
