#include "cli/remote.h"

#include "cli/options.h"

#define AT(field) offsetof(struct remote_flags, field)

const struct option_row remote_option_rows[] = {
    {"remote", 0, OPTION_TEXT, AT(destination), "[USER@]HOST",
     "use the real network: left is this machine, and right is HOST, through ssh"},
    {"remote-path", 0, OPTION_TEXT, AT(path), "FILE", "tcpbench on HOST (default: by its PATH)"},
    {"remote-address", 0, OPTION_TEXT, AT(address), "ADDRESS",
     "where flows reach HOST (default: where ssh does)"},
    {"local-address", 0, OPTION_TEXT, AT(local_address), "ADDRESS",
     "where flows from HOST reach this machine (default: where ssh comes from)"},
    {"remote-port", 0, OPTION_TEXT, AT(port), "PORT",
     "the flows listen on this port and those after it (default: any)"},
    {"ssh-option", 0, OPTION_LIST, AT(ssh_options), "KEY=VALUE", "for ssh's -o, as in Port=2222"},
    {"ssh-config", 0, OPTION_TEXT, AT(ssh_config), "FILE", "for ssh's -F"},
    {0},
};

static bool check_flags(const struct remote_flags *flags, const struct measure_options *measure,
                        bool capture, struct error *err)
{
    if (!flags->destination)
        return fail(err, STATUS_USAGE, "--%s needs --remote",
                    options_first_given(remote_option_rows, flags));
    if (capture)
        return fail(err, STATUS_USAGE,
                    "--capture would record a real interface's other traffic too; with --remote, "
                    "run tcpdump yourself and give its file to `tcpbench analyze`");
    struct measure_options rest = *measure;
    rest.sets.count = 0;
    rest.repeat = NULL;
    const char *stray = options_first_given(measure_option_rows, &rest);
    return !stray ||
           fail(err, STATUS_USAGE,
                "--%s does not go with --remote, which uses two machines as they are", stray);
}

struct transport *remote_transport(const struct scenario_list *scenarios,
                                   const struct remote_flags *flags,
                                   const struct measure_options *measure, bool capture,
                                   struct error *err)
{
    unsigned long port = 0;
    if (!check_flags(flags, measure, capture, err) ||
        (flags->port && !option_number("remote-port", flags->port, 1, UINT16_MAX, &port, err)))
        return NULL;
    const struct remote_options options = {
        .destination = flags->destination,
        .path = flags->path,
        .ssh_config = flags->ssh_config,
        .ssh_options = flags->ssh_options.items,
        .ssh_option_count = flags->ssh_options.count,
        .far_address = flags->address,
        .near_address = flags->local_address,
        .first_port = (uint16_t)port,
    };
    return transport_remote(&options, scenarios, err);
}
