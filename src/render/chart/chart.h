/*
 * Charts as inline SVG, whole without scripts. The curves stretch to the page's width and the text
 * does not. page.js reads the values back from the curves, so nothing is written twice.
 */
#pragma once

#include "model/comparison.h"

#include <stdio.h>

/* Colours of middling lightness, which show on a light page and on a dark one. */
#define COLOR_BLUE "#2f7de9"
#define COLOR_ORANGE "#ea7f1c"
#define COLOR_GREEN "#1fa06a"
#define COLOR_PURPLE "#a263e0"
#define COLOR_TEAL "#14a8b5"
#define COLOR_RED "#e5484d"
#define COLOR_AMBER "#d9a514"
#define COLOR_GREY "#8690a0"

/* For the index-th of several things alike. */
const char *palette_color(size_t index);
const char *palette_of_cause(enum cause cause);
const char *palette_of_verdict(enum verdict verdict);

#define AXIS_MAX_TICKS 12

enum axis_kind {
    AXIS_COUNT,
    AXIS_SECONDS,
    AXIS_LOG_SECONDS,
    AXIS_BPS,
    AXIS_BYTES,
    AXIS_SHARE,
};

/* A range with round ticks, in a unit that keeps their labels short. */
struct axis {
    enum axis_kind kind;
    double low, high;
    const char *unit;
    double unit_size;
    double ticks[AXIS_MAX_TICKS];
    size_t tick_count;
};

/* For UNIT_NS it is in seconds. */
enum axis_kind axis_of_metric(const struct metric *metric);
/* Covers low..high, which may be empty or NaN. With `widen`, it ends on ticks. */
struct axis axis_make(enum axis_kind kind, double low, double high, bool widen);
/* 0 at the low end and 1 at the high. */
double axis_place(const struct axis *axis, double value);
/* The bare number, in the axis's unit; a logarithmic axis names the unit each time. */
struct formatted axis_label(const struct axis *axis, double value);
/* Any value of that kind, with its unit. */
struct formatted axis_format(enum axis_kind kind, double value);

#define STRETCH_NONE 1
#define STRETCH_SOME 3

enum curve_mark {
    MARK_LINE,
    MARK_STEPS,  /* each value holds until the next */
    MARK_LIMIT,  /* wide steps, which still show under a curve that presses against them */
    MARK_FAINT,  /* a thin line behind the others */
    MARK_DASHES, /* a line that was worked out, not measured */
    MARK_DOTS,
    MARK_SPANS, /* upright strokes: the points come in pairs, foot and head */
    MARK_LEVEL, /* a dashed line across the chart, at its one point's y */
    MARK_TIME,  /* the same upright, at its one point's x */
};

struct point {
    double x, y; /* a NaN y breaks the line */
};

struct bounding_box {
    double left, right, bottom, top; /* NaN without a point */
};

/* The points of one line or scatter. */
struct curve {
    char name[256]; /* "" keeps it out of the legend */
    const char *color;
    enum curve_mark mark;
    /* 0 if the chart must hold it; else how many times higher the chart may grow to do so. */
    double stretch;
    struct bounding_box box; /* set by chart_write */
    struct point *points;
    size_t count, capacity;
};

/* Values that no chart can scale count as missing. */
void curve_add(struct curve *curve, double x, double y);

/*
 * Leaves about `limit` points at most. Each bucket keeps its lowest and its highest, so every
 * spike survives, as do both ends and any break in the line.
 */
void curve_downsample(struct curve *curve, size_t limit);

#define CHART_MAX_CURVES 24

struct chart {
    const char *title, *x_title;
    enum axis_kind x_kind, y_kind;
    double x_end;     /* a time chart's, so that neighbours line up and zoom together; else 0 */
    bool is_sequence; /* tall and finely drawn, and a zoom leaves y = 0 behind */
    struct cause_spans shading;
    bool names_shading; /* and the warm-up, in its legend; neighbours need not */
    struct curve curves[CHART_MAX_CURVES];
    size_t curve_count;
};

/* The chart owns it. Beyond CHART_MAX_CURVES, each takes the place of the last. */
struct curve *chart_curve(struct chart *chart, enum curve_mark mark, const char *color,
                          const char *name);
/* A level whose legend gives its value. */
void chart_level(struct chart *chart, const char *color, const char *name, double value,
                 double stretch);

/* Writes nothing if no measured curve has a point. Frees the curves. */
void chart_write(FILE *out, struct chart *chart);

/* The shapes in a legend, as attributes of a path. */
#define LEGEND_LINE "d='M0 6h18' stroke-width='2'"
#define LEGEND_WIDE "d='M0 6h18' stroke-width='5' opacity='.45'"
#define LEGEND_FAINT "d='M0 6h18' stroke-width='2' opacity='.3'"
#define LEGEND_DASHES "d='M0 6h7m4 0h7' stroke-width='2'"
#define LEGEND_DOT "d='M13 6h0' stroke-width='9' stroke-linecap='round'"
#define LEGEND_TICK "d='M15 0v12' stroke-width='2'"
#define LEGEND_BOX "d='M6 6h12' stroke-width='12'"
#define LEGEND_SHADE "d='M6 6h12' stroke-width='12' opacity='.3'"

void chart_write_key(FILE *out, const char *shape, const char *color, const char *name);

/* Charts of labelled rows: bars, intervals and dots along one axis. Labels wrap like any text. */
struct bar_chart {
    FILE *out;
    struct axis axis;
};

/* Legend keys (chart_write_key) go between this and bars_begin_rows. */
void bars_begin(const struct bar_chart *bars, const char *title);
void bars_begin_rows(const struct bar_chart *bars);
/* Closes the figure, below the labels of the axis's ticks if it has any. */
void bars_end(const struct bar_chart *bars);

/* Shapes go between these two, the last on top. Each leaves out NaN and stops at the edges. */
void bars_begin_row(const struct bar_chart *bars, const char *label);
void bars_end_row(const struct bar_chart *bars, const char *value);

enum bar_style {
    BAR_SOLID,
    BAR_BACKDROP, /* pale, and as high as the row */
    BAR_WHISKER,
};

/* `hint` is shown on hovering, and may be "". */
void bars_bar(const struct bar_chart *bars, enum bar_style style, double from, double to,
              const char *color, const char *hint);
/* A tick beyond the edge is left out. */
void bars_tick(const struct bar_chart *bars, double at, const char *color, const char *hint);
void bars_dot(const struct bar_chart *bars, double at, const char *color, const char *hint);
