#include "scenario/link_state.h"

#include "base/clock.h"

static size_t steps_begun(const struct link_spec *link, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = link->step_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (link->steps[middle].at_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct link_state schedule_state(const struct link_spec *link, int64_t time_ns)
{
    const int64_t period_ns = link->step_count ? link->step_period_ns : 0;
    const int64_t base_ns = period_ns && time_ns > 0 ? time_ns - time_ns % period_ns : 0;
    const size_t begun = steps_begun(link, time_ns - base_ns);
    int64_t until_ns = period_ns ? base_ns + period_ns : NEVER;
    if (begun < link->step_count)
        until_ns = MIN(until_ns, base_ns + link->steps[begun].at_ns);
    if (begun == 0)
        return (struct link_state){link->rate_bps, link->delay_ns, link->loss, until_ns};
    const struct link_step *step = &link->steps[begun - 1];
    return (struct link_state){step->rate_bps, step->delay_ns, step->loss, until_ns};
}
