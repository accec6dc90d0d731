#include "scenario/case.h"

#include "base/clock.h"
#include "scenario/resolve.h"

#include <string.h>

#define LIGHT_RATE_BPS 100000000
/* One way. With a longer one, a kernel whose cost grows with the window could run out of CPU. */
#define LIGHT_DELAY_NS 10000000

#define TRACE_PACKET_BITS (1500 * 8)
#define IPV6_LEAST_MTU 1280
/* Slow start doubles the window each round trip, or each second one where ACKs are delayed. */
#define WARMUP_ROUND_TRIPS 30

static size_t steps_begun(const struct link_spec *link, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = link->step_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (link->steps[middle].at_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct link_state schedule_state(const struct link_spec *link, int64_t time_ns)
{
    const int64_t period_ns = link->step_count ? link->step_period_ns : 0;
    const int64_t base_ns = period_ns && time_ns > 0 ? time_ns - time_ns % period_ns : 0;
    const size_t begun = steps_begun(link, time_ns - base_ns);
    int64_t until_ns = period_ns ? base_ns + period_ns : NEVER;
    if (begun < link->step_count)
        until_ns = MIN(until_ns, base_ns + link->steps[begun].at_ns);
    if (begun == 0)
        return (struct link_state){link->rate_bps, link->delay_ns, link->loss, until_ns};
    const struct link_step *step = &link->steps[begun - 1];
    return (struct link_state){step->rate_bps, step->delay_ns, step->loss, until_ns};
}

bool link_spec_is_shaped(const struct link_spec *link)
{
    return link->rate_bps || link->trace_count;
}

double link_spec_mean_rate_bps(const struct link_spec *link)
{
    if (link->trace_count == 0)
        return link->rate_bps;
    return 1e3 * TRACE_PACKET_BITS * link->trace_count / link->trace_ms[link->trace_count - 1];
}

bool link_spec_rate_varies(const struct link_spec *link)
{
    for (size_t i = 0; i < link->step_count; i++)
        if (link->steps[i].rate_bps != link->rate_bps || link->steps[i].loss == 1)
            return true;
    return link->trace_count > 0;
}

bool case_spec_is_light(const struct case_spec *spec)
{
    bool light = spec->link_count == 2;
    for (const struct link_spec *link = spec->links; link < spec->links + spec->link_count; link++)
        light &= link->rate_bps && link->rate_bps <= LIGHT_RATE_BPS && !link->step_count &&
                 !link->trace_count && link->delay_ns <= LIGHT_DELAY_NS && link->mtu >= 1280;
    for (const struct flow_spec *flow = spec->flows; flow < spec->flows + spec->flow_count; flow++)
        light &= flow_traits(flow)->stream && !flow->loopback &&
                 flow->sender.write_bytes >= spec->links->mtu && !flow->sender.mss_bytes &&
                 !flow->receiver.mss_bytes;
    return light;
}

const char *case_spec_module_param(const struct case_spec *spec, const char *name)
{
    for (size_t i = 0; i < spec->module_param_count; i++)
        if (strcmp(spec->module_params[i].name, name) == 0)
            return spec->module_params[i].value;
    return NULL;
}

const char *case_spec_guest_key(const struct case_spec *spec)
{
    if (spec->module_param_count)
        return "module_params";
    if (spec->tcp_mem.count)
        return "guest.tcp_mem";
    return spec->memory_cgroup_bytes ? "guest.memory_cgroup" : NULL;
}

enum side case_spec_side_of(const struct case_spec *spec, uint32_t node)
{
    enum side side = SIDE_COUNT;
    for (const struct flow_spec *flow = spec->flows; flow < spec->flows + spec->flow_count; flow++)
        if (flow_is_tcp(flow) && (flow->from == node || flow->to == node))
            side = MIN(side, flow->from == node ? SIDE_SENDER : SIDE_RECEIVER);
    return side;
}

bool link_spec_loss_varies(const struct link_spec *link)
{
    for (size_t i = 0; i < link->step_count; i++)
        if (link->steps[i].loss != link->loss)
            return true;
    return false;
}

bool link_spec_hides_drops(const struct link_spec *link)
{
    return link->corrupt > 0;
}

void case_spec_stretch_delays(struct case_spec *spec, double factor)
{
    for (size_t i = 0; i < spec->link_count; i++)
        spec->links[i].delay_ns = (int64_t)((double)spec->links[i].delay_ns * factor);
}

int64_t case_spec_end_ns(const struct case_spec *spec)
{
    return spec->finite ? spec->timeout_ns : spec->warmup_ns + spec->duration_ns;
}

size_t case_spec_bytes(const struct case_spec *spec)
{
    size_t bytes = spec->flow_count * sizeof *spec->flows + spec->node_count * sizeof *spec->nodes;
    for (size_t i = 0; i < spec->link_count; i++) {
        const struct link_spec *link = &spec->links[i];
        bytes += sizeof *link + link->trace_count * sizeof *link->trace_ms +
                 link->step_count * sizeof *link->steps +
                 (link->drops.count + link->late.count) * sizeof *link->drops.items;
    }
    return bytes;
}

static bool resolve_warmup(const struct resolver *resolver, struct error *err)
{
    struct case_spec *spec = resolver->spec;
    const struct flow_spec *sized = NULL;
    bool timed = false;
    int64_t rtt_ns = 0;
    for (size_t i = 0; i < spec->flow_count; i++) {
        const struct flow_spec *flow = &spec->flows[i];
        if (flow_is_sized(flow))
            sized = flow;
        else
            timed |= flow_is_tcp(flow);
        rtt_ns = MAX(rtt_ns, routes_summarize(resolver->routes, flow->from, flow->to).rtt_ns);
    }
    spec->finite = sized && !timed;
    if (sized && spec->warmup_ns)
        return fail(err, STATUS_USAGE,
                    "warmup: the sized flow \"%s\" is measured from its connect, so the case can "
                    "have no warm-up; remove the key",
                    sized->group);
    if (!sized && !key_is_changed(&section_scenario, resolver->document, "warmup"))
        spec->warmup_ns = MAX(NS_PER_S, WARMUP_ROUND_TRIPS * rtt_ns);
    return true;
}

/* Cross traffic and probes count only where there is no TCP. */
static bool all_stop_in_warmup(const struct case_spec *spec)
{
    int64_t tcp_ns = 0;
    int64_t any_ns = 0;
    for (const struct flow_spec *flow = spec->flows; flow < spec->flows + spec->flow_count;
         flow++) {
        any_ns = MAX(any_ns, flow->stop_ns);
        if (flow_is_tcp(flow))
            tcp_ns = MAX(tcp_ns, flow->stop_ns);
    }
    return (tcp_ns ?: any_ns) <= spec->warmup_ns;
}

static bool check_whole(const struct resolver *resolver, struct error *err)
{
    const struct case_spec *spec = resolver->spec;
    const int64_t end_ns = case_spec_end_ns(spec);
    for (size_t i = 0; i < spec->flow_count; i++)
        if (spec->flows[i].start_ns >= end_ns)
            return fail(
                err, STATUS_USAGE,
                "flows: \"%s\" would start at %s, but the case ends at %s; lower its start "
                "or raise the %s",
                spec->flows[i].name, format_seconds(seconds_of(spec->flows[i].start_ns)).text,
                format_seconds(seconds_of(end_ns)).text, spec->finite ? "timeout" : "duration");
    if (all_stop_in_warmup(spec))
        return fail(err, STATUS_USAGE,
                    "flows: they stop before the warm-up ends at %s, so there is nothing to "
                    "measure; stop counts from the start of the warm-up",
                    format_seconds(seconds_of(spec->warmup_ns)).text);
    if (!spec->finite && spec->sample_interval_ns > spec->duration_ns)
        return fail(err, STATUS_USAGE, "sample_interval: is longer than the duration, %s",
                    format_seconds(seconds_of(spec->duration_ns)).text);
    for (size_t i = 0; i < spec->link_count; i++)
        if (spec->ipv6 && spec->links[i].mtu < IPV6_LEAST_MTU)
            return fail(err, STATUS_USAGE, "%s.mtu: IPv6 needs %d at least",
                        resolver->origins[i / 2].where, IPV6_LEAST_MTU);
    for (const struct node_spec *node = spec->nodes; node < spec->nodes + spec->node_count; node++)
        if (spec->ipv6 && node->mtu && node->mtu < IPV6_LEAST_MTU)
            return fail(err, STATUS_USAGE, "hosts.%s.mtu: IPv6 needs %d at least", node->name,
                        IPV6_LEAST_MTU);
    const uint64_t *sizes = spec->tcp_mem.bytes;
    return !spec->tcp_mem.count ||
           (spec->tcp_mem.count == 3 && sizes[0] <= sizes[1] && sizes[1] <= sizes[2]) ||
           fail(err, STATUS_USAGE,
                "guest.tcp_mem: takes three rising sizes: where pressure ends, where it begins, "
                "and the limit");
}

static bool check_required(const struct key *key, json_t *object, const char *where, void *unused,
                           struct error *err)
{
    (void)unused;
    return !(key->traits & KEY_REQUIRED) || json_object_get(object, key->name) ||
           fail(err, STATUS_USAGE, "%s: needs \"%s\" (%s)", where, key->name, key->help);
}

static bool resolve(struct resolver *resolver, struct error *err)
{
    if (!key_visit(&section_scenario, resolver->document, "", check_required, NULL, err) ||
        !resolve_topology(resolver, err) || !resolve_settings(resolver, err))
        return false;
    AUTO(routes) *routes = routes_create(resolver->spec);
    resolver->routes = routes;
    return resolve_flows(resolver, err) && resolve_queues(resolver, err) &&
           resolve_warmup(resolver, err) && resolve_decide(resolver, err) &&
           check_whole(resolver, err);
}

struct case_spec *case_spec_parse(struct arena *arena, const json_t *document, struct error *err)
{
    json_auto_t *clean = clean_scenario(document, err);
    if (!clean)
        return NULL;
    struct case_spec *spec = arena_alloc(arena, 1, sizeof *spec);
    struct resolver resolver = {arena, clean, key_store_scenario(clean), spec};
    *spec = resolver.keys.spec;
    const bool resolved = resolve(&resolver, err);
    /* These grew by realloc: they can be large, and an arena would keep each earlier size. */
    arena_adopt(arena, spec->nodes);
    arena_adopt(arena, spec->links);
    arena_adopt(arena, spec->flows);
    return resolved ? spec : NULL;
}
