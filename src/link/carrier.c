#include "link/carrier.h"

#include "base/clock.h"
#include "link/model.h"
#include "link/schedule.h"
#include "link/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The ports hold many times what can come in the longest nap. */
#define LONGEST_NAP_NS NS_PER_MS
/* Packets that are due closer together than this share a wake-up. */
#define SHORTEST_NAP_NS (30 * NS_PER_US)
/* Sending more at once would leave arrivals unread too long. */
#define BATCH_BYTES (512 << 10)

#define PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define OBSERVE(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

struct lane {
    struct link_model *model;
    uint32_t node; /* that it delivers to */
    int exit_device;
    int64_t next_ns;
    struct link_stats published;
};

struct carrier {
    struct link_options options;
    struct packet_pool *pool;
    struct ports *ports;
    struct lane *lanes;
    size_t lane_count, node_count;
    struct lane **lane_by_link, **lane_by_device; /* NULL for those of others */
    int last_device;

    int64_t least_delay_ns; /* nothing that arrives can be due sooner than this */
    struct alarm alarm;
    struct timely_thread thread;
    bool started;

    _Atomic int64_t origin_ns, late_max_ns;
    atomic_bool stopping;
    int interrupt_fd;
    struct link_health published;
    int64_t *delivery_cpu_ns; /* for each node; published */
};

static void publish_lane(struct lane *lane)
{
    const struct link_stats *stats = link_model_stats(lane->model);
    PUBLISH(lane->published.packets, stats->packets);
    PUBLISH(lane->published.bytes, stats->bytes);
    PUBLISH(lane->published.queue_drops, stats->queue_drops);
    PUBLISH(lane->published.loss_drops, stats->loss_drops);
    PUBLISH(lane->published.policer_drops, stats->policer_drops);
    PUBLISH(lane->published.ecn_marks, stats->ecn_marks);
    PUBLISH(lane->published.backlog_bytes, stats->backlog_bytes);
    lane->next_ns = link_model_next_ns(lane->model);
}

/* Returns the instant up to which no departure can depend on a frame that is still unread. */
static int64_t receive(struct carrier *carrier, int64_t now_ns, bool *any, bool *more)
{
    struct transit arrivals[PORTS_BATCH];
    const size_t count = ports_receive(carrier->ports, now_ns, arrivals, more);
    int64_t arrival_ns = now_ns;
    for (const struct transit *arrival = arrivals; arrival < arrivals + count; arrival++) {
        struct lane *lane = arrival->device <= carrier->last_device
                                ? carrier->lane_by_device[arrival->device]
                                : NULL;
        if (!lane) {
            packet_release(carrier->pool, arrival->packet);
            continue;
        }
        arrival_ns = arrival->packet->time_ns;
        if (!link_model_accept(lane->model, arrival->packet, arrival_ns))
            PUBLISH(carrier->published.unplanned_drops, carrier->published.unplanned_drops + 1);
        publish_lane(lane);
    }
    *any = count > 0;
    return *more ? MIN(now_ns, arrival_ns + carrier->least_delay_ns) : now_ns;
}

static struct lane *earliest_lane(const struct carrier *carrier)
{
    struct lane *earliest = carrier->lanes;
    for (struct lane *lane = earliest + 1; lane < carrier->lanes + carrier->lane_count; lane++)
        if (lane->next_ns < earliest->next_ns)
            earliest = lane;
    return earliest;
}

static void record_lateness(struct carrier *carrier, const struct transit *departures, size_t count)
{
    const int64_t now_ns = clock_now_ns();
    int64_t sum_ns = 0;
    int64_t max_ns = 0;
    uint64_t segments = 0;
    for (size_t i = 0; i < count; i++) {
        const struct packet *packet = departures[i].packet;
        uint64_t *alike =
            &carrier->published.lateness.counts[lateness_bucket(now_ns - packet->time_ns)];
        PUBLISH(*alike, *alike + packet->segments);
        segments += packet->segments;
        sum_ns += packet->segments * (now_ns - packet->time_ns);
        max_ns = MAX(max_ns, now_ns - packet->time_ns);
    }
    PUBLISH(carrier->published.deliveries, carrier->published.deliveries + segments);
    PUBLISH(carrier->published.late_sum_ns, carrier->published.late_sum_ns + sum_ns);
    if (max_ns > carrier->late_max_ns)
        carrier->late_max_ns = max_ns;
}

static void deliver(struct carrier *carrier, uint32_t node, const struct transit *departures,
                    size_t count)
{
    record_lateness(carrier, departures, count);
    const bool timed = carrier->options.time_deliveries;
    const int64_t before_ns = timed ? clock_read_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    ports_send(carrier->ports, departures, count);
    if (timed)
        PUBLISH(carrier->delivery_cpu_ns[node], carrier->delivery_cpu_ns[node] +
                                                    clock_read_ns(CLOCK_THREAD_CPUTIME_ID) -
                                                    before_ns);
    for (size_t i = 0; i < count; i++)
        packet_release(carrier->pool, departures[i].packet);
    if (carrier->options.references)
        reference_sample(&carrier->options.references[node]);
}

/* Sends a batch of what is due: the oldest packets, with one call for each node. */
static void send_due(struct carrier *carrier, int64_t now_ns)
{
    struct transit due[PORTS_BATCH];
    uint32_t nodes[PORTS_BATCH];
    size_t count = 0;
    size_t bytes = 0;
    for (struct lane *lane; count < PORTS_BATCH && bytes < BATCH_BYTES &&
                            (lane = earliest_lane(carrier))->next_ns <= now_ns;) {
        struct packet *packet = link_model_take(lane->model, now_ns);
        publish_lane(lane);
        if (packet) {
            bytes += packet->length;
            nodes[count] = lane->node;
            due[count++] = (struct transit){packet, lane->exit_device};
        }
    }
    while (count) {
        const uint32_t node = nodes[0];
        struct transit batch[PORTS_BATCH];
        size_t taken = 0;
        for (size_t i = 0; i < count; i++) {
            if (nodes[i] == node) {
                batch[taken++] = due[i];
            } else {
                nodes[i - taken] = nodes[i];
                due[i - taken] = due[i];
            }
        }
        deliver(carrier, node, batch, taken);
        count -= taken;
    }
}

/* `known_ns` is when the ports were last found empty, and `active` whether they had held any. */
static void rest(struct carrier *carrier, int64_t known_ns, int64_t now_ns, int64_t next_ns,
                 bool active)
{
    const int64_t nap_ns = MIN(carrier->least_delay_ns, LONGEST_NAP_NS);
    if (nap_ns < SHORTEST_NAP_NS)
        ports_wait(carrier->ports, next_ns == NEVER ? NEVER : next_ns - now_ns);
    else if (next_ns <= known_ns + nap_ns)
        alarm_sleep(&carrier->alarm, now_ns, MAX(next_ns, known_ns + SHORTEST_NAP_NS));
    else if (active)
        clock_sleep_until(known_ns + nap_ns / 2);
    else if (next_ns == NEVER)
        ports_wait(carrier->ports, NEVER);
    else /* a nap, which is more exact, finishes the wait */
        ports_wait(carrier->ports, next_ns - now_ns - nap_ns * 3 / 4);
}

static void start_models(struct carrier *carrier)
{
    const int64_t origin_ns = carrier->origin_ns;
    carrier->started = origin_ns != NEVER;
    for (size_t i = 0; carrier->started && i < carrier->lane_count; i++)
        link_model_start(carrier->lanes[i].model, origin_ns);
}

static void *carrier_main(void *context)
{
    struct carrier *carrier = context;
    timely_thread_hasten("relay");
    while (!carrier->stopping) {
        const int64_t woke_ns = clock_now_ns();
        if (!carrier->started)
            start_models(carrier);
        bool any;
        bool more;
        send_due(carrier, receive(carrier, woke_ns, &any, &more));
        const int64_t next_ns = earliest_lane(carrier)->next_ns;
        const int64_t now_ns = clock_now_ns();
        PUBLISH(carrier->published.busy_ns, carrier->published.busy_ns + now_ns - woke_ns);
        if (!more && next_ns > now_ns)
            rest(carrier, woke_ns, now_ns, next_ns, any);
    }
    ports_free(TAKE(carrier->ports));
    return NULL;
}

void carrier_stop(struct carrier *carrier)
{
    if (!atomic_exchange(&carrier->stopping, true) && carrier->interrupt_fd >= 0)
        eventfd_write(carrier->interrupt_fd, 1);
}

void carrier_free(struct carrier *carrier)
{
    carrier_stop(carrier);
    timely_thread_join(&carrier->thread);
    ports_free(carrier->ports);
    close_at(&carrier->interrupt_fd);
    for (size_t i = 0; i < carrier->lane_count; i++)
        link_model_free(carrier->lanes[i].model);
    packet_pool_free(carrier->pool);
    free(carrier->lanes);
    free(carrier->lane_by_link);
    free(carrier->lane_by_device);
    free(carrier->delivery_cpu_ns);
    free(carrier);
}

static void add_lanes(struct carrier *carrier, const struct case_spec *spec,
                      const struct link_site *sites, struct ports_options *ports)
{
    for (size_t i = 0; i < spec->link_count; i++)
        carrier->last_device = MAX(carrier->last_device, sites[i].entry.index);
    carrier->lanes = xcalloc(spec->link_count, sizeof *carrier->lanes);
    carrier->lane_by_link = xcalloc(spec->link_count, sizeof(struct lane *));
    carrier->lane_by_device = xcalloc(carrier->last_device + 1, sizeof(struct lane *));
    carrier->least_delay_ns = NEVER;
    for (uint32_t i = 0; i < spec->link_count; i++) {
        const struct link_spec *link = &spec->links[i];
        const int entry = sites[i].entry.index;
        if (!entry || entry % ports->share.count != ports->share.index)
            continue;
        struct lane *lane = &carrier->lanes[carrier->lane_count++];
        *lane = (struct lane){
            .model = link_model_create(link, link_seed(&carrier->options, i), carrier->pool),
            .node = link->to,
            .exit_device = sites[i].exit.index,
            .next_ns = NEVER,
        };
        carrier->lane_by_link[i] = carrier->lane_by_device[entry] = lane;
        carrier->least_delay_ns = MIN(carrier->least_delay_ns, schedule_least_delay_ns(link));
        ports->mtu = MAX(ports->mtu, link->mtu);
        ports->offload |= link->offload;
    }
}

struct carrier *carrier_create(const struct case_spec *spec, const struct link_options *options,
                               const struct link_site *sites, struct port_share share,
                               struct error *err)
{
    AUTO(carrier) *carrier = xcalloc(1, sizeof *carrier);
    carrier->options = *options;
    carrier->origin_ns = NEVER;
    carrier->alarm = alarm_create(options->counted_clock);
    carrier->node_count = spec->node_count;
    carrier->delivery_cpu_ns = xcalloc(spec->node_count, sizeof *carrier->delivery_cpu_ns);
    carrier->pool = packet_pool_create((size_t)sysconf(_SC_PHYS_PAGES) / 2 * getpagesize());
    carrier->interrupt_fd = eventfd(0, EFD_CLOEXEC);
    if (carrier->interrupt_fd < 0) {
        error_set_errno(err, STATUS_UNSUPPORTED, "cannot make an eventfd");
        return NULL;
    }
    struct ports_options ports = {
        .share = share, .rings = options->rings, .interrupt_fd = carrier->interrupt_fd};
    add_lanes(carrier, spec, sites, &ports);
    carrier->ports = ports_open(&ports, carrier->pool, err);
    return carrier->ports && timely_thread_start(&carrier->thread, carrier_main, carrier, err)
               ? TAKE(carrier)
               : NULL;
}

void carrier_start(struct carrier *carrier, int64_t origin_ns)
{
    carrier->origin_ns = origin_ns;
}

void carrier_read_stats(const struct carrier *carrier, uint32_t link, struct link_stats *out)
{
    if (!carrier->lane_by_link[link])
        return;
    const struct link_stats *stats = &carrier->lane_by_link[link]->published;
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

void carrier_add_health(struct carrier *carrier, struct link_health *total)
{
    const int64_t late_max_ns = atomic_exchange(&carrier->late_max_ns, 0);
    total->unplanned_drops +=
        OBSERVE(carrier->published.unplanned_drops) + ports_drops(carrier->ports);
    total->deliveries += OBSERVE(carrier->published.deliveries);
    total->late_sum_ns += OBSERVE(carrier->published.late_sum_ns);
    for (size_t i = 0; i < LATENESS_BUCKETS; i++)
        total->lateness.counts[i] += OBSERVE(carrier->published.lateness.counts[i]);
    total->late_max_ns = MAX(total->late_max_ns, late_max_ns);
    total->busy_ns = MAX(total->busy_ns, OBSERVE(carrier->published.busy_ns));
}

int64_t carrier_cpu_ns(const struct carrier *carrier, int64_t *node_ns)
{
    int64_t deliveries_ns = 0;
    for (size_t i = 0; carrier->options.time_deliveries && i < carrier->node_count; i++) {
        const int64_t spent_ns = OBSERVE(carrier->delivery_cpu_ns[i]);
        node_ns[i] += spent_ns;
        deliveries_ns += spent_ns;
    }
    return timely_thread_cpu_ns(&carrier->thread) - deliveries_ns;
}
