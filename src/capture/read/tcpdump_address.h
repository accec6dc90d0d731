/* Hosts and ports as tcpdump prints them, by number or by name. */
#pragma once

#include "capture/read/tokens.h"
#include "capture/tcp/tracker.h"

/* "host.port", with the colon that ends a destination. */
bool address_has_port(struct token token, bool destination);
/* One that tcpdump prints between hosts and ports. Not "frag": fragments are not reassembled. */
bool address_is_extension_header(struct token token);
/*
 * `word` is "host.port", or only the port if `host` is not empty. `services` is an object that
 * keeps the ports already looked up.
 */
void address_read(struct tracker *tracker, json_t *services, struct token host, struct token token,
                  struct tcp_endpoint *end);
