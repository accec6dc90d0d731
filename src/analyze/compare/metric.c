/* One metric of one case: the change, its interval and its verdict. */
#include "analyze/compare/parts.h"

#define POWER 0.8

struct pair_values sample_new(struct arena *arena, const struct case_pair *pair)
{
    struct pair_values sample = {.paired = pair->paired};
    for (enum when when = BEFORE; when <= AFTER; when++) {
        sample.counts[when] = pair->used[when].count;
        sample.values[when] = arena_alloc(arena, sample.counts[when], sizeof(double));
    }
    return sample;
}

double sample_mean(const struct pair_values *sample, enum when when)
{
    return stats_mean(sample->values[when], sample->counts[when]);
}

/* Does so, in place, only if no value is 0 or less. */
static bool take_logarithms(struct pair_values *sample)
{
    bool positive = true;
    for (enum when when = BEFORE; when <= AFTER; when++)
        for (size_t i = 0; i < sample->counts[when]; i++)
            positive &= !(sample->values[when][i] <= 0);
    for (enum when when = BEFORE; positive && when <= AFTER; when++)
        for (size_t i = 0; i < sample->counts[when]; i++)
            sample->values[when][i] = log(sample->values[when][i]);
    return positive;
}

struct stats_difference sample_difference(const struct pair_values *sample)
{
    if (sample->paired)
        return stats_paired(sample->values[BEFORE], sample->values[AFTER], sample->counts[BEFORE]);
    return stats_welch(sample->values[BEFORE], sample->counts[BEFORE], sample->values[AFTER],
                       sample->counts[AFTER]);
}

double margin_of(struct stats_difference difference, double error_rate)
{
    return difference.error * stats_t_quantile(1 - error_rate / 2, difference.degrees);
}

static size_t count_values(const struct case_pair *pair, enum when when, enum metric_id id)
{
    size_t count = 0;
    LIST_EACH (run, &pair->used[when])
        count += !isnan(metrics_get(&run->metrics, id));
    return count;
}

bool pair_has_metric(const struct case_pair *pair, enum metric_id id)
{
    return pair->cases[BEFORE]->metrics.has[id] || pair->cases[AFTER]->metrics.has[id];
}

bool pair_is_decided_by(const struct case_pair *pair, enum metric_id id,
                        const struct criterion *criterion)
{
    /* What this instrument cannot measure at all must not make every verdict inconclusive. */
    return criterion->decides && pair_has_metric(pair, id) &&
           (criterion->named || count_values(pair, BEFORE, id) || count_values(pair, AFTER, id));
}

/* Fractions of `before`; from zero they are infinite, with the sign of the difference. */
struct estimate {
    double before, after;
    double change, low, high;
    double detectable;
    struct drift drift;
};

static double fraction_of(double difference, double before)
{
    /* No metric can fall below zero, however wide its interval. NaN stays NaN. */
    const double fraction = difference == 0 ? 0 : difference / fabs(before);
    return fraction < -1 ? -1 : fraction;
}

/* Takes the logarithms in place. Where a run gave 0 there are none, so it uses the differences. */
static struct estimate estimate_change(struct pair_values *sample, const struct case_pair *pair,
                                       const struct metric *metric, double threshold,
                                       double error_rate)
{
    const bool positive = take_logarithms(sample);
    const double before = sample_mean(sample, BEFORE);
    const double after = sample_mean(sample, AFTER);
    const struct drift drift = positive ? drift_take_out(sample, pair, metric) : (struct drift){0};
    const struct stats_difference change = stats_widen(sample_difference(sample), drift.deviation);
    const double margin = margin_of(change, error_rate);
    /* An estimate must clear both the margin and the threshold; this much more and most will. */
    const double headroom = change.error * stats_t_quantile(POWER, change.degrees);
    if (positive)
        return (struct estimate){exp(before),
                                 exp(after),
                                 expm1(change.mean),
                                 expm1(change.mean - margin),
                                 expm1(change.mean + margin),
                                 expm1(fmax(margin, log1p(threshold)) + headroom),
                                 drift};
    return (struct estimate){before,
                             after,
                             fraction_of(change.mean, before),
                             fraction_of(change.mean - margin, before),
                             fraction_of(change.mean + margin, before),
                             fraction_of(fmax(margin, threshold * before) + headroom, before)};
}

static enum verdict judge(const struct estimate *estimate, const struct metric *metric,
                          const struct criterion *criterion)
{
    const double threshold = criterion->threshold;
    if ((estimate->low > 0 || estimate->high < 0) && fabs(estimate->change) > threshold) {
        /* Whoever names a metric that is neither good nor bad wants it to stay as it is. */
        if (metric->better == BETTER_NEITHER)
            return criterion->named ? VERDICT_REGRESSION : VERDICT_CHANGED;
        return (estimate->change > 0) == (metric->better == BETTER_HIGHER) ? VERDICT_IMPROVEMENT
                                                                           : VERDICT_REGRESSION;
    }
    return estimate->low >= -threshold && estimate->high <= threshold ? VERDICT_UNCHANGED
                                                                      : VERDICT_INCONCLUSIVE;
}

static const char *with_reason(struct arena *arena, const char *text, const char *reason)
{
    return reason ? arena_printf(arena, "%s: %s", text, reason) : text;
}

/* Leaving out the runs that have no value would bias the rest: they may be the slowest. */
static const char *explain_gap(struct arena *arena, const struct case_pair *pair, enum metric_id id)
{
    if (!pair->valid)
        return "the bench disturbed a run";
    if (!count_values(pair, BEFORE, id) && !count_values(pair, AFTER, id))
        return with_reason(arena, "measured on neither side",
                           pair->cases[AFTER]->metrics.absent.of[id]);
    for (enum when when = BEFORE; when <= AFTER; when++) {
        const size_t runs = pair->used[when].count;
        const size_t missing = runs - count_values(pair, when, id);
        if (missing)
            return with_reason(arena,
                               arena_printf(arena, "no value in %zu of %zu runs %s", missing, runs,
                                            when_name(when)),
                               pair->cases[when]->metrics.absent.of[id]);
    }
    return NULL;
}

/* Also gives `runs` the values, which the sample will lose to their logarithms. */
static struct pair_values take_sample(struct arena *arena, const struct case_pair *pair,
                                      enum metric_id id, struct run_values *runs)
{
    const struct pair_values sample = sample_new(arena, pair);
    for (enum when when = BEFORE; when <= AFTER; when++) {
        LIST_ALLOC(arena, &runs->of[when], sample.counts[when]);
        for (size_t i = 0; i < sample.counts[when]; i++)
            runs->of[when].items[i] = sample.values[when][i] =
                pair->valid ? metrics_get(&pair->used[when].items[i].metrics, id) : NAN;
    }
    return sample;
}

/* The part of the interval, to either side, that no number of runs would take away. */
static double drift_margin(const struct drift *drift, double error_rate)
{
    return expm1(margin_of((struct stats_difference){0, drift->deviation, INFINITY}, error_rate));
}

/* Why there is no verdict although every run has a value. */
static void explain_doubt(struct arena *arena, struct metric_change *result,
                          const struct estimate *estimate, double error_rate)
{
    const double margin = drift_margin(&estimate->drift, error_rate);
    result->needs_runs = true;
    if (MIN(result->runs.before.count, result->runs.after.count) < 2) {
        result->reason = "too few runs: an interval takes two on each side";
    } else if (margin > fmax(result->threshold, fabs(estimate->change))) {
        result->reason = arena_printf(arena,
                                      "the machine's drift between two reports could hide %s; "
                                      "raise --threshold, or use --kernel",
                                      format_percent(margin).text);
        result->needs_runs = false;
    } else {
        result->reason = "too much noise for this many runs";
    }
}

struct metric_change *compare_metric(struct arena *arena, const struct case_pair *pair,
                                     enum metric_id id, const struct criterion *criterion,
                                     double error_rate)
{
    struct metric_change *result = NEW(arena, metric_change);
    struct pair_values sample = take_sample(arena, pair, id, &result->runs);
    const struct estimate estimate =
        estimate_change(&sample, pair, metric_at(id), criterion->threshold, error_rate);
    result->before = estimate.before;
    result->after = estimate.after;
    if (estimate.before != 0) {
        result->change = finite_or_nan(estimate.change);
        result->low = finite_or_nan(estimate.low);
        result->high = finite_or_nan(estimate.high);
        result->detectable = finite_or_nan(estimate.detectable);
    }
    result->decides = pair_is_decided_by(pair, id, criterion);
    result->threshold = criterion->threshold;
    result->reason = explain_gap(arena, pair, id);
    result->verdict = VERDICT_INCONCLUSIVE;
    if (result->reason)
        return result;

    if (estimate.drift.corrected)
        result->machine_change = expm1(estimate.drift.correction);
    if (estimate.drift.deviation > 0)
        result->drift = drift_margin(&estimate.drift, error_rate);
    result->verdict = judge(&estimate, metric_at(id), criterion);
    if (result->verdict == VERDICT_INCONCLUSIVE)
        explain_doubt(arena, result, &estimate, error_rate);
    return result;
}
