/* A report's page: the summary, then each case over time. */
#include "render/page/page.h"

#include "model/metric.h"
#include "render/chart/bar_chart.h"
#include "render/chart/palette.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define MAX_FLOWS 6
#define MAX_FLOW_FOLDS 48 /* in all, which bounds the page's size */
#define MAX_QUEUES 4

const json_t *page_typical_run(const json_t *one)
{
    const json_t *runs = json_object_get(one, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (json_equal(
                json_object_get(json_object_get(json_array_get(runs, i), "diagnosis"), "shares"),
                json_object_get(json_object_get(one, "diagnosis"), "shares")))
            return json_array_get(runs, i);
    return json_array_get(runs, 0);
}

static const json_t *series_of(const json_t *flow)
{
    return json_object_get(flow, "series");
}

static double goodput_of(const json_t *flow)
{
    return json_get_figure(json_object_get(flow, "metrics"), "goodput_bps");
}

struct ranked_flow {
    const json_t *flow;
    double goodput_bps;
};

static int fastest_first(const void *left, const void *right)
{
    const double a = ((const struct ranked_flow *)left)->goodput_bps;
    const double b = ((const struct ranked_flow *)right)->goodput_bps;
    return (a < b) - (a > b);
}

static void write_ranking(FILE *out, const struct ranked_flow *ranked, size_t count)
{
    struct chart chart = {"Goodput of every flow", "flows, fastest first", AXIS_COUNT, AXIS_BPS};
    struct curve *curve =
        chart_curve(&chart, count > 100 ? MARK_LINE : MARK_DOTS, COLOR_BLUE, "goodput");
    for (size_t i = 0; i < count; i++)
        curve_add(curve, (double)i + 1, goodput_of(ranked[i].flow));
    chart_write(out, &chart);
}

/* The flows to draw. Of many: all by rank, and then some from the fastest to the slowest. */
static size_t pick_flows(FILE *out, const json_t *flows, const json_t *picked[MAX_FLOWS])
{
    AUTO_FREE struct ranked_flow *ranked = xcalloc(json_array_size(flows), sizeof *ranked);
    size_t count = 0;
    size_t i;
    const json_t *flow;
    json_array_foreach (flows, i, flow)
        if (*cause_of(flow))
            ranked[count++] = (struct ranked_flow){flow, fmax(0, goodput_of(flow))};
    if (count > MAX_FLOWS) {
        qsort(ranked, count, sizeof *ranked, fastest_first);
        write_ranking(out, ranked, count);
    }
    size_t drawn = 0;
    for (i = 0; i < count; i++)
        if (page_end_s(series_of(ranked[i].flow)) > 0)
            ranked[drawn++] = ranked[i];
    for (i = 0; i < MIN(drawn, MAX_FLOWS); i++)
        picked[i] = ranked[drawn > MAX_FLOWS ? i * (drawn - 1) / (MAX_FLOWS - 1) : i].flow;
    return MIN(drawn, MAX_FLOWS);
}

static void write_together(FILE *out, const json_t *const *flows, size_t count, bool of_more,
                           const struct timing *timing)
{
    struct chart goodput = page_time_chart(
        of_more ? "Goodput of some flows, from the fastest to the slowest" : "Goodput", AXIS_BPS,
        timing);
    struct chart rtt = page_time_chart("Round-trip time", AXIS_SECONDS, timing);
    for (size_t i = 0; i < count; i++) {
        const json_t *series = series_of(flows[i]);
        const char *name = json_get_text(flows[i], "name");
        page_plot_goodput(chart_curve(&goodput, MARK_LINE, palette_color(i), "%s", name), series,
                          page_smoothing_s(series));
        page_plot(chart_curve(&rtt, MARK_STEPS, palette_color(i), "%s", name), series, "time_s",
                  "rtt_s");
    }
    goodput.names_shading = true;
    chart_write(out, &goodput);
    chart_write(out, &rtt);
}

static void write_queues(FILE *out, const json_t *links, const struct timing *timing)
{
    double longest = 0;
    size_t i;
    const json_t *link;
    json_array_foreach (links, i, link)
        longest = fmax(longest, json_get_figure(link, "queue_max_bytes"));
    struct chart chart = page_time_chart("Queue", AXIS_BYTES, timing);
    size_t drawn = 0;
    json_array_foreach (links, i, link)
        if (json_get_figure(link, "queue_max_bytes") > longest / 10 && drawn < MAX_QUEUES)
            page_plot(chart_curve(&chart, MARK_LINE, palette_color(drawn++), "%s",
                                  json_get_text(link, "name")),
                      series_of(link), "time_s", "backlog_bytes");
    chart_write(out, &chart);
}

static const json_t *timeline_of(const json_t *flow)
{
    return json_object_get(json_object_get(flow, "diagnosis"), "timeline");
}

static void write_flow_fold(struct writer *writer, const json_t *flow, struct timing timing)
{
    timing.shading = timeline_of(flow);
    page_begin_fold(writer->out, false, json_get_text(flow, "name"), cause_of(flow),
                    palette_of_cause(cause_of(flow)),
                    describe_metric(json_object_get(flow, "metrics"), "goodput_bps").text);
    summarize_diagnosis(writer, "", json_object_get(flow, "diagnosis"));
    page_flow_charts(writer->out, series_of(flow), &timing, NULL);
    page_end_fold(writer->out);
}

static void write_run(struct writer *writer, const json_t *one, size_t *folds_left)
{
    const json_t *run = page_typical_run(one);
    const json_t *flows[MAX_FLOWS];
    const size_t count = pick_flows(writer->out, json_object_get(run, "flows"), flows);
    struct timing timing = {.warmup_s = json_get_figure(run, "warmup_s")};
    timing.end_s = fmax(0, timing.warmup_s + json_get_figure(run, "measured_s"));
    for (size_t i = 0; i < count; i++)
        timing.end_s = fmax(timing.end_s, page_end_s(series_of(flows[i])));
    if (count == 1) {
        timing.shading = timeline_of(flows[0]);
        page_flow_charts(writer->out, series_of(flows[0]), &timing, one);
    } else {
        write_together(writer->out, flows, count,
                       count == MAX_FLOWS && json_array_size(json_object_get(run, "flows")) > count,
                       &timing);
    }
    write_queues(writer->out, json_object_get(run, "links"), &timing);
    for (size_t i = 0; count > 1 && i < count && *folds_left; i++, --*folds_left)
        write_flow_fold(writer, flows[i], timing);
}

static void write_all_metrics(struct writer *writer, const json_t *one)
{
    struct table table = {0};
    table_column(&table, "", "metric", false);
    table_column(&table, "", "median", true);
    table_column(&table, "", "meaning", false);
    const json_t *metrics = json_object_get(one, "metrics");
    const char *name;
    const json_t *value;
    json_object_foreach ((json_t *)metrics, name, value) {
        const char *absent = json_get_text(json_object_get(one, "absent"), name);
        table_cell(&table, TONE_PLAIN, "%s", label_of_metric(name));
        table_cell(&table, TONE_PLAIN, "%s", describe_metric(metrics, name).text);
        table_cell(&table, TONE_FAINT, "%s",
                   *absent || !metric_find(name) ? absent : metric_find(name)->meaning);
    }
    page_begin_fold(writer->out, false, "Every figure", "", "", "");
    write_table(writer, &table);
    size_t i;
    json_array_foreach (json_object_get(one, "models"), i, value)
        write_detail(writer, json_get_text(value, "name"), "%s = %s",
                     json_get_text(value, "formula"),
                     format_rate(json_get_figure(value, "goodput_bps")).text);
    page_end_fold(writer->out);
}

static void write_case(struct writer *writer, const json_t *one, bool open, bool explain,
                       size_t *folds_left)
{
    const json_t *diagnosis = json_object_get(one, "diagnosis");
    const json_t *metrics = json_object_get(one, "metrics");
    const bool valid = is_valid(one);
    page_begin_fold(writer->out, open, json_get_text(one, "name"),
                    valid ? cause_of(one) : "invalid",
                    valid ? palette_of_cause(cause_of(one)) : COLOR_RED,
                    describe_metric(metrics, is_about_transactions(one) ? "transaction_median_s"
                                                                        : "goodput_bps")
                        .text);
    if (valid) {
        if (explain)
            summarize_diagnosis(writer, "", diagnosis);
        bars_write_shares(writer->out, json_object_get(diagnosis, "shares"), NULL);
        write_run(writer, one, folds_left);
        write_all_metrics(writer, one);
    } else {
        write_texts(writer, TONE_BAD, "Problem", json_object_get(one, "problems"));
    }
    page_end_fold(writer->out);
}

void page_report(struct writer *writer, const json_t *report)
{
    const json_t *cases = json_object_get(report, "cases");
    summarize_report_results(writer, report);
    const bool failed = has_verdict(report, "fail");
    if (failed)
        summarize_checks(writer, report);
    if (summarize_baseline(writer, report))
        page_compared_cases(writer, json_object_get(report, "comparison"));
    summarize_causes(writer, report);
    page_overview(writer->out, report);
    summarize_scaling(writer, report);
    page_scaling(writer->out, report);
    summarize_flows(writer, report);

    const size_t count = writer_limit(writer, json_array_size(cases), PAGE_CASES);
    size_t folds_left = writer->options->all ? SIZE_MAX : MAX_FLOW_FOLDS;
    write_section(writer, NULL);
    if (count)
        fputs("<h2>Over time</h2>\n", writer->out);
    for (size_t i = 0; i < count; i++)
        write_case(writer, json_array_get(cases, i), i<PAGE_OPEN_CASES, count> SUMMARY_DIAGNOSES,
                   &folds_left);
    write_rest(writer, count, json_array_size(cases), "cases");
    summarize_figures(writer, report);
    if (!failed)
        summarize_checks(writer, report);
    summarize_notes(writer, report);
}
