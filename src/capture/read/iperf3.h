/* The output of iperf3 --json or --json-stream, from client or server, as an analysis. */
#pragma once

#include "base/error.h"
#include "capture/filter.h"

#include <jansson.h>

/* Whether decoded text holds such output. */
bool iperf3_recognises(const char *text);

/* A new reference, or NULL. Each stream is a connection, and those of several tests are joined. */
json_t *iperf3_analyze(const char *text, const char *name, const struct connection_filter *filter,
                       struct error *err);
