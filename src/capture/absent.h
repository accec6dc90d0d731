/* Each of these gives the reason why a figure of a connection cannot be known, or NULL. */
#pragma once

#include "capture/connection.h"

const char *why_no_times(const struct connection *connection);
const char *why_no_duration(const struct connection *connection);
const char *why_no_goodput(const struct connection *connection, int sender);
const char *why_no_rtt(const struct connection *connection);
const char *why_no_connect(const struct connection *connection);
const char *why_no_window(const struct connection *connection, const struct window *window);
const char *why_no_spurious(const struct connection *connection);
