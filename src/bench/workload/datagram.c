/* UDP: cross traffic at a fixed rate, and a probe whose datagrams come back. */
#include "base/clock.h"
#include "bench/workload/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>

#define TURN 64
#define BUFFER_BYTES (32 << 20)

/* The start of each datagram. Both ends are one process, so it needs no byte order. */
struct stamp {
    uint64_t number;
    int64_t sent_ns; /* in an echo, later by as long as it waited at the far end */
};

static int open_socket(const struct flow *flow, enum side side)
{
    const struct sockaddr *address = &flow->ends[SIDE_RECEIVER].address.any;
    AUTO_CLOSE int fd = socket(address->sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (side == SIDE_RECEIVER ? bind(fd, address, sizeof(union address))
                                         : connect(fd, address, sizeof(union address))) < 0)
        return -1;
    const int size = BUFFER_BYTES; /* as much as may be had; the self-check sees an overflow */
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof size) < 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof size);
    if (flow_traits(flow->spec)->echo &&
        setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int)) < 0)
        return -1;
    return TAKE_FD(fd);
}

/* A probe measures the path, so the time until a worker gets round to it is left out. */
static int64_t waited_ns(const struct msghdr *message)
{
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);
    if (!header)
        return 0;
    struct timespec arrival;
    memcpy(&arrival, CMSG_DATA(header), sizeof arrival);
    return MAX(clock_read_ns(CLOCK_REALTIME) - (arrival.tv_sec * NS_PER_S + arrival.tv_nsec), 0);
}

static void take_datagram(struct task *task, const struct msghdr *message, size_t length)
{
    struct flow *flow = task->flow;
    const bool probe = flow_traits(flow->spec)->echo;
    struct stamp stamp;
    memcpy(&stamp, task->worker->buffer, sizeof stamp);
    stamp.sent_ns += waited_ns(message);
    if (probe && task->side == SIDE_RECEIVER) {
        memcpy(task->worker->buffer, &stamp, sizeof stamp);
        sendto(task->socket.fd, task->worker->buffer, length, 0, message->msg_name,
               message->msg_namelen);
        return;
    }
    const int64_t now_ns = clock_now_ns();
    if (!flow_add_datagram(flow, stamp.number))
        return;
    flow->ends[task->side].read_bytes += length;
    flow->slowest_datagram_ns = MAX(flow->slowest_datagram_ns, now_ns - stamp.sent_ns);
    if (probe)
        flow_add_latency(flow, now_ns - stamp.sent_ns, now_ns);
}

static void receive(struct task *task)
{
    for (int turn = 0; turn < TURN; turn++) {
        union address peer;
        struct iovec room = {task->worker->buffer, task->flow->spec->bytes};
        _Alignas(struct cmsghdr) char arrival[CMSG_SPACE(sizeof(struct timespec))];
        struct msghdr message = {&peer, sizeof peer, &room, 1, arrival, sizeof arrival};
        const ssize_t got = recvmsg(task->socket.fd, &message, 0);
        if (got < 0 && errno == EAGAIN) {
            task_wait(task, EPOLLIN);
            return;
        }
        if (got >= (ssize_t)sizeof(struct stamp))
            take_datagram(task, &message, (size_t)got);
    }
    task_yield(task);
}

static void transmit(struct task *task)
{
    struct flow *flow = task->flow;
    const struct flow_spec *spec = flow->spec;
    const double gap_ns = flow_datagram_gap_ns(spec);
    int64_t due_ns = 0;
    for (int turn = 0; turn < TURN; turn++) {
        const struct stamp stamp = {task->count + 1, clock_now_ns()};
        due_ns = flow->started_ns + (int64_t)((double)task->count * gap_ns);
        if (due_ns > stamp.sent_ns)
            break;
        flow->latest_send_ns = MAX(flow->latest_send_ns, stamp.sent_ns - due_ns);
        memcpy(task->worker->buffer, &stamp, sizeof stamp);
        /* One that the host's own queue refuses is lost, as it would be on a real host. */
        if (send(task->socket.fd, task->worker->buffer, spec->bytes, 0) < 0 && errno != EAGAIN &&
            errno != ENOBUFS) {
            task_fail(task, "cannot send");
            return;
        }
        task->count++;
        flow->ends[SIDE_SENDER].written_bytes += spec->bytes;
    }
    task_sleep_until(task, due_ns);
}

static void start(struct task *task)
{
    struct flow *flow = task->flow;
    task->socket.fd = open_socket(flow, SIDE_SENDER);
    if (task->socket.fd < 0) {
        task_fail(task, "cannot open a UDP socket");
        return;
    }
    if (flow_traits(flow->spec)->echo)
        task_watch(task->worker, flow, SIDE_SENDER, receive,
                   fcntl(task->socket.fd, F_DUPFD_CLOEXEC, 0));
    flow->started_ns = clock_now_ns();
    task->step = transmit;
    transmit(task);
}

static bool prepare(struct worker *receiver, struct flow *flow, struct error *err)
{
    const int fd = open_socket(flow, SIDE_RECEIVER);
    if (fd < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot open a UDP socket");
    task_watch(receiver, flow, SIDE_RECEIVER, receive, fd);
    return true;
}

const struct workload workload_udp = {.prepare = prepare, .start = start};
const struct workload workload_probe = {.prepare = prepare, .start = start};
