/* No remedy here lowers the machine's defences for other programs. */
#include "topo/restriction.h"

#include "base/memory.h"
#include "topo/privilege.h"
#include "topo/sysctl.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define APPARMOR_SYSCTL "kernel.apparmor_restrict_unprivileged_userns"
#define CONTAINER_REMEDY "give the container more rights (docker run --privileged)"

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

bool restriction_explain(enum sandbox_step step, struct error *err)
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
