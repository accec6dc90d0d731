#include "bench/cpu/cost.h"

#include "base/json.h"
#include "bench/conditions.h"

#include <math.h>

/* What a host does in a case. */
struct role {
    bool sends, receives;
    bool carries_udp;
    bool only_timed_streams;
    double written_bytes, delivered_bytes; /* of what it sends, in the measured time */
};

struct host_cpu cost_of_host(const struct trial *trial, uint32_t node)
{
    const struct host_cpu *old = &trial->begin.cpu.hosts[node];
    const struct host_cpu *new = &trial->end.cpu.hosts[node];
    return (struct host_cpu){new->calls_ns - old->calls_ns - conditions_worker_ns(trial, node),
                             new->softirq_ns - old->softirq_ns, new->thread_ns - old->thread_ns};
}

/* The sampler can preempt a worker as a write returns, paid for but known only to the socket. */
static double written_bytes(const struct flow_view *view)
{
    const struct socket_sample *socket = &view->ends[SIDE_SENDER];
    return (double)MAX(view->written_bytes[SIDE_SENDER], socket->sent_bytes + socket->unsent_bytes);
}

static struct role role_of(const struct trial *trial, uint32_t node)
{
    struct role role = {.only_timed_streams = true};
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++) {
        const struct flow_spec *flow = trial->flows[i].spec;
        const struct flow_view *old = &trial->begin.flows[i];
        const struct flow_view *new = &trial->end.flows[i];
        role.carries_udp |= !flow_is_tcp(flow) && !flow_traits(flow)->echo &&
                            (flow->from == node || flow->to == node);
        role.receives |= flow_is_tcp(flow) && flow->to == node;
        if (!flow_is_tcp(flow) || flow->from != node)
            continue;
        role.sends = true;
        role.only_timed_streams &= flow_traits(flow)->stream && !flow->bytes;
        role.written_bytes += written_bytes(new) - written_bytes(old);
        role.delivered_bytes +=
            (double)(new->read_bytes[SIDE_RECEIVER] - old->read_bytes[SIDE_RECEIVER]);
    }
    return role;
}

/*
 * A sender writes in bursts of a third of its buffer, so an interval holds more or fewer writes
 * than deliveries. This is what the difference cost, at the rate of the writes that were seen.
 */
static double write_ahead_ns(const struct trial *trial, uint32_t node, const struct role *role)
{
    if (!role->only_timed_streams)
        return 0;
    const double calls_ns = (double)cost_of_host(trial, node).calls_ns;
    return calls_ns * (1 - role->delivered_bytes / role->written_bytes);
}

void cost_put_metrics(const struct trial *trial, const struct sums *all,
                      const struct metric_set *set, json_t *run)
{
    const struct case_spec *spec = trial->plan.spec;
    const char *unseen = cpu_meter_absent(trial->plan.meter, spec);
    const char *mixed = NULL;
    double sender_ns = 0;
    double receiver_ns = 0;
    double ahead_ns = 0;
    for (uint32_t node = 0; node < spec->node_count; node++) {
        const struct role role = role_of(trial, node);
        const struct host_cpu cpu = cost_of_host(trial, node);
        if (role.sends && role.receives)
            mixed = "a host both sends and receives, and its time cannot be split between the two";
        else if (role.carries_udp && (role.sends || role.receives))
            mixed = "UDP cross traffic shares a host, and its time cannot be told from TCP's";
        if (role.sends) {
            sender_ns += (double)(cpu.calls_ns + cpu.softirq_ns);
            ahead_ns += write_ahead_ns(trial, node, &role);
        } else if (role.receives) {
            receiver_ns += (double)(cpu.calls_ns + cpu.softirq_ns);
        }
    }
    const double link_ns = unseen ? NAN
                                  : (double)(trial->end.cpu.link_ns - trial->begin.cpu.link_ns -
                                             conditions_relay_ns(trial));
    json_put_figure(run, "link_cpu_ns", link_ns);
    json_put_figure(run, "write_ahead_cpu_ns", unseen || mixed ? NAN : round(ahead_ns));
    conditions_put(trial, run);
    if (!all->tcp)
        return;

    const double kib = all->delivered_bytes / 1024;
    const char *reason = unseen ? unseen : mixed;
    if (reason)
        sender_ns = receiver_ns = NAN;
    else if (kib == 0)
        reason = "nothing was delivered in the measured time";
    else
        reason = "the sender wrote nothing in the measured time; lengthen it, or shrink sndbuf";
    sender_ns -= ahead_ns;
    metric_set_put(set, "sender_cpu_ns_per_ack", sender_ns / all->acks, reason);
    metric_set_put(set, "sender_cpu_ns_per_kib", sender_ns / kib, reason);
    metric_set_put(set, "receiver_cpu_ns_per_kib", receiver_ns / kib, reason);
    metric_set_put(set, "link_cpu_ns_per_kib", link_ns / kib, reason);
    metric_set_put(set, "total_cpu_ns_per_kib", NAN,
                   trial->plan.links.counted_clock
                       ? "nothing was delivered in the measured time"
                       : "it is counted only on the counted clock; use --kernel");
}
