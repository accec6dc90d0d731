#include "scenario/workload.h"

#include "base/clock.h"
#include "scenario/case.h"

#define PROBE_BYTES 64
#define PROBE_INTERVAL_NS (20 * NS_PER_MS)
#define IPERF3_MOST_WRITE_BYTES (1 << 20)
#define STREAMING_RESPONSE_BYTES 65536

static const char *resolve_rr(struct flow_spec *flow)
{
    if (!flow->request.count)
        return "request: is an empty list";
    return flow->response.count ? NULL : "response: is an empty list";
}

static const char *resolve_short(struct flow_spec *flow)
{
    if (!flow->bytes)
        return "bytes: short flows need a size";
    return flow->interval_ns ? NULL : "interval: short flows need the mean time between arrivals";
}

static const char *resolve_udp(struct flow_spec *flow)
{
    return flow->rate_bps ? NULL : "rate: a udp flow needs one";
}

static const char *resolve_probe(struct flow_spec *flow)
{
    flow->bytes = flow->bytes ?: PROBE_BYTES;
    flow->interval_ns = flow->interval_ns ?: PROBE_INTERVAL_NS;
    return NULL;
}

/* Its one -w sets both buffers at both ends. */
static const char *resolve_iperf3(struct flow_spec *flow)
{
    if (flow->sender.write_bytes > IPERF3_MOST_WRITE_BYTES)
        return "sender.write_size: iperf3 writes 1MiB at most";
    uint64_t *const sizes[] = {&flow->sender.sndbuf_bytes, &flow->sender.rcvbuf_bytes,
                               &flow->receiver.sndbuf_bytes, &flow->receiver.rcvbuf_bytes};
    const uint64_t size = *sizes[0] ?: *sizes[1] ?: *sizes[2] ?: *sizes[3];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (*sizes[i] && *sizes[i] != size)
            return "receiver: iperf3 sets sndbuf and rcvbuf at both ends to one size, so give only "
                   "one";
        *sizes[i] = size;
    }
    return NULL;
}

#define TRAITS(type, word, ...) [type] = {.name = #word, __VA_ARGS__},
const struct workload_traits workload_traits[FLOW_TYPE_COUNT] = {WORKLOADS(TRAITS)};

#define NAME(type, word, ...) #word,
const char *const workload_names[] = {SCENARIO_WORKLOADS(NAME) NULL};

bool flow_is_sized(const struct flow_spec *flow)
{
    return flow->transactions || flow->command || (flow->bytes && flow_traits(flow)->stream);
}

const char *flow_cc(const struct flow_spec *flow, enum side side)
{
    return side == SIDE_SENDER ? flow->cc : flow->receiver_cc;
}

double flow_datagram_gap_ns(const struct flow_spec *flow)
{
    return flow_traits(flow)->echo ? (double)flow->interval_ns
                                   : 8e9 * (double)flow->bytes / (double)flow->rate_bps;
}

bool flow_server_closes(const struct flow_spec *flow)
{
    return flow->reconnect && !flow->client_closes && !flow->reset;
}

uint64_t write_list_bytes(const struct write_list *list)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < list->count; i++)
        bytes += list->bytes[i];
    return bytes;
}

uint32_t flow_node(const struct flow_spec *flow, enum side side)
{
    return side == SIDE_SENDER ? flow->from : flow->to;
}

enum side flow_writer(const struct flow_spec *flow)
{
    return flow_traits(flow)->request_response &&
           write_list_bytes(&flow->response) > write_list_bytes(&flow->request);
}

enum side flow_rtt_side(const struct flow_spec *flow)
{
    return flow_writer(flow) == SIDE_RECEIVER &&
           write_list_bytes(&flow->response) >= STREAMING_RESPONSE_BYTES;
}
