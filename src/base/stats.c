#include "base/stats.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static int rising(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

double stats_median(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, rising);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

double stats_mean(const double *values, size_t count)
{
    if (count == 0)
        return NAN;
    /* Summing offsets makes the mean of equal values exact, and so their variance zero. */
    double offsets = 0;
    for (size_t i = 0; i < count; i++)
        offsets += values[i] - values[0];
    return values[0] + offsets / (double)count;
}

double stats_variance(const double *values, size_t count)
{
    if (count < 2)
        return NAN;
    const double mean = stats_mean(values, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return squares / (double)(count - 1);
}

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* The regularised incomplete beta function: DLMF 8.17.22, evaluated by Lentz's method. */
static double incomplete_beta(double a, double b, double x, double one_less_x)
{
    if (x > (a + 1) / (a + b + 2) && one_less_x < (b + 1) / (a + b + 2))
        return 1 - incomplete_beta(b, a, one_less_x, x);
    double fraction = 1;
    double above = 1;
    double below = 0;
    for (int step = 1; step < 10000; step++) {
        const int m = step / 2;
        const double term = step % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                     : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        below = 1 / (1 + term * below);
        above = 1 + term / above;
        fraction *= above * below;
        if (fabs(above * below - 1) < 4 * DBL_EPSILON)
            break;
    }
    const double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return exp(a * log(x) + b * log(one_less_x) - log_beta) / (a * fraction);
}

/* The share of the distribution above t, for t > 0. */
static double t_tail(double t, double degrees)
{
    const double sum = degrees + t * t;
    return incomplete_beta(degrees / 2, 0.5, degrees / sum, t * t / sum) / 2;
}

double stats_t_beyond(double t, double degrees)
{
    if (isnan(t + degrees) || t == 0)
        return 1;
    return isinf(t) ? 0 : 2 * t_tail(fabs(t), fmin(degrees, 1e7));
}

double stats_t_quantile(double p, double degrees)
{
    if (!(p > 0 && p < 1 && degrees > 0))
        return NAN;
    if (p == 0.5)
        return 0;
    /* Beyond this it is the normal distribution to seven digits, and log_gamma loses digits. */
    degrees = fmin(degrees, 1e7);
    const double tail = fmin(p, 1 - p);
    double low = 0;
    double high = 1;
    while (high < 1e100 && t_tail(high, degrees) > tail)
        high *= 2;
    for (int step = 0; step < 44; step++) {
        const double middle = (low + high) / 2;
        *(t_tail(middle, degrees) > tail ? &low : &high) = middle;
    }
    return p > 0.5 ? high : -high;
}

struct stats_difference stats_paired(const double *before, const double *after, size_t count)
{
    const double mean = stats_mean(after, count) - stats_mean(before, count);
    if (count < 2)
        return (struct stats_difference){mean, NAN, NAN};
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(after[i] - before[i] - mean, 2);
    const double degrees = (double)(count - 1);
    return (struct stats_difference){mean, sqrt(squares / degrees / (double)count), degrees};
}

struct stats_difference stats_welch(const double *before, size_t before_count, const double *after,
                                    size_t after_count)
{
    const double mean = stats_mean(after, after_count) - stats_mean(before, before_count);
    if (before_count < 2 || after_count < 2)
        return (struct stats_difference){mean, NAN, NAN};
    const double a = stats_variance(before, before_count) / (double)before_count;
    const double b = stats_variance(after, after_count) / (double)after_count;
    if (a + b == 0)
        return (struct stats_difference){mean, 0, (double)(before_count + after_count - 2)};
    const double spread = a * a / (double)(before_count - 1) + b * b / (double)(after_count - 1);
    return (struct stats_difference){mean, sqrt(a + b), (a + b) * (a + b) / spread};
}

struct stats_difference stats_widen(struct stats_difference difference, double deviation)
{
    if (deviation == 0)
        return difference;
    const double error = hypot(difference.error, deviation);
    return (struct stats_difference){difference.mean, error,
                                     difference.degrees * pow(error / difference.error, 4)};
}
