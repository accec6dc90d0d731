/*
 * A run between two real machines. The near agent is on the user's, as the host `left`, and leads
 * the far one, which is `right`. Each is the ordinary agent, with its own ends. See channel.h.
 */
#pragma once

#include "bench/request.h"
#include "scenario/scenario.h"

struct remote_options {
    const char *destination; /* [user@]host, for ssh */
    const char *path;        /* of tcpbench there; or NULL */
    const char *ssh_config;  /* or NULL */
    const char *const *ssh_options;
    size_t ssh_option_count;
    const char *far_address, *near_address; /* as each is reached by the other; NULL for ssh's */
    uint16_t first_port;                    /* or 0 */
};

/* The destination without its user. */
const char *remote_host(const struct remote_options *options);

/*
 * Nothing is changed on either machine, so what would have to be applied is refused, and what can
 * be a description is taken as one. Failures are STATUS_USAGE, and name the case and the key.
 */
bool validate_scenario(const struct scenario *scenario, uint16_t first_port, struct error *err);

/*
 * As agent_serve, for a request that validate_scenario has passed. `ssh` is the far agent's
 * standard input and output.
 */
bool near_serve(const struct request *request, const struct remote_options *options, int ssh,
                int output);

/*
 * Serves the near agent until that goes or falls silent, or until a failure, which it is told.
 * `connection` is sshd's SSH_CONNECTION, or NULL. `agent` is the checksum of this build.
 */
void far_serve(int input, int output, const char *connection, const char *agent);
