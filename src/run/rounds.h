/* Two kernels, compared after each round of runs: seeds are added until the verdict is clear. */
#pragma once

#include "analyze/compare/compare.h"
#include "model/comparison.h"
#include "run/runner.h"

/*
 * Kernel 0 is before and kernel 1 after. Each round after the first doubles the runs of the cases
 * that are still inconclusive. Returns a comparison in the results' arena, or NULL. When the runs
 * were cut short, `err` is set too, and the comparison says so and has what had finished.
 */
struct comparison *rounds_compare(struct runner *runner, const char *const labels[2],
                                  struct compare_options options, struct error *err);
