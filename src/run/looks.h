/* Two kernels, compared at fixed looks: runs are added until the verdict is clear. */
#pragma once

#include "analyze/compare/compare.h"
#include "run/runner.h"

struct looks_plan {
    struct session *sessions[2]; /* before and after; of one scenario, on one kind of clock */
    const char *labels[2];
    struct compare_options options; /* its look and looks are set here */
    uint32_t first_runs;            /* of each case on each side; each further look doubles them */
    unsigned looks;
};

/*
 * Returns a new comparison, or NULL. When the runs were cut short, `err` is set too, and the
 * comparison says so and has what had finished.
 */
json_t *looks_compare(const struct looks_plan *plan, const struct runner *runner,
                      struct error *err);
