/* Charts over time, for the flows of a run and the connections of a capture alike. */
#include "render/page/page.h"

#include "base/stats.h"
#include "render/chart/palette.h"

#include <math.h>
#include <string.h>

#define MAX_SMOOTHING_SHARE 0.1 /* of the whole time */
#define MIN_SMOOTHING_SHARE 0.004
#define MIN_SMOOTHING_SAMPLES 6
#define GOODPUT_STEPS 1000

static double value_at(const json_t *series, const char *key, size_t index)
{
    return json_as_figure(json_array_get(json_object_get(series, key), index));
}

static size_t length_of(const json_t *series)
{
    return json_array_size(json_object_get(series, "time_s"));
}

double page_end_s(const json_t *series)
{
    return value_at(series, "time_s", length_of(series) - 1);
}

struct chart page_time_chart(const char *title, enum axis_kind kind, const struct timing *timing)
{
    struct chart chart = {title, "time",        AXIS_SECONDS,
                          kind,  timing->end_s, .shading = timing->shading};
    if (timing->warmup_s > 0)
        curve_add(chart_curve(&chart, MARK_TIME, COLOR_GREY, "warm-up ends"), timing->warmup_s, 0);
    return chart;
}

void page_plot(struct curve *curve, const json_t *series, const char *x_key, const char *y_key)
{
    for (size_t i = 0; i < json_array_size(json_object_get(series, y_key)); i++)
        curve_add(curve, value_at(series, x_key, i), value_at(series, y_key, i));
}

double page_smoothing_s(const json_t *series)
{
    AUTO_FREE double *rtts = xcalloc(length_of(series), sizeof *rtts);
    size_t count = 0;
    for (size_t i = 0; i < length_of(series); i++) {
        rtts[count] = value_at(series, "rtt_s", i);
        count += rtts[count] > 0;
    }
    const double end_s = page_end_s(series);
    const double least_s =
        end_s * fmax(MIN_SMOOTHING_SHARE, MIN_SMOOTHING_SAMPLES / (double)length_of(series));
    const double rtt_s = stats_median(rtts, count);
    /* Whole round trips, or the bursts would beat against the mean. */
    return fmin(count ? ceil(least_s / rtt_s) * rtt_s : least_s, MAX_SMOOTHING_SHARE * end_s);
}

/* Between two samples, in proportion. *sample is a place to search on from, so times must rise. */
static double delivered_by(const json_t *series, double time_s, size_t *sample)
{
    while (*sample + 2 < length_of(series) && value_at(series, "time_s", *sample + 1) <= time_s)
        ++*sample;
    const double from_s = value_at(series, "time_s", *sample);
    const double bytes = value_at(series, "delivered_bytes", *sample);
    const double part = (time_s - from_s) / (value_at(series, "time_s", *sample + 1) - from_s);
    return bytes +
           fmin(fmax(part, 0), 1) * (value_at(series, "delivered_bytes", *sample + 1) - bytes);
}

/* Each mean is drawn at the middle of its time, so that it lines up with the shading. */
void page_plot_goodput(struct curve *curve, const json_t *series, double smoothing_s)
{
    const double start_s = value_at(series, "time_s", 0);
    const double last_s = page_end_s(series) - smoothing_s / 2;
    size_t earlier = 0, later = 0;
    for (int step = 0; step <= GOODPUT_STEPS && last_s > start_s; step++) {
        const double time_s = start_s + (last_s - start_s) * step / GOODPUT_STEPS;
        const double bytes = delivered_by(series, time_s + smoothing_s / 2, &later) -
                             delivered_by(series, time_s - smoothing_s / 2, &earlier);
        curve_add(curve, time_s, 8 * bytes / smoothing_s);
    }
}

static void plot_raw_goodput(struct curve *curve, const json_t *series)
{
    curve->stretch = STRETCH_NONE;
    for (size_t i = 1; i < length_of(series); i++) {
        const double bytes =
            value_at(series, "delivered_bytes", i) - value_at(series, "delivered_bytes", i - 1);
        const double bps =
            8 * bytes / (value_at(series, "time_s", i) - value_at(series, "time_s", i - 1));
        curve_add(curve, value_at(series, "time_s", i - 1), bps);
        curve_add(curve, value_at(series, "time_s", i), bps);
    }
}

void page_plot_references(struct chart *chart, const json_t *one, const char *metric)
{
    static const char *const model_colors[] = {"currentColor", COLOR_ORANGE, COLOR_GREEN,
                                               COLOR_RED};
    size_t i;
    const json_t *each;
    json_array_foreach (strcmp(metric, "goodput_bps") == 0 ? json_object_get(one, "models") : NULL,
                        i, each) {
        AUTO_FREE char *name = xasprintf("%s model", json_get_text(each, "name"));
        const double bps = json_get_figure(each, "goodput_bps");
        const bool out_of_reach =
            bps > json_get_figure(json_object_get(one, "metrics"), "ceiling_bps") * 1.01;
        chart_level(chart, model_colors[i % COUNT_OF(model_colors)], name, bps,
                    out_of_reach ? STRETCH_NONE : STRETCH_SOME);
    }
    const double unit = strstr(metric, "_ns_") ? 1e-9 : 1;
    json_array_foreach (json_object_get(one, "figures"), i, each)
        if (strcmp(json_get_text(each, "metric"), metric) == 0)
            chart_level(chart, COLOR_TEAL, describe_figure(each).text,
                        unit * json_get_figure(each, "reported"), STRETCH_SOME);
}

static void write_goodput(FILE *out, const json_t *series, const struct timing *timing,
                          const json_t *one)
{
    const double smoothing_s = page_smoothing_s(series);
    struct chart chart = page_time_chart("Goodput", AXIS_BPS, timing);
    plot_raw_goodput(chart_curve(&chart, MARK_FAINT, COLOR_BLUE, "each sample"), series);
    page_plot_goodput(chart_curve(&chart, MARK_LINE, COLOR_BLUE, "mean over %s",
                                  format_seconds(smoothing_s).text),
                      series, smoothing_s);
    page_plot_references(&chart, one, "goodput_bps");
    chart.names_shading = true;
    chart_write(out, &chart);
}

static void write_windows(FILE *out, const json_t *series, const struct timing *timing)
{
    static const struct {
        const char *key, *name, *color;
    } limits[] = {{"peer_window_bytes", "receiver's window", COLOR_ORANGE},
                  {"cwnd_bytes", "congestion window", COLOR_PURPLE}};
    struct chart chart = page_time_chart("Window", AXIS_BYTES, timing);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct curve *curve =
            chart_curve(&chart, MARK_LIMIT, limits[i].color, "%s", limits[i].name);
        curve->stretch =
            isnan(value_at(series, "in_flight_bytes", length_of(series) / 2)) ? 0 : STRETCH_SOME;
        page_plot(curve, series, "time_s", limits[i].key);
    }
    page_plot(chart_curve(&chart, MARK_STEPS, COLOR_BLUE, "in flight"), series, "time_s",
              "in_flight_bytes");
    struct curve *resent = chart_curve(&chart, MARK_DOTS, COLOR_RED, "retransmitting");
    for (size_t i = 1; i < length_of(series); i++)
        if (value_at(series, "retransmits", i) > value_at(series, "retransmits", i - 1))
            curve_add(resent, value_at(series, "time_s", i),
                      value_at(series, "in_flight_bytes", i));
    chart_write(out, &chart);
}

void page_flow_charts(FILE *out, const json_t *series, const struct timing *timing,
                      const json_t *one)
{
    write_goodput(out, series, timing, one);
    write_windows(out, series, timing);
    struct chart chart = page_time_chart("Round-trip time", AXIS_SECONDS, timing);
    page_plot(chart_curve(&chart, MARK_STEPS, COLOR_BLUE, "RTT"), series, "time_s", "rtt_s");
    page_plot_references(&chart, one, "rtt_median_s");
    chart_write(out, &chart);
}
