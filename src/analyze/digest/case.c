#include "analyze/digest/digest.h"

#include "base/stats.h"
#include "scenario/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct workload_counts {
    size_t stream, request_response, echo;
};

static struct workload_counts count_workloads(const struct report_case *one)
{
    struct workload_counts counts = {0};
    LIST_EACH (flow, &one->flows) {
        if (flow->type == FLOW_TYPE_COUNT)
            continue;
        counts.stream += workload_traits[flow->type].stream;
        counts.request_response += workload_traits[flow->type].request_response;
        counts.echo += workload_traits[flow->type].echo;
    }
    return counts;
}

enum metric_id case_leading_metric(const struct report_case *one)
{
    const bool only_transactions = one->metrics.has[METRIC_TRANSACTIONS] &&
                                   count_workloads(one).request_response == one->flows.count;
    return only_transactions ? METRIC_TRANSACTION_MEDIAN_S : METRIC_GOODPUT_BPS;
}

bool case_metric_matters(const struct report_case *one, enum metric_id id)
{
    if (metric_at(id)->unit == UNIT_BPS || id == METRIC_SENDER_CPU_NS_PER_KIB)
        return case_leading_metric(one) == METRIC_GOODPUT_BPS;
    return id != METRIC_FAIRNESS || count_workloads(one).stream > 1;
}

double case_share_of_ceiling(const struct report_case *one)
{
    return metrics_get(&one->metrics, METRIC_GOODPUT_BPS) /
           metrics_get(&one->metrics, METRIC_CEILING_BPS);
}

bool case_has_several_flows(const struct report_case *one)
{
    return one->flows.count > (count_workloads(one).echo == 1 ? 2 : 1);
}

static bool have_same_shares(const struct diagnosis *a, const struct diagnosis *b)
{
    bool same = a && b;
    for (enum cause cause = 0; same && cause < CAUSE_COUNT; cause++)
        same = a->shares.of[cause] == b->shares.of[cause];
    return same;
}

const struct run *case_typical_run(const struct report_case *one)
{
    static const struct run empty;
    LIST_EACH (run, &one->runs)
        if (have_same_shares(run->diagnosis, one->diagnosis))
            return run;
    return one->runs.count ? one->runs.items : &empty;
}

const struct goodput_model *case_tightest_model(const struct report_case *one)
{
    const struct goodput_model *tightest = NULL;
    LIST_EACH (model, &one->models)
        if (!tightest || model->goodput_bps < tightest->goodput_bps)
            tightest = model;
    return tightest;
}

bool flow_continues_group(const struct run_flows *flows, const struct run_flow *flow)
{
    return flow > flows->items && flow < flows->items + flows->count && *flow->group &&
           strcmp(flow->group, flow[-1].group) == 0;
}

/* A flow's own goodput is over the time that it ran. To add up, it must be over the case's. */
static double member_value(const struct flow_group *group, size_t index, enum metric_id id)
{
    const struct metrics *own = &group->first[index].metrics, *whole = &group->of->metrics;
    if (group->count == 1 || id != METRIC_GOODPUT_BPS)
        return metrics_get(own, id);
    return metrics_get(whole, id) * metrics_get(own, METRIC_DELIVERED_BYTES) /
           metrics_get(whole, METRIC_DELIVERED_BYTES);
}

struct metrics flow_group_metric(const struct flow_group *group, enum metric_id id)
{
    AUTO_FREE double *values = xcalloc(group->count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        values[count] = member_value(group, i, id);
        count += isfinite(values[count]) != 0;
    }
    const bool adds_up = metric_at(id)->unit == UNIT_BPS || metric_at(id)->unit == UNIT_COUNT;
    const double value =
        adds_up ? stats_mean(values, count) * (double)count : stats_median(values, count);
    struct metrics metrics = {0};
    if (count || group->first->metrics.has[id])
        metrics_set(&metrics, id, value, NULL);
    return metrics;
}

size_t flow_group_cause(const struct flow_group *group, enum cause *cause)
{
    size_t counts[CAUSE_COUNT] = {0};
    *cause = CAUSE_UNKNOWN;
    for (size_t i = 0; i < group->count; i++) {
        const struct diagnosis *diagnosis = group->first[i].diagnosis;
        if (diagnosis && ++counts[diagnosis->cause] > counts[*cause])
            *cause = diagnosis->cause;
    }
    return counts[*cause];
}

static int fastest_first(const void *left, const void *right)
{
    const struct run_flow *const *a = left, *const *b = right;
    const double a_bps = fmax(0, metrics_get(&(*a)->metrics, METRIC_GOODPUT_BPS));
    const double b_bps = fmax(0, metrics_get(&(*b)->metrics, METRIC_GOODPUT_BPS));
    return (a_bps < b_bps) - (a_bps > b_bps);
}

struct ranked_flows run_ranked_flows(struct arena *arena, const struct run *run, size_t few)
{
    struct ranked_flows ranked = {0};
    LIST_EACH (flow, &run->flows)
        if (flow->diagnosis)
            *LIST_ADD(arena, &ranked) = flow;
    if (ranked.count > few)
        qsort(ranked.items, ranked.count, sizeof(const struct run_flow *), fastest_first);
    return ranked;
}

struct cause_ranking rank_causes(const struct shares *shares, const struct shares *more)
{
    struct cause_ranking ranking;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const double share =
            fmax(0, fmax(shares ? shares->of[cause] : 0, more ? more->of[cause] : 0));
        size_t place = cause;
        for (; place > 0 && ranking.share[place - 1] < share; place--) {
            ranking.order[place] = ranking.order[place - 1];
            ranking.share[place] = ranking.share[place - 1];
        }
        ranking.order[place] = cause;
        ranking.share[place] = share;
    }
    return ranking;
}
