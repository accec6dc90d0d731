/* The runs so far, by kernel, scenario and case, and the report that they come to. */
#pragma once

#include "run/transport.h"

/* By repeat, with gaps: agents finish in any order. */
DEFINE_LIST(measured_runs, struct measured_run);

/* One scenario on one kernel. */
struct scenario_results {
    const struct scenario *scenario;
    struct environment environment;
    struct measured_runs *cases;
};

struct results {
    struct arena *arena; /* of these, and of the runs that are added */
    size_t scenario_count;
    struct scenario_results *items; /* by kernel, then by scenario */
};

struct results results_new(struct arena *arena, const struct plan_options *plan,
                           const struct transport *transport);

/* Takes an agent's HELLO, and returns the environment of its job for the transport to amend. */
struct environment *results_describe(struct results *results, const struct job *job,
                                     struct environment hello);

/* Copies the run. A job that has a run already keeps that one, with a note if the two differ. */
void results_add(struct results *results, const struct job *job, struct measured_run measured);

struct measured_runs *results_runs(const struct results *results, size_t kernel, size_t scenario,
                                   size_t case_index);

/* Names the functions of the profiles, and is otherwise as combine_scenarios. */
struct report *results_report(struct arena *arena, struct results *results, size_t kernel,
                              const struct error *cut_short, enum status *status,
                              struct error *why);
