/* The agent of a remote run on the user's machine: it is the host `left`, and leads the far one. */
#pragma once

#include "bench/request.h"

struct remote_options {
    const char *destination; /* [user@]host, for ssh */
    const char *path;        /* of tcpbench there; or NULL */
    const char *ssh_config;  /* or NULL */
    const char *const *ssh_options;
    size_t ssh_option_count;
    const char *far_address, *near_address; /* as each is reached by the other; NULL for ssh's */
    uint16_t first_port;                    /* or 0 */
};

/*
 * As agent_serve, for a request that validate_scenario has passed. `ssh` is the far agent's
 * standard input and output.
 */
bool near_serve(const struct request *request, const struct remote_options *options, int ssh,
                int output);

/* The destination without its user. */
const char *remote_host(const struct remote_options *options);
