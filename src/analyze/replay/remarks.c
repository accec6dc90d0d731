/* What a reader should know of a run's flows: those that did not finish, and odd values. */
#include "analyze/replay/parts.h"

#include <string.h>

static void remark_on_connections(const struct replay *replay, struct arena *arena, struct run *run)
{
    const struct case_spec *spec = &replay->spec;
    const size_t tcp_flows = replay->tcp_flows;
    size_t unconnected = 0;
    size_t unfinished = 0;
    size_t timeouts = 0;
    bool copied = false;
    for (size_t i = 0; i < spec->flow_count; i++) {
        const struct flow_counts *counts = &replay->recording->flows[i].counts;
        unconnected += flow_is_tcp(&spec->flows[i]) && !counts->connected;
        unfinished += flow_is_sized(&spec->flows[i]) && counts->finished_ns == NEVER;
        timeouts += counts->timeouts;
        copied |= counts->zerocopy_was_copied;
    }
    const double length_s = seconds_of(replay->recording->end.time_ns);
    const size_t earlier_problems = run->problems.count;
    if (unconnected && unconnected == tcp_flows)
        PROBLEM("no connection was made in %s, so TCP was not measured: the path lost or delayed "
                "every handshake",
                TIME("length_s", length_s));
    else if (unconnected)
        NOTE("%s of %s flows did not connect in %s", COUNT("unconnected_flows", unconnected),
             COUNT("tcp_flows", tcp_flows), TIME("length_s", length_s));
    if (unfinished && unconnected < tcp_flows)
        texts_addf(arena, spec->finite ? &run->problems : &run->notes,
                   "a sized flow had not finished after %s; raise `%s`", TIME("length_s", length_s),
                   spec->finite ? "timeout" : "duration");
    if (run->problems.count > earlier_problems)
        run->failure = run->problems.items[earlier_problems];
    if (timeouts)
        NOTE("TCP gave up on %s of the connections, after too many timeouts",
             COUNT("abandoned_connections", timeouts));
    if (copied)
        NOTE("the kernel copied the MSG_ZEROCOPY data after all, as it does for a receiver on the "
             "same machine");
}

static double oldest_overdue_s(const struct replay *replay, enum latency_kind kind)
{
    double oldest_s = 0;
    for (size_t i = 0; i < replay->spec.flow_count; i++) {
        const struct durations *times = &replay->recording->flows[i].latency_s;
        if (flow_traits(&replay->spec.flows[i])->latency == kind && durations_overdue(times))
            oldest_s = fmax(oldest_s, times->unfinished.max);
    }
    return oldest_s;
}

static bool passes_ceiling(const struct metrics *metrics)
{
    return metrics_get(metrics, METRIC_GOODPUT_BPS) >
           1.005 * metrics_get(metrics, METRIC_CEILING_BPS);
}

static void remark_on_ceilings(struct arena *arena, struct run *run)
{
    bool passes = passes_ceiling(&run->metrics) && !run->metrics.has[METRIC_TRANSACTIONS];
    LIST_EACH (flow, &run->flows)
        passes |= passes_ceiling(&flow->metrics);
    if (passes)
        NOTE("goodput passes the ceiling because data that was on its way before the measured time "
             "or an outage, or that a token bucket let through at once, was delivered in it");
    else if (passes_ceiling(&run->metrics))
        NOTE("goodput passes the ceiling, which is that of the streams alone: requests and "
             "responses count in both directions");
}

void remarks_add(const struct replay *replay, struct arena *arena, struct run *run)
{
    const struct recording *recording = replay->recording;
    remark_on_connections(replay, arena, run);
    const double unanswered_s = oldest_overdue_s(replay, LATENCY_TRANSACTION);
    const double unfinished_s = oldest_overdue_s(replay, LATENCY_TRANSFER);
    if (unanswered_s > 0)
        NOTE("a transaction was still unanswered after %s, at the end",
             TIME("unanswered_s", unanswered_s));
    if (unfinished_s > 0)
        NOTE("a transfer was still unfinished after %s, at the end",
             TIME("unfinished_s", unfinished_s));
    remark_on_ceilings(arena, run);
    if (recording->setup.captured)
        NOTE("the CPU times include the cost of capturing");
    if (recording->agent.missed_captures)
        NOTE("the capture lacks %s packets that came too fast for it",
             COUNT("missed_captures", recording->agent.missed_captures));
    AUTO_FREE char *lines = xstrdup(recording->engine_notes ?: "");
    for (char *rest, *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        NOTE("%s", line);
}
