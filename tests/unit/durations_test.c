/* Quantiles with unfinished work, and the counts behind UDP loss and lateness. */
#include "unit.h"

#include "base/clock.h"
#include "base/durations.h"
#include "base/lateness.h"
#include "base/random.h"
#include "bench/workload/datagram_log.h"

#include <math.h>

static void add_many(struct durations *durations, int count, double age, bool finished)
{
    while (count--)
        durations_add(durations, age, INFINITY, finished);
}

START_TEST(finished_work_has_its_nearest_rank)
{
    struct durations durations = {0};
    ck_assert_double_nan(durations_quantile(&durations, 0.5));
    for (int i = 1; i <= 100; i++)
        add_many(&durations, 1, i, true);
    ck_assert_double_eq(durations_quantile(&durations, 0.5), 50);
    ck_assert_double_eq(durations_quantile(&durations, 0.99), 99);
    ck_assert_double_eq(durations_quantile(&durations, 1), 100);
    durations_clear(&durations);
}

START_TEST(only_overdue_work_hides_the_tail)
{
    struct durations durations = {0};
    add_many(&durations, 90, 30, true);
    add_many(&durations, 50, 10, false);
    add_many(&durations, 1, 31, false);
    ck_assert_double_eq(durations_quantile(&durations, 0.99), 30);
    add_many(&durations, 9, 400, false);
    ck_assert_uint_eq(durations_overdue(&durations), 9);
    ck_assert_double_eq(durations_quantile(&durations, 0.9), 30);
    ck_assert_double_nan(durations_quantile(&durations, 0.92));
    durations_clear(&durations);
}

/* They begin steadily and take 1 s on average, and 2 s of them are seen: a third are cut. */
START_TEST(work_cut_by_either_end_biases_nothing)
{
    struct random random = random_stream(1, 0);
    struct durations durations = {0};
    for (int i = 0; i < 400000; i++) {
        const double began = 2 - 20 * random_uniform(&random);
        const double ended = began + random_exponential(&random);
        if (ended > 0)
            durations_add(&durations, fmin(ended, 2) - began, fmin(ended, 2), ended <= 2);
    }
    ck_assert_double_eq_tol(durations_quantile(&durations, 0.5), log(2), 0.015);
    ck_assert_double_eq_tol(durations_quantile(&durations, 0.9), log(10), 0.05);
    durations_clear(&durations);
}

START_TEST(one_that_hangs_from_before_is_not_forgotten)
{
    struct durations durations = {0};
    add_many(&durations, 20, 1, true);
    durations_add(&durations, 500, 100, false);
    ck_assert_double_eq(durations_quantile(&durations, 0.5), 1);
    ck_assert_double_nan(durations_quantile(&durations, 0.99));
    durations_clear(&durations);
}

START_TEST(a_datagram_counts_once_however_long_the_flow)
{
    struct datagram_log log = datagram_log_create(100);
    for (uint64_t number = 1; number <= 100000; number++)
        if (number % 5)
            ck_assert(datagram_log_add(&log, number) && !datagram_log_add(&log, number));
    ck_assert_uint_eq(datagram_log_missing(&log, 100000), 20000);
    ck_assert_uint_eq(datagram_log_missing(&log, 99900), 19980);
    ck_assert(datagram_log_add(&log, 99900));
    ck_assert_uint_eq(datagram_log_missing(&log, 99900), 19979);
    datagram_log_clear(&log);
}

START_TEST(lateness_is_rounded_up_by_a_quarter_at_most)
{
    for (int64_t late_ns = 5000; late_ns < 10 * NS_PER_S; late_ns += late_ns / 7) {
        struct lateness lateness = {.counts = {98}};
        lateness.counts[lateness_bucket(late_ns)] += 2;
        const int64_t worst_ns = lateness_of_worst(&lateness, 0.01);
        ck_assert(worst_ns > late_ns && worst_ns <= late_ns * 5 / 4);
        ck_assert_int_le(lateness_of_worst(&lateness, 0.03), 5120);
    }
}

UNIT_SUITE("durations")
{
    tcase_add_test(tests, finished_work_has_its_nearest_rank);
    tcase_add_test(tests, only_overdue_work_hides_the_tail);
    tcase_add_test(tests, work_cut_by_either_end_biases_nothing);
    tcase_add_test(tests, one_that_hangs_from_before_is_not_forgotten);
    tcase_add_test(tests, a_datagram_counts_once_however_long_the_flow);
    tcase_add_test(tests, lateness_is_rounded_up_by_a_quarter_at_most);
}
