/* A task's TCP connection: what the bulk, short and request-response workloads have in common. */
#pragma once

#include "bench/worker.h"

enum transfer {
    TRANSFER_DONE,    /* task->done_bytes has reached the goal */
    TRANSFER_PENDING, /* the task waits or has ended: return from the step without touching it */
    TRANSFER_EOF,
};

/* Listens for the flow, in a task whose step is `accept`. */
bool stream_listen(struct worker *worker, struct flow *flow, task_step *accept, struct error *err);
/* For that step to call. Each connection becomes a task that starts with `serve`. */
void stream_accept(struct task *listener, task_step *serve);

/* Starts connecting; writes wait for the handshake. On failure the task has ended. */
bool stream_connect(struct task *task, int64_t started_ns);

/* Write or read until task->done_bytes is `goal_bytes`. Writes are at most `chunk_bytes` long. */
enum transfer stream_write(struct task *task, uint64_t goal_bytes, uint64_t chunk_bytes);
enum transfer stream_read(struct task *task, uint64_t goal_bytes);
