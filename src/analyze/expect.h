/* Holds measured cases against a scenario's expectations. */
#pragma once

#include "model/report.h"
#include "scenario/scenario.h"

struct expect_outcome {
    bool failed;
    bool unclear;          /* a fit that noise left open */
    struct error unjudged; /* STATUS_OK, or the first that needs a metric which is null */
};

/*
 * Adds the checks to each of `cases`, which has the report's at their places in the scenario, and
 * NULL where one was not measured. The report has its `scaling` already.
 */
struct expect_outcome expect_check(struct arena *arena, const struct scenario *scenario,
                                   struct report_case *const *cases, const struct report *report);
