#include "topo/sysctl.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOT "/proc/sys/"
#define ANOTHER_KERNEL "leave it out, or use --kernel with one that gives each namespace its own"

char *sysctl_path(const char *name)
{
    char *path = xasprintf(ROOT "%s", name);
    for (char *dot = path; (dot = strchr(dot, '.'));)
        *dot = '/';
    return path;
}

char *sysctl_get(const char *name, struct error *err)
{
    AUTO_FREE char *path = sysctl_path(name);
    char *value = file_read(path, 65536, NULL, err);
    if (value)
        value[strcspn(value, "\n")] = '\0';
    return value;
}

/* The kernel shows a machine-wide setting in a namespace read-only, if at all. */
static bool explain_closed(const char *path, struct error *err)
{
    const int code = errno;
    struct stat file;
    if (code == ENOENT)
        return fail(err, STATUS_UNSUPPORTED,
                    "this kernel does not show it in this network namespace, so it lacks it or "
                    "keeps it for the machine's root; " ANOTHER_KERNEL);
    if (stat(path, &file) == 0 && !(file.st_mode & S_IWUSR))
        return fail(err, STATUS_UNSUPPORTED, "on this kernel it is machine-wide; " ANOTHER_KERNEL);
    errno = code;
    return fail_errno(err, STATUS_UNSUPPORTED, "cannot open it in a network namespace of our own");
}

static bool set(const char *name, const char *value, struct error *err)
{
    AUTO_FREE char *path = sysctl_path(name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return explain_closed(path, err);
    const ssize_t taken = write(fd, value, strlen(value));
    if (taken < 0)
        return fail_errno(err, errno == EPERM ? STATUS_UNSUPPORTED : STATUS_USAGE,
                          "the kernel refuses the value \"%s\"", value);
    return !value[taken + strspn(value + taken, " \t\n")] ||
           fail(err, STATUS_USAGE, "the kernel takes only \"%.*s\" of the value \"%s\"", (int)taken,
                value, value);
}

bool sysctl_set(const char *name, const char *value, struct error *err)
{
    return set(name, value, err) || fail_in(err, "sysctl %s", name);
}

static bool prepare_ipv6(bool forwards, bool wanted, struct error *err)
{
    if (access(ROOT "net/ipv6", F_OK) != 0)
        return !wanted ||
               fail(err, STATUS_UNSUPPORTED,
                    "this kernel has no IPv6; it needs CONFIG_IPV6, and no ipv6.disable");
    if (!wanted)
        return sysctl_set("net.ipv6.conf.default.disable_ipv6", "1", err);
    /* Only `all` decides on forwarding. A device that starts as a router announces it over MLD. */
    return sysctl_set("net.ipv6.conf.all.disable_ipv6", "0", err) &&
           sysctl_set("net.ipv6.conf.default.addr_gen_mode", "1", err) &&
           sysctl_set("net.ipv6.conf.all.forwarding", forwards ? "1" : "0", err) &&
           sysctl_set("net.ipv6.conf.default.forwarding", "0", err);
}

bool sysctl_prepare(bool forwards, bool ipv6, struct error *err)
{
    char own_group[32];
    snprintf(own_group, sizeof own_group, "%u %u", getegid(), getegid());
    /* ip_forward passes only a change on to `default`, and the two are inherited apart. */
    return sysctl_set("net.ipv4.ip_forward", forwards ? "1" : "0", err) &&
           sysctl_set("net.ipv4.conf.default.forwarding", forwards ? "1" : "0", err) &&
           sysctl_set("net.ipv4.conf.all.rp_filter", "0", err) &&
           sysctl_set("net.ipv4.conf.default.rp_filter", "0", err) &&
           sysctl_set("net.ipv4.ping_group_range", own_group, err) &&
           prepare_ipv6(forwards, ipv6, err);
}
