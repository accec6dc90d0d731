/*
 * How long things took, some of which began before the time observed or had not ended by its end.
 * Quantiles are Kaplan and Meier's: something unfinished counts as taking longer than its age. The
 * finished ones alone would be the quick ones, and flatter. A zeroed struct is empty.
 */
#pragma once

#include "base/histogram.h"

#include <stdbool.h>

struct durations {
    struct histogram finished;
    struct histogram unfinished; /* their ages when they were last seen */
    struct histogram entered;    /* the ages at which those that began earlier came into view */
};

/* `observed` is how long the observation had lasted at that moment. */
void durations_add(struct durations *durations, double age, double observed, bool finished);
void durations_merge(struct durations *into, const struct durations *from);
/* NaN when none finished, or when it falls among the overdue. */
double durations_quantile(const struct durations *durations, double quantile);
/* How many of the unfinished are plainly older than any that finished. */
uint64_t durations_overdue(const struct durations *durations);
void durations_clear(struct durations *durations);
