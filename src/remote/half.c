#include "remote/half.h"

#include "base/clock.h"
#include "base/json.h"
#include "bench/counters.h"
#include "bench/machine.h"
#include "bench/progress.h"
#include "bench/tcpinfo.h"
#include "remote/address.h"
#include "remote/histogram_json.h"

#include <stdlib.h>
#include <sys/resource.h>

/* How long a broken flow waits to hear that the other machine has failed, which would explain it.
 */
#define LAST_WORD_NS NS_PER_S

struct half {
    struct trial *trial;
    struct channel *channel;
    struct record *record;
    struct host *host;
    struct reading *now, *before; /* for each flow */
    int64_t time_ns;              /* of the latest sample */
    struct progress_meter progress;
    int64_t load_ns, thread_ns; /* when the load was last judged, and the worker's clock then */
    bool said_finished;
};

void half_prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    setpriority(PRIO_PROCESS, 0, -10);
}

void record_clear(struct record *record)
{
    tape_clear(&record->tape);
    json_decref(TAKE(record->totals));
}

enum side half_side(const struct flow_spec *flow, uint32_t node)
{
    return flow->from == node ? SIDE_SENDER : SIDE_RECEIVER;
}

static enum side side_of(const struct trial *trial, size_t flow)
{
    return half_side(trial->flows[flow].spec, trial->plan.site->node);
}

struct trial *half_create(const struct trial_plan *plan, struct channel *channel, struct error *err)
{
    AUTO(trial) *trial = trial_create(plan, err);
    if (!trial)
        return NULL;
    json_t *ours = json_array();
    for (size_t i = 0; i < plan->spec->flow_count; i++)
        json_array_append_new(ours, json_integer(flow_port(&trial->flows[i])));
    if (!channel_say(channel, "ports", json_pack("{so}", "ports", ours), err))
        return NULL;
    json_auto_t *answer = channel_hear(channel, "ports", err);
    const json_t *theirs = json_object_get(answer, "ports");
    for (size_t i = 0; i < plan->spec->flow_count; i++)
        if (side_of(trial, i) == SIDE_SENDER)
            flow_set_port(&trial->flows[i],
                          (uint16_t)json_integer_value(json_array_get(theirs, i)));
    return answer ? TAKE(trial) : NULL;
}

static bool explain_failure(const struct half *half, const struct flow *flow, struct error *err)
{
    const struct error own = *err;
    if (!channel_wait_until(half->channel, clock_now_ns() + LAST_WORD_NS, err))
        return false;
    if (flow->connected || flow->spec->from != half->trial->plan.site->node)
        return fail(err, own.status, "%s", own.text);
    return fail(err, STATUS_UNSUPPORTED,
                "%s, connecting to %s port %u; if a firewall is between, open a port for each flow "
                "and name the first with --remote-port",
                own.text, address_format(&flow->ends[SIDE_RECEIVER].address).text, flow_port(flow));
}

/* A worker's own clock misses softirq's work, but it does show when the worker can do no more. */
static void follow_load(struct half *half)
{
    const int64_t span_ns = half->time_ns - half->load_ns;
    if (span_ns < LOAD_PERIOD_NS)
        return;
    const int64_t thread_ns = clock_read_ns(half->host->clock);
    half->host->cpu_saturated =
        worker_was_never_idle(half->host->worker) ||
        (double)(thread_ns - half->thread_ns) > SATURATED_SHARE * (double)span_ns;
    half->load_ns = half->time_ns;
    half->thread_ns = thread_ns;
}

static bool look_at_flow(struct half *half, size_t index, struct error *err)
{
    struct flow *flow = &half->trial->flows[index];
    const enum side side = side_of(half->trial, index);
    struct flow_view view;
    flow_look_at_one_end(flow, side, &view);
    socket_totals_unwrap(&view.totals[side], &half->now[index].totals);
    half->now[index] = (struct reading){
        .connection = view.connection,
        .socket = view.ends[side],
        .totals = view.totals[side],
        .rtt_min_ns = view.rtt_min_ns,
        .wants_to_write = view.wants_to_write[side] == TOGGLE_ON,
        .cpu_saturated = half->host->cpu_saturated,
    };
    return flow_check(flow, err) || explain_failure(half, flow, err);
}

static bool take_sample(struct half *half, struct error *err)
{
    const struct trial *trial = half->trial;
    const size_t count = trial->plan.spec->flow_count;
    for (size_t i = 0; i < count; i++)
        if (!look_at_flow(half, i, err))
            return false;
    /* Looking may have waited for a socket's lock; the worker's own counts need none. */
    half->time_ns = clock_now_ns() - trial->origin_ns;
    uint64_t delivered_bytes = 0; /* as far as this end can tell */
    for (size_t i = 0; i < count; i++) {
        const struct flow_end *end = &trial->flows[i].ends[side_of(trial, i)];
        struct reading *reading = &half->now[i];
        reading->time_ns = half->time_ns;
        reading->read_bytes = end->read_bytes;
        reading->written_bytes = end->written_bytes;
        const uint64_t held = reading->socket.unsent_bytes + reading->socket.in_flight_bytes;
        delivered_bytes +=
            reading->read_bytes + reading->written_bytes - MIN(held, reading->written_bytes);
    }
    tape_record(&half->record->tape, half->before, half->now, count);
    follow_load(half);
    return trial->plan.output < 0 || progress_report(&half->progress, trial->plan.output,
                                                     half->time_ns, delivered_bytes, err);
}

/* A transfer finishes where it is read, and a count of exchanges at their client. */
static bool own_flows_are_finished(const struct trial *trial)
{
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++) {
        const struct flow *flow = &trial->flows[i];
        const bool ours =
            (side_of(trial, i) == SIDE_SENDER) == (flow_traits(flow->spec)->request_response);
        const bool stopped = clock_now_ns() - trial->origin_ns >= flow->spec->stop_ns;
        if (ours && !flow->finished_ns && !stopped)
            return false;
    }
    return true;
}

/* Both machines sample at the same multiples of the interval. */
static bool sample_until(struct half *half, int64_t end_ns, struct error *err)
{
    const struct trial *trial = half->trial;
    for (bool last = false; half->time_ns < end_ns && !last;) {
        const int64_t due_ns = trial_next_sample_ns(trial, end_ns);
        if (!channel_wait_until(half->channel, trial->origin_ns + due_ns, err))
            return false;
        if (trial->plan.spec->finite && !half->said_finished && own_flows_are_finished(trial)) {
            half->said_finished = true;
            if (!channel_say(half->channel, "finished", NULL, err))
                return false;
        }
        last = half->said_finished && channel_has(half->channel, "finished");
        if (!take_sample(half, err))
            return false;
    }
    return true;
}

/* The machine's running totals, at one end of the measured time. */
static bool mark(const struct half *half, bool measuring, struct error *err)
{
    for (size_t i = 0; i < half->trial->plan.spec->flow_count; i++)
        flow_set_measuring(&half->trial->flows[i], measuring);
    AUTO_FREE char *counters = counters_read(err);
    if (!counters)
        return false;
    json_object_set_new(half->record->totals, measuring ? "begin" : "end",
                        json_pack("{ss sI sI sI sI}", "counters", counters, "starved_ns",
                                  (json_int_t)machine_thread_starved_ns(half->host->tid),
                                  "thread_ns", (json_int_t)clock_read_ns(half->host->clock),
                                  "own_busy_ns",
                                  (json_int_t)clock_read_ns(CLOCK_PROCESS_CPUTIME_ID),
                                  "machine_busy_ns", (json_int_t)machine_busy_ns()));
    return true;
}

static bool measure(struct half *half, struct error *err)
{
    const struct case_spec *spec = half->trial->plan.spec;
    if (!sample_until(half, spec->warmup_ns, err) || !mark(half, true, err))
        return false;
    const int64_t length_ns = spec->finite ? spec->timeout_ns : spec->duration_ns;
    return sample_until(half, half->time_ns + length_ns, err) && mark(half, false, err);
}

static json_t *since_origin(const struct flow *flow, int64_t instant_ns)
{
    return instant_ns ? json_integer(instant_ns - flow->origin_ns) : json_null();
}

static json_t *flow_totals(const struct flow *flow)
{
    return json_pack("{so so sb sI so so so so}", "started_ns",
                     since_origin(flow, flow->started_ns), "finished_ns",
                     since_origin(flow, flow->finished_ns), "connected", flow->connected,
                     "connections", (json_int_t)flow->connections, "finished",
                     histogram_to_json(&flow->latency_s.finished), "unfinished",
                     histogram_to_json(&flow->latency_s.unfinished), "entered",
                     histogram_to_json(&flow->latency_s.entered), "rtt",
                     histogram_to_json(&flow->connection_rtt_s));
}

bool half_run(struct trial *trial, struct channel *channel, int64_t origin_ns, struct record *out,
              struct error *err)
{
    const size_t count = trial->plan.spec->flow_count;
    AUTO_FREE struct reading *readings = xcalloc(2 * count, sizeof *readings);
    struct half half = {trial,    channel,         out, &trial->hosts[trial->plan.site->node],
                        readings, readings + count};
    if (!trial_start_at(trial, origin_ns, err))
        return false;
    out->totals = json_pack("{sI sb}", "late_ns", (json_int_t)MAX(clock_now_ns() - origin_ns, 0),
                            "dsack", half.host->sends_dsack);
    if (!measure(&half, err))
        return false;

    /* Closing a socket resets its peer, which must have had its last sample by then. */
    json_auto_t *ended =
        channel_say(channel, "ended", NULL, err) ? channel_hear(channel, "ended", err) : NULL;
    if (!ended)
        return false;
    trial_stop(trial);
    json_t *flows = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(flows, flow_totals(&trial->flows[i]));
    json_object_set_new(out->totals, "flows", flows);
    json_put_figure(out->totals, "refusals", (double)trial->plan.site->gate.refusals);
    return true;
}
