#include "remote/join.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/json.h"
#include "remote/histogram_json.h"
#include "remote/replay.h"

#include <math.h>
#include <string.h>

struct join {
    struct trial *trial;
    struct case_spec *spec;
    const struct halves *halves;
    struct track tracks[NODE_COUNT];
    json_t *problems, *notes;
};

static const json_t *totals_of(const struct join *join, uint32_t node)
{
    return join->halves->records[node].totals;
}

static const json_t *flow_totals_of(const struct join *join, uint32_t node, size_t flow)
{
    return json_array_get(json_object_get(totals_of(join, node), "flows"), flow);
}

static void take_instant(const struct join *join, const json_t *own_ns, _Atomic int64_t *out_ns)
{
    if (json_is_integer(own_ns))
        *out_ns = join->trial->origin_ns +
                  track_time_ns(&join->tracks[NODE_FAR], json_integer_value(own_ns));
}

static void take_far_flow(const struct join *join, size_t index)
{
    struct flow *flow = &join->trial->flows[index];
    const json_t *far = flow_totals_of(join, NODE_FAR, index);
    take_instant(join, json_object_get(far, "started_ns"), &flow->started_ns);
    take_instant(join, json_object_get(far, "finished_ns"), &flow->finished_ns);
    histogram_merge_json(&flow->latency_s.finished, json_object_get(far, "finished"));
    histogram_merge_json(&flow->latency_s.unfinished, json_object_get(far, "unfinished"));
    histogram_merge_json(&flow->latency_s.entered, json_object_get(far, "entered"));
    histogram_merge_json(&flow->connection_rtt_s, json_object_get(far, "rtt"));
    flow->connected |= json_get_flag(far, "connected");
    json_auto_t *hint = json_string("a flow did not connect; if a firewall is between, open a port "
                                    "for each flow and name the first with --remote-port");
    if (!flow->connected)
        json_append_once(join->notes, hint);
    if (json_get_whole(flow_totals_of(join, flow->spec->to, index), "connections") >
        json_get_whole(flow_totals_of(join, flow->spec->from, index), "connections"))
        json_append_textf(join->problems,
                          "flow %s served a connection that its sender did not make",
                          flow->spec->name);
}

static int64_t growth_of(const struct join *join, uint32_t node, const char *key)
{
    return json_get_whole(json_object_get(totals_of(join, node), "end"), key) -
           json_get_whole(json_object_get(totals_of(join, node), "begin"), key);
}

static void take_machines(const struct join *join)
{
    struct trial *trial = join->trial;
    for (uint32_t node = 0; node < NODE_COUNT; node++) {
        const json_t *totals = totals_of(join, node);
        trial->begin.counters[node] =
            xstrdup(json_get_text(json_object_get(totals, "begin"), "counters"));
        trial->end.counters[node] =
            xstrdup(json_get_text(json_object_get(totals, "end"), "counters"));
        trial->hosts[node].sends_dsack = json_get_flag(totals, "dsack");
        trial->end.starved_ns[node] = growth_of(join, node, "starved_ns");
        trial->end.cpu.hosts[node].thread_ns = growth_of(join, node, "thread_ns");
        if (json_get_whole(totals, "late_ns"))
            json_append_textf(join->problems, "%s was ready %s after the flows' start; run again",
                              join->spec->nodes[node].name,
                              format_seconds(json_get_figure(totals, "late_ns") / 1e9).text);
    }
    /* The self-check asks about the neighbours of the worker that was worst off. */
    const uint32_t worst = trial->end.starved_ns[NODE_FAR] > trial->end.starved_ns[NODE_NEAR];
    trial->end.machine_busy_ns = growth_of(join, worst, "machine_busy_ns");
    trial->end.cpu.busy_ns = growth_of(join, worst, "own_busy_ns");
}

static void check_stated_rates(const struct join *join)
{
    for (uint32_t node = 0; node < NODE_COUNT; node++) {
        struct link_spec *link = &join->spec->links[node];
        if (!link->rate_bps ||
            replay_proven_rate_bps(join->trial, join->tracks, node) <= (double)link->rate_bps)
            continue;
        json_append_textf(join->notes,
                          "%s carried more than the scenario's rate of %s, so that does not "
                          "describe the path, and was set aside",
                          link->name, format_rate((double)link->rate_bps).text);
        link->rate_bps = 0;
    }
}

static void note_description(const struct join *join, const json_t *run)
{
    const struct link_spec *links = join->spec->links;
    const double stated_s = seconds_of(links[NODE_NEAR].delay_ns + links[NODE_FAR].delay_ns);
    const double least_s = json_get_figure(json_object_get(run, "metrics"), "rtt_min_s");
    const char *cause = json_get_text(json_object_get(run, "diagnosis"), "cause");
    if (stated_s > 0 && fabs(least_s - stated_s) > 0.25 * stated_s)
        json_append_textf(join->notes, "the scenario's RTT of %s is not this path's; see rtt_min_s",
                          format_seconds(stated_s).text);
    if (strcmp(cause, cause_name(CAUSE_UNKNOWN)) == 0 &&
        !(links[NODE_NEAR].rate_bps && links[NODE_FAR].rate_bps))
        json_append_textf(join->notes, "a full path shows only by its queue or by its rate; if you "
                                       "know the rate, state it as path.rate");
}

static void review_timing(const struct join *join, const json_t *run, int64_t skew_ns)
{
    bool read_at[NODE_COUNT] = {false};
    bool timed_across = false;
    for (const struct flow *flow = join->trial->flows;
         flow < join->trial->flows + join->spec->flow_count; flow++) {
        read_at[flow->ends[!flow_writer(flow->spec)].node] = true;
        timed_across |= flow_traits(flow->spec)->stream && flow_is_sized(flow->spec);
    }
    const double measured_s = json_get_figure(run, "measured_s");
    if (!join->spec->finite && read_at[NODE_NEAR] && read_at[NODE_FAR] &&
        seconds_of(skew_ns) > 0.01 * measured_s)
        json_append_textf(join->problems,
                          "the two machines' measured times differ by %s; run for longer, or on "
                          "quieter machines",
                          format_seconds(seconds_of(skew_ns)).text);
    if (timed_across && seconds_of(join->halves->before.rtt_ns / 2) > 0.01 * measured_s)
        json_append_textf(join->notes,
                          "a transfer starts by one machine's clock and ends by the other's, and "
                          "they were set as if the path took equally long both ways");
}

static void finish_run(const struct join *join, json_t *run)
{
    const double refusals = json_get_figure(totals_of(join, NODE_NEAR), "refusals") +
                            json_get_figure(totals_of(join, NODE_FAR), "refusals");
    if (refusals > 0)
        json_append_textf(join->notes, "connections that were not this run's came, and were reset");
    json_object_set_new(run, "remote",
                        json_pack("{sf so so}", "clock_error_s",
                                  seconds_of(join->halves->before.rtt_ns / 2), "clock_drift",
                                  json_figure(join->tracks[NODE_FAR].drift), "refused_connections",
                                  json_figure(refusals)));
    json_array_extend(json_object_get(run, "notes"), join->notes);
    json_array_extend(json_object_get(run, "problems"), join->problems);
    if (json_array_size(join->problems))
        json_object_set_new(run, "valid", json_false());
}

json_t *join_halves(struct trial *trial, struct case_spec *spec, const struct halves *halves,
                    struct error *err)
{
    json_auto_t *problems = json_array();
    json_auto_t *notes = json_array();
    const struct join join = {
        .trial = trial,
        .spec = spec,
        .halves = halves,
        .tracks = {{&halves->records[NODE_NEAR].tape},
                   {&halves->records[NODE_FAR].tape, clocks_drift(&halves->before, &halves->after),
                    trial->origin_ns - halves->before.at_ns}},
        .problems = problems,
        .notes = notes,
    };
    int64_t skew_ns = 0;
    if (!replay_bounds(trial, join.tracks, &skew_ns, err))
        return NULL;
    for (size_t i = 0; i < spec->flow_count; i++)
        take_far_flow(&join, i);
    take_machines(&join);
    if (spec->links[NODE_NEAR].rate_bps || spec->links[NODE_FAR].rate_bps || spec->links->delay_ns)
        json_append_textf(notes, "the path is real: the scenario's \"path\" describes it, and "
                                 "nothing of that was applied");
    check_stated_rates(&join);
    replay_samples(trial, join.tracks);

    json_t *run = trial_result(trial);
    note_description(&join, run);
    review_timing(&join, run, skew_ns);
    finish_run(&join, run);
    return run;
}
