/* A report's cases side by side: bars, latency distributions, and cost against window. */
#include "render/page/page.h"

#include <math.h>
#include <string.h>

#define MAX_DISTRIBUTIONS 8
#define MAX_SCALING_VARIANTS 6
#define MAX_STRETCH 1.5 /* of the axis, for a mark beyond the longest bar */
#define WIDE_RANGE 30   /* of times, beyond which the axis is logarithmic */

static double bar_length(const struct report_case *one, enum metric_id id)
{
    return case_metric_matters(one, id) ? metrics_get(&one->metrics, id) : NAN;
}

static void write_bar(const struct bar_chart *bars, const struct report_case *one,
                      enum metric_id id)
{
    const double length = bar_length(one, id);
    bars_begin_row(bars, one->name);
    bars_bar(bars, BAR_SOLID, 0, length, palette_of_cause(cause_of(one->diagnosis)),
             describe_cause(one->diagnosis));
    const struct goodput_model *model = case_tightest_model(one);
    if (model && id == METRIC_GOODPUT_BPS)
        bars_tick(
            bars, model->goodput_bps, "currentColor",
            phrase_of("%s model: %s", model->name, format_rate(model->goodput_bps).text).text);
    LIST_EACH (reference, &one->references) {
        const struct phrase hint =
            phrase_of("%s: %s", describe_reference(reference).text,
                      metric_format(metric_at(id), reference->reported).text);
        if (strcmp(reference->metric, metric_name(id)) == 0)
            bars_tick(bars, reference->reported, COLOR_TEAL, hint.text);
    }
    bars_end_row(bars, metric_format(metric_at(id), length).text);
}

/* What the bars' axis and legend must cover. */
struct bar_survey {
    double longest, farthest_mark;
    bool causes[CAUSE_COUNT];
    bool has_model;
    struct phrase references; /* their key in the legend */
};

static struct bar_survey survey_bars(const struct report *report, enum metric_id id)
{
    struct bar_survey survey = {NAN, NAN};
    LIST_EACH (one, &report->cases) {
        survey.longest = fmax(survey.longest, bar_length(one, id));
        survey.causes[cause_of(one->diagnosis)] |= !isnan(bar_length(one, id));
    }
    const double limit = MAX_STRETCH * survey.longest;
    LIST_EACH (one, &report->cases) {
        const struct goodput_model *model = case_tightest_model(one);
        if (model && id == METRIC_GOODPUT_BPS && model->goodput_bps <= limit) {
            survey.farthest_mark = fmax(survey.farthest_mark, model->goodput_bps);
            survey.has_model = true;
        }
        LIST_EACH (reference, &one->references) {
            if (strcmp(reference->metric, metric_name(id)) != 0 || !(reference->reported <= limit))
                continue;
            survey.farthest_mark = fmax(survey.farthest_mark, reference->reported);
            const struct phrase key = describe_reference(reference);
            const bool alone =
                !*survey.references.text || strcmp(key.text, survey.references.text) == 0;
            survey.references = alone ? key : phrase_of("published references");
        }
    }
    return survey;
}

static void write_bars(FILE *out, const struct report *report, enum metric_id id, const char *title)
{
    const struct bar_survey survey = survey_bars(report, id);
    if (isnan(survey.longest))
        return;
    const double end = fmax(survey.longest, survey.farthest_mark);
    const struct bar_chart bars = {out, axis_make(axis_of_metric(metric_at(id)), 0, end, true)};
    bars_begin(&bars, title);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (survey.causes[cause])
            chart_write_key(out, LEGEND_BOX, palette_of_cause(cause), cause_name(cause));
    if (survey.has_model)
        chart_write_key(out, LEGEND_TICK, "currentColor", "tightest model");
    if (*survey.references.text)
        chart_write_key(out, LEGEND_TICK, COLOR_TEAL, survey.references.text);
    bars_begin_rows(&bars);
    LIST_EACH (one, &report->cases)
        write_bar(&bars, one, id);
    bars_end(&bars);
}

/* The first flow of each group of each case, as far as there are colours. */
static void write_distributions(FILE *out, const struct report *report)
{
    struct chart chart = {"Latency: the share that took no longer", "time", AXIS_SECONDS,
                          AXIS_SHARE};
    double least = NAN, most = NAN;
    size_t found = 0;
    LIST_EACH (one, &report->cases) {
        const struct run_flows *flows = &case_typical_run(one)->flows;
        LIST_EACH (flow, flows) {
            if (!one->valid || !flow->latency || !flow->latency->time_s.count ||
                flow_continues_group(flows, flow) || found++ >= MAX_DISTRIBUTIONS)
                continue;
            const struct numbers *times = &flow->latency->time_s;
            struct phrase name = phrase_of("%s", one->name);
            phrase_add(&name, ": ", "%s", flows->count > 1 ? flow->name : "");
            page_plot(chart_curve(&chart, MARK_LINE, palette_color(chart.curve_count), name.text),
                      times, &flow->latency->quantile);
            least = fmin(least, times->items[0]);
            most = fmax(most, times->items[times->count - 1]);
        }
    }
    const struct phrase title =
        phrase_of("%s (the first %d of %zu)", chart.title, MAX_DISTRIBUTIONS, found);
    if (found > MAX_DISTRIBUTIONS)
        chart.title = title.text;
    if (most > WIDE_RANGE * least)
        chart.x_kind = AXIS_LOG_SECONDS;
    chart_write(out, &chart);
}

void page_overview(FILE *out, const struct report *report)
{
    if (report->cases.count > 1) {
        write_bars(out, report, METRIC_GOODPUT_BPS, "Goodput");
        write_bars(out, report, METRIC_COMPLETION_S, "Completion time");
        write_bars(out, report, METRIC_TRANSACTION_MEDIAN_S, "Median transaction time");
        write_bars(out, report, METRIC_COMPLETION_MEDIAN_S, "Median completion time");
        write_bars(out, report, METRIC_PROBE_RTT_MEDIAN_S, "Median RTT of the probe");
    }
    write_distributions(out, report);
}

static void plot_scaling(struct chart *chart, const struct scaling *scaling, const char *color)
{
    struct phrase label = phrase_of("%s", scaling->scenario ?: "");
    phrase_add(&label, ": ", "%s", scaling->variant ?: "measured");
    struct curve *dots = chart_curve(chart, MARK_DOTS, color, label.text);
    double first = NAN, last = NAN;
    LIST_EACH (point, &scaling->points) {
        curve_add(dots, point->in_flight_segments, point->cost_ns / 1e9);
        first = fmin(first, point->in_flight_segments);
        last = fmax(last, point->in_flight_segments);
    }
    const double slope = scaling->slope_ns_per_segment;
    const struct phrase name =
        phrase_of("fit: %s, %+.3g ns a segment (%+.3g to %+.3g)", growth_name(scaling->growth),
                  slope, scaling->slope_low, scaling->slope_high);
    struct curve *line = chart_curve(chart, MARK_DASHES, color, name.text);
    curve_add(line, first, (scaling->intercept_ns + slope * first) / 1e9);
    curve_add(line, last, (scaling->intercept_ns + slope * last) / 1e9);
}

void page_scaling(FILE *out, const struct report *report)
{
    for (size_t first = 0; first < report->scaling.count; first += MAX_SCALING_VARIANTS) {
        struct chart chart = {"Sender's CPU time per ACK", "segments in flight", AXIS_COUNT,
                              AXIS_SECONDS};
        for (size_t i = first; i < MIN(first + MAX_SCALING_VARIANTS, report->scaling.count); i++)
            plot_scaling(&chart, &report->scaling.items[i], palette_color(i - first));
        LIST_EACH (one, &report->cases) {
            if (texts_equal(one->scenario, report->scaling.items[first].scenario)) {
                page_plot_references(&chart, one, METRIC_SENDER_CPU_NS_PER_ACK);
                break;
            }
        }
        chart_write(out, &chart);
    }
}
