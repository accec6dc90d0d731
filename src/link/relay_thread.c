#include "link/relay_thread.h"

#include "base/clock.h"
#include "link/model.h"
#include "link/rt_thread.h"
#include "link/schedule.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The ports hold many times what can come in the longest sleep. */
#define MAX_SLEEP_NS NS_PER_MS
/* Packets that are due closer together than this share a wake-up. */
#define MIN_SLEEP_NS (30 * NS_PER_US)
/* Sending more at once would leave arrivals unread too long. */
#define BATCH_BYTES (512 << 10)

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
    struct link_options options;
    struct packet_pool *pool;
    struct ports *ports;
    struct relay_link *links;
    size_t link_count, node_count;
    struct relay_link **by_index, **by_device; /* NULL for those of others */
    int last_device;

    int64_t min_delay_ns; /* nothing that arrives can be due sooner than this */
    struct spin_timer timer;
    struct rt_thread handle;
    bool started;

    _Atomic int64_t origin_ns, late_max_ns;
    atomic_bool stopping;
    int interrupt_fd;
    struct link_health published;
    int64_t *delivery_cpu_ns; /* for each node; published */
};

static void publish_link(struct relay_link *link)
{
    const struct link_stats *stats = link_model_stats(link->model);
    PUBLISH(link->published.packets, stats->packets);
    PUBLISH(link->published.bytes, stats->bytes);
    PUBLISH(link->published.queue_drops, stats->queue_drops);
    PUBLISH(link->published.loss_drops, stats->loss_drops);
    PUBLISH(link->published.policer_drops, stats->policer_drops);
    PUBLISH(link->published.ecn_marks, stats->ecn_marks);
    PUBLISH(link->published.backlog_bytes, stats->backlog_bytes);
    link->next_ns = link_model_next_ns(link->model);
}

/* Returns the instant up to which no departure can depend on a frame that is still unread. */
static int64_t receive(struct relay_thread *thread, int64_t now_ns, bool *any, bool *more)
{
    struct port_packet arrivals[PORTS_BATCH];
    const size_t count = ports_receive(thread->ports, now_ns, arrivals, more);
    int64_t arrival_ns = now_ns;
    for (const struct port_packet *arrival = arrivals; arrival < arrivals + count; arrival++) {
        struct relay_link *link =
            arrival->device <= thread->last_device ? thread->by_device[arrival->device] : NULL;
        if (!link) {
            packet_release(thread->pool, arrival->packet);
            continue;
        }
        arrival_ns = arrival->packet->time_ns;
        if (!link_model_accept(link->model, arrival->packet, arrival_ns))
            PUBLISH(thread->published.unplanned_drops, thread->published.unplanned_drops + 1);
        publish_link(link);
    }
    *any = count > 0;
    return *more ? MIN(now_ns, arrival_ns + thread->min_delay_ns) : now_ns;
}

static struct relay_link *earliest_link(const struct relay_thread *thread)
{
    struct relay_link *earliest = thread->links;
    for (struct relay_link *link = earliest + 1; link < thread->links + thread->link_count; link++)
        if (link->next_ns < earliest->next_ns)
            earliest = link;
    return earliest;
}

static void record_lateness(struct relay_thread *thread, const struct port_packet *departures,
                            size_t count)
{
    const int64_t now_ns = clock_now_ns();
    int64_t sum_ns = 0;
    int64_t max_ns = 0;
    uint64_t segments = 0;
    for (size_t i = 0; i < count; i++) {
        const struct packet *packet = departures[i].packet;
        uint64_t *alike =
            &thread->published.lateness.counts[lateness_bucket(now_ns - packet->time_ns)];
        PUBLISH(*alike, *alike + packet->segments);
        segments += packet->segments;
        sum_ns += packet->segments * (now_ns - packet->time_ns);
        max_ns = MAX(max_ns, now_ns - packet->time_ns);
    }
    PUBLISH(thread->published.deliveries, thread->published.deliveries + segments);
    PUBLISH(thread->published.late_sum_ns, thread->published.late_sum_ns + sum_ns);
    if (max_ns > thread->late_max_ns)
        thread->late_max_ns = max_ns;
}

static void deliver(struct relay_thread *thread, uint32_t node,
                    const struct port_packet *departures, size_t count)
{
    record_lateness(thread, departures, count);
    const bool timed = thread->options.time_deliveries;
    const int64_t before_ns = timed ? clock_read_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    ports_send(thread->ports, departures, count);
    if (timed)
        PUBLISH(thread->delivery_cpu_ns[node],
                thread->delivery_cpu_ns[node] + clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
    for (size_t i = 0; i < count; i++)
        packet_release(thread->pool, departures[i].packet);
    if (thread->options.references)
        reference_sample(&thread->options.references[node]);
}

/* Sends a batch of what is due: the oldest packets, with one call for each node. */
static void send_due(struct relay_thread *thread, int64_t now_ns)
{
    struct port_packet due[PORTS_BATCH];
    uint32_t nodes[PORTS_BATCH];
    size_t count = 0;
    size_t bytes = 0;
    for (struct relay_link *link; count < PORTS_BATCH && bytes < BATCH_BYTES &&
                                  (link = earliest_link(thread))->next_ns <= now_ns;) {
        struct packet *packet = link_model_take(link->model, now_ns);
        publish_link(link);
        if (packet) {
            bytes += packet->length;
            nodes[count] = link->node;
            due[count++] = (struct port_packet){packet, link->exit_device};
        }
    }
    while (count) {
        const uint32_t node = nodes[0];
        struct port_packet batch[PORTS_BATCH];
        size_t taken = 0;
        for (size_t i = 0; i < count; i++) {
            if (nodes[i] == node) {
                batch[taken++] = due[i];
            } else {
                nodes[i - taken] = nodes[i];
                due[i - taken] = due[i];
            }
        }
        deliver(thread, node, batch, taken);
        count -= taken;
    }
}

/* `known_ns` is when the ports were last found empty, and `active` whether they had held any. */
static void wait_for_work(struct relay_thread *thread, int64_t known_ns, int64_t now_ns,
                          int64_t next_ns, bool active)
{
    const int64_t sleep_ns = MIN(thread->min_delay_ns, MAX_SLEEP_NS);
    if (sleep_ns < MIN_SLEEP_NS)
        ports_wait(thread->ports, next_ns == NEVER ? NEVER : next_ns - now_ns);
    else if (next_ns <= known_ns + sleep_ns)
        spin_timer_sleep(&thread->timer, now_ns, MAX(next_ns, known_ns + MIN_SLEEP_NS));
    else if (active)
        clock_sleep_until(known_ns + sleep_ns / 2);
    else if (next_ns == NEVER)
        ports_wait(thread->ports, NEVER);
    else /* a sleep, which is more exact, finishes the wait */
        ports_wait(thread->ports, next_ns - now_ns - sleep_ns * 3 / 4);
}

static void start_models(struct relay_thread *thread)
{
    const int64_t origin_ns = thread->origin_ns;
    thread->started = origin_ns != NEVER;
    for (size_t i = 0; thread->started && i < thread->link_count; i++)
        link_model_start(thread->links[i].model, origin_ns);
}

static void *relay_thread_main(void *context)
{
    struct relay_thread *thread = context;
    rt_thread_raise_priority("relay");
    while (!thread->stopping) {
        const int64_t woke_ns = clock_now_ns();
        if (!thread->started)
            start_models(thread);
        bool any;
        bool more;
        send_due(thread, receive(thread, woke_ns, &any, &more));
        const int64_t next_ns = earliest_link(thread)->next_ns;
        const int64_t now_ns = clock_now_ns();
        PUBLISH(thread->published.busy_ns, thread->published.busy_ns + now_ns - woke_ns);
        if (!more && next_ns > now_ns)
            wait_for_work(thread, woke_ns, now_ns, next_ns, any);
    }
    ports_free(TAKE(thread->ports));
    return NULL;
}

void relay_thread_stop(struct relay_thread *thread)
{
    if (!atomic_exchange(&thread->stopping, true) && thread->interrupt_fd >= 0)
        eventfd_write(thread->interrupt_fd, 1);
}

void relay_thread_free(struct relay_thread *thread)
{
    relay_thread_stop(thread);
    rt_thread_join(&thread->handle);
    ports_free(thread->ports);
    close_at(&thread->interrupt_fd);
    for (size_t i = 0; i < thread->link_count; i++)
        link_model_free(thread->links[i].model);
    packet_pool_free(thread->pool);
    free(thread->links);
    free(thread->by_index);
    free(thread->by_device);
    free(thread->delivery_cpu_ns);
    free(thread);
}

static void add_links(struct relay_thread *thread, const struct case_spec *spec,
                      const struct link_site *sites, struct ports_options *ports)
{
    for (size_t i = 0; i < spec->link_count; i++)
        thread->last_device = MAX(thread->last_device, sites[i].entry.index);
    thread->links = xcalloc(spec->link_count, sizeof *thread->links);
    thread->by_index = xcalloc(spec->link_count, sizeof(struct relay_link *));
    thread->by_device = xcalloc(thread->last_device + 1, sizeof(struct relay_link *));
    thread->min_delay_ns = NEVER;
    for (uint32_t i = 0; i < spec->link_count; i++) {
        const int entry = sites[i].entry.index;
        if (!entry || entry % ports->share.count != ports->share.index)
            continue;
        struct relay_link *link = &thread->links[thread->link_count++];
        *link = (struct relay_link){
            .model =
                link_model_create(&spec->links[i], link_seed(&thread->options, i), thread->pool),
            .node = spec->links[i].to,
            .exit_device = sites[i].exit.index,
            .next_ns = NEVER,
        };
        thread->by_index[i] = thread->by_device[entry] = link;
        thread->min_delay_ns = MIN(thread->min_delay_ns, schedule_min_delay_ns(&spec->links[i]));
        ports->mtu = MAX(ports->mtu, spec->links[i].mtu);
        ports->offload |= spec->links[i].offload;
    }
}

struct relay_thread *relay_thread_create(const struct case_spec *spec,
                                         const struct link_options *options,
                                         const struct link_site *sites, struct port_share share,
                                         struct error *err)
{
    AUTO(relay_thread) *thread = xcalloc(1, sizeof *thread);
    thread->options = *options;
    thread->origin_ns = NEVER;
    thread->timer = spin_timer_create(options->counted_clock);
    thread->node_count = spec->node_count;
    thread->delivery_cpu_ns = xcalloc(spec->node_count, sizeof *thread->delivery_cpu_ns);
    thread->pool = packet_pool_create((size_t)sysconf(_SC_PHYS_PAGES) / 2 * getpagesize());
    thread->interrupt_fd = eventfd(0, EFD_CLOEXEC);
    if (thread->interrupt_fd < 0)
        return fail_null_errno(err, STATUS_UNSUPPORTED, "cannot make an eventfd");
    struct ports_options ports = {
        .share = share, .rings = options->rings, .interrupt_fd = thread->interrupt_fd};
    add_links(thread, spec, sites, &ports);
    thread->ports = ports_open(&ports, thread->pool, err);
    return thread->ports && rt_thread_start(&thread->handle, relay_thread_main, thread, err)
               ? TAKE(thread)
               : NULL;
}

void relay_thread_start(struct relay_thread *thread, int64_t origin_ns)
{
    thread->origin_ns = origin_ns;
}

void relay_thread_read_stats(const struct relay_thread *thread, uint32_t link,
                             struct link_stats *out)
{
    if (!thread->by_index[link])
        return;
    const struct link_stats *stats = &thread->by_index[link]->published;
    *out = (struct link_stats){
        .packets = OBSERVE(stats->packets),
        .bytes = OBSERVE(stats->bytes),
        .queue_drops = OBSERVE(stats->queue_drops),
        .loss_drops = OBSERVE(stats->loss_drops),
        .policer_drops = OBSERVE(stats->policer_drops),
        .ecn_marks = OBSERVE(stats->ecn_marks),
        .backlog_bytes = OBSERVE(stats->backlog_bytes),
    };
}

void relay_thread_add_health(struct relay_thread *thread, struct link_health *total)
{
    const int64_t late_max_ns = atomic_exchange(&thread->late_max_ns, 0);
    total->unplanned_drops +=
        OBSERVE(thread->published.unplanned_drops) + ports_drops(thread->ports);
    total->deliveries += OBSERVE(thread->published.deliveries);
    total->late_sum_ns += OBSERVE(thread->published.late_sum_ns);
    for (size_t i = 0; i < LATENESS_BUCKETS; i++)
        total->lateness.counts[i] += OBSERVE(thread->published.lateness.counts[i]);
    total->late_max_ns = MAX(total->late_max_ns, late_max_ns);
    total->busy_ns = MAX(total->busy_ns, OBSERVE(thread->published.busy_ns));
}

int64_t relay_thread_cpu_ns(const struct relay_thread *thread, int64_t *node_ns)
{
    int64_t deliveries_ns = 0;
    for (size_t i = 0; thread->options.time_deliveries && i < thread->node_count; i++) {
        const int64_t spent_ns = OBSERVE(thread->delivery_cpu_ns[i]);
        node_ns[i] += spent_ns;
        deliveries_ns += spent_ns;
    }
    return rt_thread_cpu_ns(&thread->handle) - deliveries_ns;
}
