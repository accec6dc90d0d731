#include "render/chart/chart.h"

#include <math.h>

#define LARGEST 1e18

void curve_add(struct curve *curve, double x, double y)
{
    if (!(fabs(x) < LARGEST))
        return;
    curve->points =
        grow_array(curve->points, curve->count, &curve->capacity, sizeof *curve->points);
    curve->points[curve->count++] = (struct point){x, fabs(y) < LARGEST ? y : NAN};
}

void curve_downsample(struct curve *curve, size_t limit)
{
    if (curve->count <= limit)
        return;
    struct point *points = curve->points;
    /* Even, so that no bucket parts a span's foot from its head. */
    const size_t bucket = 2 * ((curve->count + limit - 1) / limit);
    const bool spans = curve->mark == MARK_SPANS;
    size_t kept = 0;
    for (size_t first = 0; first < curve->count; first += bucket) {
        const size_t end = MIN(first + bucket, curve->count);
        size_t lowest = first, highest = first, gap = end;
        for (size_t i = first; i < end; i++) {
            if (isnan(points[i].y))
                gap = i;
            if (points[i].y < points[lowest].y || isnan(points[lowest].y))
                lowest = i;
            if (points[i].y > points[highest].y || isnan(points[highest].y))
                highest = i;
        }
        if (spans) {
            const struct point foot = points[lowest], head = points[highest];
            points[kept++] = foot;
            points[kept++] = head;
            continue;
        }
        for (size_t i = first; i < end; i++)
            if (i == lowest || i == highest || i == gap || i == 0 || i == curve->count - 1)
                points[kept++] = points[i];
    }
    curve->count = kept;
}
