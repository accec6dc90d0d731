#include "render/chart/chart.h"

#include "render/plain.h"

#include <math.h>

#define ROW_HEIGHT 26

static double percent_at(const struct bar_chart *bars, double value)
{
    return 100 * fmax(0, fmin(axis_place(&bars->axis, value), 1));
}

void bars_begin(const struct bar_chart *bars, const char *title)
{
    plain_write_xml(bars->out, "<figure class='bars'><figcaption>", title,
                    "</figcaption><div class='legend'>");
}

void bars_begin_rows(const struct bar_chart *bars)
{
    fputs("</div><div class='rows'>\n", bars->out);
}

static void begin_track(const struct bar_chart *bars, const char *label)
{
    plain_write_xml(bars->out, "<span class='label'>", label, "");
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
    plain_write_xml(bars->out, "</svg><span class='value'>", value, "</span>\n");
}

void bars_end(const struct bar_chart *bars)
{
    if (bars->axis.tick_count) {
        begin_track(bars, "");
        for (size_t i = 0; i < bars->axis.tick_count; i++)
            fprintf(bars->out, "<text x='%.2f%%' y='15' text-anchor='middle'>%s</text>",
                    percent_at(bars, bars->axis.ticks[i]),
                    axis_label(&bars->axis, bars->axis.ticks[i]).text);
        fprintf(bars->out, "</svg><span class='value unit'>%s</span>", bars->axis.unit);
    }
    fputs("</div></figure>\n", bars->out);
}

static void end_shape(const struct bar_chart *bars, const char *element, const char *hint)
{
    plain_write_xml(bars->out, "><title>", hint, "");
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
