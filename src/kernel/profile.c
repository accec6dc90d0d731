#include "kernel/profile.h"

#include <stdlib.h>
#include <string.h>

/* Functions below this share of all instructions are many, and would make up most of a report. */
#define LEAST_SHARE 1e-6

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct profile_function *)left)->name,
                  ((const struct profile_function *)right)->name);
}

static int by_cost(const void *left, const void *right)
{
    const struct profile_function *a = left;
    const struct profile_function *b = right;
    if (a->instructions != b->instructions)
        return a->instructions > b->instructions ? -1 : 1;
    return by_name(left, right);
}

static struct profile_function function_of(const struct block_count *block,
                                           const struct symbols *symbols)
{
    const struct symbol *symbol = symbols_find(symbols, block->address);
    const bool is_call = symbol && symbol->is_entry && symbol->address == block->address;
    return (struct profile_function){symbol ? symbol->name : "[bpf]",
                                     (double)(block->instructions * block->executions),
                                     is_call ? (double)block->executions : 0};
}

/* Adds up those of one name, and returns how many are left. */
static size_t merge(struct profile_function *functions, size_t count)
{
    size_t kept = 0;
    qsort(functions, count, sizeof *functions, by_name);
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && by_name(&functions[kept - 1], &functions[i]) == 0) {
            functions[kept - 1].instructions += functions[i].instructions;
            functions[kept - 1].calls += functions[i].calls;
        } else {
            functions[kept++] = functions[i];
        }
    }
    return kept;
}

uint64_t profile_instructions(const struct block_profile *profile)
{
    uint64_t total = profile->user_instructions;
    for (size_t i = 0; i < profile->block_count; i++)
        total += profile->blocks[i].instructions * profile->blocks[i].executions;
    return total;
}

struct profile *profile_by_function(struct arena *arena, const struct block_profile *profile,
                                    const struct symbols *symbols)
{
    AUTO_FREE struct profile_function *functions =
        xcalloc(profile->block_count + 1, sizeof *functions);
    functions[0] = (struct profile_function){"[user space]", (double)profile->user_instructions};
    for (size_t i = 0; i < profile->block_count; i++)
        functions[i + 1] = function_of(&profile->blocks[i], symbols);
    const size_t count = merge(functions, profile->block_count + 1);
    qsort(functions, count, sizeof *functions, by_cost);

    struct profile *named = NEW(arena, profile);
    named->instructions = (double)profile_instructions(profile);
    struct profile_function rest = {"[small functions]"};
    for (size_t i = 0; i < count; i++) {
        if (functions[i].instructions >= LEAST_SHARE * named->instructions)
            *LIST_ADD(arena, &named->functions) = functions[i];
        else
            rest.instructions += functions[i].instructions;
    }
    if (rest.instructions > 0)
        *LIST_ADD(arena, &named->functions) = rest;
    return named;
}
