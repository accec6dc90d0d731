#include "bench/workload/auth.h"

#include "bench/workload/payload.h"

#include <errno.h>
#include <string.h>

#define MOST_PIECES 1024 /* that the kernel takes in one call */

bool auth_is_peer(const struct auth *auth, const union address *peer)
{
    for (size_t i = 0; i < COUNT_OF(auth->peers); i++)
        if (address_same_host(&auth->peers[i], peer))
            return true;
    return false;
}

/* Waiting for more would change how a split write is read and acknowledged. */
static size_t first_write_bytes(const struct flow_spec *spec)
{
    const uint64_t message =
        flow_traits(spec)->request_response ? spec->request.bytes[0] : spec->bytes;
    return MIN(MIN(message ?: UINT64_MAX, spec->sender.write_bytes), COOKIE_BYTES);
}

enum auth_result auth_check_cookie(const struct flow *flow, int fd)
{
    if (flow->connections && !flow->spec->reconnect)
        return AUTH_REFUSED;
    uint8_t first[COOKIE_BYTES];
    const ssize_t got = recv(fd, first, sizeof first, MSG_PEEK);
    if (got < 0 && errno == EAGAIN)
        return AUTH_UNDECIDED;
    if (got <= 0)
        return AUTH_REFUSED;
    /* An early refusal would let the cookie be guessed a byte at a time. */
    if ((size_t)got < first_write_bytes(flow->spec))
        return AUTH_UNDECIDED;
    return memcmp(first, flow->auth->cookie, (size_t)got) == 0 ? AUTH_ACCEPTED : AUTH_REFUSED;
}

static void reset_on_close(int fd)
{
    const struct linger at_once = {.l_onoff = 1};
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

void auth_reset_on_exit(const struct flow *flow, int fd)
{
    if (flow->auth && !flow->spec->reconnect) /* there, closing in order is part of the workload */
        reset_on_close(fd);
}

void auth_refuse(struct auth *auth, int fd)
{
    reset_on_close(fd);
    auth->refusals++;
}

/* How much of the next `length` bytes, as `side` writes or reads them, is the cookie. */
static size_t cookie_part(const struct task *task, enum side side, size_t length)
{
    return task->side == side ? MIN(length, COOKIE_BYTES - task->socket.cookie_bytes) : 0;
}

bool auth_is_due(const struct task *task, enum side side)
{
    return task->flow->auth && cookie_part(task, side, 1);
}

/* A write that is longer than the worker's buffer takes it several times over. */
ssize_t auth_send(struct task *task, size_t length, int flags)
{
    const size_t part = task->flow->auth ? cookie_part(task, SIDE_SENDER, length) : 0;
    const size_t room = task->flow->ends[task->side].spec->write_bytes;
    if (!part && length <= room)
        return send(task->socket.fd, payload_source(task, 0), length, flags);
    struct iovec pieces[MOST_PIECES];
    size_t count = 0;
    if (part)
        pieces[count++] =
            (struct iovec){task->flow->auth->cookie + task->socket.cookie_bytes, part};
    for (size_t done = part; done < length && count < MOST_PIECES; done += room)
        pieces[count++] = (struct iovec){payload_source(task, done), MIN(length - done, room)};
    const struct msghdr message = {.msg_iov = pieces, .msg_iovlen = count};
    const ssize_t wrote = sendmsg(task->socket.fd, &message, flags);
    if (wrote > 0)
        task->socket.cookie_bytes += MIN((size_t)wrote, part);
    return wrote;
}

ssize_t auth_receive(struct task *task, size_t length, int flags)
{
    const struct auth *auth = task->flow->auth;
    if (!auth_is_due(task, SIDE_RECEIVER))
        return recv(task->socket.fd, task->worker->buffer, length, flags);
    const ssize_t got = recv(task->socket.fd, task->worker->buffer, length, flags & ~MSG_TRUNC);
    if (got <= 0)
        return got;
    const size_t part = cookie_part(task, SIDE_RECEIVER, (size_t)got);
    const uint8_t *due = auth->cookie + task->socket.cookie_bytes;
    task->socket.cookie_bytes += part;
    if (memcmp(task->worker->buffer, due, part) == 0)
        return got;
    errno = EPROTO;
    return -1;
}
