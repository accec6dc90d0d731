/* What decides whatever else does: corrupt payload, a leak, and a case that no longer works. */
#include "analyze/compare/parts.h"

/* Caches that fill as the kernel runs move the figure by a few KiB from run to run. */
#define LEAST_LEAK_BYTES 16384

bool metric_is_guard(const struct metric *metric)
{
    return metric->id == METRIC_CORRUPT_BYTES || metric->id == METRIC_LEAKED_BYTES;
}

static double worst_corruption(const struct case_pair *pair, enum when when)
{
    return metrics_get(&pair->cases[when]->metrics, METRIC_CORRUPT_BYTES);
}

/* One wrong byte is proof, so it takes no statistics. */
static void judge_corruption(const struct case_pair *pair, struct metric_change *result)
{
    result->before = worst_corruption(pair, BEFORE);
    result->after = worst_corruption(pair, AFTER);
    if (result->after > 0 && !(result->before > 0)) {
        result->verdict = VERDICT_REGRESSION;
    } else if (result->after > 0) {
        result->verdict = VERDICT_INCONCLUSIVE;
        result->reason = "the payload arrives changed on both sides";
    } else {
        result->verdict = result->before > 0 ? VERDICT_IMPROVEMENT : VERDICT_UNCHANGED;
    }
}

static void judge_leak(const struct pair_values *sample, double error_rate,
                       struct metric_change *result)
{
    const struct stats_difference change = sample_difference(sample);
    result->before = sample_mean(sample, BEFORE);
    result->after = sample_mean(sample, AFTER);
    if (!(fabs(change.mean) > LEAST_LEAK_BYTES)) {
        result->verdict = VERDICT_UNCHANGED;
    } else if (fabs(change.mean) > margin_of(change, error_rate)) {
        result->verdict = change.mean > 0 ? VERDICT_REGRESSION : VERDICT_IMPROVEMENT;
    } else {
        result->verdict = change.mean > 0 ? VERDICT_INCONCLUSIVE : VERDICT_UNCHANGED;
        result->needs_runs = change.mean > 0;
        result->reason = change.mean > 0 ? "too much noise for this many runs" : NULL;
    }
}

void guard_judge(const struct case_pair *pair, const struct metric *metric,
                 const struct pair_values *sample, double error_rate, struct metric_change *result)
{
    if (metric->id == METRIC_CORRUPT_BYTES && result->decides) {
        result->reason = NULL;
        judge_corruption(pair, result);
    } else if (!result->reason) {
        judge_leak(sample, error_rate, result);
    }
    if (result->before > 0 && result->verdict != VERDICT_UNCHANGED)
        result->change = result->after / result->before - 1;
}

const char *pair_new_failure(const struct case_pair *pair)
{
    const struct runs *runs = &pair->cases[AFTER]->runs;
    if (!pair_decide(pair)->count || !case_is_valid(pair->cases[BEFORE]) ||
        pair->cases[BEFORE]->skipped || runs->count < 2)
        return NULL;
    LIST_EACH (run, runs)
        if (!run->failure)
            return NULL;
    return runs->items->failure;
}
