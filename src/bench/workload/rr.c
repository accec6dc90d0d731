/* Requests and responses, one at a time. Each step ends by naming the next. */
#include "base/clock.h"
#include "bench/workload/workload.h"

#include <errno.h>
#include <netinet/tcp.h>

static task_step begin_transaction, await_request;

static void go_on(struct task *task, task_step *step)
{
    task->done_bytes = 0;
    task->step = step;
    step(task);
}

/* Back through the loop, so that a quick exchange neither recurses nor starves the others. */
static void go_on_after(struct task *task, task_step *step, int64_t pause_ns)
{
    task->done_bytes = 0;
    task->step = step;
    if (pause_ns)
        task_sleep_until(task, clock_now_ns() + pause_ns);
    else
        task_yield(task);
}

static bool write_message(struct task *task, const struct write_list *writes)
{
    const struct end_spec *end = task->flow->ends[task->side].spec;
    while (task->write_index < writes->count) {
        const uint64_t bytes = writes->bytes[task->write_index];
        if (stream_write(task, bytes, bytes) != TRANSFER_DONE)
            return false;
        task->done_bytes = 0;
        if (++task->write_index < writes->count && end->write_gap_ns) {
            task_sleep_until(task, clock_now_ns() + end->write_gap_ns);
            return false;
        }
    }
    task->write_index = 0;
    if (end->cork) { /* as programs use it: pull the cork to send the end of each message */
        sockopt_set_tcp(task->socket.fd, TCP_CORK, false);
        sockopt_set_tcp(task->socket.fd, TCP_CORK, true);
    }
    return true;
}

/* As a rule the server closes first, so that TIME_WAIT does not use up the client's ports. */
static void await_close(struct task *task)
{
    if (task->flow->spec->reset)
        task_reset(task);
    else if (!task->flow->spec->client_closes && stream_read(task, UINT64_MAX) == TRANSFER_PENDING)
        return;
    task_close(task);
    go_on_after(task, begin_transaction, task->flow->spec->sender.think_ns);
}

static void await_response(struct task *task)
{
    struct flow *flow = task->flow;
    const enum transfer state = stream_read(task, write_list_bytes(&flow->spec->response));
    if (state == TRANSFER_EOF) {
        errno = ECONNRESET;
        task_fail(task, "the response ended early");
    }
    if (state != TRANSFER_DONE)
        return;

    const int64_t now_ns = clock_now_ns();
    flow->asked_ns = 0;
    flow_add_latency(flow, now_ns - task->mark_ns, now_ns);
    if (++task->count == flow->spec->transactions)
        flow->finished_ns = now_ns;
    else if (flow->spec->reconnect)
        go_on(task, await_close);
    else
        go_on_after(task, begin_transaction, flow->spec->sender.think_ns);
}

static void send_request(struct task *task)
{
    const bool first = !task->flow->connected && !task->flow->spec->reconnect;
    if (first) /* a kept connection's handshake is no part of a transaction */
        task->flow->asked_ns = task->mark_ns = clock_now_ns();
    if (write_message(task, &task->flow->spec->request))
        go_on(task, await_response);
}

static void begin_transaction(struct task *task)
{
    task->flow->asked_ns = task->mark_ns = clock_now_ns();
    if (!task->flow->started_ns)
        task->flow->started_ns = task->mark_ns;
    if (task->socket.fd >= 0 || stream_connect(task, task->mark_ns))
        go_on(task, send_request);
}

static void send_response(struct task *task)
{
    const struct flow_spec *spec = task->flow->spec;
    if (!write_message(task, &spec->response))
        return;
    if (flow_server_closes(spec))
        shutdown(task->socket.fd, SHUT_WR);
    go_on_after(task, await_request, 0);
}

static void await_request(struct task *task)
{
    const struct flow_spec *spec = task->flow->spec;
    const enum transfer state = stream_read(task, write_list_bytes(&spec->request));
    if (state == TRANSFER_EOF)
        task_end(task);
    else if (state == TRANSFER_DONE && spec->receiver.think_ns)
        go_on_after(task, send_response, spec->receiver.think_ns);
    else if (state == TRANSFER_DONE)
        go_on(task, send_response);
}

const struct workload workload_rr = {
    .prepare = stream_listen, .start = begin_transaction, .serve = await_request};
