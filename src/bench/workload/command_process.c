#include "base/file.h"
#include "base/process.h"
#include "bench/workload/command_parts.h"
#include "topo/privilege.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOSTS "/etc/hosts"
/* A file needs a name to be mounted. It has one for a moment, on a folder that is sure to exist. */
#define SCRATCH "/proc"

/* A minimal system may have no such file to mount on, and then all of /etc gets a layer on top. */
static bool mount_hosts(void)
{
    if (access(HOSTS, F_OK) == 0)
        return mount(SCRATCH "/hosts", HOSTS, NULL, MS_BIND, NULL) == 0;
    return mount("overlay", "/etc", "overlay", MS_RDONLY, "lowerdir=" SCRATCH ":/etc") == 0;
}

static bool cover_hosts(const char *text, struct error *err)
{
    if (mount("tmpfs", SCRATCH, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") != 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot mount a tmpfs for a private " HOSTS);
    AUTO_CLOSE int fd = open(SCRATCH "/hosts", O_WRONLY | O_CREAT | O_CLOEXEC, 0);
    const bool covered =
        (fd >= 0 && fchmod(fd, 0644) == 0 && write_all(fd, text, strlen(text)) && mount_hosts()) ||
        fail_errno(err, STATUS_UNSUPPORTED, "cannot mount a private " HOSTS);
    umount2(SCRATCH, MNT_DETACH);
    /* The machine's cache of names, where there is one, would answer from the real file. */
    mount("tmpfs", "/var/run/nscd", "tmpfs", MS_RDONLY, NULL);
    return covered;
}

/* No proxy outside can be reached from here. */
static void remove_proxies(const char *far_name, const char *far_address)
{
    static const char *const variables[] = {"http_proxy", "https_proxy", "ftp_proxy", "all_proxy",
                                            "HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]) ?: "";
        const char *host = strrchr(value, '@') ?: strstr(value, "//") ?: value;
        host += strspn(host, "@/[");
        AUTO_FREE char *name = xstrdup(host);
        name[strcspn(name, strchr(name, ']') ? "]" : ":/")] = '\0';
        if (strcmp(name, far_name) != 0 && strcmp(name, far_address) != 0)
            unsetenv(variables[i]);
    }
}

static bool sudo_id(const char *variable, id_t *id)
{
    const char *text = getenv(variable) ?: "";
    char *end;
    const unsigned long value = strtoul(text, &end, 10);
    *id = value;
    return geteuid() == 0 && *text && !*end && value < UINT32_MAX;
}

static void export_sudo_user(void)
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

bool command_prepare_environment(const struct flow *flow, struct error *err)
{
    const struct flow_end *client = &flow->ends[SIDE_SENDER];
    const struct flow_end *server = &flow->ends[SIDE_RECEIVER];
    const struct address_text client_address = address_format(&client->address);
    const struct address_text server_address = address_format(&server->address);
    export_sudo_user();
    setenv("TCPBENCH_CLIENT", client_address.text, 1);
    setenv("TCPBENCH_SERVER", server_address.text, 1);
    remove_proxies(server->host_name, server_address.text);

    AUTO_FREE char *machines =
        access(HOSTS, F_OK) == 0 ? file_read(HOSTS, 64 * 1024 * 1024, NULL, err) : xstrdup("");
    if (!machines)
        return false;
    AUTO_FREE char *text = xasprintf("%s %s\n%s %s\n%s", client_address.text, client->host_name,
                                     server_address.text, server->host_name, machines);
    return cover_hosts(text, err);
}

void command_take_terminal(void)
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

const char *command_program(const struct command_spec *spec)
{
    const char *shell = getenv("SHELL");
    return spec->argv[0] ?: shell && *shell ? shell : "/bin/sh";
}

/* In the child. */
static const char *restore_caller(const void *context)
{
    const struct command_spec *spec = context;
    if (spec->foreground)
        command_take_terminal();
    setrlimit(RLIMIT_NOFILE, &spec->files);
    setpriority(PRIO_PROCESS, 0, spec->nice);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    if (!become_sudo_user())
        return "cannot give up privilege";
    privilege_pass_on_net_admin();
    return NULL;
}

pid_t command_spawn(const struct command_spec *spec, enum side side, int *exit_code,
                    struct error *err)
{
    const char *const shell[] = {command_program(spec), NULL};
    const char *const server[] = {"/bin/sh", "-c", spec->server, NULL};
    struct command_spec own = *spec;
    own.foreground &= side == SIDE_SENDER && !spec->argv[0];
    struct process_spec process = {
        .argv = spec->argv[0] ? spec->argv : shell,
        .output = spec->output_to_stderr ? STDERR_FILENO : PROCESS_INHERIT,
        /* A shell's job control needs a group that has a number in this PID namespace. */
        .group = own.foreground ? PROCESS_OWN_GROUP : PROCESS_OUR_GROUP,
        .blocked = &spec->blocked,
        .outlives_thread = true,
        .prepare = restore_caller,
        .context = &own,
    };
    if (side == SIDE_RECEIVER) {
        process.argv = server;
        process.input = PROCESS_DEV_NULL;
        process.output = STDERR_FILENO;
        process.group = PROCESS_OWN_SESSION;
    }
    open_up_namespace();
    return process_spawn(&process, exit_code, err);
}
