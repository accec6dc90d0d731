/* The metrics of runs, cases and flows. A new one is a row in metrics.def, and its code. */
#pragma once

#include "base/format.h"
#include "model/codec.h"

enum metric_id {
#define METRIC(id, ...) METRIC_##id,
#include "model/metrics.def"
#undef METRIC
    METRIC_COUNT,
};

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
    enum metric_id id;
};

struct metric_reasons {
    const char *of[METRIC_COUNT];
    const json_t *stored;
};

/* Zeroed, it has no metrics. One that does not apply is left out, and one not measured is null. */
struct metrics {
    bool has[METRIC_COUNT];
    double values[METRIC_COUNT];
    struct metric_reasons absent; /* why each null one is; a flow's are not written */
    const json_t *stored;
};

extern const struct codec metrics_codec, metric_reasons_codec;

/* NaN if it is null or left out. */
double metrics_get(const struct metrics *set, enum metric_id id);
/* A value that is not finite is null, for `reason`, which is not copied. */
void metrics_set(struct metrics *set, enum metric_id id, double value, const char *reason);

/* Ends with NULL. */
extern const char *const metric_names[METRIC_COUNT + 1];
const char *metric_name(enum metric_id id);
const struct metric *metric_at(enum metric_id id);
/* NULL when there is none of that name. */
const struct metric *metric_find(const char *name);
/* `metric` may be NULL, for a plain number. */
struct formatted metric_format(const struct metric *metric, double value);
