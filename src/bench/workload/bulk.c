/* Data one way: a single stream, timed or sized, or many short ones that arrive at random. */
#include "base/clock.h"
#include "bench/workload/workload.h"

#include <errno.h>
#include <sys/epoll.h>

#define MAX_OPEN_TRANSFERS 10000
#define MAX_CONFIRMED_PIECE 32768
#define CONFIRMATIONS 4096 /* in one call */

static uint64_t goal_bytes(const struct flow *flow)
{
    return flow->spec->bytes ? flow->spec->bytes : UINT64_MAX;
}

static void close_after_peer(struct task *task)
{
    if (stream_read(task, UINT64_MAX) != TRANSFER_PENDING)
        task_end(task);
}

/* Under a `window`, the receiver sends a byte for each of these that it has read. */
static uint64_t confirmed_piece(const struct flow_spec *spec)
{
    return MIN(spec->window_bytes / 4, MAX_CONFIRMED_PIECE);
}

static void confirm(struct task *task)
{
    static const char marks[CONFIRMATIONS];
    const uint64_t due = task->done_bytes / confirmed_piece(task->flow->spec) - task->count;
    const ssize_t sent = send(task->socket.fd, marks, MIN(due, sizeof marks), MSG_NOSIGNAL);
    task->count += (uint64_t)MAX(sent, 0);
}

/* Confirms each piece before it reads on, since a read that waits may end the task. */
static enum transfer read_and_confirm(struct task *task)
{
    const uint64_t piece = confirmed_piece(task->flow->spec);
    const enum transfer state =
        stream_read(task, MIN((task->done_bytes / piece + 1) * piece, goal_bytes(task->flow)));
    if (state != TRANSFER_DONE || task->done_bytes == goal_bytes(task->flow))
        return state;
    confirm(task);
    task_yield(task);
    return TRANSFER_PENDING;
}

static void receive(struct task *task)
{
    struct flow *flow = task->flow;
    const enum transfer state =
        flow->spec->window_bytes ? read_and_confirm(task) : stream_read(task, goal_bytes(flow));
    if (state == TRANSFER_EOF) {
        errno = ECONNRESET;
        task_fail(task, "the stream ended early");
    } else if (state == TRANSFER_DONE && flow_traits(flow->spec)->stream) {
        flow->finished_ns = clock_now_ns(); /* the socket stays, for the last sample */
    } else if (state == TRANSFER_DONE) {
        flow_finish_transfer(flow, task->socket.client_port);
        task->step = close_after_peer;
        task_yield(task);
    }
}

/* A limited flow writes what has fallen due, a millisecond's worth at a time. */
static bool write_at_rate(struct task *task)
{
    const struct flow_spec *spec = task->flow->spec;
    const double bytes_per_ns = (double)spec->rate_bps / 8e9;
    const uint64_t piece = MIN(spec->sender.write_bytes, MAX(spec->rate_bps / 8000, 1448));
    if (task->done_bytes == task->count) {
        if (task->flow->connected && !task->mark_ns)
            task->mark_ns = clock_now_ns();
        const int64_t due_ns = task->mark_ns + (int64_t)((double)task->count / bytes_per_ns);
        if (task->mark_ns && due_ns > clock_now_ns()) {
            task_sleep_until(task, due_ns);
            return false;
        }
        task->count = MIN(task->count + piece, goal_bytes(task->flow));
    }
    if (stream_write(task, task->count, piece) != TRANSFER_DONE)
        return false;
    if (task->done_bytes == goal_bytes(task->flow))
        return true;
    task_yield(task);
    return false;
}

/* `count` is of the pieces that the receiver has confirmed. */
static bool write_within_window(struct task *task)
{
    const struct flow_spec *spec = task->flow->spec;
    const uint64_t piece = confirmed_piece(spec);
    char marks[CONFIRMATIONS];
    const ssize_t got = task->flow->connected ? recv(task->socket.fd, marks, sizeof marks, 0) : -1;
    if (got == 0 || (got < 0 && task->flow->connected && errno != EAGAIN)) {
        errno = got ? errno : ECONNRESET;
        task_fail(task, "cannot receive");
        return false;
    }
    task->count += (uint64_t)MAX(got, 0);
    const uint64_t allowed = MIN(task->count * piece + spec->window_bytes, goal_bytes(task->flow));
    if (task->done_bytes == allowed) {
        task_wait(task, EPOLLIN);
        return false;
    }
    if (stream_write(task, allowed, piece) != TRANSFER_DONE)
        return false;
    if (allowed < goal_bytes(task->flow))
        task_yield(task);
    return allowed == goal_bytes(task->flow);
}

static void transmit(struct task *task)
{
    const struct flow_spec *spec = task->flow->spec;
    const bool done = spec->window_bytes ? write_within_window(task)
                      : spec->rate_bps   ? write_at_rate(task)
                                         : stream_write(task, goal_bytes(task->flow),
                                                        spec->sender.write_bytes) == TRANSFER_DONE;
    if (!done)
        return;
    shutdown(task->socket.fd, SHUT_WR);
    if (flow_traits(spec)->transfers) {
        task->step = close_after_peer;
        task_yield(task);
    }
}

static void start_stream(struct task *task)
{
    task->flow->started_ns = clock_now_ns();
    task->step = transmit;
    if (stream_connect(task, task->flow->started_ns))
        transmit(task);
}

/* A transfer is timed from when it was due, so that a late sender cannot flatter it. */
static void start_transfer(struct task *arrivals)
{
    struct flow *flow = arrivals->flow;
    const int64_t due_ns = arrivals->due_ns;
    const uint64_t finished = flow->ends[SIDE_RECEIVER].read_bytes / flow->spec->bytes;
    if (++arrivals->count > finished + MAX_OPEN_TRANSFERS) {
        struct error failure;
        error_set(&failure, STATUS_INVALID,
                  "%d transfers are open, since they arrive faster than the path carries them; "
                  "lengthen `interval` or lower `bytes`",
                  MAX_OPEN_TRANSFERS);
        task_give_up(arrivals, &failure);
        return;
    }
    const double gap_ns = (double)flow->spec->interval_ns * random_exponential(&flow->random);
    task_sleep_until(arrivals, due_ns + (int64_t)gap_ns);

    struct task *transfer = task_create(arrivals->worker, flow, SIDE_SENDER, transmit);
    if (stream_connect(transfer, due_ns))
        transmit(transfer);
}

const struct workload workload_bulk = {
    .prepare = stream_listen, .start = start_stream, .serve = receive};
const struct workload workload_short = {
    .prepare = stream_listen, .start = start_transfer, .serve = receive};
