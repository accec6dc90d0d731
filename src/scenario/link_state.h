/* What a link's schedule comes to at each moment. Times count from the start of the flows. */
#pragma once

#include "scenario/case.h"

struct link_state {
    uint64_t rate_bps; /* 0 while unshaped, and under a trace */
    int64_t delay_ns;
    double loss;
    int64_t until_ns; /* the next change, or NEVER */
};

/* Before time 0, a link is in its first state. */
struct link_state schedule_state(const struct link_spec *link, int64_t time_ns);
