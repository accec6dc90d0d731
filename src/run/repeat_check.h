/*
 * On the counted clock the same seed gives the same run, provided that QEMU exports icount_update
 * to the plugin. Where it does not, that is put to the test.
 */
#pragma once

#include "run/runner.h"

/*
 * If the finished batch's session is in doubt and not yet checked, makes the batch's first run
 * again, and adds a note to that run if the two differ. Fails only if the run does.
 */
bool repeat_check(const struct runner *runner, const struct batch *batch, struct error *err);
