#include "bench/agent.h"

#include "base/clock.h"
#include "bench/machine.h"
#include "bench/protocol.h"
#include "bench/sampler.h"
#include "topo/congestion.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>

#define PERTURBATION_STREAM (UINT64_C(1) << 41)
#define UNSEEN_ON_REAL_HOSTS                                                                    \
    "most of a real host's work for TCP is in softirq, mixed with that for its other traffic; " \
    "measure CPU cost without --remote"

/* What can be refused before the first job is, so that a long run does not fail near its end. */
static bool check_cases(const struct request *request, struct error *err)
{
    for (size_t i = 0; i < request->case_count; i++) {
        const struct case_spec *spec = request->specs[i];
        for (size_t f = 0; f < spec->flow_count; f++)
            if (flow_is_tcp(&spec->flows[f]) && !spec->flows[f].command &&
                !congestion_check(spec->flows[f].cc, err))
                return false;
    }
    return true;
}

/* Settles what all the jobs share. */
static bool say_hello(const struct request *request, struct trial_plan *shared, struct error *err)
{
    /* Only a case with one flow can have a command. */
    shared->links.other_programs = request->specs[0]->flows->command != NULL;
    const struct case_spec *const *specs = (const struct case_spec *const *)request->specs;
    struct site *site = shared->site;
    if (site)
        shared->links.engine = ENGINE_NONE;
    else if (!link_choose_engine(specs, request->case_count, &shared->links, err))
        return false;
    shared->meter = site ? cpu_meter_create_blind(UNSEEN_ON_REAL_HOSTS)
                         : cpu_meter_create(specs, request->case_count, &shared->links);

    AUTO(arena) *arena = arena_new();
    struct environment *environment = NEW(arena, environment);
    environment->engine = shared->links.engine;
    machine_describe(arena, environment);
    cpu_meter_describe(shared->meter, arena, environment);
    return (!site || !site->ops->describe || site->ops->describe(site, arena, environment, err)) &&
           frame_encode(shared->output, FRAME_HELLO, &environment_codec, environment, err);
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
    plan->delay_stretch = 1 + 2e-4 * random_uniform(&random);
    case_spec_stretch_delays(spec, plan->delay_stretch);
}

static bool measure(const struct request *request, const struct request_job *job,
                    struct trial_plan plan, struct feed *feed, struct error *err)
{
    struct case_spec spec = *request->specs[job->case_index];
    AUTO_FREE struct link_spec *links = xcalloc(spec.link_count, sizeof *links);
    spec.links = memcpy(links, spec.links, spec.link_count * sizeof *links);
    plan.spec = &spec;
    plan.links.seed = job->seed;
    plan.links.time_deliveries = cpu_meter_times_deliveries(plan.meter, &spec);
    plan.capture = job->capture;
    if (request->counted_clock)
        perturb(&spec, &plan);
    if (plan.hooks->prepare_job && !plan.hooks->prepare_job(plan.hooks->context, &spec, err))
        return false;
    AUTO(trial) *trial = trial_create(&plan, err);
    return trial && sampler_run(trial, feed, err);
}

static bool serve(const struct request *request, struct trial_plan *shared, struct error *err)
{
    AUTO_CLOSE int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    if (!check_cases(request, err) || !say_hello(request, shared, err))
        return false;
    for (size_t i = 0; i < request->job_count; i++) {
        const struct request_job *job = &request->jobs[i];
        struct site *site = shared->site;
        AUTO_FEED feed = {shared->output};
        if (!measure(request, job, *shared, &feed, err))
            return false;
        if (!site)
            setns(home, CLONE_NEWNET); /* or this thread would keep one of the job's alive */
        if (!(site ? site->ops->deliver(site, request->specs[job->case_index], &feed.bytes, err)
                   : feed_send_result(&feed, err)))
            return false;
    }
    return frame_send(shared->output, FRAME_DONE, "", 0, err);
}

bool agent_serve(const struct request *request, int output, const struct agent_hooks *hooks)
{
    static const struct agent_hooks no_hooks;
    struct trial_plan shared = {
        .links = {.engine = request->engine, .counted_clock = request->counted_clock},
        .site = hooks ? hooks->site : NULL,
        .hooks = hooks ?: &no_hooks,
        .output = output,
    };
    setpriority(PRIO_PROCESS, 0, -10); /* ahead of the machine's other work, where allowed */
    struct error err;
    const bool done = serve(request, &shared, &err);
    if (!done)
        frame_send_error(output, &err);
    if (shared.meter)
        cpu_meter_free(shared.meter);
    return done;
}
