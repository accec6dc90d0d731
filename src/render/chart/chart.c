#include "render/chart/chart.h"

#include "render/plain.h"

#include <math.h>
#include <stdlib.h>

#define GRID 1000000 /* the plot's own coordinates; page.js has the same value */
#define EDGE 0.006   /* beside the first and the last moment, so that they show */
#define MAX_POINTS 1500
#define MAX_SEQUENCE_POINTS 12000

/* Colours and strokes are attributes, because some viewers block styles along with scripts. */
static const struct {
    const char *name, *key, *stroke;
} marks[] = {
    [MARK_LINE] = {"line", LEGEND_LINE, "stroke-width='1.8'"},
    [MARK_STEPS] = {"steps", LEGEND_LINE, "stroke-width='1.6'"},
    [MARK_LIMIT] = {"steps", LEGEND_WIDE, "stroke-width='4.5' stroke-opacity='.45'"},
    [MARK_FAINT] = {"faint", LEGEND_FAINT, "stroke-width='1' stroke-opacity='.18'"},
    [MARK_DASHES] = {"dashes", LEGEND_DASHES, "stroke-width='1.3' stroke-dasharray='6 4'"},
    [MARK_DOTS] = {"dots", LEGEND_DOT, "stroke-width='6' stroke-linecap='round'"},
    [MARK_SPANS] = {"spans", LEGEND_TICK, "stroke-width='2.2' stroke-linecap='round'"},
    [MARK_LEVEL] = {"guide", LEGEND_DASHES, "stroke-width='1.3' stroke-dasharray='6 4'"},
    [MARK_TIME] = {"guide", LEGEND_TICK, "stroke-width='1.2' stroke-dasharray='2 3'"},
};

struct curve *chart_curve(struct chart *chart, enum curve_mark mark, const char *color,
                          const char *name)
{
    if (chart->curve_count == CHART_MAX_CURVES)
        free(chart->curves[--chart->curve_count].points);
    struct curve *curve = &chart->curves[chart->curve_count++];
    *curve = (struct curve){"", color, mark};
    snprintf(curve->name, sizeof curve->name, "%s", name);
    return curve;
}

void chart_level(struct chart *chart, const char *color, const char *name, double value,
                 double stretch)
{
    AUTO_FREE char *key = xasprintf("%s: %s", name, axis_format(chart->y_kind, value).text);
    struct curve *curve = chart_curve(chart, MARK_LEVEL, color, key);
    curve->stretch = stretch;
    curve_add(curve, 0, value);
}

static struct bounding_box bounds_of(const struct curve *curve)
{
    struct bounding_box box = {NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < curve->count; i++) {
        const struct point point = curve->points[i];
        if (!isnan(point.y))
            box = (struct bounding_box){fmin(box.left, point.x), fmax(box.right, point.x),
                                        fmin(box.bottom, point.y), fmax(box.top, point.y)};
    }
    return box;
}

static bool make_axes(const struct chart *chart, struct axis *x, struct axis *y)
{
    const struct curve *end = chart->curves + chart->curve_count;
    struct bounding_box all = {NAN, NAN, 0, NAN};
    for (const struct curve *curve = chart->curves; curve < end; curve++)
        if (curve->stretch == 0 && curve->mark != MARK_TIME)
            all = (struct bounding_box){fmin(all.left, curve->box.left),
                                        fmax(all.right, curve->box.right), 0,
                                        fmax(all.top, curve->box.top)};
    double top = all.top;
    for (const struct curve *curve = chart->curves; curve < end; curve++)
        if (curve->box.top <= curve->stretch * all.top)
            top = fmax(top, curve->box.top);

    if (chart->x_end > 0)
        *x = axis_make(chart->x_kind, -EDGE * chart->x_end, (1 + EDGE) * chart->x_end, false);
    else
        *x = axis_make(chart->x_kind, chart->x_kind == AXIS_LOG_SECONDS ? all.left : 0, all.right,
                       true);
    *y = axis_make(chart->y_kind, 0, chart->y_kind == AXIS_SHARE ? 1 : top * 1.02, true);
    return !isnan(all.top);
}

void chart_write_key(FILE *out, const char *shape, const char *color, const char *name)
{
    fprintf(out, "<span class='key'><svg width='18' height='12'><path stroke='%s' %s/></svg>&nbsp;",
            color, shape);
    plain_write_xml(out, "", name, "</span> ");
}

static void write_legend(FILE *out, const struct chart *chart, const struct axis *y)
{
    fputs("<div class='legend'>", out);
    for (size_t i = 0; i < chart->curve_count; i++) {
        const struct curve *curve = &chart->curves[i];
        const struct bounding_box box = curve->box;
        const bool above = box.bottom > y->high;
        AUTO_FREE char *name =
            above && curve->mark != MARK_LEVEL
                ? xasprintf("%s: %s or more (above the chart)", curve->name,
                            axis_format(y->kind, box.bottom).text)
                : xasprintf("%s%s", curve->name, above ? " (above the chart)" : "");
        if (*curve->name && !isnan(box.top) && (curve->mark != MARK_TIME || chart->names_shading))
            chart_write_key(out, marks[curve->mark].key, curve->color, name);
    }
    bool listed[CAUSE_COUNT] = {false};
    LIST_EACH (span, &chart->shading) {
        if (chart->names_shading && !listed[span->cause])
            chart_write_key(out, LEGEND_SHADE, palette_of_cause(span->cause),
                            cause_name(span->cause));
        listed[span->cause] = true;
    }
    fputs("</div>\n", out);
}

static void write_axes(FILE *out, const struct chart *chart, const struct axis *x,
                       const struct axis *y)
{
    fputs("<g class='y' text-anchor='end'>", out);
    for (size_t i = 0; i < y->tick_count; i++) {
        const double at = 100 - 100 * axis_place(y, y->ticks[i]);
        fprintf(
            out,
            "<line x2='100%%' y1='%.2f%%' y2='%.2f%%'/><text x='-7' y='%.2f%%' dy='4'>%s</text>",
            at, at, at, axis_label(y, y->ticks[i]).text);
    }
    fputs("</g>\n<g class='x' text-anchor='middle'>", out);
    for (size_t i = 0; i < x->tick_count; i++) {
        const double at = 100 * axis_place(x, x->ticks[i]);
        fprintf(out,
                "<line y2='100%%' x1='%.2f%%' x2='%.2f%%'/><text x='%.2f%%' y='100%%' "
                "dy='16'>%s</text>",
                at, at, at, axis_label(x, x->ticks[i]).text);
    }
    const bool with_unit = *x->unit && x->kind != AXIS_LOG_SECONDS;
    fprintf(out,
            "</g>\n<text x='-7' y='-12' text-anchor='end'>%s</text>"
            "<text x='50%%' y='100%%' dy='31' text-anchor='middle'>%s%s%s</text>\n",
            y->unit, chart->x_title, with_unit ? ", " : "", with_unit ? x->unit : "");
}

/* Far beyond the edge is as good as infinitely far, and browsers lose their way out there. */
static double on_grid(double place)
{
    return GRID * fmax(-1000, fmin(place, 1000));
}

static void write_shading(FILE *out, const struct chart *chart, const struct axis *x)
{
    LIST_EACH (span, &chart->shading)
        if (isfinite(span->start_s) && span->duration_s > 0)
            fprintf(out, "<rect x='%.0f' width='%.0f' height='%d' fill='%s' data-name='%s'/>",
                    on_grid(axis_place(x, span->start_s)),
                    on_grid(span->duration_s / (x->high - x->low)), GRID,
                    palette_of_cause(span->cause), cause_name(span->cause));
}

static void write_points(FILE *out, const struct curve *curve, const struct axis *x,
                         const struct axis *y)
{
    bool joined = false;
    for (size_t i = 0; i < curve->count; i++) {
        const struct point point = curve->points[i];
        const double across = on_grid(axis_place(x, point.x));
        const double down = on_grid(1 - axis_place(y, point.y));
        if (isnan(point.y))
            joined = false;
        else if (curve->mark == MARK_LEVEL)
            fprintf(out, "M0 %.0fH%d", down, GRID);
        else if (curve->mark == MARK_TIME)
            fprintf(out, "M%.0f 0V%d", across, GRID);
        else if (curve->mark == MARK_DOTS)
            fprintf(out, "M%.0f %.0fh0", across, down);
        else if (joined && (curve->mark == MARK_STEPS || curve->mark == MARK_LIMIT))
            fprintf(out, "H%.0fV%.0f", across, down);
        else
            fprintf(out, "%c%.0f %.0f", joined ? 'L' : 'M', across, down);
        joined = !isnan(point.y) && (curve->mark != MARK_SPANS || i % 2 == 0);
    }
}

static void write_curve(FILE *out, const struct curve *curve, const struct axis *x,
                        const struct axis *y)
{
    if (isnan(curve->box.top) || curve->box.bottom > y->high)
        return;
    fprintf(out,
            "\n<path class='%s%s' stroke='%s' %s vector-effect='non-scaling-stroke' data-name='",
            marks[curve->mark].name, curve->stretch > 0 ? " loose" : "", curve->color,
            marks[curve->mark].stroke);
    plain_write_xml(out, "", curve->name, "' d='");
    write_points(out, curve, x, y);
    fputs("'/>", out);
}

static void write_figure(FILE *out, const struct chart *chart, const struct axis *x,
                         const struct axis *y)
{
    fprintf(out,
            "<figure class='chart%s%s%s' data-x='%.12g %.12g %s' data-y='%.12g %.12g "
            "%s'>\n<figcaption>%s</figcaption>",
            chart->x_end > 0 ? " timed" : "", chart->is_sequence ? " sequence" : "",
            x->kind == AXIS_LOG_SECONDS ? " log" : "", x->low / x->unit_size,
            x->high / x->unit_size, x->unit, y->low / y->unit_size, y->high / y->unit_size, y->unit,
            chart->title);
    write_legend(out, chart, y);
    fprintf(
        out,
        "<div class='frame'><svg width='100%%' height='%d' overflow='visible' fill='currentColor' "
        "font-size='12' role='img' aria-label='%s'>\n",
        chart->is_sequence ? 340
        : chart->x_end > 0 ? 150
                           : 230,
        chart->title);
    write_axes(out, chart, x, y);
    fprintf(out,
            "<svg class='plot' viewBox='0 0 %d %d' preserveAspectRatio='none' fill='none' "
            "fill-opacity='.16' stroke-linejoin='round'%s>",
            GRID, GRID, chart->x_end > 0 ? "" : " overflow='visible'");
    write_shading(out, chart, x);
    for (size_t i = 0; i < chart->curve_count; i++)
        write_curve(out, &chart->curves[i], x, y);
    fputs("</svg></svg></div></figure>\n", out);
}

void chart_write(FILE *out, struct chart *chart)
{
    for (struct curve *curve = chart->curves; curve < chart->curves + chart->curve_count; curve++) {
        curve_downsample(curve, chart->is_sequence ? MAX_SEQUENCE_POINTS : MAX_POINTS);
        curve->box = bounds_of(curve);
    }
    struct axis x, y;
    if (make_axes(chart, &x, &y))
        write_figure(out, chart, &x, &y);
    while (chart->curve_count)
        free(chart->curves[--chart->curve_count].points);
}
