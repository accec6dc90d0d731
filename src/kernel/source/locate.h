/* Without a patch: the line of a function at which two kernels' costs part. */
#pragma once

#include "kernel/source/debuginfo.h"
#include "kernel/symbols.h"
#include "model/block_profile.h"
#include "model/comparison.h"

struct weighed_instruction {
    struct source_place places[MAX_INLINE_DEPTH];
    size_t depth;
    double executions;
};

DEFINE_LIST(weighed_instructions, struct weighed_instruction);

/* Adds what a run executed of a function on those hosts, multiplied by `weight`. */
void locate_add_run(struct arena *arena, struct weighed_instructions *out, struct debuginfo *info,
                    const struct block_profile *profile, const struct symbols *symbols,
                    const char *function, const bool hosts[SIDE_COUNT], double weight);

/*
 * The line of `sides[AFTER]` that gained most, followed into inlined calls that both sides have.
 * The lines above an edit keep their offsets in the function and those below it all move alike,
 * which is how the two are matched. With `sign` -1 it is the place of the line that lost most.
 */
bool locate_line(const struct weighed_instructions sides[2], int sign, struct source_place *out);
