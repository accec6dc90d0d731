/* A finished connection as an element of an analysis; docs/captures.md gives the meanings. */
#pragma once

#include "capture/tcp/connection.h"
#include "model/analysis.h"

#include <netinet/in.h>

void connection_describe(struct arena *arena, const struct tcp_connection *connection,
                         struct analysis_connection *out);
/* The address is kept in `buffer`, unless it is a name. It is NULL without a buffer. */
struct analysis_endpoint endpoint_describe(const struct tcp_endpoint *end,
                                           char buffer[INET6_ADDRSTRLEN]);
/* Adds what a reader should know beyond the numbers, which must be in `out` already. */
void connection_describe_notes(struct arena *arena, const struct tcp_connection *connection,
                               int sender, struct analysis_connection *out);
