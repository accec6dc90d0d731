#include "analyze/replay/state.h"

#include <string.h>

static size_t width_of(const struct series_layout *layout)
{
    return 2 + layout->last - layout->first;
}

/* A row is the time, and then its columns. */
static double *cell(const struct series *series, size_t row, enum series_column column)
{
    const size_t place = column == SERIES_TIME_S ? 0 : 1 + column - series->layout.first;
    return &series->rows[row * width_of(&series->layout) + place];
}

static void move_row(struct series *series, size_t from, size_t to)
{
    memmove(cell(series, to, SERIES_TIME_S), cell(series, from, SERIES_TIME_S),
            width_of(&series->layout) * sizeof(double));
}

struct series series_new(struct arena *arena, struct series_layout layout, size_t limit)
{
    double *rows = arena_alloc(arena, (limit + 1) * width_of(&layout), sizeof *rows);
    return (struct series){layout, rows, .limit = limit};
}

/* Moves the two rows that stand out among `count` at `from` to `to`, in order of time. */
static void keep_extremes(struct series *series, size_t from, size_t count, size_t to)
{
    const struct series_layout *layout = &series->layout;
    size_t peak = from;
    for (size_t i = from + 1; i < from + count; i++)
        if (*cell(series, i, layout->peak) > *cell(series, peak, layout->peak))
            peak = i;
    size_t dip = SIZE_MAX;
    for (size_t i = from; i < from + count; i++)
        if (i != peak &&
            (dip == SIZE_MAX || *cell(series, i, layout->dip) <= *cell(series, dip, layout->dip)))
            dip = i;
    move_row(series, MIN(peak, dip), to);
    move_row(series, MAX(peak, dip), to + 1);
}

static void halve(struct series *series)
{
    for (size_t i = 0; i < series->count; i += 4)
        keep_extremes(series, i, 4, i / 2);
    series->count /= 2;
    series->stride = 2 * MAX(series->stride, 2);
}

void series_add(struct series *series, const double row[SERIES_COLUMN_COUNT])
{
    if (series->filled == MAX(series->stride, 2))
        series->filled = 0;
    if (!series->filled && series->count == series->limit)
        halve(series);
    const size_t at = series->count++;
    *cell(series, at, SERIES_TIME_S) = row[SERIES_TIME_S];
    for (enum series_column column = series->layout.first; column <= series->layout.last; column++)
        *cell(series, at, column) = row[column];
    if (++series->filled > 2) {
        series->count--;
        keep_extremes(series, series->count - 2, 3, series->count - 2);
    }
}

static void copy_column(const struct series *series, enum series_column column, struct arena *arena,
                        struct time_series *out)
{
    bool any = column == SERIES_TIME_S;
    for (size_t i = 0; i < series->count && !any; i++)
        any = !isnan(*cell(series, i, column));
    if (!any)
        return;
    double *values = LIST_ALLOC(arena, &out->columns[column], series->count);
    for (size_t i = 0; i < series->count; i++)
        values[i] = *cell(series, i, column);
}

struct time_series *series_columns(const struct series *series, struct arena *arena)
{
    struct time_series *out = NEW(arena, time_series);
    copy_column(series, SERIES_TIME_S, arena, out);
    for (enum series_column column = series->layout.first; column <= series->layout.last; column++)
        copy_column(series, column, arena, out);
    return out;
}
