#include "bench/flow.h"

#include "base/clock.h"
#include "bench/tcpinfo.h"

#include <utlist.h>

/* Below the ephemeral range, with room for every flow. */
#define FIRST_PORT 5001
/* Apart from the streams that the links draw from. */
#define FIRST_STREAM (UINT64_C(1) << 40)
#define SILENT_PROBES 4

void flow_init(struct flow *flow, struct recording *recording, size_t index, uint64_t seed)
{
    const struct case_spec *spec = recording->spec;
    const struct flow_spec *own = &spec->flows[index];
    *flow = (struct flow){
        .ends = {{.spec = &own->sender, .node = own->from, .diag = -1},
                 {.spec = &own->receiver, .node = own->to, .diag = -1}},
        .spec = own,
        .index = index,
        .random = random_stream(seed, FIRST_STREAM + index),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .record = &recording->flows[index],
    };
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct flow_end *end = &flow->ends[side];
        const uint16_t port = side == SIDE_RECEIVER ? (uint16_t)(FIRST_PORT + index) : 0;
        end->host_name = spec->nodes[end->node].name;
        end->address = address_of_node(end->node, spec->ipv6 ? AF_INET6 : AF_INET, port);
    }
    if (!flow_is_tcp(own))
        flow->datagrams =
            datagram_log_create((double)case_spec_end_ns(spec) / flow_datagram_gap_ns(own));
}

void flow_clear(struct flow *flow)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        close_at(&flow->ends[side].diag);
    datagram_log_clear(&flow->datagrams);
}

int64_t flow_time_ns(const struct flow *flow, int64_t instant_ns)
{
    return instant_ns ? instant_ns - flow->origin_ns : NEVER;
}

uint16_t flow_port(const struct flow *flow)
{
    return ntohs(flow->ends[SIDE_RECEIVER].address.v4.sin_port);
}

void flow_set_port(struct flow *flow, uint16_t port)
{
    flow->ends[SIDE_RECEIVER].address.v4.sin_port = htons(port);
}

/* Under the lock. */
static void add_duration(struct flow *flow, int64_t age_ns, int64_t now_ns, bool finished)
{
    if (flow->measuring && now_ns >= flow->measured_from_ns)
        durations_add(&flow->record->latency_s, seconds_of(age_ns),
                      seconds_of(now_ns - flow->measured_from_ns), finished);
}

void flow_add_socket(struct flow *flow, enum side side, struct flow_socket *socket)
{
    pthread_mutex_lock(&flow->lock);
    socket->serial = ++flow->connections;
    DL_APPEND(flow->ends[side].sockets, socket);
    pthread_mutex_unlock(&flow->lock);
}

void flow_remove_socket(struct flow *flow, enum side side, struct flow_socket *socket)
{
    struct flow_end *end = &flow->ends[side];
    pthread_mutex_lock(&flow->lock);
    const struct socket_sample last = tcpinfo_read(socket->fd, false);
    socket_totals_add(&end->closed, &last.totals);
    keep_least_rtt(&end->closed_rtt_min_ns, socket_least_rtt_ns(&last));
    const bool transfer = flow_traits(flow->spec)->transfers && side == SIDE_SENDER;
    if (transfer && !socket->delivered) {
        const int64_t now_ns = clock_now_ns();
        add_duration(flow, now_ns - socket->started_ns, now_ns, false);
    }
    const bool finished =
        transfer ? socket->delivered : flow->spec->reconnect && side == flow_rtt_side(flow->spec);
    if (finished && flow->measuring && last.rtt_ns)
        histogram_add(&flow->record->connection_rtt_s, seconds_of(socket_rtt_ns(&last)));
    DL_DELETE(end->sockets, socket);
    pthread_mutex_unlock(&flow->lock);
    socket->serial = 0;
}

void flow_finish_transfer(struct flow *flow, uint16_t client_port)
{
    const int64_t now_ns = clock_now_ns();
    struct flow_socket *socket;
    pthread_mutex_lock(&flow->lock);
    DL_SEARCH_SCALAR(flow->ends[SIDE_SENDER].sockets, socket, client_port, client_port);
    if (socket) {
        socket->delivered = true;
        add_duration(flow, now_ns - socket->started_ns, now_ns, true);
    }
    pthread_mutex_unlock(&flow->lock);
}

void flow_add_latency(struct flow *flow, int64_t latency_ns, int64_t now_ns)
{
    pthread_mutex_lock(&flow->lock);
    add_duration(flow, latency_ns, now_ns, true);
    pthread_mutex_unlock(&flow->lock);
}

bool flow_add_datagram(struct flow *flow, uint64_t number)
{
    pthread_mutex_lock(&flow->lock);
    const bool fresh = datagram_log_add(&flow->datagrams, number);
    pthread_mutex_unlock(&flow->lock);
    return fresh;
}

void flow_add_corruption(struct flow *flow, uint64_t offset, uint64_t bytes)
{
    struct flow_counts *counts = &flow->record->counts;
    pthread_mutex_lock(&flow->lock);
    if (!counts->corrupt_bytes)
        counts->corrupt_offset = offset;
    counts->corrupt_bytes += bytes;
    pthread_mutex_unlock(&flow->lock);
}

/* A lost probe has no RTT. But a silence at the end that chance does not explain is unfinished. */
static void add_unanswered_probes(struct flow *flow, int64_t now_ns)
{
    const uint64_t sent = flow->ends[SIDE_SENDER].written_bytes / flow->spec->bytes;
    const uint64_t last = flow->datagrams.highest;
    const bool silent = flow->datagrams_due >= last + SILENT_PROBES;
    for (uint64_t before = silent ? last : MAX(last, flow->datagrams_due); before < sent;
         before++) {
        const int64_t sent_ns =
            flow->started_ns + (int64_t)before * flow->spec->interval_ns + flow->latest_send_ns;
        add_duration(flow, now_ns - sent_ns, now_ns, false);
    }
}

static void add_unfinished(struct flow *flow, int64_t now_ns)
{
    if (flow->spec->stop_ns != NEVER)
        now_ns = MIN(now_ns, flow->origin_ns + flow->spec->stop_ns);
    const int64_t asked_ns = flow->asked_ns;
    if (asked_ns)
        add_duration(flow, now_ns - asked_ns, now_ns, false);
    if (flow_traits(flow->spec)->echo)
        add_unanswered_probes(flow, now_ns);
    const struct flow_socket *socket;
    DL_FOREACH (flow->ends[SIDE_SENDER].sockets, socket)
        if (flow_traits(flow->spec)->transfers && !socket->delivered)
            add_duration(flow, now_ns - socket->started_ns, now_ns, false);
}

void flow_set_measuring(struct flow *flow, bool measuring)
{
    pthread_mutex_lock(&flow->lock);
    if (!measuring)
        add_unfinished(flow, clock_now_ns());
    else if (!flow->measuring)
        flow->measured_from_ns = clock_now_ns();
    flow->measuring = measuring;
    pthread_mutex_unlock(&flow->lock);
}

void flow_fail(struct flow *flow, const struct error *failure)
{
    pthread_mutex_lock(&flow->lock);
    if (flow->failure.status == STATUS_OK)
        flow->failure = *failure;
    pthread_mutex_unlock(&flow->lock);
}

bool flow_fail_in(const struct flow *flow, struct error *err)
{
    return !flow->spec->command && fail_in(err, "flow %s", flow->spec->name);
}

bool flow_check(struct flow *flow, struct error *err)
{
    pthread_mutex_lock(&flow->lock);
    const bool failed = flow->failure.status != STATUS_OK;
    if (failed)
        *err = flow->failure;
    pthread_mutex_unlock(&flow->lock);
    return !failed || flow_fail_in(flow, err);
}
