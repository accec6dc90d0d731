/*
 * A host's worker: one thread and one event loop for all the flows that end there. Each socket is
 * a task, whose step does what it can without blocking and then says what it waits for.
 */
#pragma once

#include "bench/flow.h"
#include "topo/network.h"

struct task;
typedef void task_step(struct task *task);

struct task {
    struct worker *worker;
    struct flow *flow;
    enum side side;
    task_step *step;
    task_step *serve;          /* what follows once its connection has shown the cookie */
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

/* Without a network, it works in this machine's own. */
struct worker *worker_create(const struct network *network, uint32_t node, size_t buffer_bytes,
                             struct error *err);
/* Before it starts: makes it keep the next two, and time `reference` after its work unless NULL. */
void worker_trace(struct worker *worker, struct reference *reference);
uint64_t worker_wakeups(const struct worker *worker);
/* The CPU on which it last woke. */
int worker_cpu(const struct worker *worker);
/* Starts the thread, and gives its id and its CPU clock once it runs. */
bool worker_start(struct worker *worker, pid_t *tid, clockid_t *cpu_clock, struct error *err);
/* Whether it has had work at every turn since the last call. */
bool worker_was_never_idle(struct worker *worker);
/* Ends the thread, and leaves the sockets open. */
void worker_stop(struct worker *worker);
/* Stops it, and closes the sockets. */
void worker_free(struct worker *worker);

/* The rest is for the worker's own thread, or for any before it starts. */

/* A new task sleeps until it is told what to wait for. */
struct task *task_create(struct worker *worker, struct flow *flow, enum side side, task_step *step);
/* What is written, and where reads go. */
char *task_buffer(const struct task *task);
/* Gives the task a descriptor to own and to wait on. On failure the task has ended. */
bool task_adopt(struct task *task, int fd);
/* For EPOLLIN or EPOLLOUT, after EAGAIN. The end's wakeup_delay is added to the wait. */
void task_wait(struct task *task, uint32_t events);
void task_sleep_until(struct task *task, int64_t instant_ns);
/* Runs again after the others have had a turn. */
void task_yield(struct task *task);
void task_close(struct task *task);
/* Closes and frees it. */
void task_end(struct task *task);
/* Ends every other task of the same flow on this worker, dropping what they have not sent. */
void task_end_siblings(struct task *task);
/* Fails the flow with "WHAT: " and errno, and ends the task. */
void task_fail(struct task *task, const char *what);
