/* What the commands that build kernels share. */
#pragma once

#include "cli/cli.h"
#include "kernel/tree/builder.h"

struct tree_options {
    const char *tree, *revs;
    struct text_list configs;
};

/* It shows its progress on standard error. */
struct builder *building_open(const struct tree_options *options, struct error *err);
/* As builder_build, but warns of options that did not take effect. */
const char *building_build(struct builder *builder, const struct revision *revision,
                           struct error *err);

/* Replaces the line of progress on standard error, which is a terminal. "" clears it. */
void progress_show(const char *format, ...) PRINTF_LIKE(1, 2);
