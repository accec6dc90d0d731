/* One metric of one case: the change, its interval and its verdict. */
#include "analyze/compare/parts.h"

#include <math.h>
#include <stdlib.h>

#define POWER 0.8

struct sample *sample_new(const struct case_pair *pair)
{
    struct sample *sample = xcalloc(1, sizeof *sample);
    sample->paired = pair->paired;
    for (enum side side = BEFORE; side < SIDES; side++) {
        sample->counts[side] = json_array_size(pair->runs[side]);
        sample->values[side] = xcalloc(sample->counts[side], sizeof(double));
    }
    return sample;
}

void sample_free(struct sample *sample)
{
    free(sample->values[BEFORE]);
    free(sample->values[AFTER]);
    free(sample);
}

double sample_mean(const struct sample *sample, enum side side)
{
    return stats_mean(sample->values[side], sample->counts[side]);
}

bool sample_take_logarithms(struct sample *sample)
{
    bool positive = true;
    for (enum side side = BEFORE; side < SIDES; side++)
        for (size_t i = 0; i < sample->counts[side]; i++)
            positive &= !(sample->values[side][i] <= 0);
    for (enum side side = BEFORE; positive && side < SIDES; side++)
        for (size_t i = 0; i < sample->counts[side]; i++)
            sample->values[side][i] = log(sample->values[side][i]);
    return positive;
}

struct stats_difference sample_difference(const struct sample *sample)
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

static double figure_of(const struct case_pair *pair, enum side side, size_t run,
                        const struct metric *metric)
{
    return json_get_figure(json_object_get(json_array_get(pair->runs[side], run), "metrics"),
                           metric->name);
}

static size_t count_figures(const struct case_pair *pair, enum side side,
                            const struct metric *metric)
{
    size_t count = 0;
    for (size_t run = 0; run < json_array_size(pair->runs[side]); run++)
        count += isfinite(figure_of(pair, side, run, metric)) != 0;
    return count;
}

bool pair_has_metric(const struct case_pair *pair, const struct metric *metric)
{
    return json_object_get(json_object_get(pair->cases[BEFORE], "metrics"), metric->name) ||
           json_object_get(json_object_get(pair->cases[AFTER], "metrics"), metric->name);
}

bool pair_is_decided_by(const struct case_pair *pair, const struct metric *metric,
                        const struct criterion *criterion)
{
    /* What this instrument cannot measure at all must not make every verdict inconclusive. */
    return criterion->decides && pair_has_metric(pair, metric) &&
           (criterion->named || count_figures(pair, BEFORE, metric) ||
            count_figures(pair, AFTER, metric));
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
static struct estimate estimate_change(struct sample *sample, const struct case_pair *pair,
                                       const struct metric *metric, double threshold,
                                       double error_rate)
{
    const bool positive = sample_take_logarithms(sample);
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

static const char *judge(const struct estimate *estimate, const struct metric *metric,
                         const struct criterion *criterion)
{
    const double threshold = criterion->threshold;
    if ((estimate->low > 0 || estimate->high < 0) && fabs(estimate->change) > threshold) {
        /* Whoever names a metric that is neither good nor bad wants it to stay as it is. */
        if (metric->better == BETTER_NEITHER)
            return criterion->named ? "regression" : "changed";
        return (estimate->change > 0) == (metric->better == BETTER_HIGHER) ? "improvement"
                                                                           : "regression";
    }
    return estimate->low >= -threshold && estimate->high <= threshold ? "unchanged" : NULL;
}

/* Leaving out the runs that have no figure would bias the rest: they may be the slowest. */
static char *explain_gap(const struct case_pair *pair, const struct metric *metric)
{
    if (!pair->valid)
        return xstrdup("the bench disturbed a run");
    if (!count_figures(pair, BEFORE, metric) && !count_figures(pair, AFTER, metric)) {
        const char *why =
            json_get_text(json_object_get(pair->cases[AFTER], "absent"), metric->name);
        return xasprintf("measured on neither side%s%s", *why ? ": " : "", why);
    }
    for (enum side side = BEFORE; side < SIDES; side++) {
        const size_t runs = json_array_size(pair->runs[side]);
        const size_t missing = runs - count_figures(pair, side, metric);
        const char *why = json_get_text(json_object_get(pair->cases[side], "absent"), metric->name);
        if (missing)
            return xasprintf("no figure in %zu of %zu runs %s%s%s", missing, runs, side_name(side),
                             *why ? ": " : "", why);
    }
    return NULL;
}

static json_t *take_sample(struct sample *sample, const struct case_pair *pair,
                           const struct metric *metric)
{
    json_t *runs = json_object();
    for (enum side side = BEFORE; side < SIDES; side++) {
        json_t *values = json_array();
        for (size_t run = 0; run < sample->counts[side]; run++) {
            sample->values[side][run] = pair->valid ? figure_of(pair, side, run, metric) : NAN;
            json_array_append_new(values, json_figure(sample->values[side][run]));
        }
        json_object_set_new(runs, side_name(side), values);
    }
    return runs;
}

/* The part of the interval, to either side, that no number of runs would take away. */
static double drift_margin(const struct drift *drift, double error_rate)
{
    return expm1(margin_of((struct stats_difference){0, drift->deviation, INFINITY}, error_rate));
}

/* Why there is no verdict although every run has a figure. */
static void explain_doubt(json_t *result, const struct sample *sample,
                          const struct estimate *estimate, double threshold, double error_rate)
{
    const bool too_few = MIN(sample->counts[BEFORE], sample->counts[AFTER]) < 2;
    const double margin = drift_margin(&estimate->drift, error_rate);
    const bool drowned = !too_few && margin > fmax(threshold, fabs(estimate->change));
    AUTO_FREE char *drifts = xasprintf(
        "the machine's drift between two reports could hide %s; raise --threshold, or use --kernel",
        format_percent(margin).text);
    json_put_text(result, "reason",
                  too_few   ? "too few runs: an interval takes two on each side"
                  : drowned ? drifts
                            : "too much noise for this many runs");
    json_object_set_new(result, "needs_runs", json_boolean(!drowned));
}

json_t *compare_metric(const struct case_pair *pair, const struct metric *metric,
                       const struct criterion *criterion, double error_rate)
{
    AUTO(sample) *sample = sample_new(pair);
    json_t *runs = take_sample(sample, pair, metric);
    const struct estimate estimate =
        estimate_change(sample, pair, metric, criterion->threshold, error_rate);
    AUTO_FREE char *gap = explain_gap(pair, metric);
    const char *verdict = gap ? NULL : judge(&estimate, metric, criterion);
    const bool from_zero = estimate.before == 0;

    json_t *result = json_object();
    json_put_figure(result, "before", estimate.before);
    json_put_figure(result, "after", estimate.after);
    json_put_figure(result, "change", from_zero ? NAN : estimate.change);
    json_put_figure(result, "low", from_zero ? NAN : estimate.low);
    json_put_figure(result, "high", from_zero ? NAN : estimate.high);
    json_put_text(result, "verdict", verdict ?: "inconclusive");
    json_object_set_new(result, "decides",
                        json_boolean(pair_is_decided_by(pair, metric, criterion)));
    json_put_figure(result, "threshold", criterion->threshold);
    json_put_figure(result, "detectable", from_zero ? NAN : estimate.detectable);
    if (estimate.drift.corrected && !gap)
        json_put_figure(result, "machine_change", expm1(estimate.drift.correction));
    if (estimate.drift.deviation > 0 && !gap)
        json_put_figure(result, "drift", drift_margin(&estimate.drift, error_rate));
    if (gap) {
        json_put_text(result, "reason", gap);
        json_object_set_new(result, "needs_runs", json_false());
    } else if (!verdict) {
        explain_doubt(result, sample, &estimate, criterion->threshold, error_rate);
    }
    json_object_set_new(result, "runs", runs);
    return result;
}
