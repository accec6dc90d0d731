#include "cli/cli.h"

#include "remote/remote.h"
#include "run/instrument.h"

#include <stdlib.h>
#include <unistd.h>

/* Its failures go to the other machine, so any exit code but 0 is ssh's or the shell's. */
static bool run(struct invocation *call, struct error *err)
{
    if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
        return fail(err, STATUS_USAGE,
                    "agent is not for a terminal; `tcpbench run --remote` starts it through ssh");
    far_serve(STDIN_FILENO, STDOUT_FILENO, getenv("SSH_CONNECTION"), instrument_agent(call->arena));
    return true;
}

const struct command command_agent = {
    .name = "agent",
    .summary = "be the far end of `run --remote`, which starts this through ssh",
    .usage = "agent",
    .examples = "tcpbench run split-write --remote user@host",
    .run = run,
};
