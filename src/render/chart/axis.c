#include "render/chart/chart.h"

#include <math.h>

#define WANTED_TICKS 5

static const struct {
    struct formatted (*format)(double value);
    double smallest, factor;
    const char *units[4];
} kinds[] = {
    [AXIS_COUNT] = {format_count, 1, 1, {""}},
    [AXIS_SECONDS] = {format_seconds, 1e-9, 1000, {"ns", "us", "ms", "s"}},
    [AXIS_LOG_SECONDS] = {format_seconds, 1e-3, 1, {"ms"}},
    [AXIS_BPS] = {format_rate, 1, 1000, {"bit/s", "kbit/s", "Mbit/s", "Gbit/s"}},
    [AXIS_BYTES] = {format_bytes, 1, 1024, {"bytes", "KiB", "MiB", "GiB"}},
    [AXIS_SHARE] = {format_percent, 0.01, 1, {"%"}},
};

static void choose_unit(struct axis *axis)
{
    const double factor = kinds[axis->kind].factor;
    const double largest = fmax(fabs(axis->low), fabs(axis->high));
    size_t unit = 0;
    axis->unit_size = kinds[axis->kind].smallest;
    for (; unit < 3 && factor > 1 && largest >= 2 * factor * axis->unit_size; unit++)
        axis->unit_size *= factor;
    axis->unit = kinds[axis->kind].units[unit];
}

/* The least of 1, 2 and 5 times a power of ten that is at least `size`. */
static double round_step(double size)
{
    const double power = pow(10, floor(log10(size)));
    const double lead = size / power - 1e-9;
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

static void tick_evenly(struct axis *axis, bool widen)
{
    const double span = (axis->high - axis->low) / axis->unit_size;
    const double step = round_step(span / (WANTED_TICKS + 1)) * axis->unit_size;
    if (widen) {
        axis->low = floor(axis->low / step + 1e-9) * step;
        axis->high = ceil(axis->high / step - 1e-9) * step;
    }
    const double first = ceil(axis->low / step - 1e-9);
    while (axis->tick_count < AXIS_MAX_TICKS) {
        const double tick = (first + (double)axis->tick_count) * step;
        if (tick > axis->high + step * 1e-6)
            break;
        axis->ticks[axis->tick_count++] = tick;
    }
}

static void tick_by_decades(struct axis *axis)
{
    const int first = (int)floor(log10(axis->low));
    const int last = (int)fmax(ceil(log10(axis->high)), first + 1);
    axis->low = pow(10, first);
    axis->high = pow(10, last);
    for (int decade = first; decade <= last; decade += 1 + (last - first) / (WANTED_TICKS + 1))
        axis->ticks[axis->tick_count++] = pow(10, decade);
}

enum axis_kind axis_of_metric(const struct metric *metric)
{
    static const enum axis_kind of_unit[] = {
        [UNIT_BPS] = AXIS_BPS,     [UNIT_SECONDS] = AXIS_SECONDS, [UNIT_NS] = AXIS_SECONDS,
        [UNIT_BYTES] = AXIS_BYTES, [UNIT_COUNT] = AXIS_COUNT,     [UNIT_RATIO] = AXIS_COUNT};
    return of_unit[metric->unit];
}

struct axis axis_make(enum axis_kind kind, double low, double high, bool widen)
{
    struct axis axis = {kind, isfinite(low) ? low : 0, high};
    if (kind == AXIS_LOG_SECONDS)
        axis.low = fmax(axis.low, 1e-9);
    if (!(isfinite(high) && high - axis.low > fmax(fabs(axis.low) * 1e-12, 1e-15)))
        axis.high = axis.low + fmax(fabs(axis.low) / 100, axis.low == 0 ? 1 : 1e-9);
    choose_unit(&axis);
    if (kind == AXIS_LOG_SECONDS)
        tick_by_decades(&axis);
    else
        tick_evenly(&axis, widen);
    return axis;
}

double axis_place(const struct axis *axis, double value)
{
    if (axis->kind == AXIS_LOG_SECONDS)
        return log(fmax(value, axis->low) / axis->low) / log(axis->high / axis->low);
    return (value - axis->low) / (axis->high - axis->low);
}

struct formatted axis_label(const struct axis *axis, double value)
{
    if (axis->kind == AXIS_LOG_SECONDS)
        return format_seconds(value);
    struct formatted out;
    snprintf(out.text, sizeof out.text, "%.10g", value / axis->unit_size + 0.0);
    return out;
}

struct formatted axis_format(enum axis_kind kind, double value)
{
    return kinds[kind].format(value);
}
