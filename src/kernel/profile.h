/* From instructions by address to a run's `profile` by function. See docs/kernels.md. */
#pragma once

#include "kernel/symbols.h"
#include "model/block_profile.h"

#include <jansson.h>

uint64_t profile_instructions(const struct block_profile *profile);

/* Returns a new object. Its functions add up to its instructions, the most expensive first. */
json_t *profile_by_function(const struct block_profile *profile, const struct symbols *symbols);
