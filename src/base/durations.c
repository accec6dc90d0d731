#include "base/durations.h"

#include <math.h>

/* One that is this little older than the slowest is taken as about to finish. */
#define OVERDUE_RATIO 1.1

void durations_add(struct durations *durations, double age, double observed, bool finished)
{
    histogram_add(finished ? &durations->finished : &durations->unfinished, age);
    if (age > observed)
        histogram_add(&durations->entered, age - observed);
}

void durations_merge(struct durations *into, const struct durations *from)
{
    histogram_merge(&into->finished, &from->finished);
    histogram_merge(&into->unfinished, &from->unfinished);
    histogram_merge(&into->entered, &from->entered);
}

static double value_of(const struct histogram_bucket *bucket)
{
    return bucket->sum / (double)bucket->count;
}

static uint64_t count_above(const struct histogram *histogram, double value)
{
    uint64_t count = 0;
    for (size_t i = histogram->bucket_count; i > 0 && value_of(&histogram->buckets[i - 1]) > value;
         i--)
        count += histogram->buckets[i - 1].count;
    return count;
}

uint64_t durations_overdue(const struct durations *durations)
{
    if (!durations->finished.count)
        return 0;
    return count_above(&durations->unfinished, OVERDUE_RATIO * durations->finished.max);
}

double durations_quantile(const struct durations *durations, double quantile)
{
    const struct histogram *finished = &durations->finished;
    const double enough = 1 - quantile + 1e-12;
    double surviving = 1;
    uint64_t to_finish = finished->count;
    uint64_t longer = 0;
    for (size_t i = 0; i < finished->bucket_count; i++) {
        const struct histogram_bucket *bucket = &finished->buckets[i];
        const double value = value_of(bucket);
        to_finish -= bucket->count;
        longer = to_finish + count_above(&durations->unfinished, value);
        /* Those not yet in view at this age say nothing of it, unless they are all that is left. */
        const uint64_t unseen = count_above(&durations->entered, value);
        if (unseen < longer)
            longer -= unseen;
        surviving *= (double)longer / (double)(longer + bucket->count);
        if (surviving <= enough)
            return value;
    }
    if (!longer || surviving * (double)durations_overdue(durations) / (double)longer > enough)
        return NAN;
    return finished->max;
}

void durations_clear(struct durations *durations)
{
    histogram_clear(&durations->finished);
    histogram_clear(&durations->unfinished);
    histogram_clear(&durations->entered);
}
