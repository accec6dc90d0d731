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

static double value_in(const struct run *run, const struct metric *metric)
{
    return metric->id == METRIC_COUNT ? named_numbers_get(&run->counters, metric->name)
                                      : metrics_get(&run->metrics, metric->id);
}

static size_t count_values(const struct case_pair *pair, enum when when,
                           const struct metric *metric)
{
    size_t count = 0;
    LIST_EACH (run, &pair->used[when])
        count += !isnan(value_in(run, metric));
    return count;
}

static bool has_values(const struct case_pair *pair, const struct metric *metric)
{
    return count_values(pair, BEFORE, metric) || count_values(pair, AFTER, metric);
}

bool pair_is_all_zero(const struct case_pair *pair, const struct metric *metric)
{
    for (enum when when = BEFORE; when <= AFTER; when++)
        LIST_EACH (run, &pair->used[when])
            if (value_in(run, metric) != 0)
                return false;
    return has_values(pair, metric);
}

bool pair_has_metric(const struct case_pair *pair, const struct metric *metric)
{
    if (metric->id == METRIC_COUNT || metric->id == METRIC_CORRUPT_BYTES)
        return metric->id == METRIC_COUNT || has_values(pair, metric);
    return pair->cases[BEFORE]->metrics.has[metric->id] ||
           pair->cases[AFTER]->metrics.has[metric->id];
}

bool pair_is_decided_by(const struct case_pair *pair, const struct metric *metric,
                        const struct criterion *criterion)
{
    /* What this instrument cannot measure at all must not make every verdict inconclusive. */
    if (metric_is_guard(metric) && !criterion->required)
        return count_values(pair, BEFORE, metric) && count_values(pair, AFTER, metric);
    return criterion->decides && pair_has_metric(pair, metric) &&
           (criterion->required || has_values(pair, metric));
}

/* Fractions of `before`; from zero they are infinite, with the sign of the difference. */
struct estimate {
    double before, after;
    double change, low, high;
    double detectable;
    struct drift drift;
    struct stats_difference difference; /* of the logarithms, or of the values */
    double scaled_threshold;            /* on the same scale */
    double error_rate;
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
                                       struct error_rates rates)
{
    const bool positive = take_logarithms(sample);
    const double before = sample_mean(sample, BEFORE);
    const double after = sample_mean(sample, AFTER);
    const struct drift drift = positive ? drift_take_out(sample, pair, metric) : (struct drift){0};
    const struct stats_difference change = stats_widen(sample_difference(sample), drift.deviation);
    const double fraction = positive ? expm1(change.mean) : fraction_of(change.mean, before);
    const double error_rate = fabs(fraction) > threshold ? rates.beyond : rates.within;
    const double margin = margin_of(change, error_rate);
    const double scaled = positive ? log1p(threshold) : threshold * before;
    /* An estimate must clear both the margin and the threshold; this much more and most will. */
    const double detectable = fmax(margin_of(change, rates.beyond), scaled) +
                              change.error * stats_t_quantile(POWER, change.degrees);
    if (positive)
        return (struct estimate){exp(before),
                                 exp(after),
                                 fraction,
                                 expm1(change.mean - margin),
                                 expm1(change.mean + margin),
                                 expm1(detectable),
                                 drift,
                                 change,
                                 scaled,
                                 error_rate};
    return (struct estimate){before,
                             after,
                             fraction,
                             fraction_of(change.mean - margin, before),
                             fraction_of(change.mean + margin, before),
                             fraction_of(detectable, before),
                             drift,
                             change,
                             scaled,
                             error_rate};
}

static enum verdict judge(const struct estimate *estimate, const struct metric *metric,
                          const struct criterion *criterion)
{
    const double threshold = criterion->threshold;
    if ((estimate->low > 0 || estimate->high < 0) && fabs(estimate->change) > threshold) {
        /* Whoever names a metric that is neither good nor bad wants it to stay as it is. */
        if (metric->better == BETTER_NEITHER)
            return criterion->chosen ? VERDICT_REGRESSION : VERDICT_CHANGED;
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

static const char *why_absent(const struct case_pair *pair, enum when when,
                              const struct metric *metric)
{
    return metric->id == METRIC_COUNT ? "the kernel has no such counter"
                                      : pair->cases[when]->metrics.absent.of[metric->id];
}

/* Leaving out the runs that have no value would bias the rest: they may be the slowest. */
static const char *explain_gap(struct arena *arena, const struct case_pair *pair,
                               const struct metric *metric)
{
    if (!pair->valid)
        return "the bench disturbed a run";
    if (!has_values(pair, metric))
        return with_reason(arena, "measured on neither side", why_absent(pair, AFTER, metric));
    for (enum when when = BEFORE; when <= AFTER; when++) {
        const size_t runs = pair->used[when].count;
        const size_t missing = runs - count_values(pair, when, metric);
        if (missing)
            return with_reason(arena,
                               arena_printf(arena, "no value in %zu of %zu runs %s", missing, runs,
                                            when_name(when)),
                               why_absent(pair, when, metric));
    }
    return NULL;
}

/* Also gives `runs` the values, which the sample will lose to their logarithms. */
static struct pair_values take_sample(struct arena *arena, const struct case_pair *pair,
                                      const struct metric *metric, struct run_values *runs)
{
    const struct pair_values sample = sample_new(arena, pair);
    for (enum when when = BEFORE; when <= AFTER; when++) {
        LIST_ALLOC(arena, &runs->of[when], sample.counts[when]);
        for (size_t i = 0; i < sample.counts[when]; i++)
            runs->of[when].items[i] = sample.values[when][i] =
                pair->valid ? value_in(&pair->used[when].items[i], metric) : NAN;
    }
    return sample;
}

/* The part of the interval, to either side, that no number of runs would take away. */
static double drift_margin(const struct drift *drift, double error_rate)
{
    return expm1(margin_of((struct stats_difference){0, drift->deviation, INFINITY}, error_rate));
}

/* On each side, if the estimate and the noise stay as they are. NaN beyond a report's limit. */
static double runs_needed(const struct estimate *estimate, size_t runs)
{
    const struct stats_difference now = estimate->difference;
    const double size = fabs(now.mean);
    const double room =
        size > estimate->scaled_threshold ? size : estimate->scaled_threshold - size;
    for (size_t more = runs + 1; more <= REPORT_MAX_RUNS; more += 1 + more / 8) {
        const struct stats_difference then = {0, now.error * sqrt((double)runs / (double)more),
                                              now.degrees * (double)(more - 1) /
                                                  (double)(runs - 1)};
        if (margin_of(then, estimate->error_rate) < room)
            return (double)more;
    }
    return NAN;
}

/* Why there is no verdict although every run has a value. */
static void explain_doubt(struct arena *arena, struct metric_change *result,
                          const struct estimate *estimate)
{
    const double margin = drift_margin(&estimate->drift, estimate->error_rate);
    const size_t runs = MIN(result->runs.before.count, result->runs.after.count);
    result->needs_runs = true;
    if (runs < 2) {
        result->reason = "too few runs: an interval takes two on each side";
    } else if (margin > fmax(result->threshold, fabs(estimate->change))) {
        result->reason = arena_printf(arena,
                                      "the machine's drift between two reports could hide %s; "
                                      "raise --threshold, or use --kernel",
                                      format_percent(margin).text);
        result->needs_runs = false;
    } else {
        result->reason = "too much noise for this many runs";
        result->runs_needed = estimate->drift.deviation > 0 ? NAN : runs_needed(estimate, runs);
    }
}

double metric_p_value(const struct case_pair *pair, const struct metric *metric, double threshold)
{
    AUTO(arena) *arena = arena_new();
    struct pair_values sample = take_sample(arena, pair, metric, &(struct run_values){0});
    const struct estimate estimate =
        estimate_change(&sample, pair, metric, threshold, (struct error_rates){NAN, NAN});
    const struct stats_difference change = estimate.difference;
    return fabs(estimate.change) > threshold
               ? stats_t_beyond(change.mean / change.error, change.degrees)
               : 1;
}

struct metric_change *compare_metric(struct arena *arena, const struct case_pair *pair,
                                     const struct metric *metric, const struct criterion *criterion,
                                     struct error_rates rates)
{
    struct metric_change *result = NEW(arena, metric_change);
    struct pair_values sample = take_sample(arena, pair, metric, &result->runs);
    result->decides = pair_is_decided_by(pair, metric, criterion);
    result->named = criterion->chosen;
    result->reason = explain_gap(arena, pair, metric);
    result->verdict = VERDICT_INCONCLUSIVE;
    if (metric_is_guard(metric)) {
        guard_judge(pair, metric, &sample, rates.beyond, result);
        return result;
    }
    const struct estimate estimate =
        estimate_change(&sample, pair, metric, criterion->threshold, rates);
    result->threshold = criterion->threshold;
    result->before = estimate.before;
    result->after = estimate.after;
    if (estimate.before != 0) {
        result->change = finite_or_nan(estimate.change);
        result->low = finite_or_nan(estimate.low);
        result->high = finite_or_nan(estimate.high);
        result->detectable = finite_or_nan(estimate.detectable);
    }
    if (result->reason)
        return result;

    if (estimate.drift.corrected)
        result->machine_change = expm1(estimate.drift.correction);
    if (estimate.drift.deviation > 0)
        result->drift = drift_margin(&estimate.drift, estimate.error_rate);
    result->verdict = judge(&estimate, metric, criterion);
    if (result->verdict == VERDICT_INCONCLUSIVE)
        explain_doubt(arena, result, &estimate);
    return result;
}
