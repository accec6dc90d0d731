#include "link/schedule.h"

#include "base/clock.h"
#include "link/jitter.h"

#include <math.h>

static int64_t trace_period_ns(const struct link_spec *link)
{
    return link->trace_ms[link->trace_count - 1] * NS_PER_MS;
}

int64_t schedule_opportunity_ns(const struct link_spec *link, uint64_t opportunity)
{
    return (int64_t)(opportunity / link->trace_count) * trace_period_ns(link) +
           link->trace_ms[opportunity % link->trace_count] * NS_PER_MS;
}

uint64_t schedule_opportunities_before(const struct link_spec *link, int64_t time_ns)
{
    if (time_ns <= 0)
        return 0;
    /* A repeat's last opportunity falls on the very end of its period. */
    uint64_t low = (uint64_t)((time_ns - 1) / trace_period_ns(link)) * link->trace_count;
    for (uint64_t high = low + link->trace_count; low < high;) {
        const uint64_t middle = (low + high) / 2;
        if (schedule_opportunity_ns(link, middle) < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double schedule_rate_bps(const struct link_spec *link, const struct link_state *state,
                         int64_t from_ns, int64_t to_ns)
{
    if (!link->trace_count)
        return state->rate_bps ? (double)state->rate_bps : INFINITY;
    const uint64_t opportunities =
        schedule_opportunities_before(link, to_ns) - schedule_opportunities_before(link, from_ns);
    return 8.0 * (double)opportunities * (TRACE_OPPORTUNITY_BYTES + ETHERNET_HEADER_BYTES) /
           seconds_of(to_ns - from_ns);
}

double schedule_capacity_bytes(const struct link_spec *link, int64_t from_ns, int64_t to_ns,
                               uint64_t carried_bytes)
{
    double bytes = 0;
    bool outage = false;
    for (int64_t at_ns = from_ns; at_ns < to_ns && link_spec_is_shaped(link);) {
        const struct link_state state = schedule_state(link, at_ns);
        const int64_t end_ns = MIN(state.until_ns, to_ns);
        if (state.loss < 1)
            bytes +=
                schedule_rate_bps(link, &state, at_ns, end_ns) * seconds_of(end_ns - at_ns) / 8;
        outage |= state.loss == 1;
        at_ns = end_ns;
    }
    return outage ? MAX(bytes, carried_bytes) : bytes;
}

static int64_t max_jitter_ns(const struct link_spec *link)
{
    return (link->jitter_distribution == JITTER_UNIFORM ? 1 : JITTER_MAX_DEVIATIONS) *
           link->jitter_ns;
}

int64_t schedule_min_delay_ns(const struct link_spec *link)
{
    int64_t least_ns = link->reorder > 0 ? 0 : link->delay_ns;
    for (size_t i = 0; i < link->step_count; i++)
        least_ns = MIN(least_ns, link->steps[i].delay_ns);
    return MAX(0, least_ns - max_jitter_ns(link));
}

uint64_t schedule_min_rate_bps(const struct link_spec *link)
{
    uint64_t least_bps = link->rate_bps;
    for (size_t i = 0; i < link->step_count; i++)
        least_bps = MIN(least_bps, link->steps[i].rate_bps);
    return least_bps;
}

/* For the packet being sent, and the one behind it. */
static int64_t max_sending_ns(const struct link_spec *link)
{
    const int64_t bytes =
        2 * (int64_t)(link->offload ? OFFLOAD_BYTES : link->mtu + ETHERNET_HEADER_BYTES);
    const uint64_t rate_bps = schedule_min_rate_bps(link);
    const uint64_t opportunities = howmany(bytes, TRACE_OPPORTUNITY_BYTES);
    int64_t most_ns = rate_bps ? 8 * bytes * NS_PER_S / (int64_t)rate_bps : 0;
    for (size_t i = 0; i < link->trace_count; i++)
        most_ns = MAX(most_ns, schedule_opportunity_ns(link, i + opportunities) -
                                   schedule_opportunity_ns(link, i));
    return most_ns;
}

int64_t schedule_max_delay_ns(const struct link_spec *link, int64_t time_ns)
{
    int64_t most_ns = link->delay_ns;
    for (size_t i = 0; i < link->step_count && link->steps[i].at_ns <= time_ns; i++)
        most_ns = MAX(most_ns, link->steps[i].delay_ns);
    return most_ns + max_jitter_ns(link) + link->slot_ns + max_sending_ns(link);
}
