#include "base/histogram.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_bucket(struct histogram *histogram, struct histogram_bucket bucket)
{
    size_t low = 0;
    for (size_t high = histogram->bucket_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (histogram->buckets[middle].index < bucket.index)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == histogram->bucket_count || histogram->buckets[low].index != bucket.index) {
        histogram->buckets = grow_array(histogram->buckets, histogram->bucket_count,
                                        &histogram->capacity, sizeof bucket);
        memmove(&histogram->buckets[low + 1], &histogram->buckets[low],
                (histogram->bucket_count++ - low) * sizeof bucket);
        histogram->buckets[low] = (struct histogram_bucket){.index = bucket.index};
    }
    histogram->buckets[low].count += bucket.count;
    histogram->buckets[low].sum += bucket.sum;
    histogram->count += bucket.count;
    histogram->sum += bucket.sum;
}

static void widen(struct histogram *histogram, double min, double max)
{
    histogram->min = histogram->count ? fmin(histogram->min, min) : min;
    histogram->max = histogram->count ? fmax(histogram->max, max) : max;
}

void histogram_add(struct histogram *histogram, double value)
{
    histogram_add_weighted(histogram, value, 1);
}

void histogram_add_weighted(struct histogram *histogram, double value, uint64_t times)
{
    if (!isfinite(value))
        return;
    const int32_t index = value > 0 ? (int32_t)floor(log(value) / log(1.005)) : INT32_MIN;
    widen(histogram, value, value);
    add_bucket(histogram, (struct histogram_bucket){index, times, value * (double)times});
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (from->count)
        widen(into, from->min, from->max);
    for (size_t i = 0; i < from->bucket_count; i++)
        add_bucket(into, from->buckets[i]);
}

double histogram_quantile(const struct histogram *histogram, double quantile)
{
    const double rank = quantile * (double)histogram->count;
    uint64_t seen = 0;
    for (size_t i = 0; i < histogram->bucket_count; i++) {
        const struct histogram_bucket *bucket = &histogram->buckets[i];
        seen += bucket->count;
        if ((double)seen >= rank)
            return bucket->sum / (double)bucket->count;
    }
    return NAN;
}

void histogram_clear(struct histogram *histogram)
{
    free(histogram->buckets);
    *histogram = (struct histogram){0};
}
