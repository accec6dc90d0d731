/*
 * Quantiles of any number of positive values in bounded memory. Buckets are 0.5% wide and each
 * keeps its own mean, so a quantile is within 0.5%, and exact where the values repeat.
 * A zeroed struct is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct histogram_bucket {
    int32_t index;
    uint64_t count;
    double sum;
};

struct histogram {
    struct histogram_bucket *buckets; /* only those in use, in rising order */
    size_t bucket_count, capacity;
    uint64_t count;
    double sum, min, max;
};

void histogram_add(struct histogram *histogram, double value);
/* As if it were added so many `times`, 1 or more. */
void histogram_add_weighted(struct histogram *histogram, double value, uint64_t times);
void histogram_merge(struct histogram *into, const struct histogram *from);
/* By nearest rank; NaN when empty. */
double histogram_quantile(const struct histogram *histogram, double quantile);
/* Frees the buckets and leaves it empty. */
void histogram_clear(struct histogram *histogram);
