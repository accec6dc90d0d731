#include "base/clock.h"
#include "scenario/resolve.h"
#include "scenario/sysctl.h"

#include <stdio.h>
#include <string.h>

#define LEAST_DATAGRAM_BYTES 16 /* each carries its number and its time */
#define WRITE_BYTES (128 << 10)
/* At tens of gigabits, shorter writes spend much of their time waking the receiver. */
#define OFFLOADED_WRITE_BYTES (512 << 10)
#define UDP_HEADER_BYTES 8
#define TCP_HEADER_BYTES 20
#define UNSET (-1)

/* One entry of `flows`, on its way to becoming one flow or many. */
struct flow_entry {
    const char *where;
    struct flow_keys keys;
    struct host_group from, to;
};

static bool refuse_unused(const struct key *key, enum flow_type type, const char *where,
                          struct error *err)
{
    if (key->users & (USED_BY(type) | AT_RECEIVER(USED_BY(type))))
        return fail(err, STATUS_USAGE,
                    "%s.%s: this end of a flow of type %s would ignore it; it belongs to the %s",
                    where, key->name, workload_traits[type].name,
                    key->users & USED_BY(type) ? "sender" : "receiver");
    AUTO_FREE char *types = NULL;
    for (enum flow_type other = 0; other < FLOW_TYPE_COUNT; other++)
        if (key->users & (USED_BY(other) | AT_RECEIVER(USED_BY(other))))
            text_append(&types, ", ", "%s", workload_traits[other].name);
    return fail(err, STATUS_USAGE, "%s.%s: a flow of type %s would ignore it; it is for %s", where,
                key->name, workload_traits[type].name, types);
}

/* A key at its default passes, so that an effective scenario still takes another type. */
static bool check_all_used(const struct section *section, const json_t *object, enum flow_type type,
                           unsigned user, const char *where, struct error *err)
{
    JSON_EACH (name, value, object) {
        const struct key *key = key_find(section, name);
        if (key->users && !(key->users & user) && key_is_changed(section, object, name))
            return refuse_unused(key, type, where, err);
        AUTO_FREE char *inside = key_join(where, name);
        if (key->section &&
            !check_all_used(key->section, value, type,
                            key->traits & KEY_RECEIVER ? AT_RECEIVER(user) : user, inside, err))
            return false;
    }
    return true;
}

/* As "KEY: why", or NULL. */
static const char *fault_of_end(const struct flow_spec *flow, const struct end_spec *end)
{
    if (end->sendfile && end->zerocopy)
        return "sendfile: cannot be used with zerocopy, which is another way to write";
    if (end->splice + end->mmap + end->discard > 1)
        return "splice: splice, mmap and discard are three ways to read; choose one";
    if (end->discard && flow->verify)
        return "discard: leaves nothing for verify to check; remove one of them";
    return end->keepalive_ns % NS_PER_S ? "keepalive: the kernel takes whole seconds" : NULL;
}

static bool check_type(struct flow_entry *entry, struct error *err)
{
    struct flow_spec *flow = &entry->keys.spec;
    const char *fault = flow_traits(flow)->resolve ? flow_traits(flow)->resolve(flow) : NULL;
    if (fault)
        return fail(err, STATUS_USAGE, "%s.%s", entry->where, fault);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if ((fault = fault_of_end(flow, side == SIDE_SENDER ? &flow->sender : &flow->receiver)))
            return fail(err, STATUS_USAGE, "%s.%s.%s", entry->where,
                        side == SIDE_SENDER ? "sender" : "receiver", fault);
    const struct flow_keys *keys = &entry->keys;
    if (flow->reset && !flow->reconnect)
        fault = "reset: ends each connection of a flow with \"reconnect\"; add that";
    else if (flow->client_closes && (!flow->reconnect || flow->reset))
        fault = "client_closes: is for a flow with \"reconnect\", and without \"reset\"";
    else if (flow->window_bytes && flow->rate_bps)
        fault = "window: limits the program as \"rate\" does, so give only one of the two";
    else if (flow->loopback && keys->to)
        fault = "to: a flow on loopback has both its ends on the host \"from\"";
    else if (keys->think_ns != UNSET && flow->sender.think_ns != UNSET)
        fault = "think: is short for sender.think, so give only one of the two";
    else if (flow_is_sized(flow) && flow->stop_ns != NEVER)
        fault = "stop: a sized flow ends when it is done; to bound its time, use \"timeout\"";
    else if (keys->stagger_ns && !keys->count && !entry->from.name && !entry->to.name)
        fault = "stagger: does nothing for one flow; give a \"count\", or use \"start\"";
    flow->sender.think_ns = MAX(MAX(flow->sender.think_ns, keys->think_ns), 0);
    return !fault || fail(err, STATUS_USAGE, "%s.%s", entry->where, fault);
}

/* Where there are just two hosts, an end that is left out is the other one. */
static bool find_ends(const struct resolver *resolver, struct flow_entry *entry, struct error *err)
{
    static const char *const keys[] = {"from", "to"};
    struct host_group *const ends[] = {&entry->from, &entry->to};
    const struct case_spec *spec = resolver->spec;
    uint32_t first_host = 0;
    while (first_host < spec->node_count && spec->nodes[first_host].router)
        first_host++;
    for (int i = 0; i < (entry->keys.spec.loopback ? 1 : 2); i++) {
        const char *name = i ? entry->keys.to : entry->keys.from;
        if (name && !resolve_hosts_named(resolver, name, ends[i], err))
            return fail_in(err, "%s.%s", entry->where, keys[i]);
        if (!name && spec->node_count - first_host != 2)
            return fail(err, STATUS_USAGE, "%s: needs \"%s\", since the topology has %zu hosts",
                        entry->where, keys[i], spec->node_count - first_host);
    }
    for (int i = 0; i < 2; i++) {
        const bool first_taken = ends[!i]->count && ends[!i]->first == first_host;
        if (!ends[i]->count)
            *ends[i] = (struct host_group){NULL, first_host + first_taken, 1};
    }
    if (entry->keys.spec.loopback)
        entry->to = entry->from;
    if (entry->from.name && entry->to.name && entry->from.count != entry->to.count)
        return fail(err, STATUS_USAGE,
                    "%s: two groups pair off, but \"%s\" has %u members and \"%s\" has %u",
                    entry->where, entry->from.name, entry->from.count, entry->to.name,
                    entry->to.count);
    return true;
}

/* A host takes what its peer's MSS allows. A link that cannot carry that would tell neither. */
static bool check_host_mtus(const struct resolver *resolver, const struct flow_spec *flow,
                            struct error *err)
{
    const struct case_spec *spec = resolver->spec;
    uint32_t own[SIDE_COUNT], carried[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const uint32_t node = flow_node(flow, side);
        carried[side] =
            spec->links[routes_next_link(resolver->routes, node, flow_node(flow, !side))].mtu;
        own[side] = spec->nodes[node].mtu ?: carried[side];
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (MIN(own[0], own[1]) > carried[side])
            return fail(err, STATUS_USAGE,
                        "hosts.%s.mtu: both ends of \"%s\" would send more than its link carries, "
                        "%u; raise the link's mtu",
                        spec->nodes[flow_node(flow, side)].name, flow->name, carried[side]);
    return true;
}

static bool fit_to_route(const struct resolver *resolver, struct flow_spec *flow, const char *where,
                         struct error *err)
{
    const struct case_spec *spec = resolver->spec;
    const char *from = spec->nodes[flow->from].name;
    flow->receiver.write_bytes = WRITE_BYTES;
    if (flow->loopback) {
        flow->sender.write_bytes = flow->sender.write_bytes ?: WRITE_BYTES;
        return true;
    }
    if (flow->from == flow->to)
        return fail(
            err, STATUS_USAGE,
            "%s: runs from \"%s\" to itself; for that, give \"loopback\": true and no \"to\"",
            where, from);
    const uint32_t first_link = routes_next_link(resolver->routes, flow->from, flow->to);
    if (first_link == NO_LINK)
        return fail(err, STATUS_USAGE,
                    "%s: no way leads from \"%s\" to \"%s\"; only the nodes in topology.routers "
                    "forward, and a link's end that is spelt otherwise is a new host",
                    where, from, spec->nodes[flow->to].name);
    const bool fast =
        flow_traits(flow)->stream && !flow_traits(flow)->program && spec->links[first_link].offload;
    flow->sender.write_bytes = flow->sender.write_bytes
                                   ?: fast ? OFFLOADED_WRITE_BYTES
                                           : WRITE_BYTES;
    if (!check_host_mtus(resolver, flow, err))
        return false;
    const uint32_t room =
        routes_summarize(resolver->routes, flow->from, flow->to).mtu - (spec->ipv6 ? 40 : 20);
    if (MAX(flow->sender.mss_bytes, flow->receiver.mss_bytes) > room - TCP_HEADER_BYTES)
        return fail(err, STATUS_USAGE, "%s.%s.mss: the MTU allows %u at most", where,
                    flow->sender.mss_bytes > flow->receiver.mss_bytes ? "sender" : "receiver",
                    room - TCP_HEADER_BYTES);
    if (flow_is_tcp(flow))
        return true;
    if (!flow->bytes)
        flow->bytes = room - UDP_HEADER_BYTES;
    if (flow->bytes < LEAST_DATAGRAM_BYTES || flow->bytes > room - UDP_HEADER_BYTES)
        return fail(err, STATUS_USAGE, "%s.bytes: is each datagram's payload, from %d to %u here",
                    where, LEAST_DATAGRAM_BYTES, room - UDP_HEADER_BYTES);
    return true;
}

static void follow_host_cc(char cc[static CC_NAME_SIZE], const struct node_spec *host)
{
    for (size_t i = 0; i < host->sysctl_count; i++)
        if (strcmp(host->sysctls[i].name, SYSCTL_CONGESTION_CONTROL) == 0)
            snprintf(cc, CC_NAME_SIZE, "%s", host->sysctls[i].value);
}

/* Adds a flow for each member of the entry's group, `count` times over. */
static bool add_flows(const struct resolver *resolver, const struct flow_entry *entry,
                      struct error *err)
{
    struct case_spec *spec = resolver->spec;
    const size_t copies = entry->keys.count ?: 1;
    const size_t total = copies * MAX(entry->from.count, entry->to.count);
    if (spec->flow_count + total > MAX_FLOWS)
        return fail(err, STATUS_USAGE, "%s: more flows than the limit of %d", entry->where,
                    MAX_FLOWS);
    spec->flows = xreallocarray(spec->flows, spec->flow_count + total, sizeof *spec->flows);
    for (size_t i = 0; i < total; i++) {
        struct flow_spec *flow = &spec->flows[spec->flow_count++];
        *flow = entry->keys.spec;
        flow->from = entry->from.first + (entry->from.name ? i / copies : 0);
        flow->to = entry->to.first + (entry->to.name ? i / copies : 0);
        flow->start_ns += (int64_t)i * entry->keys.stagger_ns;
        snprintf(flow->name, sizeof flow->name, total > 1 ? "%s.%zu" : "%s", entry->keys.spec.group,
                 i + 1);
        memcpy(flow->receiver_cc, flow->cc, sizeof flow->cc);
        if (!entry->keys.cc) {
            follow_host_cc(flow->cc, &spec->nodes[flow->from]);
            follow_host_cc(
                flow->receiver_cc,
                &spec->nodes[flow_traits(flow)->request_response ? flow->to : flow->from]);
        }
        for (enum side side = 0; flow->fastopen && side < SIDE_COUNT; side++)
            resolve_default_sysctl(resolver, flow_node(flow, side), SYSCTL_FASTOPEN, "3");
        if (flow->start_ns >= flow->stop_ns)
            return fail(err, STATUS_USAGE, "%s.stop: is not after the start of \"%s\", at %s",
                        entry->where, flow->name, format_seconds(seconds_of(flow->start_ns)).text);
        if (!fit_to_route(resolver, flow, entry->where, err))
            return false;
    }
    return true;
}

/* `taken` holds the names so far, of flows and of their groups. */
static bool claim_names(const struct case_spec *spec, size_t first, struct map **taken,
                        const char *where, struct error *err)
{
    const bool group = spec->flow_count - first > 1;
    for (size_t i = first; i < spec->flow_count + group; i++) {
        const char *name = i < spec->flow_count ? spec->flows[i].name : spec->flows[first].group;
        if (!map_add(taken, name))
            return fail(err, STATUS_USAGE, "%s.name: another flow is called \"%s\"", where, name);
    }
    return true;
}

bool resolve_flows(const struct resolver *resolver, struct error *err)
{
    const json_t *flows = resolver->keys.flows;
    AUTO(map) *taken = NULL;
    if (flows && json_array_size(flows) == 0)
        return fail(err, STATUS_USAGE, "flows: is empty; leave it out for one bulk flow");
    for (size_t i = 0; i < MAX(json_array_size(flows), 1); i++) {
        AUTO_FREE char *where = xasprintf("flows.%zu", i);
        const json_t *object = json_array_get(flows, i);
        struct flow_entry entry = {
            where,
            {{.entry = (uint32_t)i, .stop_ns = NEVER, .sender.think_ns = UNSET},
             .think_ns = UNSET}};
        struct flow_spec *flow = &entry.keys.spec;
        snprintf(flow->group, sizeof flow->group, "flow%zu", i);
        key_store(&section_flow, object, &entry.keys);
        const size_t first = resolver->spec->flow_count;
        if (!check_all_used(&section_flow, object, flow->type, USED_BY(flow->type), where, err) ||
            !find_ends(resolver, &entry, err) || !check_type(&entry, err) ||
            !add_flows(resolver, &entry, err) ||
            !claim_names(resolver->spec, first, &taken, where, err))
            return false;
    }
    return true;
}
