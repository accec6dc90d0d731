/* From instructions by address to a run's `profile` by function. See docs/kernels.md. */
#pragma once

#include "kernel/symbols.h"
#include "model/block_profile.h"
#include "model/run.h"

uint64_t profile_instructions(const struct block_profile *profile);

/* It borrows their names. Its functions add up to its instructions, the most expensive first. */
struct profile *profile_by_function(struct arena *arena, const struct block_profile *profile,
                                    const struct symbols *symbols);
