/* The options that make `run` use another machine. */
#include "cli/measuring.h"

#define AT(field) offsetof(struct measure_options, field)

const struct option_row remote_option_rows[] = {
    {"remote", 0, OPTION_TEXT, AT(remote.destination), "[USER@]HOST",
     "use the real network: left is this machine, and right is HOST, through ssh"},
    {"remote-path", 0, OPTION_TEXT, AT(remote.path), "FILE",
     "tcpbench on HOST (default: by its PATH)"},
    {"remote-address", 0, OPTION_TEXT, AT(remote.far_address), "ADDRESS",
     "where flows reach HOST (default: where ssh does)"},
    {"local-address", 0, OPTION_TEXT, AT(remote.near_address), "ADDRESS",
     "where flows from HOST reach this machine (default: where ssh comes from)"},
    {"remote-port", 0, OPTION_TEXT, AT(remote_port), "PORT",
     "the flows listen on this port and those after it (default: any)"},
    {"ssh-option", 0, OPTION_LIST, AT(ssh_options), "KEY=VALUE", "for ssh's -o, as in Port=2222"},
    {"ssh-config", 0, OPTION_TEXT, AT(remote.ssh_config), "FILE", "for ssh's -F", .input = true},
    {0},
};

static bool check_flags(const struct measure_options *options, struct error *err)
{
    if (!options->remote.destination)
        return fail(err, STATUS_USAGE, "--%s needs --remote",
                    options_first_given(remote_option_rows, options));
    if (options->capture)
        return fail(err, STATUS_USAGE,
                    "--capture would record a real interface's other traffic too; with --remote, "
                    "run tcpdump yourself and give its file to `tcpbench analyze`");
    struct measure_options rest = *options;
    rest.sets.count = 0;
    rest.repeat = NULL;
    const char *stray = options_first_given(measure_option_rows, &rest);
    return !stray ||
           fail(err, STATUS_USAGE,
                "--%s does not go with --remote, which uses two machines as they are", stray);
}

struct transport *remote_transport(const struct scenario_list *scenarios,
                                   const struct measure_options *options, struct error *err)
{
    unsigned long port = 0;
    if (!check_flags(options, err) ||
        !option_number("remote-port", options->remote_port, 1, UINT16_MAX, &port, err))
        return NULL;
    struct remote_options remote = options->remote;
    remote.ssh_options = options->ssh_options.items;
    remote.ssh_option_count = options->ssh_options.count;
    remote.first_port = (uint16_t)port;
    return transport_remote(&remote, scenarios, err);
}
