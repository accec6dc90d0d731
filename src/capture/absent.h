/* Each of these gives the reason why a figure of a connection cannot be known, or NULL. */
#pragma once

#include "capture/tcp/connection.h"

const char *why_no_times(const struct tcp_connection *connection);
const char *why_no_duration(const struct tcp_connection *connection);
const char *why_no_goodput(const struct tcp_connection *connection, int sender);
const char *why_no_rtt(const struct tcp_connection *connection);
const char *why_no_connect(const struct tcp_connection *connection);
const char *why_no_window(const struct tcp_connection *connection,
                          const struct receive_window *window);
const char *why_no_spurious(const struct tcp_connection *connection);
