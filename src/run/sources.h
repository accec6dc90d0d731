/* Adds to a comparison of two kernels what their source tells: lines, and a patch's coverage. */
#pragma once

#include "kernel/source/patch.h"
#include "run/runner.h"

/*
 * The comparison is of all the runner's runs. It does what the kernels' debug information
 * allows. `patch` may be NULL.
 */
void sources_explain(const struct runner *runner, const struct patch *patch,
                     struct comparison *comparison);
