#include "link/relay_thread.h"

#include "base/clock.h"

/* The ports hold many times what can come in the longest sleep. */
#define MAX_SLEEP_NS NS_PER_MS
/* Packets that are due closer together than this share a wake-up. */
#define MIN_SLEEP_NS (30 * NS_PER_US)
/* Sending more at once would leave arrivals unread too long. */
#define BATCH_BYTES (512 << 10)

static void publish_link(struct relay_link *link)
{
    const struct link_stats *stats = link_model_stats(link->model);
    PUBLISH(link->published.packets, stats->packets);
    PUBLISH(link->published.bytes, stats->bytes);
    PUBLISH(link->published.queue_drops, stats->queue_drops);
    PUBLISH(link->published.loss_drops, stats->loss_drops);
    PUBLISH(link->published.policer_drops, stats->policer_drops);
    PUBLISH(link->published.oversize_drops, stats->oversize_drops);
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

void *relay_thread_main(void *context)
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
    ports_close(thread->ports);
    return NULL;
}
