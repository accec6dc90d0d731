#include "render/chart/bar_chart.h"

#include "base/json.h"
#include "base/memory.h"
#include "render/chart/chart.h"
#include "render/chart/palette.h"
#include "render/plain.h"
#include "render/summary/summary.h"

#include <math.h>

#define ROW_HEIGHT 26
#define LEAST_SHARE 0.005

static double percent_at(const struct bar_chart *bars, double value)
{
    return 100 * fmax(0, fmin(axis_place(&bars->axis, value), 1));
}

void bars_begin(const struct bar_chart *bars, const char *title)
{
    fputs("<figure class='strip'><figcaption>", bars->out);
    plain_write_xml(bars->out, title);
    fputs("</figcaption><div class='legend'>", bars->out);
}

void bars_begin_rows(const struct bar_chart *bars)
{
    fputs("</div><div class='rows'>\n", bars->out);
}

static void begin_track(const struct bar_chart *bars, const char *label)
{
    fputs("<span class='label'>", bars->out);
    plain_write_xml(bars->out, label);
    fprintf(bars->out,
            "</span><svg width='100%%' height='%d' overflow='visible' fill='currentColor' "
            "font-size='12'>",
            ROW_HEIGHT);
}

void bars_begin_row(const struct bar_chart *bars, const char *label)
{
    begin_track(bars, label);
    for (size_t i = 0; i < bars->axis.tick_count; i++) {
        const double at = percent_at(bars, bars->axis.ticks[i]);
        fprintf(bars->out, "<line class='%s' x1='%.2f%%' x2='%.2f%%' y2='100%%'/>",
                bars->axis.ticks[i] == 0 ? "zero" : "grid", at, at);
    }
}

void bars_end_row(const struct bar_chart *bars, const char *value)
{
    fputs("</svg><span class='value'>", bars->out);
    plain_write_xml(bars->out, value);
    fputs("</span>\n", bars->out);
}

void bars_end(const struct bar_chart *bars, bool labelled)
{
    if (labelled) {
        begin_track(bars, "");
        for (size_t i = 0; i < bars->axis.tick_count; i++)
            fprintf(bars->out, "<text x='%.2f%%' y='15' text-anchor='middle'>%s</text>",
                    percent_at(bars, bars->axis.ticks[i]),
                    axis_label(&bars->axis, bars->axis.ticks[i]).text);
        fprintf(bars->out, "</svg><span class='value unit'>%s</span>",
                bars->axis.kind == AXIS_LOG_SECONDS ? "" : bars->axis.unit);
    }
    fputs("</div></figure>\n", bars->out);
}

static void end_shape(const struct bar_chart *bars, const char *element, const char *hint)
{
    fputs("><title>", bars->out);
    plain_write_xml(bars->out, hint);
    fprintf(bars->out, "</title></%s>", element);
}

void bars_bar(const struct bar_chart *bars, enum bar_style style, double from, double to,
              const char *color, const char *hint)
{
    static const int heights[] = {[BAR_SOLID] = 16, [BAR_BACKDROP] = ROW_HEIGHT, [BAR_WHISKER] = 2};
    if (isnan(from + to))
        return;
    const double left = percent_at(bars, fmin(from, to));
    fprintf(bars->out, "<rect x='%.3f%%' width='%.3f%%' y='%d' height='%d' fill='%s'%s", left,
            percent_at(bars, fmax(from, to)) - left, (ROW_HEIGHT - heights[style]) / 2,
            heights[style], color, style == BAR_BACKDROP ? " fill-opacity='.16'" : "");
    end_shape(bars, "rect", hint);
}

void bars_tick(const struct bar_chart *bars, double at, const char *color, const char *hint)
{
    if (!(at >= bars->axis.low && at <= bars->axis.high))
        return;
    fprintf(bars->out, "<line x1='%.3f%%' x2='%.3f%%' y1='2' y2='%d' stroke='%s' stroke-width='2'",
            percent_at(bars, at), percent_at(bars, at), ROW_HEIGHT - 2, color);
    end_shape(bars, "line", hint);
}

void bars_dot(const struct bar_chart *bars, double at, const char *color, const char *hint)
{
    if (isnan(at))
        return;
    fprintf(bars->out, "<circle cx='%.3f%%' cy='50%%' r='4.5' fill='%s' fill-opacity='.85'",
            percent_at(bars, at), color);
    end_shape(bars, "circle", hint);
}

static void write_share_row(const struct bar_chart *bars, const char *label, const json_t *shares,
                            const enum cause order[CAUSE_COUNT])
{
    bars_begin_row(bars, label);
    double used = 0;
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        const char *name = cause_name(order[i]);
        const double share = json_get_figure(shares, name);
        AUTO_FREE char *hint = xasprintf("%s %s", name, format_percent(share).text);
        bars_bar(bars, BAR_SOLID, used, used + share, palette_of_cause(name), hint);
        used += fmax(share, 0);
    }
    bars_end_row(bars, "");
}

void bars_write_shares(FILE *out, const json_t *shares, const json_t *after)
{
    if (!json_object_size(shares))
        return;
    enum cause order[CAUSE_COUNT];
    rank_causes(shares, after, order);
    const struct bar_chart bars = {out, {AXIS_SHARE, 0, 1}};
    bars_begin(&bars, "Where the time went");
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        const struct cause_info *cause = cause_info(order[i]);
        const double share =
            fmax(json_get_figure(shares, cause->name), json_get_figure(after, cause->name));
        AUTO_FREE char *key = xasprintf("%s%s%s: %s", cause->name, after ? "" : " ",
                                        after ? "" : format_percent(share).text, cause->meaning);
        if (share >= LEAST_SHARE)
            chart_write_key(out, LEGEND_BOX, palette_of_cause(cause->name), key);
    }
    bars_begin_rows(&bars);
    write_share_row(&bars, after ? "before" : "", shares, order);
    if (after)
        write_share_row(&bars, "after", after, order);
    bars_end(&bars, false);
}
