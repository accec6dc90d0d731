#include "bench/workload/gate.h"

#include <errno.h>
#include <string.h>

#define MOST_PIECES 1024 /* that the kernel takes in one call */

bool gate_same_host(const struct sockaddr_storage *one, const struct sockaddr_storage *other)
{
    if (one->ss_family != other->ss_family)
        return false;
    if (one->ss_family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)one)->sin6_addr,
                                  &((const struct sockaddr_in6 *)other)->sin6_addr);
    return one->ss_family == AF_INET && ((const struct sockaddr_in *)one)->sin_addr.s_addr ==
                                            ((const struct sockaddr_in *)other)->sin_addr.s_addr;
}

bool gate_knows(const struct gate *gate, const struct sockaddr_storage *peer)
{
    for (size_t i = 0; i < COUNT_OF(gate->peers); i++)
        if (gate_same_host(&gate->peers[i], peer))
            return true;
    return false;
}

/* Waiting for more would change how a split write is read and acknowledged. */
static size_t first_write_bytes(const struct flow_spec *spec)
{
    const uint64_t message =
        flow_traits(spec)->request_response ? spec->request.bytes[0] : spec->bytes;
    return MIN(MIN(message ?: UINT64_MAX, spec->sender.write_bytes), GATE_SECRET_BYTES);
}

enum gate_verdict gate_judge(const struct flow *flow, int fd)
{
    if (flow->connections && !flow->spec->reconnect)
        return GATE_REFUSED;
    uint8_t first[GATE_SECRET_BYTES];
    const ssize_t got = recv(fd, first, sizeof first, MSG_PEEK);
    if (got < 0 && errno == EAGAIN)
        return GATE_UNDECIDED;
    if (got <= 0)
        return GATE_REFUSED;
    /* An early refusal would let the secret be guessed a byte at a time. */
    if ((size_t)got < first_write_bytes(flow->spec))
        return GATE_UNDECIDED;
    return memcmp(first, flow->gate->secret, (size_t)got) == 0 ? GATE_ADMITTED : GATE_REFUSED;
}

static void reset_on_close(int fd)
{
    const struct linger at_once = {.l_onoff = 1};
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

void gate_tie_to_process(const struct flow *flow, int fd)
{
    if (flow->gate && !flow->spec->reconnect) /* there, closing in order is part of the workload */
        reset_on_close(fd);
}

void gate_refuse(struct gate *gate, int fd)
{
    reset_on_close(fd);
    gate->refusals++;
}

/* How much of the next `length` bytes, as `side` writes or reads them, is the secret. */
static size_t secret_part(const struct task *task, enum side side, size_t length)
{
    return task->side == side ? MIN(length, GATE_SECRET_BYTES - task->socket.secret_bytes) : 0;
}

/* A write that is longer than the worker's buffer takes it several times over. */
ssize_t gate_send(struct task *task, size_t length, int flags)
{
    const size_t part = task->flow->gate ? secret_part(task, SIDE_SENDER, length) : 0;
    const size_t room = task->flow->ends[task->side].spec->write_bytes;
    if (!part && length <= room)
        return send(task->socket.fd, task_buffer(task), length, flags);
    struct iovec pieces[MOST_PIECES];
    size_t count = 0;
    if (part)
        pieces[count++] =
            (struct iovec){task->flow->gate->secret + task->socket.secret_bytes, part};
    for (size_t done = part; done < length && count < MOST_PIECES; done += room)
        pieces[count++] = (struct iovec){task_buffer(task), MIN(length - done, room)};
    const struct msghdr message = {.msg_iov = pieces, .msg_iovlen = count};
    const ssize_t wrote = sendmsg(task->socket.fd, &message, flags);
    if (wrote > 0)
        task->socket.secret_bytes += MIN((size_t)wrote, part);
    return wrote;
}

ssize_t gate_receive(struct task *task, size_t length, int flags)
{
    const struct gate *gate = task->flow->gate;
    if (!gate || !secret_part(task, SIDE_RECEIVER, length))
        return recv(task->socket.fd, task_buffer(task), length, flags);
    const ssize_t got = recv(task->socket.fd, task_buffer(task), length, flags & ~MSG_TRUNC);
    if (got <= 0)
        return got;
    const size_t part = secret_part(task, SIDE_RECEIVER, (size_t)got);
    const uint8_t *due = gate->secret + task->socket.secret_bytes;
    task->socket.secret_bytes += part;
    if (memcmp(task_buffer(task), due, part) == 0)
        return got;
    errno = EPROTO;
    return -1;
}
