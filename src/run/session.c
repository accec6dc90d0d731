#include "run/session.h"

#include "analyze/summarize.h"
#include "base/json.h"
#include "base/version.h"
#include "run/instrument.h"

#include <stdlib.h>

static const char *clock_name(const struct session *session)
{
    return session->transport->counted_clock ? "counted" : "real";
}

struct session *session_create(const struct scenario *scenario, struct transport *transport,
                               enum link_engine engine)
{
    struct session *session = xcalloc(1, sizeof *session);
    *session = (struct session){
        .scenario = scenario,
        .transport = transport,
        .engine = engine,
        .runs = xcalloc(scenario->case_count, sizeof(json_t *)),
    };
    session->environment =
        json_pack("{sn sn ss sn sn sn ss sn sn sn sn s[]}", "kernel", "kernel_build_id", "tcpbench",
                  TCPBENCH_VERSION, "qemu", "accelerator", "engine", "clock", clock_name(session),
                  "cpu_speed_hz", "cpu_model", "cpus", "cpu_method", "cpu_excludes");
    json_object_set_new(session->environment, "instrument",
                        json_incref(transport->instrument) ?: instrument_of_host(scenario));
    for (size_t i = 0; i < scenario->case_count; i++)
        session->runs[i] = json_array();
    return session;
}

void session_free(struct session *session)
{
    for (size_t i = 0; i < session->scenario->case_count; i++)
        json_decref(session->runs[i]);
    free(session->runs);
    json_decref(session->environment);
    session->transport->ops->free(session->transport);
    free(session);
}

json_t *session_request(const struct session *session, const struct job *jobs, size_t count)
{
    /* Every case goes along, so that each agent settles on the same engine. */
    const struct scenario *scenario = session->scenario;
    json_t *cases = json_array();
    for (size_t i = 0; i < scenario->case_count; i++)
        json_array_append(cases, scenario->cases[i].document);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            list, json_pack("{sI sI sb sb}", "case", (json_int_t)jobs[i].case_index, "seed",
                            (json_int_t)scenario->seed + jobs[i].repeat, "perturb",
                            session->transport->counted_clock, "repeat", jobs[i].repeat > 0));
    return json_pack("{ss ss sb so so}", "engine", link_engine_name(session->engine), "clock",
                     clock_name(session), "capture", session->capture, "cases", cases, "jobs",
                     list);
}

void session_add_run(struct session *session, const struct job *job, json_t *run)
{
    json_t *runs = session->runs[job->case_index];
    size_t at = json_array_size(runs);
    while (at > 0 &&
           json_get_figure(json_array_get(runs, at - 1), "seed") > json_get_figure(run, "seed"))
        at--;
    json_array_insert_new(runs, at, run);
}

json_t *session_report(const struct session *session, const struct error *cut_short,
                       enum status *status, struct error *why)
{
    const struct report_parts parts = {session->scenario, session->environment, session->runs,
                                       cut_short};
    return summarize_report(&parts, status, why);
}

int64_t session_job_ns(const struct session *session, const struct job *job)
{
    const struct case_spec *spec = session->scenario->cases[job->case_index].spec;
    return spec->warmup_ns + (spec->finite ? spec->timeout_ns : spec->duration_ns);
}
