/* A chart's axis: a range with round ticks, in a unit that keeps their labels short. */
#pragma once

#include "model/metric.h"

#define AXIS_MAX_TICKS 12

enum axis_kind {
    AXIS_COUNT,
    AXIS_SECONDS,
    AXIS_LOG_SECONDS,
    AXIS_BPS,
    AXIS_BYTES,
    AXIS_SHARE,
};

struct axis {
    enum axis_kind kind;
    double low, high;
    const char *unit;
    double unit_size;
    double ticks[AXIS_MAX_TICKS];
    size_t tick_count;
};

/* For UNIT_NS it is in seconds. */
enum axis_kind axis_of_metric(const struct metric *metric);
/* Covers low..high, which may be empty or NaN. With `widen`, it ends on ticks. */
struct axis axis_make(enum axis_kind kind, double low, double high, bool widen);
/* 0 at the low end and 1 at the high. */
double axis_place(const struct axis *axis, double value);
/* The bare number, in the axis's unit; a logarithmic axis names the unit each time. */
struct formatted axis_label(const struct axis *axis, double value);
/* Any value of that kind, with its unit. */
struct formatted axis_format(enum axis_kind kind, double value);
