#include "analyze/digest/comparison.h"

#include <math.h>

#define LEAST_INSTRUCTIONS 0.5

bool next_metric(const struct compared_case *one, struct compared_metric *at)
{
    for (enum metric_id id = at->metric ? at->metric->id + 1 : 0; id < METRIC_COUNT; id++) {
        if (one->metrics.of[id]) {
            *at = (struct compared_metric){metric_at(id), one->metrics.of[id]};
            return true;
        }
    }
    return false;
}

bool next_deciding_metric(const struct compared_case *one, struct compared_metric *at)
{
    while (next_metric(one, at))
        if (at->change->decides)
            return true;
    return false;
}

bool find_leading_metric(const struct compared_case *one, enum verdict verdict,
                         struct compared_metric *leader)
{
    double largest = -1;
    for (struct compared_metric each = {0}; next_deciding_metric(one, &each);) {
        const double size = verdict == VERDICT_UNCHANGED ? fmax(0, fabs(each.change->change)) : 0;
        if (each.change->verdict == verdict && size > largest) {
            *leader = each;
            largest = size;
        }
    }
    return largest >= 0;
}

const struct function_change *leading_function(const struct compared_case *one,
                                               struct compared_metric compared)
{
    const bool explains = compared.metric->unit == UNIT_NS &&
                          compared.change->verdict != VERDICT_INCONCLUSIVE &&
                          one->functions.count && is_notable_function(one->functions.items);
    return explains ? one->functions.items : NULL;
}

bool is_notable_metric(struct compared_metric compared)
{
    const struct metric_change *change = compared.change;
    const enum metric_id id = compared.metric->id;
    if (change->decides)
        return true;
    /* Those two only repeat goodput and the ACK rate. */
    if (id == METRIC_DELIVERED_BYTES || id == METRIC_ACKS ||
        !isfinite(change->before + change->after))
        return false;
    return id == METRIC_SENDER_CPU_NS_PER_ACK || id == METRIC_ACKS_PER_S ||
           (change->verdict != VERDICT_UNCHANGED && change->verdict != VERDICT_INCONCLUSIVE);
}

bool is_notable_function(const struct function_change *function)
{
    return fabs(function->change_per_ack) >= LEAST_INSTRUCTIONS &&
           !(function->low_per_ack <= 0 && function->high_per_ack >= 0);
}

bool is_unmeasured_metric(struct compared_metric compared)
{
    const struct metric_change *change = compared.change;
    return change->reason && !change->needs_runs && isnan(change->drift) &&
           (change->decides || compared.metric->decides);
}

const struct compared_case **cases_by_severity(struct arena *arena,
                                               const struct comparison *comparison)
{
    LIST_OF(const struct compared_case *) sorted = {0};
    for (int verdict = VERDICT_REGRESSION; verdict >= VERDICT_NONE; verdict--)
        LIST_EACH (one, &comparison->cases)
            if (one->verdict == (enum verdict)verdict)
                *LIST_ADD(arena, &sorted) = one;
    return sorted.items;
}
