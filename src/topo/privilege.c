#include "topo/privilege.h"

#include "base/file.h"
#include "base/memory.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Only the first user namespace maps every id. A kernel without others has no map. */
bool privilege_is_machine_root(void)
{
    struct error ignored;
    AUTO_FREE char *map = file_read("/proc/self/uid_map", 65536, NULL, &ignored);
    return geteuid() == 0 && (!map || strstr(map, " 4294967295\n"));
}

void privilege_pass_on_net_admin(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    if (geteuid() == 0 || syscall(SYS_capget, &header, sets) < 0)
        return;
    sets[0].inheritable |= 1U << CAP_NET_ADMIN;
    if (syscall(SYS_capset, &header, sets) == 0)
        prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_NET_ADMIN, 0, 0);
}
