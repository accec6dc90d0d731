/* A report's cases side by side: bars, latency distributions, and cost against window. */
#include "render/page/page.h"

#include "model/cause.h"
#include "render/chart/bar_chart.h"
#include "render/chart/palette.h"

#include <math.h>
#include <string.h>

#define MAX_DISTRIBUTIONS 8
#define MAX_SCALING_VARIANTS 6

#define MAX_STRETCH 1.5 /* of the axis, for a mark beyond the longest bar */
#define WIDE_RANGE 30   /* of times, beyond which the axis is logarithmic */

static const struct charted_metric {
    const char *metric, *title;
    enum axis_kind kind;
} charted_metrics[] = {
    {"goodput_bps", "Goodput", AXIS_BPS},
    {"completion_s", "Completion time", AXIS_SECONDS},
    {"transaction_median_s", "Median transaction time", AXIS_SECONDS},
    {"completion_median_s", "Median completion time", AXIS_SECONDS},
    {"probe_rtt_median_s", "Median RTT of the probe", AXIS_SECONDS},
};

static double bar_length(const json_t *one, const struct charted_metric *chart)
{
    const json_t *metrics = json_object_get(one, "metrics");
    /* Requests and responses are told by their times. */
    if (chart->kind == AXIS_BPS && is_about_transactions(one))
        return NAN;
    return json_get_figure(metrics, chart->metric);
}

/* The least of the models: a flow is held by whichever limit comes first. */
static const json_t *tightest_model(const json_t *one, const struct charted_metric *chart)
{
    const json_t *tightest = NULL;
    size_t i;
    const json_t *model;
    json_array_foreach (json_object_get(one, "models"), i, model)
        if (!tightest ||
            json_get_figure(model, "goodput_bps") < json_get_figure(tightest, "goodput_bps"))
            tightest = model;
    return chart->kind == AXIS_BPS ? tightest : NULL;
}

static void write_bar(const struct bar_chart *bars, const json_t *one,
                      const struct charted_metric *chart)
{
    const double length = bar_length(one, chart);
    bars_begin_row(bars, json_get_text(one, "name"));
    bars_bar(bars, BAR_SOLID, 0, length, palette_of_cause(cause_of(one)), cause_of(one));
    const json_t *model = tightest_model(one, chart);
    const double expected = json_get_figure(model, "goodput_bps");
    AUTO_FREE char *hint =
        xasprintf("%s model: %s", json_get_text(model, "name"), format_rate(expected).text);
    bars_tick(bars, expected, "currentColor", hint);
    size_t i;
    const json_t *figure;
    json_array_foreach (json_object_get(one, "figures"), i, figure) {
        const double reported = json_get_figure(figure, "reported");
        AUTO_FREE char *source = xasprintf("%s: %s", describe_figure(figure).text,
                                           axis_format(chart->kind, reported).text);
        if (strcmp(json_get_text(figure, "metric"), chart->metric) == 0)
            bars_tick(bars, reported, COLOR_TEAL, source);
    }
    bars_end_row(bars, axis_format(chart->kind, length).text);
}

/* What the bars' axis and legend must cover. */
struct bar_survey {
    double longest, farthest_mark;
    bool causes[CAUSE_COUNT];
    bool has_model;
    const json_t *figure; /* the first that fits */
    bool several_figures;
};

static struct bar_survey survey_bars(const json_t *cases, const struct charted_metric *chart)
{
    struct bar_survey survey = {NAN, NAN};
    size_t i, f;
    const json_t *one, *figure;
    json_array_foreach (cases, i, one) {
        survey.longest = fmax(survey.longest, bar_length(one, chart));
        survey.causes[cause_find(cause_of(one))] |= !isnan(bar_length(one, chart));
    }
    json_array_foreach (cases, i, one) {
        const double expected = json_get_figure(tightest_model(one, chart), "goodput_bps");
        if (expected <= MAX_STRETCH * survey.longest) {
            survey.farthest_mark = fmax(survey.farthest_mark, expected);
            survey.has_model = true;
        }
        json_array_foreach (json_object_get(one, "figures"), f, figure) {
            const double reported = json_get_figure(figure, "reported");
            if (strcmp(json_get_text(figure, "metric"), chart->metric) != 0 ||
                !(reported <= MAX_STRETCH * survey.longest))
                continue;
            survey.farthest_mark = fmax(survey.farthest_mark, reported);
            survey.figure = survey.figure ?: figure;
            survey.several_figures |=
                strcmp(describe_figure(figure).text, describe_figure(survey.figure).text) != 0;
        }
    }
    return survey;
}

static void write_bars(FILE *out, const json_t *cases, const struct charted_metric *chart)
{
    const struct bar_survey survey = survey_bars(cases, chart);
    if (isnan(survey.longest))
        return;
    const struct bar_chart bars = {
        out, axis_make(chart->kind, 0, fmax(survey.longest, survey.farthest_mark), true)};
    bars_begin(&bars, chart->title);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (survey.causes[cause])
            chart_write_key(out, LEGEND_BOX, palette_of_cause(cause_name(cause)),
                            cause_name(cause));
    if (survey.has_model)
        chart_write_key(out, LEGEND_TICK, "currentColor", "tightest model");
    if (survey.figure)
        chart_write_key(out, LEGEND_TICK, COLOR_TEAL,
                        survey.several_figures ? "known figures"
                                               : describe_figure(survey.figure).text);
    bars_begin_rows(&bars);
    for (size_t i = 0; i < json_array_size(cases); i++)
        write_bar(&bars, json_array_get(cases, i), chart);
    bars_end(&bars, true);
}

/* The first flow of each group of each case, as far as there are colours. */
static void write_distributions(FILE *out, const json_t *cases)
{
    struct chart chart = {"Latency: the share that took no longer", "time", AXIS_SECONDS,
                          AXIS_SHARE};
    double least = NAN, most = NAN;
    size_t found = 0;
    size_t i, f;
    const json_t *one, *flow;
    json_array_foreach (cases, i, one) {
        const json_t *flows =
            is_valid(one) ? json_object_get(page_typical_run(one), "flows") : NULL;
        json_array_foreach (flows, f, flow) {
            const json_t *latency = json_object_get(flow, "latency");
            const json_t *times = json_object_get(latency, "time_s");
            const bool follows = json_equal(json_object_get(flow, "group"),
                                            json_object_get(json_array_get(flows, f - 1), "group"));
            if (!json_array_size(times) || follows || found++ >= MAX_DISTRIBUTIONS)
                continue;
            const bool several = json_array_size(flows) > 1;
            page_plot(chart_curve(&chart, MARK_LINE, palette_color(chart.curve_count), "%s%s%s",
                                  json_get_text(one, "name"), several ? ": " : "",
                                  several ? json_get_text(flow, "name") : ""),
                      latency, "time_s", "quantile");
            least = fmin(least, json_as_figure(json_array_get(times, 0)));
            most = fmax(most, page_end_s(latency));
        }
    }
    AUTO_FREE char *title =
        xasprintf("%s (the first %d of %zu)", chart.title, MAX_DISTRIBUTIONS, found);
    if (found > MAX_DISTRIBUTIONS)
        chart.title = title;
    if (most > WIDE_RANGE * least)
        chart.x_kind = AXIS_LOG_SECONDS;
    chart_write(out, &chart);
}

void page_overview(FILE *out, const json_t *report)
{
    const json_t *cases = json_object_get(report, "cases");
    for (size_t i = 0; i < COUNT_OF(charted_metrics) && json_array_size(cases) > 1; i++)
        write_bars(out, cases, &charted_metrics[i]);
    write_distributions(out, cases);
}

static void plot_scaling(struct chart *chart, const json_t *scaling, const char *color)
{
    const char *variant = json_get_text(scaling, "variant");
    struct curve *dots =
        chart_curve(chart, MARK_DOTS, color, "%s", *variant ? variant : "measured");
    double first = NAN, last = NAN;
    size_t i;
    const json_t *point;
    json_array_foreach (json_object_get(scaling, "points"), i, point) {
        const double segments = json_get_figure(point, "in_flight_segments");
        curve_add(dots, segments, json_get_figure(point, "cost_ns") / 1e9);
        first = fmin(first, segments);
        last = fmax(last, segments);
    }
    const double intercept = json_get_figure(scaling, "intercept_ns");
    const double slope = json_get_figure(scaling, "slope_ns_per_segment");
    struct curve *fit =
        chart_curve(chart, MARK_DASHES, color, "fit: %s, %+.3g ns a segment (%+.3g to %+.3g)",
                    json_get_text(scaling, "growth"), slope, json_get_figure(scaling, "slope_low"),
                    json_get_figure(scaling, "slope_high"));
    curve_add(fit, first, (intercept + slope * first) / 1e9);
    curve_add(fit, last, (intercept + slope * last) / 1e9);
}

void page_scaling(FILE *out, const json_t *report)
{
    const json_t *scaling = json_object_get(report, "scaling");
    for (size_t first = 0; first < json_array_size(scaling); first += MAX_SCALING_VARIANTS) {
        struct chart chart = {"Sender's CPU time per ACK", "segments in flight", AXIS_COUNT,
                              AXIS_SECONDS};
        for (size_t i = first; i < MIN(first + MAX_SCALING_VARIANTS, json_array_size(scaling)); i++)
            plot_scaling(&chart, json_array_get(scaling, i), palette_color(i - first));
        page_plot_references(&chart, json_array_get(json_object_get(report, "cases"), 0),
                             "sender_cpu_ns_per_ack");
        chart_write(out, &chart);
    }
}
