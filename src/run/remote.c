/* Two real machines: an agent here, in this machine's own network, and one there, through ssh. */
#include "base/blob.h"
#include "base/clock.h"
#include "base/process.h"
#include "run/transport.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SSH_EXIT_WAIT_NS (3 * NS_PER_S)
#define MAX_COMPLAINT_BYTES 1500

struct remote_transport {
    struct transport base;
    struct remote_options options;
    const char *ssh;
};

struct remote_connection {
    struct agent_connection base;
    struct remote_transport *remote;
    pid_t ssh, agent; /* -1 until started */
    int complaints;   /* ssh's standard error */
};

/* For the far user's shell, which expands nothing but a leading ~/. */
static const char *far_command(struct arena *arena, const char *path)
{
    const bool home = strncmp(path, "~/", 2) == 0;
    const char *command = home ? "~/'" : "'";
    path += home ? 2 : 0;
    for (const char *quote; (quote = strchr(path, '\'')); path = quote + 1)
        command = arena_printf(arena, "%s%.*s'\\''", command, (int)(quote - path), path);
    return arena_printf(arena, "%s%s' agent", command, path);
}

/* Of an option that is given twice ssh takes the first, so the user's come before ours. */
static pid_t spawn_ssh(const struct remote_transport *remote, int stream, int errors,
                       struct error *err)
{
    static const char *const ours[] = {"-o", "ClearAllForwardings=yes", "-o", "ControlMaster=no",
                                       "-o", "RemoteCommand=none",      "-o", "ConnectTimeout=30",
                                       "--"};
    const struct remote_options *options = &remote->options;
    AUTO(arena) *arena = arena_new();
    const char **argv =
        arena_alloc(arena, 2 * options->ssh_option_count + COUNT_OF(ours) + 7, sizeof *argv);
    const char **word = argv;
    *word++ = "ssh";
    *word++ = "-Tax"; /* no terminal, and nothing of ours is lent to the far machine */
    if (options->ssh_config) {
        *word++ = "-F";
        *word++ = options->ssh_config;
    }
    for (size_t i = 0; i < options->ssh_option_count; i++) {
        *word++ = "-o";
        *word++ = options->ssh_options[i];
    }
    word = mempcpy(word, ours, sizeof ours);
    *word++ = options->destination;
    *word = far_command(arena, options->path ?: "tcpbench");
    /* It stays in the terminal's foreground, where it asks for passwords. */
    return process_spawn(&(struct process_spec){argv, remote->ssh, stream, stream, errors}, NULL,
                         err);
}

static bool start_processes(struct remote_connection *connection, const struct request *request,
                            struct error *err)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot make a socket pair for ssh");
    AUTO_CLOSE int ssh = pair[0];
    connection->ssh = spawn_ssh(connection->remote, pair[1], connection->complaints, err);
    close(pair[1]);
    if (connection->ssh < 0)
        return false;
    int frames[2];
    if (pipe2(frames, O_CLOEXEC) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot make a pipe for the agent");
    AUTO_CLOSE int theirs = frames[1];
    connection->base.fd = frames[0];
    connection->agent = process_fork(false, err);
    if (connection->agent != 0)
        return connection->agent > 0;
    close(frames[0]);
    _exit(near_serve(request, &connection->remote->options, ssh, theirs) ? EXIT_SUCCESS
                                                                         : EXIT_FAILURE);
}

static bool explain_ssh(const struct remote_connection *connection, int status, struct error *err)
{
    char said[MAX_COMPLAINT_BYTES + 1] = "";
    const off_t size = lseek(connection->complaints, 0, SEEK_END);
    ssize_t length = pread(connection->complaints, said, MAX_COMPLAINT_BYTES,
                           MAX(size - MAX_COMPLAINT_BYTES, 0));
    for (; length > 0 && strchr("\r\n", said[length - 1]); length--)
        said[length - 1] = '\0';
    for (char *at = said; (at = strchr(at, '\r'));)
        *at = ' ';

    connection->remote->base.broken = true;
    const char *host = remote_host(&connection->remote->options);
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (connection->base.greeted)
        return fail(err, STATUS_INVALID, "the connection to %s was lost%s%s", host,
                    said[0] ? ": " : "", said);
    if (code == EXIT_NOT_FOUND || code == EXIT_CANNOT_RUN)
        return fail(err, STATUS_UNSUPPORTED,
                    "cannot run tcpbench on %s; install it there, or say where it is with "
                    "--remote-path: %s",
                    host, said);
    return fail(err, STATUS_UNSUPPORTED, "ssh to %s failed: %s", host,
                said[0] ? said : "it gave no reason");
}

/* The far agent ends when its input does, so ending ssh is all that it takes. */
static bool disconnect_remote(struct agent_connection *base, bool abandoned, struct error *err)
{
    AUTO_FREE struct remote_connection *connection = (struct remote_connection *)base;
    close_at(&base->fd);
    const int64_t patience_ns = abandoned ? 0 : SSH_EXIT_WAIT_NS;
    const int agent_status =
        connection->agent < 0 ? 0 : process_wait_for(connection->agent, patience_ns);
    const int ssh_status = connection->ssh < 0 ? 0 : process_wait_for(connection->ssh, patience_ns);
    const bool well =
        WIFSIGNALED(agent_status)
            ? fail(err, STATUS_INVALID, "the agent was ended by a signal (%s)",
                   strsignal(WTERMSIG(agent_status)))
            : !agent_status || !ssh_status || explain_ssh(connection, ssh_status, err);
    close_at(&connection->complaints);
    return well;
}

static struct agent_connection *connect_remote(struct transport *transport, const struct job *first,
                                               const struct request *request, struct error *err)
{
    (void)first;
    struct remote_transport *remote = (struct remote_transport *)transport;
    struct remote_connection *connection = xcalloc(1, sizeof *connection);
    *connection = (struct remote_connection){{-1}, remote, -1, -1, nameless_file(NULL, 0, err)};
    if (connection->complaints >= 0 && start_processes(connection, request, err))
        return &connection->base;
    disconnect_remote(&connection->base, true, err);
    return NULL;
}

static bool check_destination(const struct remote_options *options, struct error *err)
{
    const char *host = remote_host(options);
    bool plain = host[0] && host[0] != '-' && options->destination[0] != '-';
    for (const char *at = options->destination; *at; at++)
        plain &= (unsigned char)*at > ' ' && !strchr("'`\"$\\;&<>|(){}", *at);
    return plain ||
           fail(err, STATUS_USAGE, "--remote: \"%s\" is not [user@]host", options->destination);
}

struct transport *transport_remote(const struct remote_options *options,
                                   const struct scenario_list *scenarios, struct error *err)
{
    static const struct transport_ops ops = {
        .connect = connect_remote,
        .disconnect = disconnect_remote,
        /* ssh may wait for a password as long as it likes; then the agents watch each other. */
        .ends_hung_agents = true,
    };
    if (!check_destination(options, err))
        return NULL;
    for (size_t i = 0; i < scenarios->count; i++)
        if (!validate_scenario(scenarios->items[i], options->first_port, err))
            return NULL;
    char *ssh = process_find_program("ssh");
    if (!ssh)
        return fail_null(err, STATUS_UNSUPPORTED, "--remote needs ssh; install openssh-client");
    struct arena *arena = arena_new();
    struct remote_transport *remote = arena_alloc(arena, 1, sizeof *remote);
    *remote = (struct remote_transport){{&ops, arena}, *options, arena_adopt(arena, ssh)};
    return &remote->base;
}
