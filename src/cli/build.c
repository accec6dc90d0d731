#include "cli/building.h"

#include <stdio.h>

#define AT(field) offsetof(struct tree_options, field)

static const struct option_row rows[] = {
    {"config", 0, OPTION_LIST, AT(configs), "FRAGMENT", "add these options to the configuration"},
    {0},
};

static bool run(struct invocation *call, struct error *err)
{
    struct tree_options *options = call->options;
    options->tree = call->operands[0];
    const char *name = call->operands[1];
    struct revision revision;
    AUTO(builder) *builder = building_open(options, err);
    if (!builder || !(name ? revision_resolve(builder->tree, name, &revision, err)
                           : revision_of_checkout(builder->tree, &revision, err)))
        return false;
    const char *kernel = building_build(builder, &revision, err);
    if (kernel)
        puts(kernel);
    return kernel != NULL;
}

const struct command command_build = {
    .name = "build",
    .summary = "build a small kernel from a git tree of Linux, and print its path for --kernel",
    .usage = "build TREE [REVISION] [OPTION]...",
    .examples = "tcpbench build ~/linux\n"
                "tcpbench build ~/linux v6.12 --config mptcp.config",
    .groups = {{rows, 0}},
    .options_size = sizeof(struct tree_options),
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
