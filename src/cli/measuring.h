/* What `run` and `compare` share: their options, the runner made from them, and the signals. */
#pragma once

#include "cli/cli.h"
#include "cli/outputs.h"
#include "model/load.h"
#include "run/runner.h"

struct measure_options {
    struct text_list sets, kernels, modules;
    const char *repeat, *engine, *append, *clock, *cpu_speed, *jobs;
};

extern const struct option_row measure_option_rows[];

/* Applies --set and --repeat to each. A name is as in struct scenario_source. */
struct scenario_list *measuring_load(const char *const *names, size_t name_count,
                                     const struct measure_options *options, struct error *err);

/* --engine's value, which may be NULL. */
bool measuring_engine(const char *text, enum link_engine *out, struct error *err);

/* To guests of each --kernel, or without one to this machine's own. */
struct transport *measuring_transport(const struct scenario_list *scenarios,
                                      const struct measure_options *options, struct error *err);

/* Takes the transport, and passes on its failure if it is NULL. Fills in the plan's kernels. */
struct runner *measuring_runner(struct transport *transport, struct plan_options plan,
                                const struct measure_options *options, struct error *err);

/*
 * Makes the runner show progress on a terminal, and end on SIGINT, SIGTERM or SIGHUP. Those signals
 * are held back from here on, so that a report can still be written.
 */
bool measuring_begin(struct runner *runner, struct error *err);
/* Clears the progress line. Returns the signal that came, or 0. */
int measuring_end(struct runner *runner);

/* "results/NAME<kind>-TIME.json". The caller frees. */
char *measuring_default_path(const struct scenario_list *scenarios, const char *kind);
/* As outputs_open, with the scenarios' files, the kernels and `baseline` (or NULL) as inputs. */
struct outputs *measuring_open_outputs(const struct output_options *wanted,
                                       const char *default_json, char *const *names,
                                       const struct measure_options *options, const char *baseline,
                                       struct error *err);
/*
 * Writes a report or a comparison, which `failure` may have cut short. One that measured nothing
 * replaces no file, and is not written at all if this machine or the input refused the work.
 */
bool measuring_write(struct outputs *outputs, const struct document *document,
                     const struct error *failure, struct error *err);
