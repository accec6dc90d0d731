#include "analyze/parts.h"

#include "base/format.h"
#include "base/stats.h"

/*
 * Growth over the whole range, as a share of the cost at its start, that still counts as flat.
 * Trees and caches grow a little with any window; a walk over a list multiplies the cost.
 */
#define FLAT_COUNTED 0.15
#define FLAT_REAL 0.5
/* A few real-clock points may line up by luck, so their scatter is taken as this much at least. */
#define LEAST_REAL_SCATTER 0.05

struct fitted_line {
    double intercept, slope, slope_error;
};

static struct fitted_line fit_line(const double *x, const double *y, size_t count,
                                   double least_scatter, double degrees)
{
    const double x_mean = stats_mean(x, count);
    const double y_mean = stats_mean(y, count);
    double xx = 0;
    double xy = 0;
    for (size_t i = 0; i < count; i++) {
        xx += (x[i] - x_mean) * (x[i] - x_mean);
        xy += (x[i] - x_mean) * (y[i] - y_mean);
    }
    struct fitted_line line = {.slope = xy / xx, .intercept = y_mean - xy / xx * x_mean};
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(y[i] - line.intercept - line.slope * x[i], 2);
    line.slope_error = fmax(sqrt(squares / degrees), least_scatter) / sqrt(xx);
    return line;
}

/* Whether a square term is beyond doubt, and accounts for a good part of the growth. */
static bool curves_upward(const double *x, const double *y, size_t count,
                          const struct fitted_line *line, double range, double least_scatter)
{
    if (count < 5)
        return false;
    AUTO_FREE double *square = xcalloc(count, sizeof *square);
    AUTO_FREE double *left_over = xcalloc(count, sizeof *left_over);
    for (size_t i = 0; i < count; i++)
        square[i] = x[i] * x[i];
    const struct fitted_line overlap = fit_line(x, square, count, 0, 1);
    for (size_t i = 0; i < count; i++) {
        square[i] -= overlap.intercept + overlap.slope * x[i];
        left_over[i] = y[i] - line->intercept - line->slope * x[i];
    }
    const double degrees = (double)count - 3;
    const struct fitted_line bend = fit_line(square, left_over, count, least_scatter, degrees);
    return (bend.slope - stats_t_quantile(0.975, degrees) * bend.slope_error) * range >
           0.4 * line->slope;
}

struct scaling *scaling_fit(struct arena *arena, const struct scaling_point *points, size_t count,
                            bool counted_clock)
{
    size_t first = 0;
    size_t last = 0;
    for (size_t i = 0; i < count; i++) {
        first = points[i].in_flight_segments < points[first].in_flight_segments ? i : first;
        last = points[i].in_flight_segments > points[last].in_flight_segments ? i : last;
    }
    if (count < 2 || !(points[last].in_flight_segments >= 2 * points[first].in_flight_segments))
        return NULL;

    /* An ACK that covers more data costs more. So each is scaled to what one covered at first. */
    AUTO_FREE double *x = xcalloc(count, sizeof *x);
    AUTO_FREE double *y = xcalloc(count, sizeof *y);
    for (size_t i = 0; i < count; i++) {
        x[i] = points[i].in_flight_segments;
        y[i] = points[i].cost_ns_per_ack *
               fmin(1, points[first].bytes_per_ack / points[i].bytes_per_ack);
    }
    const double range = x[last] - x[first];
    const double degrees = (double)count - 2;
    const double least_scatter = counted_clock ? 0 : LEAST_REAL_SCATTER * stats_mean(y, count);
    const struct fitted_line line = fit_line(x, y, count, least_scatter, degrees);
    const double margin = stats_t_quantile(0.975, degrees) * line.slope_error;
    const double flat_slope = (counted_clock ? FLAT_COUNTED : FLAT_REAL) * y[first] / range;

    struct scaling *fit = NEW(arena, scaling);
    const char *meaning = "too few windows, or too much noise, to tell whether it grows";
    if (line.slope + margin < flat_slope) {
        fit->growth = GROWTH_FLAT;
        meaning = "it does not grow with the window";
    } else if (line.slope - margin > flat_slope) {
        const bool worse = curves_upward(x, y, count, &line, range, least_scatter);
        fit->growth = worse ? GROWTH_SUPERLINEAR : GROWTH_LINEAR;
        meaning = worse ? "it grows faster than the window" : "it grows with the window";
    }
    fit->explanation = arena_printf(
        arena, "The sender's cost for each ACK is %s at %s segments in flight and %s at %s: %s.",
        format_seconds(y[first] / 1e9).text, format_count(x[first]).text,
        format_seconds(y[last] / 1e9).text, format_count(x[last]).text, meaning);
    fit->intercept_ns = line.intercept;
    fit->slope_ns_per_segment = line.slope;
    fit->slope_low = finite_or_nan(line.slope - margin);
    fit->slope_high = finite_or_nan(line.slope + margin);
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(arena, &fit->points) = (struct fitted_point){x[i], y[i]};
    return fit;
}

static struct scaling *fit_variant(struct arena *arena, const struct report *report,
                                   const char *variant)
{
    LIST_OF(struct scaling_point) points = {0};
    size_t case_count = 0;
    LIST_EACH (one, &report->cases) {
        if (!texts_equal(one->variant, variant) || !one->valid)
            continue;
        case_count++;
        LIST_EACH (run, &one->runs) {
            const struct metrics *metrics = &run->metrics;
            const struct scaling_point point = {metrics_get(metrics, METRIC_IN_FLIGHT_SEGMENTS),
                                                metrics_get(metrics, METRIC_SENDER_CPU_NS_PER_ACK),
                                                metrics_get(metrics, METRIC_DELIVERED_BYTES) /
                                                    metrics_get(metrics, METRIC_ACKS)};
            /* A stalled or idle flow has no window to speak of, and little but fixed costs. */
            if (point.in_flight_segments >= 4 && point.cost_ns_per_ack > 0 &&
                point.bytes_per_ack > 0)
                *LIST_ADD(arena, &points) = point;
        }
    }
    const bool counted = report->environment.clock == CLOCK_KIND_COUNTED;
    return case_count > 1 ? scaling_fit(arena, points.items, points.count, counted) : NULL;
}

void scaling_add_fits(struct arena *arena, struct report *report)
{
    LIST_EACH (one, &report->cases) {
        /* A variant's cases follow one another. */
        if (one > report->cases.items && texts_equal(one[-1].variant, one->variant))
            continue;
        struct scaling *fit = fit_variant(arena, report, one->variant);
        if (fit) {
            fit->variant = one->variant;
            *LIST_ADD(arena, &report->scaling) = *fit;
        }
    }
}
