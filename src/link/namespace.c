#include "link/namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>

static int open_current(struct error *err)
{
    const int fd = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(err, STATUS_UNSUPPORTED, "cannot open a network namespace");
    return fd;
}

static bool move_to(int fd, struct error *err)
{
    return setns(fd, CLONE_NEWNET) == 0 ||
           fail_errno(err, STATUS_UNSUPPORTED, "cannot enter a network namespace");
}

struct namespace *namespace_create(struct error *err)
{
    AUTO_CLOSE int home = open_current(err);
    if (home < 0)
        return NULL;
    if (unshare(CLONE_NEWNET) != 0)
        return fail_null_errno(err, STATUS_UNSUPPORTED, "cannot make a network namespace%s",
                               errno == ENOSPC ? " (raise the sysctl user.max_net_namespaces)"
                                               : "");
    AUTO(namespace) *space = xcalloc(1, sizeof *space);
    space->fd = open_current(err);
    if (space->fd >= 0)
        space->netlink = netlink_open(err);
    return move_to(home, err) && space->netlink ? TAKE(space) : NULL;
}

void namespace_free(struct namespace *space)
{
    if (!space)
        return;
    netlink_free(space->netlink);
    close_at(&space->fd);
    free(space);
}

bool namespace_enter(const struct namespace *space, struct error *err)
{
    return move_to(space->fd, err);
}

bool namespace_visit(const struct namespace *space, bool (*work)(void *context, struct error *err),
                     void *context, struct error *err)
{
    AUTO_CLOSE int home = open_current(err);
    if (home < 0 || !move_to(space->fd, err))
        return false;
    const bool done = work(context, err);
    return move_to(home, err) && done;
}
