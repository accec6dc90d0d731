#include "topo/congestion.h"

#include "base/file.h"
#include "base/memory.h"
#include "scenario/sysctl.h"
#include "topo/privilege.h"
#include "topo/sysctl.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

static bool explain_absence(const char *name, struct error *err)
{
    AUTO_FREE char *list =
        sysctl_get("net.ipv4.tcp_available_congestion_control", err) ?: xstrdup("others");
    if (privilege_is_machine_root())
        return fail(err, STATUS_UNSUPPORTED,
                    "this kernel has no congestion control \"%s\", only: %s; it could not load one "
                    "either (`modprobe tcp_%s` says why). Check the name, or use --kernel with one "
                    "that has it (its CONFIG_TCP_CONG_ option)",
                    name, list, name);
    return fail(err, STATUS_UNSUPPORTED,
                "this kernel has no congestion control \"%s\" loaded, only: %s; root alone can "
                "load one (`sudo modprobe tcp_%s`), or use --kernel with one that has it (its "
                "CONFIG_TCP_CONG_ option)",
                name, list, name);
}

/* Any other refusal is for the socket that needs it to report. */
bool congestion_check(const char *name, struct error *err)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot open a socket");
    return setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, (socklen_t)strlen(name)) == 0 ||
           errno != ENOENT || explain_absence(name, err);
}

bool congestion_set_default(const char *name, bool *taken, struct error *err)
{
    if (!congestion_check(name, err))
        return false;
    AUTO_FREE char *path = sysctl_path(SYSCTL_CONGESTION_CONTROL);
    *taken = file_write_text(path, name);
    return *taken || errno == EPERM ||
           fail_errno(err, STATUS_UNSUPPORTED, "cannot set " SYSCTL_CONGESTION_CONTROL);
}
