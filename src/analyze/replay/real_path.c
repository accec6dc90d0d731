/* What a reader should know of a run between two machines. */
#include "analyze/replay/parts.h"

static void remark_on_description(const struct replay *replay, struct arena *arena, struct run *run)
{
    const struct link_spec *stated = replay->stated->links;
    const struct link_spec *kept = replay->spec.links;
    if (stated[NODE_NEAR].rate_bps || stated[NODE_FAR].rate_bps || stated->delay_ns)
        NOTE("the path is real: the scenario's \"path\" describes it, and nothing of that was "
             "applied");
    for (uint32_t node = 0; node < PATH_NODES; node++)
        if (replay->recording->setup.rate_exceeded[node])
            NOTE("%s carried more than the scenario's rate of %s, so that does not describe the "
                 "path, and was ignored",
                 stated[node].name, format_rate((double)stated[node].rate_bps).text);
    const double stated_s = seconds_of(stated[NODE_NEAR].delay_ns + stated[NODE_FAR].delay_ns);
    const double least_s = metrics_get(&run->metrics, METRIC_RTT_MIN_S);
    if (stated_s > 0 && fabs(least_s - stated_s) > 0.25 * stated_s)
        NOTE("the scenario's RTT of %s is not this path's; see rtt_min_s",
             format_seconds(stated_s).text);
    if (run->diagnosis && run->diagnosis->cause == CAUSE_UNKNOWN &&
        !(kept[NODE_NEAR].rate_bps && kept[NODE_FAR].rate_bps))
        NOTE("a full path shows only by its queue or by its rate; if you know the rate, state it "
             "as path.rate");
}

static void remark_on_connections(const struct replay *replay, struct arena *arena, struct run *run)
{
    bool connected = true;
    for (size_t i = 0; i < replay->spec.flow_count; i++) {
        const struct flow_spec *flow = &replay->spec.flows[i];
        const struct flow_counts *counts = &replay->recording->flows[i].counts;
        connected &= counts->connected;
        if (counts->sockets[flow->to] > counts->sockets[flow->from])
            PROBLEM("flow %s served a connection that its sender did not make", flow->name);
    }
    if (!connected)
        NOTE("a flow did not connect; if a firewall is between, open a port for each flow and name "
             "the first with --remote-port");
}

static void remark_on_timing(const struct replay *replay, struct arena *arena, struct run *run)
{
    const struct case_spec *spec = &replay->spec;
    const struct recording *recording = replay->recording;
    for (uint32_t node = 0; node < PATH_NODES; node++)
        if (recording->hosts[node].late_ns)
            PROBLEM("%s was ready %s after the flows' start; run again", spec->nodes[node].name,
                    format_seconds(seconds_of(recording->hosts[node].late_ns)).text);
    bool read_at[PATH_NODES] = {false};
    bool timed_across = false;
    for (const struct flow_spec *flow = spec->flows; flow < spec->flows + spec->flow_count;
         flow++) {
        read_at[reading_node(flow)] = true;
        timed_across |= flow_traits(flow)->stream && flow_is_sized(flow);
    }
    const double skew_s = seconds_of(recording->agent.skew_ns);
    if (!spec->finite && read_at[NODE_NEAR] && read_at[NODE_FAR] && skew_s > 0.01 * run->measured_s)
        PROBLEM("the two machines' measured times differ by %s; run for longer, or on quieter "
                "machines",
                format_seconds(skew_s).text);
    if (timed_across && run->remote->clock_error_s > 0.01 * run->measured_s)
        NOTE("a transfer starts by one machine's clock and ends by the other's, and they were set "
             "as if the path took equally long both ways");
}

void real_path_add_remarks(const struct replay *replay, struct arena *arena, struct run *run)
{
    const struct recording *recording = replay->recording;
    run->remote = NEW(arena, run_remote);
    run->remote->clock_error_s = seconds_of(recording->agent.clock_error_ns);
    run->remote->clock_drift = recording->agent.clock_drift;
    run->remote->refused_connections = (double)(recording->hosts[NODE_NEAR].refused_connections +
                                                recording->hosts[NODE_FAR].refused_connections);
    remark_on_connections(replay, arena, run);
    remark_on_description(replay, arena, run);
    remark_on_timing(replay, arena, run);
    if (run->remote->refused_connections > 0)
        NOTE("connections that were not this run's came, and were reset");
}
