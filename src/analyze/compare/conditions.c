/*
 * What the runs' `conditions` say that the machine did to a host's CPU time. docs/comparing.md has
 * the measurements behind these numbers.
 */
#include "analyze/compare/parts.h"

#include <math.h>
#include <string.h>

/* Cost goes as this power of the reference's time. */
#define POWER_OF_REFERENCE 0.7
/* What a wake-up costs, with its read and its share of an ACK, in times of the reference. */
#define WAKEUP_REFERENCES 1.6
/* The deviation of each correction, as a share of it. */
#define DOUBT_OF_CORRECTION 0.25
/*
 * A CPU that goes idle between packets wakes slowly and cold, which TCP feels and the reference
 * does not. That ends as others' load reaches the last CPU, and depends much on the machine.
 */
#define SAVED_BY_FULL_LOAD 0.3
#define DOUBT_OF_LOAD 0.4
/* What waking a worker on another CPU adds, in times of the reference; and all such at most. */
#define REMOTE_WAKEUP_REFERENCES 0.8
#define MOST_OF_PLACEMENT 0.5
#define DOUBT_OF_PLACEMENT 0.3

static const json_t *part_of_run(const struct case_pair *pair, enum side side, size_t run,
                                 const char *key)
{
    return json_object_get(json_array_get(pair->runs[side], run), key);
}

/* Whose CPU time the metric is: "sender", "receiver" or NULL. */
static const char *role_of(const struct metric *metric)
{
    static const char *const roles[] = {"sender", "receiver"};
    for (size_t i = 0; metric->unit == UNIT_NS && i < COUNT_OF(roles); i++)
        if (strncmp(metric->name, roles[i], strlen(roles[i])) == 0)
            return roles[i];
    return NULL;
}

/* One role in one run. */
struct host_state {
    double reference_ns, waiting_share, remote_share;
    double cost_ns, wakeups; /* for each KiB */
};

static struct host_state state_of(const struct case_pair *pair, enum side side, size_t run,
                                  const char *role)
{
    const json_t *own = json_object_get(part_of_run(pair, side, run, "conditions"), role);
    const json_t *metrics = part_of_run(pair, side, run, "metrics");
    AUTO_FREE char *cost = xasprintf("%s_cpu_ns_per_kib", role);
    return (struct host_state){
        .reference_ns = 1e9 * json_get_figure(own, "reference_s"),
        .waiting_share = json_get_figure(own, "waiting_share"),
        .remote_share = json_get_figure(own, "remote_wakeup_share"),
        .cost_ns = json_get_figure(metrics, cost),
        .wakeups =
            json_get_figure(own, "wakeups") * 1024 / json_get_figure(metrics, "delivered_bytes"),
    };
}

/* The most wake-ups for each KiB of any run, or NaN unless all can be set against one another. */
static double most_wakeups(const struct case_pair *pair, const char *role)
{
    const char *version = json_get_text(part_of_run(pair, BEFORE, 0, "conditions"), "reference");
    double most = NAN;
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (size_t run = 0; run < json_array_size(pair->runs[side]); run++) {
            const struct host_state host = state_of(pair, side, run, role);
            const json_t *conditions = part_of_run(pair, side, run, "conditions");
            if (!(host.reference_ns > 0 && host.cost_ns > 0) ||
                !isfinite(host.wakeups + host.waiting_share + host.remote_share) ||
                strcmp(json_get_text(conditions, "reference"), version) != 0)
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

/* Likewise a logarithm. A host that is out of CPU never idles anyway. */
static double saved_by_load(const struct case_pair *pair, enum side side, size_t run)
{
    const double load =
        fmax(json_get_figure(part_of_run(pair, side, run, "conditions"), "other_load"), 0);
    const double busy =
        fmax(json_get_figure(json_object_get(part_of_run(pair, side, run, "diagnosis"), "shares"),
                             "cpu"),
             0);
    return SAVED_BY_FULL_LOAD * load * load * (1 - busy);
}

/* Likewise. The scheduler wakes a worker on another CPU only while one is idle. */
static double saved_by_placement(const struct host_state *host)
{
    const double all_remote =
        REMOTE_WAKEUP_REFERENCES * host->reference_ns * host->wakeups / host->cost_ns;
    return log1p((1 - host->remote_share) * fmin(all_remote, MOST_OF_PLACEMENT));
}

struct drift drift_of_host(struct sample *logarithms, const struct case_pair *pair,
                           const struct metric *metric)
{
    const char *role = role_of(metric);
    const double most = role && pair->same_cpu ? most_wakeups(pair, role) : NAN;
    if (isnan(most))
        return (struct drift){0};

    /* Changes of the means, from before to after. */
    double slowed = 0;
    double eased = 0;
    double warmed = 0;
    double placed = 0;
    for (enum side side = BEFORE; side < SIDES; side++) {
        const double weight = (side == AFTER ? 1 : -1) / (double)logarithms->counts[side];
        for (size_t run = 0; run < logarithms->counts[side]; run++) {
            const struct host_state host = state_of(pair, side, run, role);
            const double slowness = POWER_OF_REFERENCE * log(host.reference_ns);
            const double waiting = saved_by_waiting(&host, most);
            const double warmth = saved_by_load(pair, side, run);
            const double placement = saved_by_placement(&host);
            logarithms->values[side][run] += waiting + warmth + placement - slowness;
            slowed += weight * slowness;
            eased += weight * waiting;
            warmed += weight * warmth;
            placed += weight * placement;
        }
    }
    return (struct drift){
        .corrected = true,
        .correction = slowed - eased - warmed - placed,
        .deviation = hypot(DOUBT_OF_CORRECTION * hypot(slowed, eased),
                           hypot(DOUBT_OF_LOAD * warmed, DOUBT_OF_PLACEMENT * placed)),
    };
}
