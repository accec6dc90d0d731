/*
 * One of the relay's threads, and the links that it carries: it reads frames from the ports into
 * each link's model, and sends them on when the model says. Frames bear their time of arrival, so
 * the thread wakes for departures, and only an idle one waits for arrivals.
 *
 * Other threads read its counters without a lock, so that a slow reader can never make it late.
 */
#pragma once

#include "link/model.h"
#include "link/ports.h"
#include "link/rt_thread.h"

#include <stdatomic.h>

#define PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define OBSERVE(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

struct relay_link {
    struct link_model *model;
    uint32_t node; /* that it delivers to */
    int exit_device;
    int64_t next_ns;
    struct link_stats published;
};

struct relay_thread {
    struct arena *arena; /* holds all this, and is the thread's own while it runs */
    struct link_options options;
    struct packet_pool *pool;
    struct ports *ports;
    struct relay_link *links;
    size_t link_count;
    struct relay_link **by_device; /* by entry; NULL for those of others */
    int last_device;

    int64_t min_delay_ns; /* nothing that arrives can be due sooner than this */
    struct spin_timer timer;
    struct rt_thread handle;
    bool started;

    _Atomic int64_t origin_ns, late_max_ns;
    atomic_bool stopping;
    struct link_health published;
    int64_t *delivery_cpu_ns; /* for each node; published */
};

/* Runs until `stopping` is set and its ports are interrupted, and then closes those. */
void *relay_thread_main(void *context);
