#include "analyze/digest/digest.h"

#include "base/stats.h"

#include <math.h>

#define MAX_SMOOTHING_SHARE 0.1 /* of the whole time */
#define MIN_SMOOTHING_SHARE 0.004
#define MIN_SMOOTHING_SAMPLES 6

double numbers_at(const struct numbers *numbers, size_t index)
{
    return index < numbers->count ? numbers->items[index] : NAN;
}

double series_at(const struct time_series *series, enum series_column column, size_t index)
{
    return series ? numbers_at(&series->columns[column], index) : NAN;
}

size_t series_length(const struct time_series *series)
{
    return series ? series->columns[SERIES_TIME_S].count : 0;
}

double series_end_s(const struct time_series *series)
{
    return series_at(series, SERIES_TIME_S, series_length(series) - 1);
}

double series_increase(const struct time_series *series, enum series_column column, size_t index)
{
    return series_at(series, column, index) - series_at(series, column, index - 1);
}

double series_goodput_bps(const struct time_series *series, size_t index)
{
    return 8 * series_increase(series, SERIES_DELIVERED_BYTES, index) /
           series_increase(series, SERIES_TIME_S, index);
}

struct smoothed_goodput smooth_goodput(const struct time_series *series)
{
    const size_t length = series_length(series);
    AUTO_FREE double *rtts = xcalloc(length, sizeof *rtts);
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        rtts[count] = series_at(series, SERIES_RTT_S, i);
        count += rtts[count] > 0;
    }
    const double end_s = series_end_s(series);
    const double least_s =
        end_s * fmax(MIN_SMOOTHING_SHARE, MIN_SMOOTHING_SAMPLES / (double)length);
    const double rtt_s = stats_median(rtts, count);
    /* Whole round trips, or the bursts would beat against the mean. */
    const double width_s = count ? ceil(least_s / rtt_s) * rtt_s : least_s;
    return (struct smoothed_goodput){series, fmin(width_s, MAX_SMOOTHING_SHARE * end_s)};
}

/* Interpolates between *sample, which it moves on, and the next. */
static double delivered_by(const struct time_series *series, double time_s, size_t *sample)
{
    while (*sample + 2 < series_length(series) &&
           series_at(series, SERIES_TIME_S, *sample + 1) <= time_s)
        ++*sample;
    const double part = (time_s - series_at(series, SERIES_TIME_S, *sample)) /
                        series_increase(series, SERIES_TIME_S, *sample + 1);
    return series_at(series, SERIES_DELIVERED_BYTES, *sample) +
           fmin(fmax(part, 0), 1) * series_increase(series, SERIES_DELIVERED_BYTES, *sample + 1);
}

double smoothed_goodput_bps(struct smoothed_goodput *smoothed, double time_s)
{
    const double half_s = smoothed->width_s / 2;
    const double bytes = delivered_by(smoothed->series, time_s + half_s, &smoothed->later) -
                         delivered_by(smoothed->series, time_s - half_s, &smoothed->earlier);
    return 8 * bytes / smoothed->width_s;
}
