#include "model/metric.h"

#include <stdio.h>
#include <string.h>

static const struct metric metrics[] = {
#define METRIC(id, ...) {__VA_ARGS__, METRIC_##id},
#include "model/metrics.def"
#undef METRIC
};

const char *const metric_names[METRIC_COUNT + 1] = {
#define METRIC(id, name, ...) name,
#include "model/metrics.def"
#undef METRIC
};

KEYED_CODEC(metrics, METRIC_COUNT, metric_name,
            FIELD(metrics, values[0], ONLY_IF(metrics, has[0])));
KEYED_CODEC(metric_reasons, METRIC_COUNT, metric_name, FIELD(metric_reasons, of[0], OPTIONAL));

double metrics_get(const struct metrics *set, enum metric_id id)
{
    return set->has[id] ? set->values[id] : NAN;
}

void metrics_set(struct metrics *set, enum metric_id id, double value, const char *reason)
{
    set->has[id] = true;
    set->values[id] = finite_or_nan(value);
    set->absent.of[id] = isfinite(value) ? NULL : reason;
}

const char *metric_name(enum metric_id id)
{
    return metrics[id].name;
}

const struct metric *metric_at(enum metric_id id)
{
    return &metrics[id];
}

const struct metric *metric_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (strcmp(metrics[i].name, name) == 0)
            return &metrics[i];
    return NULL;
}

struct formatted metric_format(const struct metric *metric, double value)
{
    switch (metric ? metric->unit : UNIT_RATIO) {
    case UNIT_BPS:
        return format_rate(value);
    case UNIT_SECONDS:
        return format_seconds(value);
    case UNIT_NS:
        return format_seconds(value / 1e9);
    case UNIT_BYTES:
        return format_bytes(value);
    case UNIT_COUNT:
        return format_count(value);
    case UNIT_RATIO:
        break;
    }
    struct formatted out = {"-"};
    if (isfinite(value))
        snprintf(out.text, sizeof out.text, "%.4g", value);
    return out;
}
