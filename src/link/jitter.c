#include "link/jitter.h"

#include <math.h>

#define PARETO_SHAPE 3.0

/* By Newton's method, which converges from 0 because the curve bends one way on each side. */
static double normal_quantile(double share)
{
    double value = 0;
    for (double step = 1; fabs(step) > 1e-6; value -= step)
        step = (erfc(-value / M_SQRT2) / 2 - share) * sqrt(2 * M_PI) * exp(value * value / 2);
    return value;
}

static double quantile(enum jitter_distribution distribution, double share)
{
    switch (distribution) {
    case JITTER_NORMAL:
        return normal_quantile(share);
    case JITTER_PARETO:
        return pow(1 - share, -1 / PARETO_SHAPE);
    default:
        return 2 * share - 1;
    }
}

/* Gives mean 0 and deviation 1, and then cuts the tail. Returns the most that it cut off. */
static double standardize(double *values)
{
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < JITTER_VALUES; i++) {
        sum += values[i];
        squares += values[i] * values[i];
    }
    const double mean = sum / JITTER_VALUES;
    const double deviation = sqrt(squares / JITTER_VALUES - mean * mean);
    double excess = 0;
    for (int i = 0; i < JITTER_VALUES; i++) {
        const double value = (values[i] - mean) / deviation;
        values[i] = fmin(value, (double)INT16_MAX / JITTER_SCALE);
        excess = fmax(excess, value - values[i]);
    }
    return excess;
}

void jitter_fill(struct jitter_table *table, enum jitter_distribution distribution)
{
    double values[JITTER_VALUES];
    for (int i = 0; i < JITTER_VALUES; i++)
        values[i] = quantile(distribution, (i + 0.5) / JITTER_VALUES);
    /* Cutting a long tail lowers the deviation, so repeat until both hold. */
    for (bool settled = distribution == JITTER_UNIFORM; !settled;)
        settled = standardize(values) < 1e-3;
    for (int i = 0; i < JITTER_VALUES; i++)
        table->values[i] = (int16_t)lround(values[i] * JITTER_SCALE);
}
