/*
 * One of the relay's threads, and the links that it carries: it reads frames from the ports into
 * each link's model, and sends them on when the model says. Frames bear their time of arrival, so
 * the thread wakes for departures, and only an idle one waits for arrivals.
 *
 * Other threads read its counters without a lock, so that a slow reader can never make it late.
 */
#pragma once

#include "link/ops.h"
#include "link/ports.h"

struct relay_thread;

/* Takes the links whose entry is in `share`, of which there must be one. Borrows `spec`. */
struct relay_thread *relay_thread_create(const struct case_spec *spec,
                                         const struct link_options *options,
                                         const struct link_site *sites, struct port_share share,
                                         struct error *err);
/* The kernel is slow to close a packet socket, so stop every thread before freeing any. */
void relay_thread_stop(struct relay_thread *thread);
void relay_thread_free(struct relay_thread *thread);
DEFINE_AUTO(relay_thread)

void relay_thread_start(struct relay_thread *thread, int64_t origin_ns);

/* Leaves *out alone if the link is not this thread's. */
void relay_thread_read_stats(const struct relay_thread *thread, uint32_t link,
                             struct link_stats *out);
void relay_thread_add_health(struct relay_thread *thread, struct link_health *total);
/* As network_cpu_ns. */
int64_t relay_thread_cpu_ns(const struct relay_thread *thread, int64_t *node_ns);
