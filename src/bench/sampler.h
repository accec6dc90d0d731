/* The agent's first thread while flows run: it samples them, and marks the measured time. */
#pragma once

#include "bench/feed.h"
#include "bench/trial.h"

/*
 * Starts the trial, records it to the end of its measured time, and stops it. The feed sends the
 * recording as it grows, except on a real path, and is left holding the rest.
 */
bool sampler_run(struct trial *trial, struct feed *feed, struct error *err);
