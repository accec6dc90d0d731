/* The agent's first thread while flows run: it samples them, and marks the measured time. */
#pragma once

#include "bench/trial.h"

/*
 * Starts the trial, records it to the end of its measured time, and stops it. The recording goes to
 * the plan's output as it grows, except on a real path. What has not been sent is left in `unsent`.
 */
bool sampler_run(struct trial *trial, struct blob *unsent, struct error *err);
