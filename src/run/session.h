/* One scenario on one kernel: the runs so far, which batches of jobs add to. */
#pragma once

#include "link/engine.h"
#include "run/transport.h"
#include "scenario/scenario.h"

struct session {
    const struct scenario *scenario;
    struct transport *transport;
    enum link_engine engine;
    bool capture;
    bool repeat_checked; /* see repeat_check.h */

    json_t *environment;
    json_t **runs; /* an array for each case, in order of seed */
};

struct job {
    size_t case_index;
    uint32_t repeat; /* from 0; the run's seed is the scenario's plus this */
};

/* Borrows the scenario and takes the transport. */
struct session *session_create(const struct scenario *scenario, struct transport *transport,
                               enum link_engine engine);
void session_free(struct session *session);
DEFINE_AUTO(session)

/* The body of the REQUEST frame for these jobs: a new reference. */
json_t *session_request(const struct session *session, const struct job *jobs, size_t count);
/* Takes the reference. */
void session_add_run(struct session *session, const struct job *job, json_t *run);

/* As summarize_report. */
json_t *session_report(const struct session *session, const struct error *cut_short,
                       enum status *status, struct error *why);

/* The longest that a run of the case may take on its own clock. */
int64_t session_job_ns(const struct session *session, const struct job *job);
