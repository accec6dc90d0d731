/* Reading the sockets that our own workers hold for a flow. */
#pragma once

#include "bench/flow.h"

/*
 * Shows the oldest connection that `side` has, and lists the transfers of a flow that has many.
 * Where the other end is on another machine it shows the newest, on which the two agree sooner.
 */
void flow_sample_sockets(struct flow *flow, enum side side, struct flow_sample *out,
                         struct connection_list *transfers);
/* Refreshes only the bytes read and written, which takes no system call. */
void flow_count_bytes(const struct flow *flow, struct flow_sample *out);
