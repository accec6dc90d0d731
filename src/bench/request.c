#include "bench/request.h"

#include "model/codec.h"
#include "model/enums.h"

struct sent_case {
    json_t *document;
};

struct sent_request {
    enum link_engine engine;
    bool counted_clock;
    LIST_OF(struct sent_case) cases;
    LIST_OF(struct request_job) jobs;
};

static CODEC(request_job, FIELD(request_job, case_index), FIELD(request_job, seed),
             FIELD(request_job, capture));
static CODEC(sent_case, FIELD(sent_case, document, REQUIRED));
static CODEC(sent_request, ENUM(sent_request, engine, link_engine),
             FIELD(sent_request, counted_clock), LIST(sent_request, cases, sent_case, REQUIRED),
             LIST(sent_request, jobs, request_job, REQUIRED));

char *request_encode(const struct request *request)
{
    AUTO(arena) *arena = arena_new();
    struct sent_request sent = {request->engine, request->counted_clock,
                                .jobs = {request->jobs, request->job_count}};
    for (size_t i = 0; i < request->case_count; i++)
        LIST_ADD(arena, &sent.cases)->document = json_array_get(request->documents, i);
    json_auto_t *json = ENCODE(sent_request, &sent);
    return json_dumps(json, JSON_COMPACT);
}

bool request_decode(struct arena *arena, const char *text, struct request *out, struct error *err)
{
    json_auto_t *json = json_loads(text, 0, NULL);
    if (!json)
        return fail(err, STATUS_UNSUPPORTED, "the request arrived damaged");
    const struct sent_request *sent = DECODE(arena, sent_request, json, err);
    if (!sent)
        return fail_in(err, "the request");
    *out = (struct request){
        .engine = sent->engine,
        .counted_clock = sent->counted_clock,
        .documents = arena_adopt_json(arena, json_array()),
        .specs = arena_alloc(arena, sent->cases.count, sizeof(struct case_spec *)),
        .jobs = sent->jobs.items,
        .job_count = sent->jobs.count,
    };
    LIST_EACH (one, &sent->cases) {
        json_array_append(out->documents, one->document);
        if (!(out->specs[out->case_count++] = case_spec_parse(one->document, err)))
            return false;
    }
    return true;
}
