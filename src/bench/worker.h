/*
 * A host's worker: one thread and one event loop for all the flows that end there. Each socket is
 * a task, whose step does what it can without blocking and then says what it waits for.
 */
#pragma once

#include "bench/flow.h"

#include <semaphore.h>

struct task;
typedef void task_step(struct task *task);

struct task {
    struct worker *worker;
    struct flow *flow;
    enum side side;
    task_step *step;
    struct flow_socket socket; /* fd is -1 while it has none */

    /* For the step's own use. */
    uint64_t done_bytes, count;
    size_t write_index;
    int64_t mark_ns;

    /* The loop's. */
    uint32_t awaited;
    bool hung_up; /* the peer has closed, or the socket has an error */
    int64_t due_ns;
    struct task **queue; /* the list that it waits in, or NULL */
    struct task *prev, *next, *prev_owned, *next_owned;
};

struct worker {
    int epoll, timer, stop;
    char *buffer; /* what is written, and where reads go */
    size_t buffer_bytes;
    char *pattern; /* this and the next two are payload.c's */
    int pattern_file, pipe[2];
    struct task *owned, *ready, *sleeping; /* the last in order of time */
    int64_t timer_ns;
    atomic_bool rested, worked; /* since worker_was_never_idle */

    /* The first two may be set before it starts. */
    struct reference *reference; /* to time after its work; or NULL */
    bool traced;                 /* it keeps the next two */
    _Atomic uint64_t wakeups;
    atomic_int cpu; /* on which it last woke */

    pthread_t thread;
    sem_t started;
    pid_t tid;       /* 0 unless it runs */
    clockid_t clock; /* of its CPU time */
};

struct worker *worker_create(size_t buffer_bytes, struct error *err);
/* Starts the thread, in the calling thread's network namespace, and returns once it runs. */
bool worker_start(struct worker *worker, struct error *err);
/* Whether it has had work at every turn since the last call. */
bool worker_was_never_idle(struct worker *worker);
/* Ends the thread, and leaves the sockets open. */
void worker_stop(struct worker *worker);
/* Stops it, and closes the sockets. */
void worker_free(struct worker *worker);

/* The rest is for the worker's own thread, or for any before it starts. */

/* A new task sleeps until it is told what to wait for. */
struct task *task_create(struct worker *worker, struct flow *flow, enum side side, task_step *step);
/* Gives the task a descriptor to own and to wait on. On failure the task has ended. */
bool task_adopt(struct task *task, int fd);
/* A new task that owns `fd`, and takes its first step once that can be read. */
void task_watch(struct worker *worker, struct flow *flow, enum side side, task_step *step, int fd);
/* For EPOLLIN or EPOLLOUT, after EAGAIN. The end's wakeup_delay is added to the wait. */
void task_wait(struct task *task, uint32_t events);
void task_sleep_until(struct task *task, int64_t instant_ns);
/* Runs again after the others have had a turn. */
void task_yield(struct task *task);
void task_close(struct task *task);
/* With a reset, dropping what it has not sent. */
void task_reset(struct task *task);
/* Closes and frees it. */
void task_end(struct task *task);
/* Ends every other task of the same flow on this worker, dropping what they have not sent. */
void task_end_siblings(struct task *task);
/* Fails the flow with "WHAT: " and errno, and ends the task. */
void task_fail(struct task *task, const char *what);
/* The same for a failure that nothing excuses. */
void task_give_up(struct task *task, const struct error *failure);
