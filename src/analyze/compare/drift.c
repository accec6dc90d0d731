/*
 * The runs of one report share the state that the machine was in, so their scatter does not show
 * how far another report's would lie. Between reports made at different times on the real clock,
 * what their conditions show of that is taken out, and the rest widens the interval.
 * docs/comparing.md has the measurements behind these numbers. Deviations are of logarithms.
 */
#include "analyze/compare/parts.h"

#include <string.h>

/* Of one report, where nothing could be taken out. */
#define UNCORRECTED_DEVIATION 0.25
/* A machine whose runs agree closely gets less: at most so many times their deviation. */
#define SCATTERS_CORRECTED 4
#define SCATTERS_UNCORRECTED 3
/* About what the two hosts' own work adds to a round trip. */
#define HOSTS_RTT_S 100e-6

/* What a wake-up costs, with its read and its share of an ACK, in times of the reference. */
#define WAKEUP_REFERENCES 1.6
/* The deviations of these two corrections, as shares of them. */
#define WAITING_ERROR 0.25
#define LOAD_ERROR 0.4
/*
 * Under a hypervisor, waking an idle CPU was seen to cost from 1 to 35 references, as the machine
 * beneath was more or less busy, and nothing that we time shows which. This is the deviation of a
 * host that is always woken so, and does less than so many references of work each time.
 */
#define REMOTE_WAKEUP_DEVIATION 1.0
#define BRIEF_WORK_REFERENCES 64

/* How cost follows the conditions. An error is a deviation, as a share of its correction. */
struct calibration {
    double power, power_error; /* cost goes as this power of the reference's time */
    /* A CPU that goes idle between packets wakes slowly and cold. That ends as others' load reaches
     * the last CPU. This is the part of the saving that the reference does not show. */
    double saved_by_full_load;
    /* What waking a worker on another CPU adds, in times of the reference; and all such at most. */
    double remote_wakeup, most_of_placement, placement_error;
    /* The deviation of one report that remains: on an idle machine, and more on a full one. */
    double residual[SIDE_COUNT], residual_per_load;
};

static const struct calibration one_thread = {1.15, 0.07, 0, 1.4, 0.75, 0.2, {0.045, 0.085}, 0};
static const struct calibration any_threads = {0.7, 0.25,           0.3,  0.8, 0.5,
                                               0.3, {0.055, 0.055}, 0.015};

/* Of its time; 0 where it has no diagnosis. */
static double run_share(const struct run *run, enum cause cause)
{
    return run->diagnosis ? fmax(run->diagnosis->shares.of[cause], 0) : 0;
}

/* Whose CPU time the metric is, or SIDE_COUNT. */
static enum side side_of(const struct metric *metric)
{
    if (metric->unit == UNIT_NS && strstr(metric->name, "sender_"))
        return SIDE_SENDER;
    return metric->unit == UNIT_NS && strstr(metric->name, "receiver_") ? SIDE_RECEIVER
                                                                        : SIDE_COUNT;
}

/* The senders or the receivers in one run. */
struct host_state {
    double reference_ns, waiting_share, remote_share;
    double cost_ns, wakeups; /* for each KiB */
};

static struct host_state state_of(const struct run *run, enum side side)
{
    const struct host_conditions *own = &run->conditions->sides[side];
    /* One thread times both. After the receiver's work the caches are colder, and show more. */
    const enum side timed = run->conditions->one_thread ? SIDE_RECEIVER : side;
    return (struct host_state){
        .reference_ns = 1e9 * run->conditions->sides[timed].reference_s,
        .waiting_share = own->waiting_share,
        .remote_share = own->remote_wakeup_share,
        .cost_ns = metrics_get(&run->metrics, side == SIDE_SENDER ? METRIC_SENDER_CPU_NS_PER_KIB
                                                                  : METRIC_RECEIVER_CPU_NS_PER_KIB),
        .wakeups = own->wakeups * 1024 / metrics_get(&run->metrics, METRIC_DELIVERED_BYTES),
    };
}

/* The most wake-ups for each KiB of any run, or NaN unless all can be set against one another. */
static double most_wakeups(const struct case_pair *pair, enum side side)
{
    const struct run_conditions *first = NULL;
    double most = NAN;
    for (enum when when = BEFORE; when <= AFTER; when++) {
        LIST_EACH (run, &pair->used[when]) {
            first = first ?: run->conditions;
            if (!run->conditions || strcmp(run->conditions->reference, first->reference) != 0 ||
                run->conditions->one_thread != first->one_thread)
                return NAN;
            const struct host_state host = state_of(run, side);
            if (!(host.reference_ns > 0 && host.cost_ns > 0) ||
                !isfinite(host.wakeups + host.waiting_share + host.remote_share))
                return NAN;
            most = fmax(most, host.wakeups);
        }
    }
    return most;
}

/*
 * A worker that waits for a CPU finds more to read when it gets one, and so wakes less and costs
 * less. This is the logarithm of that saving. Only what the waiting explains is the machine's
 * doing: a kernel that wakes its readers more often is not excused.
 */
static double saved_by_waiting(const struct host_state *host, double most)
{
    const double unhindered = fmin(host->wakeups / fmax(1 - host->waiting_share, 0.1), most);
    return log1p((unhindered - host->wakeups) * WAKEUP_REFERENCES * host->reference_ns /
                 host->cost_ns);
}

static double mean_remote_share(const struct case_pair *pair, enum side side)
{
    double sum = 0;
    for (enum when when = BEFORE; when <= AFTER; when++)
        LIST_EACH (run, &pair->used[when])
            sum += state_of(run, side).remote_share;
    return sum / (double)(pair->used[BEFORE].count + pair->used[AFTER].count);
}

/*
 * Likewise. The scheduler wakes a worker on another CPU only while one is idle. Each run is brought
 * to the same share of such wake-ups.
 */
static double saved_by_placement(const struct host_state *host, double usual_share,
                                 const struct calibration *fit)
{
    const double all_remote =
        fit->remote_wakeup * host->reference_ns * host->wakeups / host->cost_ns;
    return log1p((usual_share - host->remote_share) * fmin(all_remote, fit->most_of_placement));
}

/* What the runs' `conditions` say that the machine did to the senders' or receivers' CPU time. */
static struct drift drift_of_host(struct pair_values *logarithms, const struct case_pair *pair,
                                  const struct metric *metric)
{
    const enum side side = side_of(metric);
    const bool comparable = side < SIDE_COUNT && pair->same_cpu && pair->used[BEFORE].count;
    const double most = comparable ? most_wakeups(pair, side) : NAN;
    if (isnan(most))
        return (struct drift){0};
    const struct calibration *fit =
        pair->used[BEFORE].items->conditions->one_thread ? &one_thread : &any_threads;
    /* A cost that no run paid dilutes a real change, but the wider calibration was fitted so. */
    const double usual_share = fit == &one_thread ? mean_remote_share(pair, side) : 1;

    /* Changes of the means, from before to after. */
    double slowed = 0;
    double eased = 0;
    double warmed = 0;
    double placed = 0;
    double woken_remotely[2] = {0};
    struct drift drift = {.corrected = true};
    for (enum when when = BEFORE; when <= AFTER; when++) {
        const double count = (double)pair->used[when].count;
        const double weight = (when == AFTER ? 1 : -1) / count;
        double *value = logarithms->values[when];
        LIST_EACH (run, &pair->used[when]) {
            const struct host_state host = state_of(run, side);
            const double load = fmax(run->conditions->other_load, 0);
            const double slowness = fit->power * log(host.reference_ns);
            const double waiting = saved_by_waiting(&host, most);
            /* A host that is out of CPU never idles anyway. */
            const double warmth =
                fit->saved_by_full_load * load * load * (1 - run_share(run, CAUSE_CPU));
            const double placement = saved_by_placement(&host, usual_share, fit);
            *value++ += waiting + warmth + placement - slowness;
            slowed += weight * slowness;
            eased += weight * waiting;
            warmed += weight * warmth;
            placed += weight * placement;
            drift.residual[when] += (fit->residual[side] + fit->residual_per_load * load) / count;
            if (host.cost_ns < BRIEF_WORK_REFERENCES * host.reference_ns * host.wakeups)
                woken_remotely[when] += host.remote_share / count;
        }
    }
    drift.correction = slowed - eased - warmed - placed;
    drift.deviation = hypot(hypot(fit->power_error * slowed, WAITING_ERROR * eased),
                            hypot(LOAD_ERROR * warmed, fit->placement_error * placed));
    /* Close runs vouch for the wake-ups that both sides had, but not for those of one alone. */
    const double shared = fmin(woken_remotely[BEFORE], woken_remotely[AFTER]);
    for (enum when when = BEFORE; when <= AFTER; when++) {
        drift.residual[when] = hypot(drift.residual[when], REMOTE_WAKEUP_DEVIATION * shared);
        drift.deviation =
            hypot(drift.deviation, REMOTE_WAKEUP_DEVIATION * (woken_remotely[when] - shared));
    }
    return drift;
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
