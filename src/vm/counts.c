/* The host's side of the plugin's counts. The guest stands still while any of these runs. */
#include "vm/vm_parts.h"

#include <stdlib.h>
#include <string.h>

struct search {
    const char *memory;
    uint64_t offset;
};

static void look_for_charges(void *context, void *page)
{
    struct search *search = context;
    if (((const struct charges *)page)->stamp == CHARGES_STAMP)
        search->offset = (uint64_t)((const char *)page - search->memory);
}

void counts_find_charges(struct counts *counts, void *memory, int memory_fd)
{
    struct search search = {memory};
    memory_visit_pages(memory, memory_fd, look_for_charges, &search);
    counts->charges_offset = search.offset;
}

bool counts_take_profile(struct counts *counts, struct block_profile *out, struct error *err)
{
    if (counts->block_count > COUNTS_MAX_BLOCKS || counts->length_count > COUNTS_MAX_LENGTHS)
        return fail(err, STATUS_UNSUPPORTED,
                    "the guest ran more code than can be counted; run fewer cases at a time");
    *out = (struct block_profile){0};
    for (size_t i = USER_SPACE + 1; i < counts->block_count; i++) {
        out->block_count += counts->blocks[i].ran;
        out->length_count += counts->blocks[i].ran ? counts->blocks[i].count.instructions : 0;
    }
    struct block_count *next = out->blocks = xcalloc(out->block_count + 1, sizeof *out->blocks);
    uint8_t *lengths = out->lengths = xcalloc(out->length_count + 1, 1);
    memcpy(out->user_instructions, counts->blocks[USER_SPACE].count.executions,
           sizeof out->user_instructions);
    for (size_t i = 0; i < counts->block_count; i++) {
        struct counted_block *block = &counts->blocks[i];
        if (block->ran && i != USER_SPACE) {
            *next = block->count;
            next++->first_length = (uint32_t)(lengths - out->lengths);
            lengths = mempcpy(lengths, &counts->lengths[block->count.first_length],
                              block->count.instructions);
        }
        block->ran = false;
        memset(block->count.executions, 0, sizeof block->count.executions);
    }
    return true;
}
