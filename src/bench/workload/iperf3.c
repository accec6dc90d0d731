/*
 * The stock iperf3 as both ends. Its own results are not used: its data connection, known by a
 * fixed client port, is sampled through sock_diag and measured as ours are.
 */
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "bench/tcpinfo.h"
#include "bench/workload/workload.h"
#include "model/codec.h"
#include "topo/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define CLIENT_PORT_OFFSET 12000
#define LISTEN_TIMEOUT_NS (10 * NS_PER_S)

static union address data_address(const struct flow *flow, enum side side)
{
    union address address = flow->ends[side].address;
    if (side == SIDE_SENDER)
        address.v4.sin_port = htons(flow_port(flow) + CLIENT_PORT_OFFSET);
    return address;
}

static void add_client_options(struct arena *arena, struct texts *words, const struct flow *flow)
{
    const struct flow_spec *spec = flow->spec;
    const struct {
        const char *option;
        uint64_t value;
    } numbers[] = {
        {"cport", flow_port(flow) + CLIENT_PORT_OFFSET},
        {"length", spec->sender.write_bytes},
        {"window", spec->sender.sndbuf_bytes}, /* all four are alike */
        {"set-mss", spec->sender.mss_bytes},
        {"bitrate", spec->rate_bps},
        {"fq-rate", spec->sender.pacing_rate_bps},
    };
    texts_addf(arena, words, "--client=%s",
               address_format(&flow->ends[SIDE_RECEIVER].address).text);
    texts_addf(arena, words, "--time=0");
    texts_addf(arena, words, "--congestion=%s", spec->cc);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].value)
            texts_addf(arena, words, "--%s=%" PRIu64, numbers[i].option, numbers[i].value);
    if (spec->sender.nodelay)
        texts_addf(arena, words, "--no-delay");
}

static const char *const *command_line(struct arena *arena, const struct flow *flow, enum side side)
{
    struct texts words = {0};
    texts_addf(arena, &words, "iperf3");
    if (side == SIDE_SENDER)
        add_client_options(arena, &words, flow);
    else
        texts_addf(arena, &words, "--server");
    texts_addf(arena, &words, "--bind=%s", address_format(&flow->ends[side].address).text);
    texts_addf(arena, &words, "--port=%u", flow_port(flow));
    texts_addf(arena, &words, "--interval=0");
    *LIST_ADD(arena, &words) = NULL;
    return words.items;
}

/* It runs until it is killed, so anything on its standard error, or its end, is a failure. */
static void read_stderr(struct task *task)
{
    char text[512] = "";
    if (read(task->socket.fd, text, sizeof text - 1) < 0 && errno == EAGAIN) {
        task_wait(task, EPOLLIN);
        return;
    }
    text[strcspn(text, "\n")] = '\0';
    struct error failure;
    error_set(&failure, STATUS_INVALID, "%s", text[0] ? text : "iperf3 ended early");
    if (!task->flow->stopped)
        flow_fail(task->flow, &failure);
    task_end(task);
}

static bool spawn(struct worker *worker, struct flow *flow, enum side side, struct error *err)
{
    struct flow_end *end = &flow->ends[side];
    int ends[2];
    if (!tcpinfo_open_diag(&end->diag, err))
        return false;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot make a pipe");
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];

    AUTO(arena) *arena = arena_new();
    privilege_pass_on_net_admin();
    /* It names its congestion control only after connecting, and BBR's pacing would stay on. */
    file_write_text("/proc/sys/net/ipv4/tcp_congestion_control", "reno");
    /* A worker's thread may start it, and ends before stop() has ended the two in their order. */
    const struct process_spec spec = {.argv = command_line(arena, flow, side),
                                      .output = PROCESS_DEV_NULL,
                                      .errors = theirs,
                                      .outlives_thread = true};
    int exit_code = 0;
    const pid_t pid = process_spawn(&spec, &exit_code, err);
    if (pid < 0)
        return exit_code &&
               fail_errno(err, STATUS_UNSUPPORTED, "cannot run iperf3 (apt-get install iperf3)");
    end->program = pid;
    task_watch(worker, flow, side, read_stderr, TAKE_FD(ours));
    return true;
}

static bool sample_socket(const struct flow *flow, enum side side, struct socket_sample *out,
                          bool *listening, struct error *err)
{
    const union address local = data_address(flow, side);
    const union address remote = data_address(flow, !side);
    return tcpinfo_look_up(flow->ends[side].diag, &local, &remote, out, listening, err);
}

static bool prepare(struct worker *receiver, struct flow *flow, struct error *err)
{
    if (!sockopt_check_plain_buffers(flow->spec->sender.sndbuf_bytes, err) ||
        !spawn(receiver, flow, SIDE_RECEIVER, err))
        return false;

    const int64_t deadline_ns = clock_now_ns() + LISTEN_TIMEOUT_NS;
    for (bool listening = false; !listening;) {
        struct socket_sample none;
        if (clock_now_ns() > deadline_ns)
            return fail(err, STATUS_UNSUPPORTED,
                        "iperf3 --server was not seen to listen; check that it runs here, and that "
                        "the kernel has CONFIG_INET_DIAG");
        clock_sleep_until(clock_now_ns() + 2 * NS_PER_MS);
        if (!sample_socket(flow, SIDE_RECEIVER, &none, &listening, err))
            return false;
    }
    return true;
}

static void start(struct task *task)
{
    struct error failure;
    if (!spawn(task->worker, task->flow, SIDE_SENDER, &failure))
        flow_fail(task->flow, &failure);
    task_end(task);
}

/* With a rate, it pauses whenever it is ahead. Otherwise only its socket can tell. */
static enum toggle wants_to_write(struct flow *flow, uint64_t written_bytes)
{
    const struct flow_spec *spec = flow->spec;
    if (!spec->rate_bps || written_bytes < spec->sender.write_bytes)
        return TOGGLE_UNSET;
    if (!flow->started_ns)
        flow->started_ns = clock_now_ns();
    const double due_bytes =
        (double)spec->rate_bps / 8 * seconds_of(clock_now_ns() - flow->started_ns);
    return (double)(written_bytes + spec->sender.write_bytes) > 0.99 * due_bytes ? TOGGLE_OFF
                                                                                 : TOGGLE_UNSET;
}

static bool sample(struct flow *flow, struct flow_sample *out, struct connection_list *connections,
                   struct error *err)
{
    (void)connections;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct socket_sample *socket = &out->ends[side];
        bool listening = false;
        if (flow->ends[side].program && !sample_socket(flow, side, socket, &listening, err))
            return false;
        if (socket->phase == SOCKET_ABSENT || flow->stopped)
            continue; /* the totals stay as they last were */
        out->totals[side] = socket->totals;
        out->read_bytes[side] = socket->received_bytes - socket->unread_bytes;
        out->written_bytes[side] = socket->sent_bytes + socket->unsent_bytes;
    }
    out->wants_to_write[SIDE_SENDER] = wants_to_write(flow, out->written_bytes[SIDE_SENDER]);
    out->connection = out->ends[SIDE_SENDER].phase != SOCKET_ABSENT;
    if (out->ends[SIDE_SENDER].rtt_min_ns) {
        out->rtt_min_ns = socket_least_rtt_ns(&out->ends[SIDE_SENDER]);
        flow->connected = true;
    }
    return true;
}

/* The server first: its unread data then resets the connection, which stops the client's too. */
static void stop(struct flow *flow)
{
    flow->stopped = true;
    for (int side = SIDE_RECEIVER; side >= SIDE_SENDER; side--) {
        const pid_t pid = atomic_exchange(&flow->ends[side].program, 0);
        if (pid > 0)
            process_end(pid);
    }
}

const struct workload workload_iperf3 = {
    .prepare = prepare, .start = start, .sample = sample, .stop = stop};
