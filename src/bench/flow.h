/* A flow while it runs: what the workers at its two ends share with the sampler. */
#pragma once

#include "base/durations.h"
#include "base/random.h"
#include "bench/workload/datagram_log.h"
#include "model/recording.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

/* A TCP socket that the sampler may read. Its worker owns it. */
struct flow_socket {
    int fd;
    uint16_t client_port; /* pairs it with its peer */
    uint64_t serial;
    int64_t started_ns;
    bool delivered; /* a short transfer that has been read to its end; under the flow's lock */
    atomic_bool wants_to_write;
    size_t cookie_bytes; /* that have been sent or received */
    struct flow_socket *prev, *next;
};

/* Each end is written by its own host's worker, so they keep to their own cache lines. */
struct flow_end {
    _Alignas(64) const struct end_spec *spec;
    uint32_t node;
    const char *host_name;
    struct sockaddr_storage address; /* only the receiver's has a port */
    socklen_t address_length;
    _Atomic uint64_t read_bytes, written_bytes;

    /* Under the flow's lock. */
    struct flow_socket *sockets; /* oldest first */
    struct socket_totals closed;
    int64_t closed_rtt_min_ns;

    /* Another program is this end. */
    _Atomic pid_t program;
    struct diag *diag;
};

struct flow {
    struct flow_end ends[SIDE_COUNT];
    const struct flow_spec *spec;
    struct auth *auth; /* NULL on an emulated network, where nobody else can connect */
    void *state;       /* the workload's own */
    struct command_record command;
    struct random random;
    int64_t origin_ns; /* when the flows start */
    atomic_bool measuring, connected, stopped, stop_expected, zerocopy_was_copied;
    _Atomic int64_t started_ns, finished_ns; /* a sized flow's; 0 until then */

    _Atomic int64_t asked_ns; /* when the transaction began that is unanswered; 0 for none */
    _Atomic int64_t slowest_datagram_ns, latest_send_ns; /* the second, after it was due */
    atomic_uint timeouts;                                /* connections that TCP gave up on */

    pthread_mutex_t lock;
    uint64_t connections;
    struct datagram_log datagrams;
    uint64_t datagrams_due; /* when the totals were last read */
    int64_t measured_from_ns;
    struct durations latency_s;        /* of transactions, transfers or echoes */
    struct histogram connection_rtt_s; /* where there are many: the last RTT of each that closed */
    struct error failure;              /* the first; its status is STATUS_OK until then */
};

void flow_init(struct flow *flow, const struct case_spec *spec, size_t index, uint64_t seed);
void flow_clear(struct flow *flow);

/* An instant as a time from the start of the flows; NEVER for 0. */
int64_t flow_time_ns(const struct flow *flow, int64_t instant_ns);

/* The port that its receiver listens on. */
uint16_t flow_port(const struct flow *flow);
void flow_set_port(struct flow *flow, uint16_t port);
/* Numeric, and without the port. The caller frees. */
char *flow_address_text(const struct flow_end *end);

void flow_add_socket(struct flow *flow, enum side side, struct flow_socket *socket);
/* Keeps its totals. Call it before closing the socket. */
void flow_remove_socket(struct flow *flow, enum side side, struct flow_socket *socket);
/* The short transfer from that port has been read to its end. */
void flow_finish_transfer(struct flow *flow, uint16_t client_port);
void flow_add_latency(struct flow *flow, int64_t latency_ns, int64_t now_ns);
/* Counts a datagram, or for a probe its echo. False for a duplicate. */
bool flow_add_datagram(struct flow *flow, uint64_t number);
/* The measured time begins or ends now. Its end counts what is unfinished. */
void flow_set_measuring(struct flow *flow, bool measuring);

void flow_fail(struct flow *flow, const struct error *failure);
/* As fail_in, with the flow's name, which a command does not have. */
bool flow_fail_in(const struct flow *flow, struct error *err);
/* False, with the failure, once a worker has had one. */
bool flow_check(struct flow *flow, struct error *err);
