/* A file of any kind that tcpbench can analyse, told by its content. */
#pragma once

#include "capture/tcp/tracker.h"

/* The analysis of docs/reports.md as a new reference, or NULL. "-" is standard input. */
json_t *capture_analyze(const char *path, const struct tracker_options *options, struct error *err);
