/* Hosts and ports as tcpdump prints them, by number or by name. */
#pragma once

#include "base/arena.h"
#include "capture/read/tokens.h"
#include "capture/tcp/segment.h"

#include <uthash.h>

/* A host's or a service's name that the text has used. */
struct interned_name {
    UT_hash_handle hh;
    const char *text;
    uint32_t port;
    bool resolved; /* `port` has been looked up */
};

/* "host.port", with the colon that ends a destination. */
bool address_has_port(struct token token, bool destination);
/* One that tcpdump prints between hosts and ports. Not "frag": fragments are not reassembled. */
bool address_is_extension_header(struct token token);
/* `token` is "host.port", or only the port if `host` is not empty. Names go into the arena. */
void address_read(struct arena *arena, struct interned_name **names, struct token host,
                  struct token token, struct tcp_endpoint *end);
