/*
 * The runs of one report share the state that the machine was in, so their scatter does not show
 * how far another report's would lie. Between reports made at different times on the real clock,
 * what their conditions show of that is taken out, and the rest widens the interval.
 * docs/comparing.md has the measurements behind these numbers, which are deviations of logarithms.
 */
#include "analyze/compare/parts.h"

/* Of one report, where nothing could be taken out. */
#define UNCORRECTED_DEVIATION 0.25
/* A machine whose runs agree closely gets less: at most so many times their deviation. */
#define SCATTERS_CORRECTED 4
#define SCATTERS_UNCORRECTED 3
/* About what the two hosts' own work adds to a round trip. */
#define HOSTS_RTT_S 100e-6

double run_share(const struct run *run, enum cause cause)
{
    return run->diagnosis ? fmax(run->diagnosis->shares.of[cause], 0) : 0;
}

/*
 * How much of a metric is the machine's speed, from 0 to 1. Beside the CPU metrics, that is the
 * time that a host was out of CPU, and the hosts' part of the round trip unless the link was full.
 */
static double exposure_of(const struct case_pair *pair, const struct metric *metric)
{
    if (metric->unit == UNIT_NS)
        return 1;
    double most = 0;
    for (enum when when = BEFORE; when <= AFTER; when++) {
        double sum = 0;
        LIST_EACH (run, &pair->used[when]) {
            const double rtt_s = metrics_get(&run->metrics, METRIC_RTT_MIN_S);
            const double cpu = run_share(run, CAUSE_CPU);
            const double waiting = fmax(1 - cpu - run_share(run, CAUSE_LINK), 0);
            sum += cpu + (rtt_s > 0 ? waiting * fmin(HOSTS_RTT_S / rtt_s, 1) : 0);
        }
        most = fmax(most, sum / (double)MAX(pair->used[when].count, 1));
    }
    return most;
}

static double scatter_of(const struct pair_values *sample)
{
    return sqrt((stats_variance(sample->values[BEFORE], sample->counts[BEFORE]) +
                 stats_variance(sample->values[AFTER], sample->counts[AFTER])) /
                2);
}

struct drift drift_take_out(struct pair_values *logarithms, const struct case_pair *pair,
                            const struct metric *metric)
{
    if (!pair->apart)
        return (struct drift){0};
    const double exposure = exposure_of(pair, metric);
    const double scatter = scatter_of(logarithms);
    struct drift drift = drift_of_host(logarithms, pair, metric);
    const double most = scatter * (drift.corrected ? SCATTERS_CORRECTED : SCATTERS_UNCORRECTED);
    for (enum when when = BEFORE; when <= AFTER; when++) {
        const double own = drift.corrected ? drift.residual[when] : UNCORRECTED_DEVIATION;
        drift.deviation = hypot(drift.deviation, fmin(exposure * own, most));
    }
    return drift;
}
