/* What a monitoring program does to a host: it lists the TCP sockets, as ss -ti and netstat do. */
#include "base/clock.h"
#include "bench/workload/workload.h"

#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <unistd.h>

static void dump_sockets(uint8_t family, void *buffer, size_t size)
{
    const struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
                 {family, IPPROTO_TCP, .idiag_ext = UINT8_MAX, .idiag_states = UINT32_MAX}};
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    ssize_t got = send(fd, &request, sizeof request, 0);
    while (got > 0 && (got = recv(fd, buffer, size, MSG_DONTWAIT)) > 0 &&
           mnl_cb_run(buffer, (size_t)got, 0, 0, NULL, NULL) > MNL_CB_STOP)
        continue;
}

static void list_sockets(struct task *task)
{
    const struct flow_end *end = &task->flow->ends[task->side];
    const uint8_t family = (uint8_t)end->address.any.sa_family;
    _Alignas(struct nlmsghdr) char buffer[32768];
    dump_sockets(family, buffer, sizeof buffer);
    AUTO_CLOSE int fd =
        open(family == AF_INET ? "/proc/thread-self/net/tcp" : "/proc/thread-self/net/tcp6",
             O_RDONLY | O_CLOEXEC);
    while (read(fd, buffer, sizeof buffer) > 0)
        continue;
    task_sleep_until(task, MAX(task->due_ns + end->spec->monitor_ns, clock_now_ns()));
}

void monitor_schedule(struct worker *worker, struct flow *flow, enum side side)
{
    const int64_t interval_ns = flow->ends[side].spec->monitor_ns;
    if (worker && interval_ns)
        task_sleep_until(task_create(worker, flow, side, list_sockets),
                         flow->origin_ns + flow->spec->start_ns + interval_ns);
}
