/*
 * A time series of bounded size. While it has room it keeps every row. Beyond that it keeps, of
 * each run of rows, the one where one column peaks and the one where another dips.
 */
#pragma once

#include "model/run.h"

struct series_layout {
    const enum series_column *columns; /* the first is the time */
    size_t column_count;
    size_t peak_column, dip_column;
};

struct series {
    const struct series_layout *layout;
    size_t limit; /* of rows; a multiple of 4 */
    double *rows;
    size_t count, capacity;
    size_t stride; /* rows that each pair stands for; 0 until the first thinning */
    size_t filled; /* how many of those the last pair has seen */
};

void series_add(struct series *series, const double *row);
/* In the arena, less the columns that are NaN throughout. */
struct time_series *series_columns(const struct series *series, struct arena *arena);
void series_clear(struct series *series);
