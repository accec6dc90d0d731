/* Reading a time series, which may be NULL or have columns of any length, and goodput from it. */
#pragma once

#include "model/run.h"

/* These give NaN where there is no value. */
double numbers_at(const struct numbers *numbers, size_t index);
double series_at(const struct time_series *series, enum series_column column, size_t index);
double series_end_s(const struct time_series *series);

size_t series_length(const struct time_series *series);
/* How much a cumulative column grew up to that sample from the one before. */
double series_increase(const struct time_series *series, enum series_column column, size_t index);
double series_goodput_bps(const struct time_series *series, size_t index);

/* Goodput's moving average. */
struct smoothed_goodput {
    const struct time_series *series;
    double width_s;        /* long enough to even out the bursts of each round trip */
    size_t earlier, later; /* the samples to search on from */
};

struct smoothed_goodput smooth_goodput(const struct time_series *series);
/* The mean around that time, which must rise from call to call. */
double smoothed_goodput_bps(struct smoothed_goodput *smoothed, double time_s);
