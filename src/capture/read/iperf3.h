/* The output of iperf3 --json or --json-stream, from client or server, as an analysis. */
#pragma once

#include "capture/filter.h"

/* Whether decoded text holds such output. */
bool iperf3_recognises(const char *text);
/* Each stream is a connection, and those of several tests are joined. */
bool iperf3_read(struct arena *arena, struct analysis *analysis, const char *text,
                 const struct connection_filter *filter, struct error *err);
