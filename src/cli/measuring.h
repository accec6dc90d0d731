/* What `run` and `compare` share: their options, the sessions made from them, and the signals. */
#pragma once

#include "cli/cli.h"
#include "cli/outputs.h"
#include "run/runner.h"

struct measure_options {
    struct text_list sets, kernels, modules;
    const char *repeat, *engine, *append, *clock, *cpu_speed, *jobs;
};

extern const struct option_row measure_option_rows[];

/* Applies --set and --repeat. */
struct scenario *measuring_load(const char *name, const struct measure_options *options,
                                struct error *err);

/* --engine's value, which may be NULL. */
bool measuring_engine(const char *text, enum link_engine *out, struct error *err);

/* On `kernel` in a guest, or on this machine's own if that is NULL. */
struct session *measuring_session(const struct scenario *scenario,
                                  const struct measure_options *options, const char *kernel,
                                  struct error *err);

/*
 * A runner that shows progress on a terminal, ends on SIGINT, SIGTERM or SIGHUP, and honours
 * --jobs. Those signals are held back from here on, so that a report can still be written.
 */
bool measuring_runner(const struct session *session, const struct measure_options *options,
                      struct runner *out, struct error *err);
/* Clears the progress line. Returns the signal that came, or 0. */
int measuring_end(struct runner *runner);

/* "results/NAME<kind>-TIME.json". The caller frees. */
char *measuring_default_path(const struct scenario *scenario, const char *kind);
/*
 * Writes a report or a comparison, which `failure` may have cut short. One that measured nothing
 * replaces no file, and is not written at all if this machine or the input refused the work.
 */
bool measuring_write(struct outputs *outputs, const json_t *document, const struct error *failure,
                     struct error *err);
