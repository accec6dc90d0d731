/* From a profile by address to one by function. */
#pragma once

#include "kernel/symbols.h"
#include "model/block_profile.h"
#include "model/run.h"

/* Of the measured time. */
struct profile *profile_by_function(struct arena *arena, const struct block_profile *profile,
                                    const struct symbols *symbols);

struct counted_cost profile_cost(const struct block_profile *profile, const struct symbols *symbols,
                                 double ns_per_instruction);
