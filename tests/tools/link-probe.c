/*
 * link-probe [-c] [-e] [-r] [-x COMMAND] ENGINE SCENARIO [KEY=VALUE]...
 *
 * Builds the scenario's network, sends its `udp` flows across it evenly spaced, and prints as JSON
 * what became of them, by the receiving kernel's time stamps, beside the links' own statistics.
 * -c says that the clock is counted, -e offers ECN, and -r has the relay use rings.
 * With -x, the bash COMMAND runs instead of
 * the flows, with its output on standard error. There, $NODE_0 and so on are the nodes' namespaces
 * for nsenter, and every other namespace is among /proc/1/fd/.
 */
#include "base/clock.h"
#include "base/json.h"
#include "scenario/scenario.h"
#include "topo/network.h"
#include "topo/sandbox.h"

#include <fcntl.h>
#include <math.h>
#include <netinet/ip.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define BIN_NS (100 * NS_PER_MS)
#define QUIET_NS (400 * NS_PER_MS) /* with no arrival for this long, the rest are lost */
#define LISTED_LOSSES 200
#define FIRST_PORT 9000

struct options {
    struct link_options link;
    bool ecn;
    const char *command;
};

struct fate {
    int64_t sent_ns, arrived_ns; /* from the start; arrived_ns is 0 when lost */
};

struct stream {
    const struct flow_spec *flow;
    int sender, receiver;
    double spacing_ns;
    uint32_t planned, sent, highest;
    uint32_t duplicates, overtaken, damaged, marked;
    struct fate *fates;
};

static int open_socket(const struct network *network, uint32_t node, int family, struct error *err)
{
    if (!network_enter(network, node, err))
        return -1;
    return socket(family, SOCK_DGRAM | SOCK_NONBLOCK, 0);
}

static bool open_stream(struct stream *stream, const struct network *network,
                        const struct case_spec *spec, size_t index, bool ecn, struct error *err)
{
    const struct flow_spec *flow = stream->flow = &spec->flows[index];
    if (flow->type != FLOW_UDP || flow->bytes < sizeof(uint32_t))
        return fail(err, STATUS_USAGE, "flow %s is not udp of 4 bytes or more", flow->name);
    stream->spacing_ns = 8e9 * flow->bytes / flow->rate_bps;
    stream->planned = (MIN(flow->stop_ns, spec->duration_ns) - flow->start_ns) / stream->spacing_ns;
    stream->fates = xcalloc(stream->planned, sizeof *stream->fates);
    const int family = spec->ipv6 ? AF_INET6 : AF_INET;
    const int level = spec->ipv6 ? SOL_IPV6 : SOL_IP;
    const int on = 1;
    const int class = ecn ? IPTOS_ECN_ECT0 : 0;
    struct sockaddr_storage address;
    const socklen_t length = network_address(flow->to, family, FIRST_PORT + index, &address);
    const int out = stream->sender = open_socket(network, flow->from, family, err);
    const int in = stream->receiver = open_socket(network, flow->to, family, err);
    setsockopt(in, SOL_SOCKET, SO_RCVBUF, &(int){4 << 20}, sizeof(int));
    return (!setsockopt(in, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on) &&
            !setsockopt(in, level, spec->ipv6 ? IPV6_RECVTCLASS : IP_RECVTOS, &on, sizeof on) &&
            !setsockopt(out, level, spec->ipv6 ? IPV6_TCLASS : IP_TOS, &class, sizeof class) &&
            !bind(in, (void *)&address, length) && !connect(out, (void *)&address, length)) ||
           fail_errno(err, STATUS_FAILED, "cannot open the sockets of %s", flow->name);
}

static bool receive_one(struct stream *stream, int64_t real_origin_ns)
{
    static const char zeros[65536];
    uint32_t payload[sizeof zeros / 4];
    struct cmsghdr control[8];
    struct msghdr message = {.msg_iov = &(struct iovec){payload, sizeof payload},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    const ssize_t length = recvmsg(stream->receiver, &message, 0);
    if (length < 0)
        return false;
    const uint32_t number = payload[0];
    if ((size_t)length != stream->flow->bytes || number >= stream->sent ||
        memcmp(payload + 1, zeros, length - sizeof number) != 0) {
        stream->damaged++;
    } else if (stream->fates[number].arrived_ns) {
        stream->duplicates++;
    } else {
        stream->overtaken += number < stream->highest;
        stream->highest = MAX(stream->highest, number);
        for (struct cmsghdr *c = CMSG_FIRSTHDR(&message); c; c = CMSG_NXTHDR(&message, c)) {
            const struct timespec *at = (void *)CMSG_DATA(c);
            if (c->cmsg_level == SOL_SOCKET)
                stream->fates[number].arrived_ns =
                    at->tv_sec * NS_PER_S + at->tv_nsec - real_origin_ns;
            else
                stream->marked += IPTOS_ECN(*CMSG_DATA(c)) == IPTOS_ECN_CE;
        }
    }
    return true;
}

static int64_t next_send_ns(const struct stream *stream)
{
    if (stream->sent == stream->planned)
        return NEVER;
    return stream->flow->start_ns + (int64_t)((stream->sent + 0.5) * stream->spacing_ns);
}

static void send_streams(struct stream *streams, size_t count, struct network *network)
{
    uint32_t payload[65536 / 4] = {0};
    const int64_t origin_ns = clock_now_ns() + 20 * NS_PER_MS; /* time stamps start late */
    const int64_t real_origin_ns = clock_read_ns(CLOCK_REALTIME) - clock_now_ns() + origin_ns;
    network_start(network, origin_ns);
    for (int64_t now_ns = 0, quiet_ns = QUIET_NS; now_ns < quiet_ns;) {
        int64_t next_ns = NEVER;
        for (struct stream *stream = streams; stream < streams + count; stream++) {
            now_ns = clock_now_ns() - origin_ns;
            if (next_send_ns(stream) <= now_ns) {
                payload[0] = stream->sent;
                stream->fates[stream->sent++].sent_ns = now_ns;
                send(stream->sender, payload, stream->flow->bytes, 0);
            }
            next_ns = MIN(next_ns, next_send_ns(stream));
            bool busy = next_ns != NEVER;
            while (receive_one(stream, real_origin_ns))
                busy = true;
            if (busy)
                quiet_ns = now_ns + QUIET_NS;
        }
        clock_sleep_until(origin_ns + MIN(next_ns, now_ns + 5 * NS_PER_MS));
    }
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static json_t *describe_times(double *times_ms, size_t count)
{
    if (!count)
        return json_null();
    qsort(times_ms, count, sizeof *times_ms, compare_doubles);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += times_ms[i];
        squares += times_ms[i] * times_ms[i];
    }
    const double mean = sum / count;
    return json_pack("{sfsfsfsfsfsfsfsf}", "min", times_ms[0], "p10", times_ms[count / 10], "p50",
                     times_ms[count / 2], "p90", times_ms[count * 9 / 10], "p99",
                     times_ms[count * 99 / 100], "max", times_ms[count - 1], "mean", mean, "sd",
                     sqrt(fmax(squares / count - mean * mean, 0)));
}

/* For each 100 ms: of the packets sent in it, the lost and the others' delay; and the arrivals. */
static json_t *describe_bins(const struct stream *stream)
{
    json_t *bins = json_array();
    for (int64_t bin = 0; stream->sent && bin <= stream->fates[stream->sent - 1].sent_ns / BIN_NS;
         bin++) {
        int sent = 0;
        int lost = 0;
        int arrived = 0;
        double delay_ns = 0;
        for (const struct fate *fate = stream->fates; fate < stream->fates + stream->sent; fate++) {
            arrived += fate->arrived_ns && fate->arrived_ns / BIN_NS == bin;
            if (fate->sent_ns / BIN_NS != bin)
                continue;
            sent++;
            lost += !fate->arrived_ns;
            delay_ns += fate->arrived_ns ? fate->arrived_ns - fate->sent_ns : 0;
        }
        json_array_append_new(bins, json_pack("{sisisiso}", "sent", sent, "lost", lost, "arrived",
                                              arrived, "delay_ms",
                                              json_double(delay_ns / 1e6 / (sent - lost))));
    }
    return bins;
}

static json_t *describe_stream(const struct stream *stream)
{
    AUTO_FREE double *delays_ms = xcalloc(stream->sent + 1, sizeof *delays_ms);
    AUTO_FREE double *gaps_ms = xcalloc(stream->sent + 1, sizeof *gaps_ms);
    json_t *losses = json_array();
    int received = 0;
    int loss_runs = 0;
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    for (uint32_t i = 0; i < stream->sent; i++) {
        const struct fate *fate = &stream->fates[i];
        if (!fate->arrived_ns) {
            loss_runs += i == 0 || fate[-1].arrived_ns;
            if (json_array_size(losses) < LISTED_LOSSES)
                json_array_append_new(losses, json_integer(i + 1));
            continue;
        }
        first_ns = first_ns ?: fate->arrived_ns;
        gaps_ms[received] = (fate->arrived_ns - last_ns) / 1e6;
        delays_ms[received++] = (fate->arrived_ns - fate->sent_ns) / 1e6;
        last_ns = fate->arrived_ns;
    }
    return json_pack("{sisisisisosisisisisosososo}", "sent", stream->sent, "received", received,
                     "lost", stream->sent - received, "loss_runs", loss_runs, "losses", losses,
                     "duplicates", stream->duplicates, "overtaken", stream->overtaken, "damaged",
                     stream->damaged, "marked", stream->marked, "packets_per_s",
                     json_double((received - 1) / seconds_of(last_ns - first_ns)), "delay_ms",
                     describe_times(delays_ms, received), "gap_ms",
                     describe_times(gaps_ms + 1, MAX(received - 1, 0)), "bins",
                     describe_bins(stream));
}

static bool run_flows(struct network *network, const struct case_spec *spec, bool ecn,
                      json_t *result, struct error *err)
{
    AUTO_FREE struct stream *streams = xcalloc(spec->flow_count, sizeof *streams);
    for (size_t i = 0; i < spec->flow_count; i++)
        if (!open_stream(&streams[i], network, spec, i, ecn, err))
            return false;
    send_streams(streams, spec->flow_count, network);
    json_t *flows = json_array();
    for (size_t i = 0; i < spec->flow_count; i++) {
        json_array_append_new(flows, describe_stream(&streams[i]));
        free(streams[i].fates);
    }
    return json_object_set_new(result, "flows", flows) == 0;
}

static bool run_command(struct network *network, const struct case_spec *spec, const char *command,
                        struct error *err)
{
    for (uint32_t node = 0; node < spec->node_count; node++) {
        if (!network_enter(network, node, err))
            return false;
        AUTO_FREE char *name = xasprintf("NODE_%u", node);
        AUTO_FREE char *path =
            xasprintf("/proc/1/fd/%d", open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
        setenv(name, path, 1);
    }
    network_start(network, clock_now_ns());
    const pid_t child = fork();
    if (child == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execlp("bash", "bash", "-euc", command, NULL);
        _exit(127);
    }
    int status;
    return (waitpid(child, &status, 0) == child && status == 0) ||
           fail(err, STATUS_FAILED, "the command failed");
}

static bool describe_network(struct network *network, const struct case_spec *spec, json_t *result,
                             struct error *err)
{
    json_t *links = json_array();
    json_object_set_new(result, "links", links);
    for (uint32_t i = 0; i < spec->link_count; i++) {
        struct link_stats stats;
        if (!network_link_stats(network, i, &stats, err))
            return false;
        json_array_append_new(
            links, json_pack("{sIsIsIsIsIsIsI}", "packets", stats.packets, "bytes", stats.bytes,
                             "queue_drops", stats.queue_drops, "loss_drops", stats.loss_drops,
                             "policer_drops", stats.policer_drops, "ecn_marks", stats.ecn_marks,
                             "backlog_bytes", stats.backlog_bytes));
    }
    AUTO_FREE char *notes = network_notes(network);
    json_object_set_new(result, "notes", json_text(notes ?: ""));
    struct link_health health;
    if (!network_health(network, &health, err))
        return false;
    json_object_set_new(result, "unplanned_drops", json_double(health.unplanned_drops));
    json_object_set_new(result, "late_mean_ms",
                        json_double(health.late_sum_ns / 1e6 / health.deliveries));
    json_object_set_new(result, "late_max_ms", json_double(health.late_max_ns / 1e6));
    json_object_set_new(result, "busy_s", json_double(seconds_of(health.busy_ns)));
    return true;
}

static bool probe(const struct case_spec *spec, struct options *options, struct error *err)
{
    if (!link_choose_engine(&spec, 1, &options->link, err))
        return false;
    json_auto_t *result = json_pack("{ss}", "engine", link_engine_name(options->link.engine));
    AUTO(network) *network = network_create(spec, &options->link, err);
    return network &&
           (options->command ? run_command(network, spec, options->command, err)
                             : run_flows(network, spec, options->ecn, result, err)) &&
           describe_network(network, spec, result, err) &&
           json_dumpf(result, stdout, JSON_COMPACT | JSON_REAL_PRECISION(7)) == 0 && puts("") >= 0;
}

static int complain(const struct error *err)
{
    fprintf(stderr, "link-probe: %s\n", err->text);
    return err->status;
}

int main(int argc, char **argv)
{
    struct error err = {STATUS_USAGE, "see the head of tests/tools/link-probe.c for the usage"};
    struct options options = {0};
    for (int option; (option = getopt(argc, argv, "cerx:")) != -1;) {
        if (option == '?')
            return complain(&err);
        options.link.counted_clock |= option == 'c';
        options.link.rings |= option == 'r';
        options.ecn |= option == 'e';
        options.command = option == 'x' ? optarg : options.command;
    }
    if (argc - optind < 2)
        return complain(&err);
    for (enum link_engine engine = ENGINE_AUTO; engine <= ENGINE_RELAY; engine++)
        if (!strcmp(argv[optind], link_engine_name(engine)))
            options.link.engine = engine;
    static const char *const none[] = {NULL};
    const struct scenario_source source = {
        argv[optind + 1], (const char **)argv + optind + 2, argc - optind - 2, {none, none, none}};
    AUTO(arena) *arena = arena_new();
    struct scenario *scenario = scenario_load(arena, &source, &err);
    const pid_t sandbox = scenario ? sandbox_enter(&err) : -1;
    if (sandbox < 0)
        return complain(&err);
    options.link.seed = scenario->seed;
    if (sandbox == 0)
        return probe(scenario->cases[0].spec, &options, &err) ? 0 : complain(&err);
    int status;
    return waitpid(sandbox, &status, 0) == sandbox && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
