/* Charts of labelled rows: bars, intervals and dots along one axis. Labels wrap like any text. */
#pragma once

#include "render/chart/axis.h"

#include <stdio.h>

struct bar_chart {
    FILE *out;
    struct axis axis;
};

/* Legend keys (chart_write_key) go between this and bars_begin_rows. */
void bars_begin(const struct bar_chart *bars, const char *title);
void bars_begin_rows(const struct bar_chart *bars);
/* Closes the figure, below the axis's labels if `labelled`. */
void bars_end(const struct bar_chart *bars, bool labelled);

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
