/* A comparison's page: each change with its interval, each run, and the function difference. */
#include "render/page/page.h"

#include "model/metric.h"
#include "render/chart/bar_chart.h"
#include "render/chart/palette.h"

#include <math.h>
#include <string.h>

#define MAX_FUNCTIONS 12
#define LEAST_VISIBLE_SHARE 0.001 /* of a metric's value, as the width of its runs' axis */

static const char *const sides[] = {"before", "after"};

/* Wide enough for every estimate, and for intervals unless they would dwarf the estimates. */
static struct axis change_axis(json_t *metrics)
{
    double low = 0, high = 0, far_low = 0, far_high = 0;
    const char *name;
    const json_t *metric;
    json_object_foreach (metrics, name, metric) {
        if (!json_get_flag(metric, "decides"))
            continue;
        const double band = 1.5 * json_get_figure(metric, "threshold");
        low = fmin(low, fmin(json_get_figure(metric, "change"), -band));
        high = fmax(high, fmax(json_get_figure(metric, "change"), band));
        far_low = fmin(far_low, json_get_figure(metric, "low"));
        far_high = fmax(far_high, json_get_figure(metric, "high"));
    }
    const double reach = 4 * (high - low);
    return axis_make(AXIS_SHARE, fmin(low, fmax(far_low, -reach)),
                     fmax(high, fmin(far_high, reach)), true);
}

static void write_changes(FILE *out, json_t *metrics)
{
    const struct bar_chart bars = {out, change_axis(metrics)};
    bars_begin(&bars, "Change in each metric that decides");
    chart_write_key(out, LEGEND_DOT, COLOR_GREY, "estimate");
    chart_write_key(out, LEGEND_LINE, COLOR_GREY, "interval");
    chart_write_key(out, LEGEND_SHADE, COLOR_GREY, "within the threshold");
    bars_begin_rows(&bars);
    const char *name;
    const json_t *metric;
    json_object_foreach (metrics, name, metric) {
        if (!json_get_flag(metric, "decides"))
            continue;
        const char *color = palette_of_verdict(json_get_text(metric, "verdict"));
        const double threshold = json_get_figure(metric, "threshold");
        const double change = json_get_figure(metric, "change");
        bars_begin_row(&bars, label_of_metric(name));
        bars_bar(&bars, BAR_BACKDROP, -threshold, threshold, COLOR_GREY, "");
        bars_bar(&bars, BAR_WHISKER, json_get_figure(metric, "low"),
                 json_get_figure(metric, "high"), color, "");
        bars_tick(&bars, json_get_figure(metric, "low"), color, "");
        bars_tick(&bars, json_get_figure(metric, "high"), color, "");
        bars_dot(&bars, change, color, describe_finding(name, metric).text);
        AUTO_FREE char *value =
            xasprintf("%s %s", describe_change(change).text, json_get_text(metric, "verdict"));
        bars_end_row(&bars, value);
    }
    bars_end(&bars, true);
}

static void write_runs(FILE *out, const struct metric *known, const json_t *metric)
{
    static const enum axis_kind kinds[] = {
        [UNIT_BPS] = AXIS_BPS,     [UNIT_SECONDS] = AXIS_SECONDS, [UNIT_NS] = AXIS_SECONDS,
        [UNIT_BYTES] = AXIS_BYTES, [UNIT_COUNT] = AXIS_COUNT,     [UNIT_RATIO] = AXIS_COUNT};
    const double unit = known->unit == UNIT_NS ? 1e-9 : 1;
    const json_t *runs = json_object_get(metric, "runs");
    double low = NAN, high = NAN;
    size_t i;
    const json_t *run;
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        json_array_foreach (json_object_get(runs, sides[side]), i, run) {
            low = fmin(low, unit * json_as_figure(run));
            high = fmax(high, unit * json_as_figure(run));
        }
    }
    if (isnan(low))
        return;
    const double margin =
        fmax(json_get_figure(metric, "threshold"), LEAST_VISIBLE_SHARE) * fabs(high) / 2;
    const struct bar_chart bars = {
        out, axis_make(kinds[known->unit], fmax(0, low - margin), high + margin, true)};
    AUTO_FREE char *title = xasprintf("Each run's %s", known->label);
    bars_begin(&bars, title);
    bars_begin_rows(&bars);
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        const double mean = json_get_figure(metric, sides[side]);
        bars_begin_row(&bars, sides[side]);
        json_array_foreach (json_object_get(runs, sides[side]), i, run)
            bars_dot(&bars, unit * json_as_figure(run), palette_color(side),
                     metric_format(known, json_as_figure(run)).text);
        bars_tick(&bars, unit * mean, "currentColor", "mean");
        bars_end_row(&bars, metric_format(known, mean).text);
    }
    bars_end(&bars, true);
}

static void write_functions(FILE *out, const json_t *functions)
{
    const json_t *shown[MAX_FUNCTIONS];
    size_t count = 0;
    double low = 0, high = 0;
    size_t i;
    const json_t *function;
    json_array_foreach (functions, i, function) {
        if (count == MAX_FUNCTIONS || !is_notable_function(function))
            continue;
        shown[count++] = function;
        low = fmin(low, fmin(json_get_figure(function, "change_per_ack"),
                             json_get_figure(function, "low_per_ack")));
        high = fmax(high, fmax(json_get_figure(function, "change_per_ack"),
                               json_get_figure(function, "high_per_ack")));
    }
    if (!count)
        return;
    const struct bar_chart bars = {out, axis_make(AXIS_COUNT, low, high, false)};
    bars_begin(&bars, "Change in instructions per ACK, both hosts together");
    chart_write_key(out, LEGEND_BOX, COLOR_RED, "more");
    chart_write_key(out, LEGEND_BOX, COLOR_GREEN, "fewer");
    chart_write_key(out, LEGEND_LINE, "currentColor", "95% interval");
    bars_begin_rows(&bars);
    for (i = 0; i < count; i++) {
        const double change = json_get_figure(shown[i], "change_per_ack");
        AUTO_FREE char *value = xasprintf("%+.1f", change);
        bars_begin_row(&bars, json_get_text(shown[i], "name"));
        bars_bar(&bars, BAR_SOLID, 0, change, change > 0 ? COLOR_RED : COLOR_GREEN, value);
        bars_bar(&bars, BAR_WHISKER, json_get_figure(shown[i], "low_per_ack"),
                 json_get_figure(shown[i], "high_per_ack"), "currentColor", "");
        bars_end_row(&bars, value);
    }
    bars_end(&bars, true);
}

static void write_case(struct writer *writer, const json_t *one, bool open)
{
    const char *verdict = json_get_text(one, "verdict");
    json_t *metrics = json_object_get(one, "metrics");
    const json_t *before = json_object_get(one, "before");
    const json_t *after = json_object_get(one, "after");
    page_begin_fold(writer->out, open, json_get_text(one, "name"), verdict,
                    palette_of_verdict(verdict), describe_runs(one).text);
    if (*verdict)
        write_changes(writer->out, metrics);
    summarize_changes(writer, one);
    if (strcmp(json_get_text(before, "cause"), json_get_text(after, "cause")) != 0)
        bars_write_shares(writer->out, json_object_get(before, "shares"),
                          json_object_get(after, "shares"));
    write_functions(writer->out, json_object_get(one, "functions"));
    summarize_functions(writer, one);
    summarize_counters(writer, one);
    fputs("<div class='pairs'>", writer->out);
    const char *name;
    const json_t *metric;
    json_object_foreach (metrics, name, metric)
        if (json_get_flag(metric, "decides") && metric_find(name))
            write_runs(writer->out, metric_find(name), metric);
    fputs("</div>", writer->out);
    page_end_fold(writer->out);
}

void page_compared_cases(struct writer *writer, const json_t *comparison)
{
    json_auto_t *cases = cases_by_severity(comparison);
    const size_t count = writer_limit(writer, json_array_size(cases), PAGE_CASES);
    for (size_t i = 0; i < count; i++)
        write_case(writer, json_array_get(cases, i), i < PAGE_OPEN_CASES);
    write_rest(writer, count, json_array_size(cases), "cases");
    summarize_comparison_notes(writer, comparison);
}

void page_comparison(struct writer *writer, const json_t *comparison)
{
    summarize_comparison_verdict(writer, comparison);
    page_compared_cases(writer, comparison);
    summarize_method(writer, comparison);
}
