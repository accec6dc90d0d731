#include "bench/remarks.h"

#include "base/format.h"
#include "base/json.h"

#include <math.h>

#define COUNT(name, value) format_count(json_quote(evidence, name, (double)(value))).text
#define TIME(name, value) format_seconds(json_quote(evidence, name, value)).text

static void remark_on_connections(const struct trial *trial, json_t *evidence, json_t *problems,
                                  json_t *notes)
{
    const struct case_spec *spec = trial->plan.spec;
    size_t tcp_flows = 0;
    size_t unconnected = 0;
    size_t unfinished = 0;
    size_t timeouts = 0;
    bool copied = false;
    for (const struct flow *flow = trial->flows; flow < trial->flows + spec->flow_count; flow++) {
        tcp_flows += flow_is_tcp(flow->spec);
        unconnected += flow_is_tcp(flow->spec) && !flow->connected;
        unfinished += flow_is_sized(flow->spec) && !flow->finished_ns;
        timeouts += flow->timeouts;
        copied |= flow->zerocopy_was_copied;
    }
    const double length_s = seconds_of(trial->end.time_ns);
    if (unconnected && unconnected == tcp_flows)
        json_append_textf(problems,
                          "no connection was made in %s, so TCP was not measured: the "
                          "path lost or delayed every handshake",
                          TIME("length_s", length_s));
    else if (unconnected)
        json_append_textf(notes, "%s of %s flows did not connect in %s",
                          COUNT("unconnected_flows", unconnected), COUNT("tcp_flows", tcp_flows),
                          TIME("length_s", length_s));
    if (unfinished && unconnected < tcp_flows)
        json_append_textf(spec->finite ? problems : notes,
                          "a sized flow had not finished after %s; raise `%s`",
                          TIME("length_s", length_s), spec->finite ? "timeout" : "duration");
    if (timeouts)
        json_append_textf(notes, "TCP gave up on %s of the connections, after too many timeouts",
                          COUNT("abandoned_connections", timeouts));
    if (copied)
        json_append_textf(notes, "the kernel copied the MSG_ZEROCOPY data after all, as it does "
                                 "for a receiver on the same machine");
}

static double oldest_overdue_s(const struct trial *trial, enum latency_kind kind)
{
    double oldest_s = 0;
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++) {
        const struct flow *flow = &trial->flows[i];
        if (flow_traits(flow->spec)->latency == kind && durations_overdue(&flow->latency_s))
            oldest_s = fmax(oldest_s, flow->latency_s.unfinished.max);
    }
    return oldest_s;
}

static bool passes_ceiling(const json_t *part)
{
    const json_t *metrics = json_object_get(part, "metrics");
    return json_get_figure(metrics, "goodput_bps") >
           1.005 * json_get_figure(metrics, "ceiling_bps");
}

static void remark_on_ceilings(const json_t *run, json_t *notes)
{
    const json_t *flows = json_object_get(run, "flows");
    const bool exchanges = json_object_get(json_object_get(run, "metrics"), "transactions");
    bool passes = passes_ceiling(run) && !exchanges;
    for (size_t i = 0; i < json_array_size(flows); i++)
        passes |= passes_ceiling(json_array_get(flows, i));
    if (passes)
        json_append_textf(notes, "goodput passes the ceiling because data that was on its way "
                                 "before the measured time or an outage, "
                                 "or that a token bucket let through at once, was delivered in it");
    else if (passes_ceiling(run))
        json_append_textf(notes, "goodput passes the ceiling, which is that of the streams alone: "
                                 "requests and responses count in both directions");
}

void remarks_add(const struct trial *trial, json_t *run, json_t *problems, json_t *notes)
{
    json_t *evidence = json_object_get(run, "evidence");
    remark_on_connections(trial, evidence, problems, notes);
    const double unanswered_s = oldest_overdue_s(trial, LATENCY_TRANSACTION);
    const double unfinished_s = oldest_overdue_s(trial, LATENCY_TRANSFER);
    if (unanswered_s > 0)
        json_append_textf(notes, "a transaction was still unanswered after %s, at the end",
                          TIME("unanswered_s", unanswered_s));
    if (unfinished_s > 0)
        json_append_textf(notes, "a transfer was still unfinished after %s, at the end",
                          TIME("unfinished_s", unfinished_s));
    remark_on_ceilings(run, notes);
    if (trial->tap)
        json_append_textf(notes, "the CPU figures include the cost of capturing");
    if (trial->missed_captures)
        json_append_textf(notes, "the capture lacks %s packets that came too fast for it",
                          COUNT("missed_captures", trial->missed_captures));
}
