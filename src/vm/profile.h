/* From counts of blocks to a run's `profile`. See docs/kernels.md. */
#pragma once

#include "kernel/symbols.h"
#include "vm/counts.h"

#include <jansson.h>

/* Returns a new object. Its functions add up to its instructions, the costliest first. */
json_t *profile_build(const struct block_count *blocks, size_t block_count,
                      uint64_t user_instructions, const struct symbols *symbols);
