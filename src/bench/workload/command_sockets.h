/*
 * The sockets of a user's programs. A connection is learned of by its SYN, since a dump through
 * sock_diag walks the machine's whole hash table, and is then sampled by its addresses.
 */
#pragma once

#include "bench/flow.h"
#include "bench/tap.h"

/* In rising order of promise. */
enum listeners {
    LISTENERS_NONE,
    LISTENERS_LOOPBACK, /* for TCP, but out of the other host's reach */
    LISTENERS_UDP,
    LISTENERS_TCP,
};

/* What waits for clients in the calling thread's network namespace. */
enum listeners command_find_listeners(void);

/* More at once would hold the sampling up. The others still have their packets. */
#define MAX_SAMPLED_CONNECTIONS 256

/* A zeroed struct is ready. */
struct command_sockets {
    struct command_connection {
        struct connection_sample sample;
        struct sockaddr_storage addresses[SIDE_COUNT];
        bool accepted; /* the server's socket has been seen */
    } open[MAX_SAMPLED_CONNECTIONS];
    size_t count;
    uint64_t serial;
};

/* Takes every packet that the flow's `from` node sees. */
void command_sockets_notice(struct command_sockets *sockets, const struct flow *flow,
                            const struct captured_frame *packet);
/* Refills `out`. *busy says whether any data is on its way. */
bool command_sockets_sample(struct command_sockets *sockets, const struct flow *flow,
                            struct connection_list *out, bool *busy, struct error *err);
