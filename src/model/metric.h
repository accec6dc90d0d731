/* The metrics of runs, cases and flows. A new one is a row in metric.c and the code that sets it.
 */
#pragma once

#include "base/format.h"

#include <stdbool.h>
#include <stddef.h>

enum metric_unit {
    UNIT_BPS,
    UNIT_SECONDS,
    UNIT_NS,
    UNIT_BYTES,
    UNIT_COUNT,
    UNIT_RATIO,
};

enum metric_better {
    BETTER_NEITHER,
    BETTER_HIGHER,
    BETTER_LOWER,
};

struct metric {
    const char *name;
    const char *label;
    enum metric_unit unit;
    enum metric_better better;
    bool decides; /* a comparison's verdict, by default */
    const char *meaning;
};

size_t metric_count(void);
const struct metric *metric_at(size_t index);
/* NULL when there is none of that name. */
const struct metric *metric_find(const char *name);
/* `metric` may be NULL, for a plain number. */
struct formatted metric_format(const struct metric *metric, double value);
