/* A finished connection as an element of an analysis's `connections`; see docs/reports.md. */
#pragma once

#include "capture/tcp/connection.h"

/* `names` is the array that endpoints of family AF_UNSPEC refer to. A new reference. */
json_t *describe_tracked(const struct tcp_connection *connection, const json_t *names);

/* An endpoint's address or name. It is kept in `buffer`, or borrowed from `names`. */
const char *describe_address(const struct tcp_endpoint *end, const json_t *names, char buffer[46]);
