/* The steps of scenario_load. Each reads scenario->effective, which is clean. */
#pragma once

#include "scenario/scenario.h"
#include "scenario/trace.h"

/* override.c: applies each "KEY=VALUE" to a clean scenario. It may leave nulls behind. */
bool override_apply(json_t *scenario, const char *const *sets, size_t count, struct error *err);

/* expand.c: makes the cases. */
bool expand_cases(struct scenario *scenario, struct trace_files *traces, struct error *err);

/* expect.c: matches `expect` to the cases, and spells its names as their owners do. */
bool expect_resolve(struct scenario *scenario, const struct scenario_vocabulary *vocabulary,
                    struct error *err);
