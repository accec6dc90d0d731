/* What the files of the `command` workload share. */
#pragma once

#include "bench/workload/command.h"
#include "bench/workload/workload.h"

/* command_process.c: a user's program starts in the sandbox as it would have started outside. */

/* Gives the programs their environment variables, and the names of the flow's two hosts. */
bool command_prepare_environment(const struct flow *flow, struct error *err);

/*
 * Starts the command (SIDE_SENDER) or its server in the calling thread's network namespace, as the
 * caller, or under sudo as the user who called that. Otherwise as process_spawn.
 */
pid_t command_spawn(const struct command_spec *spec, enum side side, int *exit_code,
                    struct error *err);

/*
 * command_sockets.c: its sockets. A connection is learned of by its SYN, since a dump through
 * sock_diag walks the machine's whole hash table, and is then sampled by its addresses.
 */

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
        union address addresses[SIDE_COUNT];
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
