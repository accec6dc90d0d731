/* Small-sample statistics. */
#pragma once

#include <stddef.h>

/* Sorts `values`, which must hold no NaN. NaN when there are none. */
double stats_median(double *values, size_t count);
/* NaN when there are none. */
double stats_mean(const double *values, size_t count);
/* Of the sample (divided by count - 1). NaN for fewer than two. */
double stats_variance(const double *values, size_t count);

/*
 * The t below which Student's distribution has the share `p`, so a two-sided 95% interval takes
 * p = 0.975. `degrees` need not be whole. NaN unless 0 < p < 1 and degrees > 0.
 */
double stats_t_quantile(double p, double degrees);

/* The share of that distribution that lies further than `t` from 0, on either side. */
double stats_t_beyond(double t, double degrees);

/* An estimate of after - before. With too few values, `error` and `degrees` are NaN. */
struct stats_difference {
    double mean;
    double error; /* the standard error */
    double degrees;
};

/* before[i] and after[i] belong together. */
struct stats_difference stats_paired(const double *before, const double *after, size_t count);
/* Adds an independent error whose deviation is known (Welch and Satterthwaite). */
struct stats_difference stats_widen(struct stats_difference difference, double deviation);
/* Independent samples, whose variances may differ. */
struct stats_difference stats_welch(const double *before, size_t before_count, const double *after,
                                    size_t after_count);
