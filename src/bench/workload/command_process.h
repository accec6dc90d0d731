/* A user's program starts in the sandbox as it would have started outside. */
#pragma once

#include "bench/flow.h"
#include "bench/workload/command.h"

/* Gives the programs their environment variables, and the names of the flow's two hosts. */
bool command_prepare_environment(const struct flow *flow, struct error *err);

/*
 * Starts the command (SIDE_SENDER) or its server in the calling thread's network namespace, as the
 * caller, or under sudo as the user who called that. Otherwise as process_spawn.
 */
pid_t command_spawn(const struct command_spec *spec, enum side side, int *exit_code,
                    struct error *err);
