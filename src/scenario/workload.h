/*
 * The table of workloads. Code asks for a trait and never for a type, so a new workload is a row
 * here, a file in bench/workload that defines workload_NAME, and the scenario keys that it takes.
 */
#pragma once

#include <stdbool.h>

/* What a workload times, which names its metrics. */
enum latency_kind {
    LATENCY_NONE,
    LATENCY_TRANSACTION,
    LATENCY_TRANSFER,
    LATENCY_ECHO,
    LATENCY_KIND_COUNT,
};

struct flow_spec;

struct workload_traits {
    const char *name;
    bool tcp;              /* or else UDP datagrams of `bytes` each */
    bool stream;           /* one long connection, with data one way; `bytes` makes it sized */
    bool transfers;        /* many connections at once, each of which carries `bytes` */
    bool request_response; /* both ends write, in turn */
    bool echo;             /* a datagram every `interval`, which comes back and loads nothing */
    bool remote;           /* its ends can be on two machines */
    enum latency_kind latency;
    const char *program; /* that is both ends, in place of the workers; or NULL */
    /* Optional. Fills in its defaults, and returns NULL or what is wrong, as "KEY: why". */
    const char *(*resolve)(struct flow_spec *flow);
};

#define SCENARIO_WORKLOADS(ROW)                                                             \
    ROW(FLOW_BULK, bulk, .tcp = true, .stream = true, .remote = true)                       \
    ROW(FLOW_RR, rr, .tcp = true, .request_response = true, .remote = true,                 \
        .latency = LATENCY_TRANSACTION, .resolve = resolve_rr)                              \
    ROW(FLOW_SHORT, short, .tcp = true, .transfers = true, .latency = LATENCY_TRANSFER,     \
        .resolve = resolve_short)                                                           \
    ROW(FLOW_UDP, udp, .resolve = resolve_udp)                                              \
    ROW(FLOW_PROBE, probe, .echo = true, .latency = LATENCY_ECHO, .resolve = resolve_probe) \
    ROW(FLOW_IPERF3, iperf3, .tcp = true, .stream = true, .program = "iperf3",              \
        .resolve = resolve_iperf3)

/* A scenario must never be able to start a command, so it has no name for this one. */
#define WORKLOADS(ROW) SCENARIO_WORKLOADS(ROW) ROW(FLOW_COMMAND, command, .tcp = true)

#define WORKLOAD_TYPE(type, ...) type,
enum flow_type {
    WORKLOADS(WORKLOAD_TYPE) FLOW_TYPE_COUNT
};

extern const struct workload_traits workload_traits[FLOW_TYPE_COUNT];
/* The values of a flow's `type`, by enum flow_type, and then NULL. */
extern const char *const workload_names[];
