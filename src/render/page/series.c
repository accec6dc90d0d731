/* Charts over time, for the flows of a run and the connections of a capture alike. */
#include "render/page/page.h"

#include <math.h>
#include <string.h>

#define GOODPUT_STEPS 1000
#define LEAST_SHARE 0.005

struct chart page_time_chart(const char *title, enum axis_kind kind, const struct time_axis *time)
{
    struct chart chart = {title, "time", AXIS_SECONDS, kind, time->end_s, .shading = time->shading};
    if (time->warmup_s > 0)
        curve_add(chart_curve(&chart, MARK_TIME, COLOR_GREY, "warm-up ends"), time->warmup_s, 0);
    return chart;
}

void page_plot(struct curve *curve, const struct numbers *x, const struct numbers *y)
{
    for (size_t i = 0; i < y->count; i++)
        curve_add(curve, numbers_at(x, i), y->items[i]);
}

void page_plot_column(struct curve *curve, const struct time_series *series,
                      enum series_column column)
{
    if (series)
        page_plot(curve, &series->columns[SERIES_TIME_S], &series->columns[column]);
}

/* Each mean is drawn at the middle of its time, so that it lines up with the shading. */
void page_plot_goodput(struct curve *curve, struct smoothed_goodput smoothed)
{
    const double start_s = series_at(smoothed.series, SERIES_TIME_S, 0);
    const double last_s = series_end_s(smoothed.series) - smoothed.width_s / 2;
    for (int step = 0; step <= GOODPUT_STEPS && last_s > start_s; step++) {
        const double time_s = start_s + (last_s - start_s) * step / GOODPUT_STEPS;
        curve_add(curve, time_s, smoothed_goodput_bps(&smoothed, time_s));
    }
}

void page_plot_references(struct chart *chart, const struct report_case *one, enum metric_id id)
{
    static const char *const colors[] = {"currentColor", COLOR_ORANGE, COLOR_GREEN, COLOR_RED};
    if (!one)
        return;
    const double reachable_bps = metrics_get(&one->metrics, METRIC_CEILING_BPS) * 1.01;
    for (size_t i = 0; id == METRIC_GOODPUT_BPS && i < one->models.count; i++) {
        const struct goodput_model *model = &one->models.items[i];
        chart_level(chart, colors[i % COUNT_OF(colors)], phrase_of("%s model", model->name).text,
                    model->goodput_bps,
                    model->goodput_bps > reachable_bps ? STRETCH_NONE : STRETCH_SOME);
    }
    const double unit = metric_at(id)->unit == UNIT_NS ? 1e-9 : 1;
    LIST_EACH (reference, &one->references)
        if (strcmp(reference->metric, metric_name(id)) == 0)
            chart_level(chart, COLOR_TEAL, describe_reference(reference).text,
                        unit * reference->reported, STRETCH_SOME);
}

static void write_goodput(FILE *out, const struct time_series *series, const struct time_axis *time,
                          const struct report_case *one)
{
    struct chart chart = page_time_chart("Goodput", AXIS_BPS, time);
    struct curve *raw = chart_curve(&chart, MARK_FAINT, COLOR_BLUE, "each sample");
    raw->stretch = STRETCH_NONE;
    for (size_t i = 1; i < series_length(series); i++) {
        curve_add(raw, series_at(series, SERIES_TIME_S, i - 1), series_goodput_bps(series, i));
        curve_add(raw, series_at(series, SERIES_TIME_S, i), series_goodput_bps(series, i));
    }
    const struct smoothed_goodput smoothed = smooth_goodput(series);
    const struct phrase name = phrase_of("mean over %s", format_seconds(smoothed.width_s).text);
    page_plot_goodput(chart_curve(&chart, MARK_LINE, COLOR_BLUE, name.text), smoothed);
    page_plot_references(&chart, one, METRIC_GOODPUT_BPS);
    chart.names_shading = true;
    chart_write(out, &chart);
}

static void write_windows(FILE *out, const struct time_series *series, const struct time_axis *time)
{
    struct chart chart = page_time_chart("Window", AXIS_BYTES, time);
    struct curve *peer = chart_curve(&chart, MARK_LIMIT, COLOR_ORANGE, "receiver's window");
    struct curve *cwnd = chart_curve(&chart, MARK_LIMIT, COLOR_PURPLE, "congestion window");
    if (!isnan(series_at(series, SERIES_IN_FLIGHT_BYTES, series_length(series) / 2)))
        peer->stretch = cwnd->stretch = STRETCH_SOME;
    page_plot_column(peer, series, SERIES_PEER_WINDOW_BYTES);
    page_plot_column(cwnd, series, SERIES_CWND_BYTES);
    page_plot_column(chart_curve(&chart, MARK_STEPS, COLOR_BLUE, "in flight"), series,
                     SERIES_IN_FLIGHT_BYTES);
    struct curve *resent = chart_curve(&chart, MARK_DOTS, COLOR_RED, "retransmitting");
    for (size_t i = 1; i < series_length(series); i++)
        if (series_increase(series, SERIES_RETRANSMITS, i) > 0)
            curve_add(resent, series_at(series, SERIES_TIME_S, i),
                      series_at(series, SERIES_IN_FLIGHT_BYTES, i));
    chart_write(out, &chart);
}

void page_flow_charts(FILE *out, const struct time_series *series, const struct time_axis *time,
                      const struct report_case *one)
{
    write_goodput(out, series, time, one);
    write_windows(out, series, time);
    struct chart chart = page_time_chart("Round-trip time", AXIS_SECONDS, time);
    struct curve *rtt = chart_curve(&chart, MARK_STEPS, COLOR_BLUE, "RTT");
    for (size_t i = 0; i < series_length(series); i++) /* join the samples of a capture (no cwnd) */
        if (series->columns[SERIES_CWND_BYTES].count || !isnan(series_at(series, SERIES_RTT_S, i)))
            curve_add(rtt, series_at(series, SERIES_TIME_S, i), series_at(series, SERIES_RTT_S, i));
    rtt->mark = rtt->count == 1 ? MARK_DOTS : MARK_STEPS;
    page_plot_references(&chart, one, METRIC_RTT_MEDIAN_S);
    chart_write(out, &chart);
}

static void write_share_row(const struct bar_chart *bars, const char *label,
                            const struct shares *shares, const enum cause order[CAUSE_COUNT])
{
    bars_begin_row(bars, label);
    double used = 0;
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        const double share = shares->of[order[i]];
        if (!(share > 0))
            continue;
        bars_bar(bars, BAR_SOLID, used, used + share, palette_of_cause(order[i]),
                 phrase_of("%s %s", cause_name(order[i]), format_percent(share).text).text);
        used += share;
    }
    bars_end_row(bars, "");
}

void page_shares(FILE *out, const struct shares *shares, const struct shares *after)
{
    if (!shares || rank_causes(shares, NULL).share[0] == 0)
        return;
    const struct cause_ranking ranking = rank_causes(shares, after);
    const struct bar_chart bars = {out, {AXIS_SHARE, 0, 1}};
    bars_begin(&bars, "Where the time went");
    for (size_t i = 0; i < CAUSE_COUNT && ranking.share[i] >= LEAST_SHARE; i++) {
        struct phrase key = phrase_of("%s", cause_name(ranking.order[i]));
        phrase_add(&key, " ", "%s", after ? "" : format_percent(ranking.share[i]).text);
        phrase_add(&key, ": ", "%s", cause_info(ranking.order[i])->meaning);
        chart_write_key(out, LEGEND_BOX, palette_of_cause(ranking.order[i]), key.text);
    }
    bars_begin_rows(&bars);
    write_share_row(&bars, after ? "before" : "", shares, ranking.order);
    if (after)
        write_share_row(&bars, "after", after, ranking.order);
    bars_end(&bars);
}
