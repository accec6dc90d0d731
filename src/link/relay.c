/*
 * The engine in user space. The receiving node's stack runs in the thread that delivers to it, so
 * with a second CPU each direction has a thread of its own. A light case has one all the same: what
 * two threads cost depends on whether the scheduler puts them on one CPU, which nothing corrects.
 */
#include "base/clock.h"
#include "link/ops.h"
#include "link/queue.h"
#include "link/relay_thread.h"
#include "link/schedule.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct relay {
    const struct case_spec *spec;
    int interrupt_fd;
    struct relay_thread *threads[2];
    int thread_count;
    const struct relay_link *links[]; /* as in `spec`; NULL for a plain wire */
};

/* The kernel is slow to close a packet socket, so the threads all close their own at once. */
static void relay_free(void *engine)
{
    struct relay *relay = engine;
    for (int i = 0; i < relay->thread_count; i++)
        relay->threads[i]->stopping = true;
    eventfd_write(relay->interrupt_fd, 1);
    for (int i = 0; i < relay->thread_count; i++) {
        struct relay_thread *thread = relay->threads[i];
        rt_thread_join(&thread->handle);
        if (thread->ports)
            ports_close(thread->ports);
        arena_free(thread->arena);
    }
    close(relay->interrupt_fd);
    free(relay);
}

/* Gives the thread the links whose entry is in the share of `ports`, and fits those to them. */
static void add_links(struct relay *relay, struct relay_thread *thread,
                      const struct link_site *sites, struct ports_options *ports)
{
    const struct case_spec *spec = relay->spec;
    struct arena *arena = thread->arena;
    for (size_t i = 0; i < spec->link_count; i++)
        thread->last_device = MAX(thread->last_device, sites[i].entry.index);
    thread->links = arena_alloc(arena, spec->link_count, sizeof *thread->links);
    thread->by_device = arena_alloc(arena, thread->last_device + 1, sizeof(struct relay_link *));
    for (uint32_t i = 0; i < spec->link_count; i++) {
        const struct link_spec *link = &spec->links[i];
        const int entry = sites[i].entry.index;
        if (!entry || entry % ports->share.count != ports->share.index)
            continue;
        relay->links[i] = thread->by_device[entry] = &thread->links[thread->link_count];
        thread->links[thread->link_count++] = (struct relay_link){
            .model = link_model_create(arena, link, link_seed(&thread->options, i), thread->pool),
            .node = link->to,
            .exit_device = sites[i].exit.index,
            .next_ns = NEVER,
        };
        thread->min_delay_ns = MIN(thread->min_delay_ns, schedule_min_delay_ns(link));
        ports->mtu = MAX(ports->mtu, link->mtu);
        ports->offload |= link->offload;
    }
}

static bool add_thread(struct relay *relay, const struct link_options *options,
                       const struct link_site *sites, struct port_share share, struct error *err)
{
    struct arena *arena = arena_new();
    struct relay_thread *thread = arena_alloc(arena, 1, sizeof *thread);
    relay->threads[relay->thread_count++] = thread;
    *thread = (struct relay_thread){
        .arena = arena,
        .options = *options,
        .pool = packet_pool_create(arena, (size_t)sysconf(_SC_PHYS_PAGES) / 2 * getpagesize()),
        .min_delay_ns = NEVER,
        .timer = spin_timer_create(options->counted_clock),
        .origin_ns = NEVER,
        .delivery_cpu_ns = arena_alloc(arena, relay->spec->node_count, sizeof(int64_t)),
    };
    struct ports_options ports = {share, relay->interrupt_fd, .rings = options->rings};
    add_links(relay, thread, sites, &ports);
    thread->ports = ports_open(arena, &ports, thread->pool, err);
    return thread->ports && rt_thread_start(&thread->handle, relay_thread_main, thread, err);
}

/* A link's two entries have consecutive indexes, so two shares part its directions. */
static void *relay_create(const struct case_spec *spec, const struct link_options *options,
                          const struct link_site *sites, struct error *err)
{
    const int interrupt_fd = eventfd(0, EFD_CLOEXEC);
    if (interrupt_fd < 0)
        return fail_null_errno(err, STATUS_UNSUPPORTED, "cannot make an eventfd");
    struct relay *relay =
        xcalloc(1, sizeof *relay + spec->link_count * sizeof(struct relay_link *));
    *relay = (struct relay){spec, interrupt_fd};
    const int count = thread_has_one_cpu() || case_spec_is_light(spec) ? 1 : 2;
    for (int i = 0; i < count; i++) {
        if (!add_thread(relay, options, sites, (struct port_share){i, count}, err)) {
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
        relay->threads[i]->origin_ns = origin_ns;
}

static bool relay_stats(void *engine, uint32_t link, struct link_stats *out, struct error *err)
{
    (void)err;
    const struct link_stats *stats = &((struct relay *)engine)->links[link]->published;
    *out = (struct link_stats){
        .packets = OBSERVE(stats->packets),
        .bytes = OBSERVE(stats->bytes),
        .queue_drops = OBSERVE(stats->queue_drops),
        .loss_drops = OBSERVE(stats->loss_drops),
        .oversize_drops = OBSERVE(stats->oversize_drops),
        .policer_drops = OBSERVE(stats->policer_drops),
        .ecn_marks = OBSERVE(stats->ecn_marks),
        .backlog_bytes = OBSERVE(stats->backlog_bytes),
    };
    return true;
}

static bool relay_health(void *engine, struct link_health *out, struct error *err)
{
    (void)err;
    struct relay *relay = engine;
    for (int t = 0; t < relay->thread_count; t++) {
        struct relay_thread *thread = relay->threads[t];
        const int64_t late_max_ns = atomic_exchange(&thread->late_max_ns, 0);
        out->unplanned_drops +=
            OBSERVE(thread->published.unplanned_drops) + ports_drops(thread->ports);
        out->deliveries += OBSERVE(thread->published.deliveries);
        out->late_sum_ns += OBSERVE(thread->published.late_sum_ns);
        for (size_t i = 0; i < LATENESS_BUCKETS; i++)
            out->lateness.counts[i] += OBSERVE(thread->published.lateness.counts[i]);
        out->late_max_ns = MAX(out->late_max_ns, late_max_ns);
        out->busy_ns = MAX(out->busy_ns, OBSERVE(thread->published.busy_ns));
    }
    return true;
}

static int64_t relay_cpu_ns(const void *engine, int64_t *node_ns)
{
    const struct relay *relay = engine;
    int64_t own_ns = 0;
    for (int t = 0; t < relay->thread_count; t++) {
        const struct relay_thread *thread = relay->threads[t];
        for (size_t i = 0; thread->options.time_deliveries && i < relay->spec->node_count; i++) {
            const int64_t spent_ns = OBSERVE(thread->delivery_cpu_ns[i]);
            node_ns[i] += spent_ns;
            own_ns -= spent_ns;
        }
        own_ns += rt_thread_cpu_ns(&thread->handle);
    }
    return own_ns;
}

static bool relay_can_run(const struct case_spec *spec, struct netns *scratch, struct error *err)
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
    .can_run = relay_can_run,
    .create = relay_create,
    .free = relay_free,
    .start = relay_start,
    .stats = relay_stats,
    .health = relay_health,
    .cpu_ns = relay_cpu_ns,
};
