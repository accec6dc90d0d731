/* From runs to a report: medians, models, published references, scaling, checks and the verdict. */
#pragma once

#include "model/report.h"
#include "scenario/scenario.h"

/* The report points into all but `cut_short`, so they must outlive it. */
struct report_parts {
    const struct scenario *scenario;
    const struct environment *environment;
    const struct runs *runs;       /* for each of the scenario's cases; empty if none ran */
    const struct error *cut_short; /* NULL when all that was planned has run */
};

/*
 * One report of `count` scenarios, each summarized alone; see docs/scaling-out.md. *status is what
 * the measured cases come to, and `why` explains STATUS_UNSUPPORTED.
 */
struct report *summarize_report(struct arena *arena, const struct report_parts *parts, size_t count,
                                enum status *status, struct error *why);
