/* functions-run KERNEL SCENARIO: prints each function of the kernel that one run of it enters. */
#include "base/map.h"
#include "cli/measuring.h"

static void print_functions(const struct block_profile *profile, const struct symbols *symbols,
                            struct map **seen)
{
    for (size_t i = 0; i < profile->block_count; i++) {
        const struct symbol *symbol = symbols_find(symbols, profile->blocks[i].address);
        if (symbol && map_add(seen, symbol->name))
            puts(symbol->name);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return STATUS_USAGE;
    AUTO(arena) *arena = arena_new();
    AUTO(map) *seen = NULL;
    struct error err;
    const char *kernel = argv[1], *name = argv[2];
    const struct measure_options options = {.kernels = {&kernel, 1}, .repeat = "1"};
    const struct scenario_list *scenarios = measuring_load(arena, &name, 1, &options, &err);
    AUTO(runner) *runner =
        scenarios ? measuring_runner((struct plan_options){scenarios}, &options, &err) : NULL;
    if (!runner || !runner_run_round(runner, &err)) {
        fprintf(stderr, "%s\n", err.text);
        return (int)err.status;
    }
    for (size_t i = 0; i < runner->plan->case_count; i++) {
        const struct measured_run *one = results_runs(&runner->results, 0, 0, i)->items;
        print_functions(&one->blocks, one->symbols, &seen);
        if (i == 0)
            print_functions(guest_boot_profile(runner->transport, 0), one->symbols, &seen);
    }
    return 0;
}
