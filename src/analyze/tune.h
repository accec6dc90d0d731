/* Applies a case's remedy, measures again, and goes on for as long as that helps. */
#pragma once

#include "model/report.h"

/* Measures the case with these dotted keys set. The result must be in `arena`. NULL is a failure.
 */
typedef const struct report_case *tune_measure(void *context, struct arena *arena,
                                               const json_t *remedy, struct error *err);

/* A change of less than `noise`, as a fraction, is taken for none. The case is valid. */
struct tuning *tune_case(struct arena *arena, const struct report_case *first, double noise,
                         tune_measure *measure, void *context);
