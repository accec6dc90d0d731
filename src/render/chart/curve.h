/* The points of one line or scatter, and how to have fewer of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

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

struct curve {
    char name[256]; /* "" keeps it out of the legend */
    const char *color;
    enum curve_mark mark;
    /* 0 if the chart must hold it; else how many times higher the chart may grow to do so. */
    double stretch;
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
