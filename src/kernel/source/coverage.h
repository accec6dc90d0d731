/* What the changed lines say of a comparison: whether they ran, and which of them costs. */
#pragma once

#include "kernel/source/changes.h"

/* `workloads` has a name for each. The result is whole in the arena. */
struct coverage *coverage_of(struct arena *arena, struct changes sides[2],
                             const char *const *workloads);

/*
 * The changed line that gained most instructions on those hosts of a workload, or with `sign` -1
 * lost most. Failing that, the one that ran most. False if none ran there.
 */
bool coverage_blame(struct changes sides[2], size_t workload, const bool hosts[SIDE_COUNT],
                    int sign, struct source_place *out);
