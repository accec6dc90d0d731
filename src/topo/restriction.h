/* Why the machine refuses a sandbox, found by reading its settings, and what to do about it. */
#pragma once

#include "base/error.h"

/* The steps of making a sandbox. Each has its own likely obstacles. */
enum sandbox_step {
    STEP_UNSHARE,
    STEP_MAP_IDS,
    STEP_PRIVATE_MOUNTS,
    STEP_MOUNT_PROC,
};

/* Sets `err` for a step that failed with errno, and returns false. */
bool restriction_explain(enum sandbox_step step, struct error *err);
