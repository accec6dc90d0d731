/*
 * Only a child can be the first process of a PID namespace, and the C library supports no fork but
 * its own. So an intermediate child makes the namespaces, forks the sandbox and exits, and the
 * caller adopts the orphan. Each of the two reports over a socket pair.
 */
#include "topo/sandbox.h"

#include "base/blob.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"
#include "topo/privilege.h"
#include "topo/sysctl.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define NAMESPACES (CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET)
#define SYSCTLS "/proc/sys"
#define APPARMOR_SYSCTL "kernel.apparmor_restrict_unprivileged_userns"
#define CONTAINER_REMEDY "give the container more rights (docker run --privileged)"

/* The steps of making a sandbox. Each has its own likely obstacles. */
enum sandbox_step {
    STEP_UNSHARE,
    STEP_MAP_IDS,
    STEP_PRIVATE_MOUNTS,
    STEP_MOUNT_PROC,
};

struct sandbox_status {
    pid_t pid; /* -1 on failure */
    struct error error;
};

static bool is_zero(const char *sysctl)
{
    struct error ignored;
    AUTO_FREE char *value = sysctl_get(sysctl, &ignored);
    return value && strcmp(value, "0") == 0;
}

/* Some kernels show the value to root alone. It is on by default where it exists. */
static bool apparmor_restricts(void)
{
    AUTO_FREE char *path = sysctl_path(APPARMOR_SYSCTL);
    return !privilege_is_machine_root() && access(path, F_OK) == 0 && !is_zero(APPARMOR_SYSCTL);
}

static const char *explain_limit(void)
{
    if (!privilege_is_machine_root() && is_zero("user.max_user_namespaces"))
        return "user namespaces are turned off here (user.max_user_namespaces is 0); run as root";
    return "one of the limits user.max_user_namespaces, user.max_net_namespaces, "
           "user.max_pid_namespaces and user.max_mnt_namespaces is reached; have it raised";
}

static const char *explain_denial(enum sandbox_step step)
{
    if (step == STEP_UNSHARE && !privilege_is_machine_root() &&
        is_zero("kernel.unprivileged_userns_clone"))
        return "only root may make user namespaces here (kernel.unprivileged_userns_clone is 0); "
               "run as root";
    if (step == STEP_UNSHARE && prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER)
        return "system calls are filtered here, as in a container; " CONTAINER_REMEDY;
    if (step == STEP_MOUNT_PROC)
        return "parts of /proc are covered, as in a container; " CONTAINER_REMEDY;
    if (apparmor_restricts())
        return "AppArmor keeps user namespaces from programs without a profile (" APPARMOR_SYSCTL
               "); give tcpbench the one in docs/installing.md, run as root";
    if (step == STEP_UNSHARE)
        return "a chroot or a security module forbids them; run as root";
    return "a security module forbids it, as in a container; " CONTAINER_REMEDY;
}

static const char *explain(enum sandbox_step step, int code)
{
    if (code == EPERM || code == EACCES)
        return explain_denial(step);
    if (step == STEP_UNSHARE && (code == ENOSPC || code == EUSERS))
        return explain_limit();
    if (step == STEP_UNSHARE && code == EINVAL)
        return "this needs a kernel with CONFIG_NET_NS, CONFIG_PID_NS and, without root, "
               "CONFIG_USER_NS; boot one";
    if (step == STEP_PRIVATE_MOUNTS && code == EINVAL)
        return "/ is not a mount point; bind-mount the chroot's directory on itself";
    return NULL;
}

/* Sets `err` for a step that failed with errno. No remedy lowers the defences of other programs. */
static bool fail_at(enum sandbox_step step, struct error *err)
{
    static const char *const actions[] = {
        [STEP_UNSHARE] = "make namespaces",
        [STEP_MAP_IDS] = "map the user into a namespace",
        [STEP_PRIVATE_MOUNTS] = "make mounts private",
        [STEP_MOUNT_PROC] = "mount /proc in a namespace",
    };
    error_set_errno(err, STATUS_UNSUPPORTED, "cannot %s", actions[step]);
    const struct error failure = *err;
    const char *explanation = explain(step, errno);
    if (explanation)
        error_set(err, STATUS_UNSUPPORTED, "%s; %s, or use --kernel, which needs no namespace here",
                  failure.text, explanation);
    return false;
}

static bool map_to_itself(const char *path, unsigned id)
{
    char line[64];
    snprintf(line, sizeof line, "%u %u 1", id, id);
    return file_write_text(path, line);
}

/* With privilege there is no user namespace, which would take that privilege away. */
static bool make_namespaces(struct error *err)
{
    const uid_t user = geteuid();
    const gid_t group = getegid();
    if (unshare(NAMESPACES) == 0)
        return true;
    if (errno != EPERM || unshare(CLONE_NEWUSER | NAMESPACES) != 0)
        return fail_at(STEP_UNSHARE, err);
    return (file_write_text("/proc/self/setgroups", "deny") &&
            map_to_itself("/proc/self/uid_map", user) &&
            map_to_itself("/proc/self/gid_map", group)) ||
           fail_at(STEP_MAP_IDS, err);
}

/*
 * Kernels up to 6.10 give a sysctl's file to uid 0 of the user namespace that mounted /proc, and
 * let nobody write it if there is no such user. The machine's own /proc/sys serves then: it too
 * shows each thread the settings of its own network namespace.
 */
static bool mount_proc(struct error *err)
{
    AUTO_CLOSE int machines = open(SYSCTLS, O_PATH | O_CLOEXEC);
    if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) != 0)
        return fail_at(STEP_MOUNT_PROC, err);
    AUTO_CLOSE int probe = open(SYSCTLS "/net/ipv4/ip_forward", O_WRONLY | O_CLOEXEC);
    if (probe >= 0 || errno != EACCES)
        return true;
    return mount(descriptor_path(machines).text, SYSCTLS, NULL, MS_BIND | MS_REC, NULL) == 0 ||
           fail_errno(err, STATUS_UNSUPPORTED, "cannot mount " SYSCTLS " in a namespace");
}

static bool set_up_inside(struct error *err)
{
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        return fail_at(STEP_PRIVATE_MOUNTS, err);
    if (!mount_proc(err))
        return false;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    return true;
}

static bool send_status(int fd, const struct sandbox_status *status)
{
    return send(fd, status, sizeof *status, MSG_NOSIGNAL) == sizeof *status;
}

static bool receive_status(int fd, struct sandbox_status *status)
{
    if (TEMP_FAILURE_RETRY(recv(fd, status, sizeof *status, 0)) == sizeof *status)
        return status->pid >= 0;
    return fail(&status->error, STATUS_UNSUPPORTED, "the sandbox died as it started");
}

/* Returns only in the sandbox. */
static void become_sandbox(int fd)
{
    struct sandbox_status status = {.pid = -1};
    if (make_namespaces(&status.error))
        status.pid = process_fork(true, &status.error);
    if (status.pid != 0)
        _exit(!send_status(fd, &status));
    /* The signal is tied to the parent of the moment, so wait to be adopted. */
    if (!receive_status(fd, &status) || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
        _exit(1);
    if (!set_up_inside(&status.error))
        status.pid = -1;
    /* This fails if the parent died too soon to send the signal. */
    if (!send_status(fd, &status) || status.pid < 0)
        _exit(1);
}

static pid_t adopt(pid_t intermediate, int fd, struct error *err)
{
    struct sandbox_status status;
    const bool started = receive_status(fd, &status);
    process_wait(intermediate);
    if (started) {
        const pid_t sandbox = status.pid;
        send_status(fd, &status);
        if (receive_status(fd, &status))
            return sandbox;
        process_wait(sandbox);
    }
    *err = status.error;
    return -1;
}

pid_t sandbox_enter(struct error *err)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0) {
        error_set_errno(err, STATUS_UNSUPPORTED, "cannot make a socket pair%s",
                        errno == EAFNOSUPPORT ? " (CONFIG_UNIX)" : "");
        return -1;
    }
    AUTO_CLOSE int parent_end = pair[0];
    AUTO_CLOSE int child_end = pair[1];
    int was_reaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &was_reaper);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = process_fork(false, err);
    if (pid == 0) {
        close_at(&parent_end);
        become_sandbox(child_end);
        return 0;
    }
    close_at(&child_end);
    if (pid > 0)
        pid = adopt(pid, parent_end, err);
    prctl(PR_SET_CHILD_SUBREAPER, was_reaper);
    return pid;
}
