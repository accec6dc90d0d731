/* A file of any kind that tcpbench can analyse, told by its content. */
#pragma once

#include "capture/tcp/tracker.h"

/* An analysis in the arena, or NULL. "-" is standard input. */
struct analysis *capture_analyze(struct arena *arena, const char *path,
                                 const struct tracker_options *options, struct error *err);
