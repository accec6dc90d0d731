#include "run/program.h"

#include "base/file.h"
#include "topo/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct refusal {
    int status;
    struct error error;
};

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

static bool prepare(const struct program *program, const struct network *network,
                    const struct inheritance *inheritance, struct error *err)
{
    if (!network_enter(network, program->node, err))
        return false;
    open_up_namespace();
    if (program->role == PROGRAM_SERVER) {
        AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 || setsid() < 0)
            return fail_errno(err, STATUS_UNSUPPORTED, "cannot detach the server");
    } else if (program->role == PROGRAM_SHELL && inheritance->foreground) {
        /* Job control needs a group that has a number in this PID namespace. */
        setpgid(0, 0);
        program_take_terminal();
    }
    if (program->output_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    setrlimit(RLIMIT_NOFILE, &inheritance->files);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, &inheritance->blocked, NULL);
    if (!become_sudo_user())
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot give up privilege");
    privilege_pass_on_net_admin();
    return true;
}

pid_t program_start(const struct program *program, const struct network *network,
                    const struct inheritance *inheritance, int *status, struct error *err)
{
    int ends[2] = {-1, -1};
    const pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    struct refusal refusal = {0};
    if (pid < 0) {
        error_set_errno(err, STATUS_UNSUPPORTED,
                        "cannot start a process (see ulimit -u, and the cgroup's pids.max)");
        return -1;
    }
    if (pid == 0) {
        if (prepare(program, network, inheritance, &refusal.error)) {
            execvp(program->argv[0], program->argv);
            refusal.status = errno == ENOENT ? 127 : 126;
            error_set_errno(&refusal.error, STATUS_USAGE, "cannot run %s", program->argv[0]);
        }
        _exit(!write_all(writer, &refusal, sizeof(refusal)));
    }
    close_at(&writer);
    if (TEMP_FAILURE_RETRY(read(reader, &refusal, sizeof(refusal))) <= 0)
        return pid;
    waitpid(pid, NULL, 0);
    *status = refusal.status;
    *err = refusal.error;
    return -1;
}
