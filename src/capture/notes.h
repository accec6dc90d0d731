/* What a reader should know about a connection, beyond its figures. */
#pragma once

#include "capture/tcp/connection.h"

#include <jansson.h>

/* Adds `notes` to the connection's JSON, and the numbers that they quote as its `evidence`. */
void notes_describe(const struct tcp_connection *connection, int sender, json_t *json);
