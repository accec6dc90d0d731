/*
 * The engine in user space. The receiving node's stack runs in the thread that delivers to it, so
 * with a second CPU each direction has a thread of its own. A light case has one all the same: what
 * two threads cost depends on whether the scheduler puts them on one CPU, which nothing corrects.
 */
#include "link/queue.h"
#include "link/relay_thread.h"
#include "link/rt_thread.h"

#include <stdlib.h>

struct relay {
    struct relay_thread *threads[2];
    int thread_count;
};

static void relay_free(void *engine)
{
    struct relay *relay = engine;
    for (int i = 0; i < relay->thread_count; i++)
        relay_thread_stop(relay->threads[i]);
    for (int i = 0; i < relay->thread_count; i++)
        relay_thread_free(relay->threads[i]);
    free(relay);
}

/* A link's two entries have consecutive indexes, so two shares part its directions. */
static void *relay_create(const struct case_spec *spec, const struct link_options *options,
                          const struct link_site *sites, struct error *err)
{
    struct relay *relay = xcalloc(1, sizeof *relay);
    const int count = thread_has_one_cpu() || case_spec_is_light(spec) ? 1 : 2;
    for (; relay->thread_count < count; relay->thread_count++) {
        const struct port_share share = {relay->thread_count, count};
        relay->threads[share.index] = relay_thread_create(spec, options, sites, share, err);
        if (!relay->threads[share.index]) {
            relay_free(relay);
            return NULL;
        }
    }
    return relay;
}

static void relay_start(void *engine, int64_t origin_ns)
{
    struct relay *relay = engine;
    for (int i = 0; i < relay->thread_count; i++)
        relay_thread_start(relay->threads[i], origin_ns);
}

static bool relay_stats(void *engine, uint32_t link, struct link_stats *out, struct error *err)
{
    (void)err;
    const struct relay *relay = engine;
    for (int i = 0; i < relay->thread_count; i++)
        relay_thread_read_stats(relay->threads[i], link, out);
    return true;
}

static bool relay_health(void *engine, struct link_health *out, struct error *err)
{
    (void)err;
    struct relay *relay = engine;
    *out = (struct link_health){0};
    for (int i = 0; i < relay->thread_count; i++)
        relay_thread_add_health(relay->threads[i], out);
    return true;
}

static int64_t relay_cpu_ns(const void *engine, int64_t *node_ns)
{
    const struct relay *relay = engine;
    int64_t own_ns = 0;
    for (int i = 0; i < relay->thread_count; i++)
        own_ns += relay_thread_cpu_ns(relay->threads[i], node_ns);
    return own_ns;
}

static bool relay_can_run(const struct case_spec *spec, struct netlink *scratch, struct error *err)
{
    (void)scratch;
    for (const struct link_spec *link = spec->links; link < spec->links + spec->link_count; link++)
        if (!queue_has_discipline(link->qdisc))
            return fail(err, STATUS_UNSUPPORTED,
                        "the relay has fifo, codel and fq_codel, but link %s asks for %s",
                        link->name, link->qdisc);
    return true;
}

const struct link_engine_ops relay_ops = {
    .name = "relay",
    .can_run = relay_can_run,
    .create = relay_create,
    .free = relay_free,
    .start = relay_start,
    .stats = relay_stats,
    .health = relay_health,
    .cpu_ns = relay_cpu_ns,
};
