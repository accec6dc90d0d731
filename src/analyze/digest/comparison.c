#include "analyze/digest/digest.h"

#include <math.h>

#define LEAST_INSTRUCTIONS 0.5

const struct listed_metric *leading_metric(struct arena *arena, const struct compared_case *one,
                                           enum verdict verdict)
{
    const struct listed_metric *leader = NULL;
    double largest = -1;
    LIST_EACH (each, deciding_metrics(arena, one)) {
        const double size = verdict == VERDICT_UNCHANGED ? fmax(0, fabs(each->change->change)) : 0;
        if (each->change->verdict == verdict && size > largest) {
            leader = each;
            largest = size;
        }
    }
    return leader;
}

const struct function_change *leading_function(const struct compared_case *one,
                                               const struct listed_metric *compared)
{
    const bool explains = compared->metric->unit == UNIT_NS &&
                          compared->change->verdict != VERDICT_INCONCLUSIVE &&
                          one->functions.count && is_notable_function(one->functions.items);
    return explains ? one->functions.items : NULL;
}

const struct finding *cost_finding_of(const struct comparison *comparison,
                                      const struct compared_case *one)
{
    LIST_EACH (finding, &comparison->findings)
        if (finding->functions.count && texts_equal(finding->case_name, one->name))
            return finding;
    return NULL;
}

bool shows_functions_per_ack(const struct comparison *comparison, const struct compared_case *one)
{
    return !comparison->findings.items ||
           (one->verdict == VERDICT_INCONCLUSIVE && !cost_finding_of(comparison, one));
}

bool is_notable_metric(const struct listed_metric *compared)
{
    const struct metric_change *change = compared->change;
    const enum metric_id id = compared->metric->id;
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

bool is_unmeasured_metric(const struct compared_case *one, const struct listed_metric *compared)
{
    const struct metric_change *change = compared->change;
    bool usual = compared->metric->decides;
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        usual &= !(one->metrics.of[id] && one->metrics.of[id]->named);
    return change->reason && !change->needs_runs && isnan(change->drift) &&
           (change->decides || change->named || usual);
}

const struct compared_case **cases_by_severity(struct arena *arena,
                                               const struct comparison *comparison)
{
    LIST_OF(const struct compared_case *) sorted = {0};
    bool *taken = arena_alloc(arena, comparison->cases.count, sizeof *taken);
    for (int verdict = VERDICT_REGRESSION; verdict >= VERDICT_NONE; verdict--) {
        /* In the order of their findings, and then the rest. */
        for (size_t f = 0; f <= comparison->findings.count; f++) {
            for (size_t i = 0; i < comparison->cases.count; i++) {
                const struct compared_case *one = &comparison->cases.items[i];
                if (taken[i] || one->verdict != (enum verdict)verdict ||
                    (f < comparison->findings.count &&
                     !texts_equal(comparison->findings.items[f].case_name, one->name)))
                    continue;
                taken[i] = true;
                *LIST_ADD(arena, &sorted) = one;
            }
        }
    }
    return sorted.items;
}
