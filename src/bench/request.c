#include "bench/request.h"

#include "base/json.h"

char *request_encode(const struct request *request)
{
    json_t *jobs = json_array();
    for (const struct request_job *job = request->jobs; job < request->jobs + request->job_count;
         job++)
        json_array_append_new(jobs, json_pack("[IIb]", (json_int_t)job->case_index,
                                              (json_int_t)job->seed, job->capture));
    json_auto_t *body =
        json_pack("[ibOo]", request->engine, request->counted_clock, request->documents, jobs);
    return json_dumps(body, JSON_COMPACT);
}

bool request_decode(const char *text, struct request *out, struct error *err)
{
    json_auto_t *body = json_loads(text, 0, NULL);
    json_t *jobs;
    int counted;
    if (json_unpack(body, "[ibOo]", &out->engine, &counted, &out->documents, &jobs) < 0)
        return fail(err, STATUS_UNSUPPORTED, "the request arrived damaged");
    out->counted_clock = counted;
    out->job_count = json_array_size(jobs);
    out->jobs = xcalloc(out->job_count, sizeof *out->jobs);
    for (size_t i = 0; i < out->job_count; i++) {
        int capture = 0;
        json_unpack(json_array_get(jobs, i), "[IIb]", &out->jobs[i].case_index, &out->jobs[i].seed,
                    &capture);
        out->jobs[i].capture = capture;
    }
    out->case_count = json_array_size(out->documents);
    out->specs = xcalloc(out->case_count, sizeof(struct case_spec *));
    for (size_t i = 0; i < out->case_count; i++)
        if (!(out->specs[i] = case_spec_parse(json_array_get(out->documents, i), err)))
            return false;
    return true;
}
