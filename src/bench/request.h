/* What one agent is asked to measure: jobs of one scenario, which it does in order. */
#pragma once

#include "base/arena.h"
#include "link/engine.h"

struct request_job {
    size_t case_index;
    uint64_t seed;
    bool capture;
};

struct request {
    enum link_engine engine;
    bool counted_clock;
    /* Every case goes along, so that each agent settles on the same engine. */
    json_t *documents;        /* an array, for case_spec_parse */
    struct case_spec **specs; /* the same, parsed */
    size_t case_count;
    struct request_job *jobs;
    size_t job_count;
};

/* As text, for an agent that is not a fork of ours. The caller frees. */
char *request_encode(const struct request *request);
/* For a process that serves one request and ends, so nothing frees the specs. */
bool request_decode(struct arena *arena, const char *text, struct request *out, struct error *err);
