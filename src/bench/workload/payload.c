#include "bench/workload/payload.h"

#include "bench/workload/auth.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/tcp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* Of the pattern. It is prime, so data that is out of place by whole segments or pages differs. */
#define PERIOD_BYTES 65537
#define PIPE_BYTES (1 << 20)
#define PAGE_BYTES 4096

static size_t pattern_bytes(const struct worker *worker)
{
    return PERIOD_BYTES + worker->buffer_bytes;
}

/* In a file, for sendfile. It never changes, since the kernel may send from its very pages. */
static bool make_pattern(struct worker *worker)
{
    const size_t bytes = pattern_bytes(worker);
    worker->pattern_file = memfd_create("payload", MFD_CLOEXEC);
    if (worker->pattern_file < 0 || ftruncate(worker->pattern_file, (off_t)bytes) < 0)
        return false;
    char *pattern = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                         worker->pattern_file, 0);
    if (pattern == MAP_FAILED)
        return false;
    struct random random = random_stream(0, 0);
    for (size_t at = 0; at < PERIOD_BYTES; at += sizeof(uint64_t))
        memcpy(pattern + at, &(uint64_t){random_next(&random)},
               MIN(sizeof(uint64_t), PERIOD_BYTES - at));
    for (size_t at = PERIOD_BYTES; at < bytes; at += PERIOD_BYTES)
        memcpy(pattern + at, pattern, MIN(PERIOD_BYTES, bytes - at));
    worker->pattern = pattern;
    return true;
}

bool payload_prepare(struct worker *worker, const struct flow *flow, enum side side,
                     struct error *err)
{
    const struct end_spec *end = flow->ends[side].spec;
    if ((flow->spec->verify || end->sendfile) && !worker->pattern && !make_pattern(worker))
        return fail_errno(err, STATUS_UNSUPPORTED,
                          "cannot keep the payload in a file (it needs CONFIG_MEMFD_CREATE)");
    if (!end->splice || worker->pipe[0] >= 0)
        return true;
    if (pipe2(worker->pipe, O_CLOEXEC | O_NONBLOCK) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot make a pipe to splice into");
    fcntl(worker->pipe[0], F_SETPIPE_SZ, PIPE_BYTES);
    return true;
}

void payload_release(struct worker *worker)
{
    if (worker->pattern)
        munmap(worker->pattern, pattern_bytes(worker));
    close_at(&worker->pattern_file);
    close_at(&worker->pipe[0]);
    close_at(&worker->pipe[1]);
}

/* Each flow and direction starts elsewhere, so that one cannot pass for another. */
static size_t place_in_pattern(const struct flow *flow, enum side writer, uint64_t offset)
{
    return flow->spec->verify ? (offset + (2 * flow->index + writer) * PAGE_BYTES) % PERIOD_BYTES
                              : 0;
}

char *payload_source(const struct task *task, size_t ahead)
{
    if (!task->flow->spec->verify)
        return task->worker->buffer;
    return task->worker->pattern +
           place_in_pattern(task->flow, task->side, task->socket.written_bytes + ahead);
}

ssize_t payload_send(struct task *task, size_t length)
{
    const struct end_spec *end = task->flow->ends[task->side].spec;
    ssize_t wrote;
    if (end->sendfile && !auth_is_due(task, SIDE_SENDER)) {
        off_t from = (off_t)place_in_pattern(task->flow, task->side, task->socket.written_bytes);
        wrote = sendfile(task->socket.fd, task->worker->pattern_file, &from,
                         MIN(length, end->write_bytes));
    } else {
        wrote = auth_send(task, length, MSG_NOSIGNAL | (end->zerocopy ? MSG_ZEROCOPY : 0));
    }
    if (wrote < 0 && errno == EINPROGRESS) /* Fast Open had no room for data in its SYN */
        errno = EAGAIN;
    task->socket.written_bytes += (uint64_t)MAX(wrote, 0);
    return wrote;
}

static void take(struct task *task, const char *data, size_t length)
{
    struct flow *flow = task->flow;
    const uint64_t offset = task->socket.read_bytes;
    task->socket.read_bytes += length;
    if (!flow->spec->verify)
        return;
    const char *due = task->worker->pattern + place_in_pattern(flow, !task->side, offset);
    if (memcmp(data, due, length) == 0)
        return;
    const uint64_t cookie_bytes = flow->auth && task->side == SIDE_RECEIVER ? COOKIE_BYTES : 0;
    size_t first = length;
    uint64_t count = 0;
    for (size_t i = length; i-- > 0 && offset + i >= cookie_bytes;) {
        first = data[i] != due[i] ? i : first;
        count += data[i] != due[i];
    }
    if (count)
        flow_add_corruption(flow, offset + first, count);
}

static ssize_t receive_by_splice(struct task *task, size_t length)
{
    struct worker *worker = task->worker;
    const ssize_t got = splice(task->socket.fd, NULL, worker->pipe[1], NULL, length,
                               SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
    return got > 0 ? read(worker->pipe[0], worker->buffer, (size_t)got) : got;
}

/* Returns the bytes of the whole pages that it took, or -1. *rest is what to read as usual next. */
static ssize_t receive_by_mmap(struct task *task, size_t length, size_t *rest)
{
    struct flow_socket *socket = &task->socket;
    if (!socket->mapping) {
        socket->mapped_bytes = task->flow->ends[task->side].spec->read_bytes;
        void *mapping = mmap(NULL, socket->mapped_bytes, PROT_READ, MAP_SHARED, socket->fd, 0);
        if (mapping == MAP_FAILED)
            return -1;
        socket->mapping = mapping;
    }
    struct tcp_zerocopy_receive request = {.address = (uintptr_t)socket->mapping,
                                           .length = (uint32_t)length};
    if (getsockopt(socket->fd, IPPROTO_TCP, TCP_ZEROCOPY_RECEIVE, &request,
                   &(socklen_t){sizeof request}) < 0)
        return errno == EIO ? 0 : -1; /* the stream has ended, as a read will say */
    take(task, socket->mapping, request.length);
    *rest = request.recv_skip_hint ? MIN(length - request.length, request.recv_skip_hint) : length;
    return request.length;
}

ssize_t payload_receive(struct task *task, size_t length)
{
    const struct end_spec *end = task->flow->ends[task->side].spec;
    const bool plain = auth_is_due(task, SIDE_RECEIVER);
    ssize_t got = end->mmap && !plain ? receive_by_mmap(task, length, &length) : 0;
    if (got)
        return got;
    got = end->splice && !plain ? receive_by_splice(task, length)
                                : auth_receive(task, length, end->discard ? MSG_TRUNC : 0);
    if (got > 0)
        take(task, task->worker->buffer, (size_t)got);
    return got;
}
