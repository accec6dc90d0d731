/* The runs so far, by kernel, scenario and case, and the report that they come to. */
#pragma once

#include "run/transport.h"

struct results;

/* Borrows both. */
struct results *results_new(const struct plan_options *plan, const struct transport *transport);
void results_free(struct results *results);

/* Of the job's scenario on the job's kernel, for its agent's HELLO to complete. */
json_t *results_environment(struct results *results, const struct job *job);

/*
 * Takes what `measured` owns. A job that has a run already keeps that one, with a note if the two
 * differ.
 */
void results_add(struct results *results, const struct job *job, struct measured_run measured);

/* Names the functions of the profiles, and is otherwise as summarize_report. */
json_t *results_report(struct results *results, size_t kernel, const struct error *cut_short,
                       enum status *status, struct error *why);
