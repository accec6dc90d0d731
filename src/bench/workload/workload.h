/* What each type of flow does. Its traits are in scenario/workload.h. */
#pragma once

#include "bench/tap.h"
#include "bench/worker.h"

struct workload {
    /* In the receiver's namespace, before any worker runs: get ready for the sender. */
    bool (*prepare)(struct worker *receiver, struct flow *flow, struct error *err);
    /* The sender's first step, at the flow's start time. */
    task_step *start;
    /* Where `prepare` is stream_listen: the first step of each connection at the receiver. */
    task_step *serve;
    /* Optional: takes the flow, and each packet that is captured at its sender, before a sample. */
    tap_visitor *notice;
    /* Optional: replaces flow_sample_sockets. `out` and `connections` hold the previous sample. */
    bool (*sample)(struct flow *flow, struct flow_sample *out, struct connection_list *connections,
                   struct error *err);
    /* Optional: ends what the flow has outside its workers. May be called twice. */
    void (*stop)(struct flow *flow);
};

#define WORKLOAD_DECLARE(type, word, ...) extern const struct workload workload_##word;
WORKLOADS(WORKLOAD_DECLARE)

const struct workload *workload_of(const struct flow *flow);

/* Sets the flow to start and stop at its times, counted from flow->origin_ns. */
void workload_schedule(struct worker *sender, struct flow *flow);
/* Where the sender is on another machine: the reset with which it stops is then no failure. */
void workload_expect_stop(struct worker *receiver, struct flow *flow);

/* monitor.c: starts it for an end that has `monitor`. `worker` may be NULL. */
void monitor_schedule(struct worker *worker, struct flow *flow, enum side side);

/* stream.c: a task's TCP connection, for the bulk, short and request-response workloads. */

enum transfer {
    TRANSFER_DONE,    /* task->done_bytes has reached the goal */
    TRANSFER_PENDING, /* the task waits or has ended: return from the step without touching it */
    TRANSFER_EOF,
};

/* Listens for the flow, and gives each connection a task. */
bool stream_listen(struct worker *receiver, struct flow *flow, struct error *err);
/* Starts connecting; writes wait for the handshake. On failure the task has ended. */
bool stream_connect(struct task *task, int64_t started_ns);

/* Write or read until task->done_bytes is `goal_bytes`. Writes are at most `chunk_bytes` long. */
enum transfer stream_write(struct task *task, uint64_t goal_bytes, uint64_t chunk_bytes);
enum transfer stream_read(struct task *task, uint64_t goal_bytes);

/* sockopt.c: a flow's TCP sockets, with the options of their end set and read back. */

/* A non-blocking socket in the calling thread's namespace; -1 on failure. */
int sockopt_socket(const struct flow *flow, enum side side, struct error *err);
/* Fails unless a program without privilege would be granted buffers of this size. */
bool sockopt_check_plain_buffers(uint64_t bytes, struct error *err);
bool sockopt_set_tcp(int fd, int option, int value);
void sockopt_renew_quickack(int fd, const struct end_spec *end);
/* Whether this machine would give that end all its options. */
bool sockopt_check_end(const struct flow *flow, enum side side, struct error *err);
