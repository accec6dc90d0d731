#include "analyze/replay/series.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static double *row_at(const struct series *series, size_t index)
{
    return series->rows + index * series->layout->column_count;
}

static size_t row_bytes(const struct series *series)
{
    return series->layout->column_count * sizeof(double);
}

/* Moves the two rows that stand out among `count` at `from` to `to`, in order of time. */
static void keep_extremes(struct series *series, size_t from, size_t count, size_t to)
{
    const size_t peak_column = series->layout->peak_column;
    const size_t dip_column = series->layout->dip_column;
    size_t peak = from;
    for (size_t i = from + 1; i < from + count; i++)
        if (row_at(series, i)[peak_column] > row_at(series, peak)[peak_column])
            peak = i;
    size_t dip = SIZE_MAX;
    for (size_t i = from; i < from + count; i++)
        if (i != peak &&
            (dip == SIZE_MAX || row_at(series, i)[dip_column] <= row_at(series, dip)[dip_column]))
            dip = i;
    memmove(row_at(series, to), row_at(series, MIN(peak, dip)), row_bytes(series));
    memmove(row_at(series, to + 1), row_at(series, MAX(peak, dip)), row_bytes(series));
}

static void halve(struct series *series)
{
    for (size_t i = 0; i < series->count; i += 4)
        keep_extremes(series, i, 4, i / 2);
    series->count /= 2;
    series->stride = 2 * MAX(series->stride, 2);
}

void series_add(struct series *series, const double *row)
{
    if (series->filled == MAX(series->stride, 2))
        series->filled = 0;
    if (!series->filled && series->count == series->limit)
        halve(series);
    series->rows = grow_array(series->rows, series->count, &series->capacity, row_bytes(series));
    memcpy(row_at(series, series->count++), row, row_bytes(series));
    if (++series->filled > 2) {
        series->count--;
        keep_extremes(series, series->count - 2, 3, series->count - 2);
    }
}

struct time_series *series_columns(const struct series *series, struct arena *arena)
{
    struct time_series *out = NEW(arena, time_series);
    for (size_t column = 0; column < series->layout->column_count; column++) {
        bool any = column == 0;
        for (size_t i = 0; i < series->count && !any; i++)
            any = !isnan(row_at(series, i)[column]);
        if (!any)
            continue;
        double *values =
            LIST_ALLOC(arena, &out->columns[series->layout->columns[column]], series->count);
        for (size_t i = 0; i < series->count; i++)
            values[i] = row_at(series, i)[column];
    }
    return out;
}

void series_clear(struct series *series)
{
    free(series->rows);
    *series = (struct series){0};
}
