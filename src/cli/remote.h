/* The options that make `run` use another machine. */
#pragma once

#include "cli/measuring.h"

struct remote_flags {
    const char *destination, *path, *address, *local_address, *port, *ssh_config;
    struct text_list ssh_options;
};

extern const struct option_row remote_option_rows[];

/* As measuring_transport, for flags of which at least one was given. */
struct transport *remote_transport(const struct scenario_list *scenarios,
                                   const struct remote_flags *flags,
                                   const struct measure_options *measure, bool capture,
                                   struct error *err);
