/* The addresses of flows' ends, and those by which two machines find each other. */
#pragma once

#include "base/error.h"

#include <net/if.h>
#include <netinet/in.h>

/* A zeroed one is none. Linux takes sizeof(union address) as the length of either family. */
union address {
    struct sockaddr_in6 v6;
    struct sockaddr_in v4; /* its sin_port is v6's port too */
    struct sockaddr any;
};

struct address_text {
    char text[INET6_ADDRSTRLEN + IF_NAMESIZE];
};

/* Of a node of an emulated network. */
union address address_of_node(uint32_t node, int family, uint16_t port);
/* Numeric, and without the port; "" for none. */
struct address_text address_format(const union address *address);
/* Whatever their ports. */
bool address_same_host(const union address *one, const union address *other);

/* None unless the text is a numeric address. */
union address address_parse(const char *text);
/* A name's or a number's address: `preferred` if that is among them, or else the first. */
bool address_resolve(const char *name, const union address *preferred, union address *out,
                     struct error *err);

/* The source that this machine's routes give for `peer`; none without a route. Sends nothing. */
union address address_towards(const union address *peer);
/* Where to listen for a peer that connects to `known`, which a router may translate. */
union address address_behind(const union address *known, const union address *peer);
/* Whether packets to it would stay in this network stack. */
bool address_is_ours(const union address *address);
