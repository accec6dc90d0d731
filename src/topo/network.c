#include "topo/network.h"

#include "base/clock.h"
#include "link/qdisc.h"
#include "topo/device.h"
#include "topo/fabric.h"

#include <stdlib.h>

struct capacity_reading {
    int64_t time_ns;
    uint64_t bytes;
    double capacity_bytes;
};

struct network {
    const struct case_spec *spec;
    struct link_options options;
    struct fabric fabric;
    const struct link_engine_ops *ops;
    void *engine; /* NULL when every link is a plain wire */
    int64_t origin_ns;
    struct capacity_reading *readings; /* the last of each link */
};

static bool is_emulated(const struct network *network, uint32_t link)
{
    return network->fabric.sites[link].exit.index;
}

static bool create_engine(void *context, struct error *err)
{
    struct network *network = context;
    for (uint32_t link = 0; link < network->spec->link_count; link++) {
        if (is_emulated(network, link)) {
            network->engine =
                network->ops->create(network->spec, &network->options, network->fabric.sites, err);
            return network->engine;
        }
    }
    return true;
}

struct network *network_create(const struct case_spec *spec, const struct link_options *options,
                               struct error *err)
{
    AUTO(network) *network = xcalloc(1, sizeof *network);
    network->spec = spec;
    network->options = *options;
    network->ops = link_engine_ops(options->engine);
    network->origin_ns = NEVER;
    if (!fabric_build(&network->fabric, spec, options, err))
        return NULL;
    const struct namespace *middlebox = network->fabric.relay_netns;
    if (!(middlebox ? namespace_visit(middlebox, create_engine, network, err)
                    : create_engine(network, err)))
        return NULL;
    network->readings = xcalloc(spec->link_count, sizeof *network->readings);
    for (size_t link = 0; link < spec->link_count; link++)
        network->readings[link].time_ns = clock_now_ns();
    return TAKE(network);
}

void network_free(struct network *network)
{
    if (!network)
        return;
    if (network->engine)
        network->ops->free(network->engine);
    fabric_clear(&network->fabric);
    free(network->readings);
    free(network);
}

void network_start(struct network *network, int64_t origin_ns)
{
    network->origin_ns = origin_ns;
    if (network->engine)
        network->ops->start(network->engine, origin_ns);
}

bool network_enter(const struct network *network, uint32_t node, struct error *err)
{
    return namespace_enter(network->fabric.namespaces[node], err);
}

bool network_attach_classifier(struct network *network, uint32_t node, int program_fd,
                               uint16_t class_id, struct error *err)
{
    for (size_t link = 0; link < network->spec->link_count; link++)
        if (network->spec->links[link].from == node &&
            !qdisc_attach_classifier(network->fabric.senders[link], program_fd, class_id, err))
            return false;
    return true;
}

static void add_capacity(struct network *network, uint32_t link, struct link_stats *stats)
{
    struct capacity_reading *last = &network->readings[link];
    const int64_t now_ns = clock_now_ns();
    const int64_t origin_ns = MIN(network->origin_ns, now_ns);
    stats->capacity_bytes =
        last->capacity_bytes +
        schedule_capacity_bytes(&network->spec->links[link], MAX(last->time_ns - origin_ns, 0),
                                now_ns - origin_ns, stats->bytes - last->bytes);
    *last = (struct capacity_reading){now_ns, stats->bytes, stats->capacity_bytes};
}

bool network_link_stats(struct network *network, uint32_t link, struct link_stats *out,
                        struct error *err)
{
    if (is_emulated(network, link)) {
        if (!network->ops->stats(network->engine, link, out, err))
            return false;
        add_capacity(network, link, out);
        return true;
    }
    struct rtnl_link_stats64 device;
    if (!device_read_stats(network->fabric.senders[link], &device, err))
        return false;
    *out = (struct link_stats){.packets = device.tx_packets, .bytes = device.tx_bytes};
    return true;
}

bool network_health(struct network *network, struct link_health *out, struct error *err)
{
    *out = (struct link_health){0};
    if (network->engine && !network->ops->health(network->engine, out, err))
        return false;
    struct device_totals totals = {network->fabric.first_index};
    for (size_t i = 0; i < network->fabric.namespace_count; i++)
        if (!device_add_totals(network->fabric.namespaces[i], &totals, err))
            return false;
    out->unplanned_drops += totals.drops;
    return true;
}

char *network_notes(const struct network *network)
{
    struct blob notes = {0};
    if (network->engine && network->ops->add_notes)
        network->ops->add_notes(network->engine, &notes);
    return notes.data;
}

int64_t network_cpu_ns(const struct network *network, int64_t *node_ns)
{
    return network->engine ? network->ops->cpu_ns(network->engine, node_ns) : 0;
}
