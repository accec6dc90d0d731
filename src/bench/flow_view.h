/* One sample of a flow's sockets. */
#pragma once

#include "bench/flow.h"

/* `ends` are the two sockets of its oldest connection. */
struct flow_view {
    uint64_t connection;
    struct socket_sample ends[SIDE_COUNT];
    enum toggle wants_to_write[SIDE_COUNT];
    struct socket_totals totals[SIDE_COUNT]; /* over all its connections */
    int64_t rtt_min_ns;                      /* likewise, the sender's; 0 until measured */
    uint64_t read_bytes[SIDE_COUNT], written_bytes[SIDE_COUNT];
    uint64_t datagrams_due, datagrams_lost; /* those whose fate is known; in snapshots only */
    uint64_t open_connections;              /* the sender's */
    uint64_t other_in_flight_segments;      /* the writer's, on the connections not shown */
};

/* One of the transfers of a short flow that are under way. */
struct transfer_view {
    uint64_t connection;
    struct socket_sample ends[SIDE_COUNT];
    enum toggle wants_to_write[SIDE_COUNT];
    uint16_t client_port;
};

struct transfer_list {
    struct transfer_view *views; /* oldest first */
    size_t count, capacity;
};

/* `transfers` is refilled, for a short flow. */
void flow_look(struct flow *flow, struct flow_view *out, struct transfer_list *transfers);
/* The same where the other end is on another machine: it shows this end's newest connection. */
void flow_look_at_one_end(struct flow *flow, enum side side, struct flow_view *out);
/* Payload that the programs have read, both ways. */
uint64_t flow_view_delivered_bytes(const struct flow_view *view);
/* Refreshes only the bytes read and written, which takes no system call. */
void flow_count_bytes(const struct flow *flow, struct flow_view *view);
