#include "run/program.h"

#include "base/file.h"
#include "base/process.h"
#include "topo/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool sudo_id(const char *variable, id_t *id)
{
    const char *text = getenv(variable) ?: "";
    char *end;
    const unsigned long value = strtoul(text, &end, 10);
    *id = value;
    return geteuid() == 0 && *text && !*end && value < UINT32_MAX;
}

void program_adopt_user(void)
{
    uid_t uid;
    const struct passwd *user = sudo_id("SUDO_UID", &uid) ? getpwuid(uid) : NULL;
    if (!user)
        return;
    setenv("HOME", user->pw_dir, 1);
    setenv("USER", user->pw_name, 1);
    setenv("LOGNAME", user->pw_name, 1);
    setenv("SHELL", user->pw_shell, 1);
}

void program_take_terminal(void)
{
    const sighandler_t before = signal(SIGTTOU, SIG_IGN);
    tcsetpgrp(STDIN_FILENO, getpgrp());
    signal(SIGTTOU, before);
}

static bool become_sudo_user(void)
{
    uid_t uid;
    gid_t gid;
    if (!sudo_id("SUDO_UID", &uid) || uid == 0)
        return true;
    const struct passwd *user = getpwuid(uid);
    if (!sudo_id("SUDO_GID", &gid))
        gid = user ? user->pw_gid : uid;
    return (user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) == 0 && setgid(gid) == 0 &&
           setuid(uid) == 0;
}

/* Lets a program without capabilities ping and listen on port 80. It may do without. */
static void open_up_namespace(void)
{
    gid_t gid;
    char range[32];
    if (!sudo_id("SUDO_GID", &gid))
        gid = getegid();
    snprintf(range, sizeof(range), "%u %u", gid, gid);
    file_write_text("/proc/sys/net/ipv4/ping_group_range", range);
    file_write_text("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

static const char *prepare(const void *context)
{
    const struct inheritance *inheritance = context;
    if (inheritance->foreground)
        program_take_terminal();
    setrlimit(RLIMIT_NOFILE, &inheritance->files);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    if (!become_sudo_user())
        return "cannot give up privilege";
    privilege_pass_on_net_admin();
    return NULL;
}

pid_t program_start(const struct program *program, const struct network *network,
                    const struct inheritance *inheritance, int *status, struct error *err)
{
    if (!network_enter(network, program->node, err))
        return -1;
    open_up_namespace();
    const bool server = program->role == PROGRAM_SERVER;
    struct inheritance own = *inheritance;
    own.foreground &= program->role == PROGRAM_SHELL;
    const struct process_spec spec = {
        .argv = (const char *const *)program->argv,
        .input = server ? PROCESS_DEV_NULL : PROCESS_INHERIT,
        .output = program->output_to_stderr ? STDERR_FILENO : PROCESS_INHERIT,
        /* Job control needs a group that has a number in this PID namespace. */
        .group = server           ? PROCESS_OWN_SESSION
                 : own.foreground ? PROCESS_OWN_GROUP
                                  : PROCESS_OUR_GROUP,
        .blocked = &inheritance->blocked,
        .outlives_thread = true,
        .prepare = prepare,
        .context = &own,
    };
    return process_spawn(&spec, status, err);
}
