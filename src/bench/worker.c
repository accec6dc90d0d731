#include "bench/worker.h"

#include "base/clock.h"
#include "base/reference.h"
#include "bench/workload/payload.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <utlist.h>

static bool watch(const struct worker *worker, int fd, uint32_t events, void *tag)
{
    struct epoll_event event = {.events = events | EPOLLET, .data.ptr = tag};
    return fd >= 0 && epoll_ctl(worker->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

struct worker *worker_create(size_t buffer_bytes, struct error *err)
{
    struct worker *worker = xcalloc(1, sizeof *worker);
    *worker = (struct worker){.buffer_bytes = buffer_bytes, .pattern_file = -1, .pipe = {-1, -1}};
    worker->buffer = memset(xcalloc(buffer_bytes, 1), 'x', buffer_bytes);
    worker->epoll = epoll_create1(EPOLL_CLOEXEC);
    worker->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    worker->stop = eventfd(0, EFD_CLOEXEC);
    sem_init(&worker->started, 0, 0);
    if (worker->epoll >= 0 && watch(worker, worker->timer, EPOLLIN, &worker->timer) &&
        watch(worker, worker->stop, EPOLLIN, &worker->stop))
        return worker;
    error_set_errno(err, STATUS_UNSUPPORTED, "cannot make a worker's event loop");
    worker_free(worker);
    return NULL;
}

static void dequeue(struct task *task)
{
    if (task->queue)
        DL_DELETE(*task->queue, task);
    task->queue = NULL;
    task->awaited = 0;
}

void task_yield(struct task *task)
{
    dequeue(task);
    task->queue = &task->worker->ready;
    DL_APPEND(*task->queue, task);
}

void task_sleep_until(struct task *task, int64_t instant_ns)
{
    dequeue(task);
    struct task **list = task->queue = &task->worker->sleeping;
    task->due_ns = instant_ns;
    struct task *earlier = *list ? (*list)->prev : NULL;
    while (earlier && earlier->due_ns > instant_ns)
        earlier = earlier == *list ? NULL : earlier->prev;
    DL_APPEND_ELEM(*list, earlier, task);
}

void task_wait(struct task *task, uint32_t events)
{
    task->awaited = events | EPOLLERR | EPOLLHUP;
}

static void notify(struct task *task, uint32_t events)
{
    if (events & (EPOLLRDHUP | EPOLLHUP))
        task->hung_up = true;
    if (!(events & task->awaited))
        return;
    const int64_t delay_ns = task->flow->ends[task->side].spec->wakeup_delay_ns;
    if (delay_ns)
        task_sleep_until(task, clock_now_ns() + delay_ns);
    else
        task_yield(task);
}

static void wake_sleepers(struct worker *worker)
{
    const int64_t now_ns = worker->sleeping ? clock_now_ns() : 0;
    while (worker->sleeping && worker->sleeping->due_ns <= now_ns)
        task_yield(worker->sleeping);
    if (worker->sleeping && worker->sleeping->due_ns != worker->timer_ns) {
        worker->timer_ns = worker->sleeping->due_ns;
        const struct itimerspec when = {.it_value = clock_timespec(worker->timer_ns)};
        timerfd_settime(worker->timer, TFD_TIMER_ABSTIME, &when, NULL);
    }
}

/* Those that become ready meanwhile wait for the next round, so that none is starved. */
static void run_ready(struct worker *worker)
{
    size_t count = 0;
    const struct task *each;
    DL_COUNT(worker->ready, each, count);
    for (; count > 0 && worker->ready; count--) {
        struct task *task = worker->ready;
        dequeue(task);
        task->step(task);
    }
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    worker->tid = gettid();
    sem_post(&worker->started);

    for (;;) {
        struct epoll_event events[64];
        wake_sleepers(worker);
        atomic_store_explicit(worker->ready ? &worker->worked : &worker->rested, true,
                              memory_order_relaxed);
        const int count =
            epoll_wait(worker->epoll, events, COUNT_OF(events), worker->ready ? 0 : -1);
        if (worker->traced && !worker->ready) {
            atomic_store_explicit(&worker->cpu, sched_getcpu(), memory_order_relaxed);
            atomic_store_explicit(&worker->wakeups, worker->wakeups + 1, memory_order_relaxed);
        }
        for (int i = 0; i < count; i++) {
            if (events[i].data.ptr == &worker->stop)
                return NULL;
            if (events[i].data.ptr == &worker->timer)
                wake_sleepers(worker);
            else
                notify(events[i].data.ptr, events[i].events);
        }
        run_ready(worker);
        if (worker->reference)
            reference_sample(worker->reference);
    }
}

bool worker_start(struct worker *worker, struct error *err)
{
    errno = pthread_create(&worker->thread, NULL, serve, worker);
    if (errno)
        return fail_errno(
            err, STATUS_UNSUPPORTED,
            "cannot start a worker's thread (see ulimit -u, and the cgroup's pids.max)");
    TEMP_FAILURE_RETRY(sem_wait(&worker->started));
    pthread_getcpuclockid(worker->thread, &worker->clock);
    return true;
}

bool worker_was_never_idle(struct worker *worker)
{
    const bool rested = atomic_exchange(&worker->rested, false);
    return atomic_exchange(&worker->worked, false) && !rested;
}

void worker_stop(struct worker *worker)
{
    if (!worker->tid)
        return;
    eventfd_write(worker->stop, 1);
    pthread_join(worker->thread, NULL);
    worker->tid = 0;
}

void task_reset(struct task *task)
{
    const struct linger at_once = {.l_onoff = 1};
    if (task->socket.serial)
        setsockopt(task->socket.fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    task_close(task);
}

/* A plain close would go on sending, and keep the namespace alive meanwhile. */
static void abort_task(struct task *task)
{
    task_reset(task);
    task_end(task);
}

void worker_free(struct worker *worker)
{
    worker_stop(worker);
    while (worker->owned)
        abort_task(worker->owned);
    close_at(&worker->epoll);
    close_at(&worker->timer);
    close_at(&worker->stop);
    payload_release(worker);
    free(worker->buffer);
    free(worker);
}

struct task *task_create(struct worker *worker, struct flow *flow, enum side side, task_step *step)
{
    struct task *task = xcalloc(1, sizeof *task);
    *task = (struct task){.worker = worker, .flow = flow, .side = side, .step = step};
    task->socket.fd = -1;
    DL_APPEND2(worker->owned, task, prev_owned, next_owned);
    return task;
}

bool task_adopt(struct task *task, int fd)
{
    task->socket.fd = fd;
    task->socket.cookie_bytes = task->socket.written_bytes = task->socket.read_bytes = 0;
    task->hung_up = false;
    /* Room to write would wake a datagram task after each send, and those never wait for it. */
    const uint32_t writable = flow_is_tcp(task->flow->spec) ? EPOLLOUT : 0;
    if (watch(task->worker, fd, EPOLLIN | EPOLLRDHUP | writable, task))
        return true;
    task_fail(task, "cannot wait on a socket");
    return false;
}

void task_watch(struct worker *worker, struct flow *flow, enum side side, task_step *step, int fd)
{
    struct task *task = task_create(worker, flow, side, step);
    if (task_adopt(task, fd))
        task_wait(task, EPOLLIN);
}

void task_close(struct task *task)
{
    if (task->socket.serial)
        flow_remove_socket(task->flow, task->side, &task->socket);
    if (task->socket.mapping)
        munmap(TAKE(task->socket.mapping), task->socket.mapped_bytes);
    /* A program being spawned holds a copy for a moment, which would keep it in the set. */
    if (task->socket.fd >= 0)
        epoll_ctl(task->worker->epoll, EPOLL_CTL_DEL, task->socket.fd, NULL);
    close_at(&task->socket.fd);
}

void task_end(struct task *task)
{
    dequeue(task);
    task_close(task);
    DL_DELETE2(task->worker->owned, task, prev_owned, next_owned);
    free(task);
}

void task_end_siblings(struct task *task)
{
    struct task *other;
    struct task *after;
    DL_FOREACH_SAFE2(task->worker->owned, other, after, next_owned)
    {
        if (other != task && other->flow == task->flow)
            abort_task(other);
    }
}

void task_fail(struct task *task, const char *what)
{
    const bool exhausted = errno == EMFILE || errno == ENFILE || errno == ENOMEM;
    struct error failure;
    error_set_errno(&failure, exhausted ? STATUS_UNSUPPORTED : STATUS_INVALID, "%s", what);
    /* That TCP gives up on a path is a result. So is the reset that the other end then meets. */
    struct flow *flow = task->flow;
    /* A listener with a full queue forgets connections, and resets what then comes of them. */
    const bool may_overflow = flow->spec->receiver.backlog && flow_traits(flow->spec)->transfers;
    const bool given_up = errno == ETIMEDOUT || ((flow->timeouts || may_overflow) &&
                                                 (errno == ECONNRESET || errno == EPIPE));
    flow->timeouts += errno == ETIMEDOUT;
    if (!given_up && !flow->stopped && !flow->stop_expected) /* or the peer aborted on purpose */
        flow_fail(flow, &failure);
    if (given_up && !flow_traits(flow->spec)->transfers)
        flow->stopped = true;
    task_end(task);
}

void task_give_up(struct task *task, const struct error *failure)
{
    flow_fail(task->flow, failure);
    task_end(task);
}
