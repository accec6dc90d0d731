/* One stream of an iperf3 test, as a connection of an analysis. */
#pragma once

#include <jansson.h>

struct iperf3_stream {
    const json_t *test;
    const json_t *socket;    /* its entry in start.connected */
    const json_t *intervals; /* its entry in each of them */
    const json_t *totals;    /* its entry in end.streams, or NULL */
};

/* Adds every field but `index` to `connection`. */
void iperf3_describe_stream(const struct iperf3_stream *stream, json_t *connection);
