#include "bench/agent.h"

#include "base/clock.h"
#include "base/json.h"
#include "bench/machine.h"
#include "bench/protocol.h"
#include "bench/trial.h"
#include "topo/congestion.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define PERTURBATION_STREAM (UINT64_C(1) << 41)

struct agent {
    json_t *request;
    struct case_spec **specs;
    size_t spec_count;
    struct trial_plan plan; /* what all jobs share */
    int home;               /* the network namespace to return to */
};

static json_t *read_request(int input, struct error *err)
{
    struct frame_reader reader = {0};
    struct frame frame;
    enum frame_state state;
    while ((state = frame_reader_next(&reader, &frame, err)) == FRAME_INCOMPLETE) {
        char data[65536];
        const ssize_t got = TEMP_FAILURE_RETRY(read(input, data, sizeof data));
        if (got <= 0)
            break;
        frame_reader_feed(&reader, data, (size_t)got);
    }
    json_t *request = NULL;
    if (state == FRAME_READY && frame.type == FRAME_REQUEST)
        request = frame_json(&frame, err);
    else if (state != FRAME_BROKEN)
        error_set(err, STATUS_INVALID, "the agent got no request");
    frame_reader_clear(&reader);
    return request;
}

/* What can be refused before the first job is, so that a long run does not fail near its end. */
static bool parse_cases(struct agent *agent, struct error *err)
{
    const json_t *cases = json_object_get(agent->request, "cases");
    agent->specs = xcalloc(json_array_size(cases), sizeof(struct case_spec *));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        struct case_spec *spec = case_spec_parse(json_array_get(cases, i), err);
        if (!spec)
            return false;
        agent->specs[agent->spec_count++] = spec;
        for (size_t f = 0; f < spec->flow_count; f++)
            if (flow_is_tcp(&spec->flows[f]) && !congestion_check(spec->flows[f].cc, err))
                return false;
    }
    return true;
}

static bool say_hello(struct agent *agent, struct error *err)
{
    const struct case_spec *const *specs = (const struct case_spec *const *)agent->specs;
    struct link_options *links = &agent->plan.links;
    for (enum link_engine engine = ENGINE_NETEM; engine <= ENGINE_RELAY; engine++)
        if (strcmp(json_get_text(agent->request, "engine"), link_engine_name(engine)) == 0)
            links->engine = engine;
    links->counted_clock = strcmp(json_get_text(agent->request, "clock"), "counted") == 0;
    agent->plan.capture = json_get_flag(agent->request, "capture");
    if (!link_choose_engine(specs, agent->spec_count, links, err))
        return false;
    agent->plan.meter = cpu_meter_create(specs, agent->spec_count, links);

    json_auto_t *environment = json_object();
    machine_describe(environment);
    json_put_text(environment, "engine", link_engine_name(links->engine));
    cpu_meter_describe(agent->plan.meter, environment);
    return frame_send_json(agent->plan.output, FRAME_HELLO, environment, err);
}

/*
 * On the counted clock repeats would be identical, and say nothing of how much a result owes to
 * the phase between packets, timers and ticks. So each starts at another phase, with a hair more
 * RTT: at most 0.02%.
 */
static void perturb(struct case_spec *spec, struct trial_plan *plan)
{
    struct random random = random_stream(plan->links.seed, PERTURBATION_STREAM);
    plan->start_delay_ns = (int64_t)(random_uniform(&random) * 10 * NS_PER_MS);
    const double stretch = 1 + 2e-4 * random_uniform(&random);
    for (size_t i = 0; i < spec->link_count; i++)
        spec->links[i].delay_ns = (int64_t)((double)spec->links[i].delay_ns * stretch);
}

static json_t *measure(const struct agent *agent, const json_t *job, struct error *err)
{
    const size_t index = (size_t)json_integer_value(json_object_get(job, "case"));
    AUTO(case_spec) *spec =
        case_spec_parse(json_array_get(json_object_get(agent->request, "cases"), index), err);
    if (!spec)
        return NULL;
    struct trial_plan plan = agent->plan;
    plan.spec = spec;
    plan.links.seed = (uint64_t)json_integer_value(json_object_get(job, "seed"));
    plan.links.time_deliveries = cpu_meter_times_deliveries(plan.meter, spec);
    plan.capture = plan.capture && !json_get_flag(job, "repeat");
    if (json_get_flag(job, "perturb"))
        perturb(spec, &plan);

    AUTO(trial) *trial = trial_create(&plan, err);
    if (!trial || !trial_run(trial, err))
        return NULL;
    json_t *run = trial_result(trial);
    json_object_set(run, "seed", json_object_get(job, "seed"));
    return run;
}

static bool serve(struct agent *agent, int input, struct error *err)
{
    const struct agent_hooks *hooks = agent->plan.hooks;
    agent->request = read_request(input, err);
    if (!agent->request || !parse_cases(agent, err) || !say_hello(agent, err))
        return false;
    const json_t *jobs = json_object_get(agent->request, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_auto_t *run = measure(agent, json_array_get(jobs, i), err);
        setns(agent->home, CLONE_NEWNET); /* or this thread would keep one of the job's alive */
        if (!run || !frame_send_json(agent->plan.output, FRAME_RESULT, run, err))
            return false;
        if (hooks->job_done)
            hooks->job_done(hooks->context);
    }
    return frame_send(agent->plan.output, FRAME_DONE, "", 0, err);
}

bool agent_serve(int input, int output, const struct agent_hooks *hooks)
{
    static const struct agent_hooks no_hooks;
    struct agent agent = {
        .plan = {.output = output, .hooks = hooks ? hooks : &no_hooks},
        .home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC),
    };
    setpriority(PRIO_PROCESS, 0, -10); /* ahead of the machine's other work, where allowed */
    struct error err;
    const bool done = serve(&agent, input, &err);
    if (!done)
        frame_send_error(output, &err);

    if (agent.plan.meter)
        cpu_meter_free(agent.plan.meter);
    for (size_t i = 0; i < agent.spec_count; i++)
        case_spec_free(agent.specs[i]);
    free(agent.specs);
    json_decref(agent.request);
    close_at(&agent.home);
    return done;
}
