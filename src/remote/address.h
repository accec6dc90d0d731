/* The addresses by which two machines find each other. A zeroed one is none. */
#pragma once

#include "base/error.h"

#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>

struct address_text {
    char text[INET6_ADDRSTRLEN + IF_NAMESIZE];
};

/* None unless the text is a numeric address. */
struct sockaddr_storage address_parse(const char *text);
/* "" for none. */
struct address_text address_format(const struct sockaddr_storage *address);
socklen_t address_length(const struct sockaddr_storage *address);

/* A name's or a number's address: `preferred` if that is among them, or else the first. */
bool address_resolve(const char *name, const struct sockaddr_storage *preferred,
                     struct sockaddr_storage *out, struct error *err);

/* Names this process's network stack, unlike any other machine's or namespace's. The caller frees.
 */
char *address_stack_name(void);
/* Whether packets to it would stay in that stack. */
bool address_is_ours(const struct sockaddr_storage *address);

/* The source that this machine's routes give for `peer`; none without a route. Sends nothing. */
struct sockaddr_storage address_towards(const struct sockaddr_storage *peer);
/* Where to listen for a peer that connects to `known`, which a router may translate. */
struct sockaddr_storage address_behind(const struct sockaddr_storage *known,
                                       const struct sockaddr_storage *peer);
