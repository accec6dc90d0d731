/*
 * Charts as inline SVG, whole without scripts. The curves stretch to the page's width and the text
 * does not. page.js reads the values back from the curves, so nothing is written twice.
 */
#pragma once

#include "model/diagnosis.h"
#include "render/chart/axis.h"
#include "render/chart/curve.h"

#include <stdio.h>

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

enum legend_shape {
    LEGEND_LINE,
    LEGEND_WIDE,
    LEGEND_FAINT,
    LEGEND_DASHES,
    LEGEND_DOT,
    LEGEND_TICK,
    LEGEND_BOX,
    LEGEND_SHADE,
};

/* One entry of a legend. */
void chart_write_key(FILE *out, enum legend_shape shape, const char *color, const char *name);
