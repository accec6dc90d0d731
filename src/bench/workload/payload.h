/*
 * The bytes of a TCP flow, and the calls that move them. With `verify` each byte follows from its
 * flow and its offset in the stream; otherwise the content does not matter.
 */
#pragma once

#include "bench/worker.h"

/* Gives a worker what the flow's end on it needs. Call it before the worker starts. */
bool payload_prepare(struct worker *worker, const struct flow *flow, enum side side,
                     struct error *err);
void payload_release(struct worker *worker);

/* The end's write_size of bytes, from `ahead` bytes beyond what the task has written. */
char *payload_source(const struct task *task, size_t ahead);

/* As send() and recv() on the task's socket, by the calls that its end asks for. */
ssize_t payload_send(struct task *task, size_t length);
ssize_t payload_receive(struct task *task, size_t length);
