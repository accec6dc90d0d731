/*
 * The runs of one report share the state that the machine was in, so their scatter does not show
 * how far another report's would lie. Between reports made at different times on the real clock,
 * what their conditions show of that is taken out, and the rest widens the interval.
 * docs/comparing.md has the measurements behind these numbers, which are deviations of logarithms.
 */
#include "analyze/compare/parts.h"

#include <math.h>

/* Of one report. A machine whose runs agree closely gets less: so many times their deviation. */
static const struct allowance {
    double idle, per_load, per_scatter;
} corrected = {0.055, 0.015, 4}, uncorrected = {0.25, 0, 3};
/* About what the two hosts' own work adds to a round trip. */
#define HOSTS_RTT_S 100e-6

/* Of other processes; 0 unless every run has it. */
static double load_of(const struct case_pair *pair, enum side side)
{
    double sum = 0;
    size_t i;
    const json_t *run;
    json_array_foreach (pair->runs[side], i, run)
        sum += json_get_figure(json_object_get(run, "conditions"), "other_load");
    return fmax(sum / (double)json_array_size(pair->runs[side]), 0);
}

static double share_of(const json_t *run, const char *cause)
{
    const json_t *shares = json_object_get(json_object_get(run, "diagnosis"), "shares");
    return json_number_value(json_object_get(shares, cause));
}

/*
 * How much of a metric is the machine's speed, from 0 to 1. Beside the CPU figures, that is the
 * time that a host was out of CPU, and the hosts' part of the round trip unless the link was full.
 */
static double exposure_of(const struct case_pair *pair, const struct metric *metric)
{
    if (metric->unit == UNIT_NS)
        return 1;
    double most = 0;
    for (enum side side = BEFORE; side < SIDES; side++) {
        double sum = 0;
        size_t i;
        const json_t *run;
        json_array_foreach (pair->runs[side], i, run) {
            const double rtt_s = json_get_figure(json_object_get(run, "metrics"), "rtt_min_s");
            const double waiting = fmax(1 - share_of(run, "cpu") - share_of(run, "link"), 0);
            sum += share_of(run, "cpu") + (rtt_s > 0 ? waiting * fmin(HOSTS_RTT_S / rtt_s, 1) : 0);
        }
        most = fmax(most, sum / (double)MAX(json_array_size(pair->runs[side]), 1));
    }
    return most;
}

static double scatter_of(const struct sample *sample)
{
    return sqrt((stats_variance(sample->values[BEFORE], sample->counts[BEFORE]) +
                 stats_variance(sample->values[AFTER], sample->counts[AFTER])) /
                2);
}

struct drift drift_take_out(struct sample *logarithms, const struct case_pair *pair,
                            const struct metric *metric)
{
    if (!pair->apart)
        return (struct drift){0};
    const double exposure = exposure_of(pair, metric);
    const double scatter = scatter_of(logarithms);
    struct drift drift = drift_of_host(logarithms, pair, metric);
    const struct allowance *allowance = drift.corrected ? &corrected : &uncorrected;
    for (enum side side = BEFORE; side < SIDES; side++) {
        const double most = allowance->idle + allowance->per_load * load_of(pair, side);
        drift.deviation =
            hypot(drift.deviation, fmin(exposure * most, allowance->per_scatter * scatter));
    }
    return drift;
}
