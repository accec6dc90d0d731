#include "kernel/profile.h"

#include "base/json.h"

#include <stdlib.h>
#include <string.h>

/* Functions below this share of all instructions are many, and would make up most of a report. */
#define LEAST_SHARE 1e-6

struct function {
    const char *name;
    uint64_t instructions, calls;
};

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct function *)left)->name, ((const struct function *)right)->name);
}

static int by_cost(const void *left, const void *right)
{
    const struct function *a = left;
    const struct function *b = right;
    if (a->instructions != b->instructions)
        return a->instructions > b->instructions ? -1 : 1;
    return by_name(left, right);
}

static struct function function_of(const struct block_count *block, const struct symbols *symbols)
{
    const struct symbol *symbol = symbols_find(symbols, block->address);
    const bool is_call = symbol && symbol->is_entry && symbol->address == block->address;
    return (struct function){symbol ? symbol->name : "[bpf]",
                             block->instructions * block->executions,
                             is_call ? block->executions : 0};
}

/* Adds up those of one name, and returns how many are left. */
static size_t merge(struct function *functions, size_t count)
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

static void append_function(json_t *list, const struct function *function)
{
    json_array_append_new(list, json_pack("{s:o, s:I, s:I}", "name", json_text(function->name),
                                          "instructions", (json_int_t)function->instructions,
                                          "calls", (json_int_t)function->calls));
}

uint64_t profile_instructions(const struct block_profile *profile)
{
    uint64_t total = profile->user_instructions;
    for (size_t i = 0; i < profile->block_count; i++)
        total += profile->blocks[i].instructions * profile->blocks[i].executions;
    return total;
}

json_t *profile_by_function(const struct block_profile *profile, const struct symbols *symbols)
{
    AUTO_FREE struct function *functions = xcalloc(profile->block_count + 1, sizeof *functions);
    size_t count = 0;
    functions[count++] = (struct function){"[user space]", profile->user_instructions};
    for (size_t i = 0; i < profile->block_count; i++)
        functions[count++] = function_of(&profile->blocks[i], symbols);
    count = merge(functions, count);
    qsort(functions, count, sizeof *functions, by_cost);

    const uint64_t total = profile_instructions(profile);
    json_t *list = json_array();
    struct function rest = {"[small functions]"};
    for (size_t i = 0; i < count; i++) {
        if ((double)functions[i].instructions >= LEAST_SHARE * (double)total)
            append_function(list, &functions[i]);
        else
            rest.instructions += functions[i].instructions;
    }
    if (rest.instructions)
        append_function(list, &rest);
    return json_pack("{s:I, s:o}", "instructions", (json_int_t)total, "functions", list);
}
