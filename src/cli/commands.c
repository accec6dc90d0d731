#include "cli/cli.h"

const struct command *const commands[] = {
    &command_run,   &command_compare, &command_analyze, &command_exec,
    &command_show,  &command_check,   &command_list,    &command_doctor,
    &command_merge, &command_build,   &command_agent,   NULL,
};
