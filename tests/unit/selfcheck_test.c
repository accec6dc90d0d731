#include "unit.h"

#include "analyze/replay/selfcheck.h"
#include "base/clock.h"

/* Five seconds of a full 100 Mbit/s link on a quiet machine. */
static struct bench_health healthy(void)
{
    return (struct bench_health){
        .emulated = true,
        .cpu_count = 2,
        .measured_s = 5,
        .rtt_s = 0.1,
        .after = {.deliveries = 60000,
                  .late_sum_ns = 60000 * 30 * NS_PER_US,
                  .late_max_ns = 2 * NS_PER_MS,
                  .busy_ns = NS_PER_S},
        .rate_bps = 100e6,
        .carried_bps = 100e6,
        .cpu_is_split = true,
        .link_cpu = 0.2,
        .busiest_host_cpu = 0.1,
    };
}

static void assert_finding(const struct bench_health *health, const char *part)
{
    AUTO(arena) *arena = arena_new();
    struct run run = {0};
    selfcheck(health, arena, &run);
    ck_assert_uint_eq(run.problems.count, part != NULL);
    if (part)
        assert_contains(run.problems.items[0], part);
}

#define WITH(changes, part)                \
    do {                                   \
        struct bench_health v = healthy(); \
        changes;                           \
        assert_finding(&v, part);          \
    } while (0)

START_TEST(each_distortion_is_named)
{
    WITH((void)v, NULL);
    WITH(v.after.unplanned_drops = 1, "did not ask for");
    WITH(v.socket_overflows = 1, "did not ask for");
    WITH(v.after.late_sum_ns = 60000 * 3 * NS_PER_MS, "3 ms late on average");
    WITH(v.after.late_max_ns = NS_PER_S, "held up for 1 s");
    WITH(v.sampler_delay_s = 1, "not scheduled for 1 s");
    WITH(v.memory_pressures = 1, "tcp_mem");
    WITH(v.overshoot_share = 0.05, "5% more");
    WITH((v.withheld_share = 0.06, v.carried_bps = 94e6), "only about 94 Mbit/s");
}

START_TEST(a_saturated_relay_matters_only_below_the_rate)
{
    WITH(v.after.busy_ns = 5 * NS_PER_S, NULL);
    WITH((v.after.busy_ns = 5 * NS_PER_S, v.carried_bps = 60e6), "only about 60 Mbit/s");
}

START_TEST(starvation_needs_a_neighbour_and_a_loss)
{
    WITH((v.starved_share = 0.5, v.neighbours_cpu = 1), NULL);
    WITH((v.starved_share = 0.5, v.carried_bps = 60e6), NULL);
    WITH((v.starved_share = 0.5, v.carried_bps = 60e6, v.neighbours_cpu = 1), "other processes");
}

START_TEST(a_full_link_does_not_excuse_data_left_unread_at_an_edge)
{
    WITH((v.unread_share = 0.06, v.neighbours_cpu = 1), "moves goodput by 6%");
    WITH((v.unread_share = 0.009, v.neighbours_cpu = 1), NULL);
    WITH(v.unread_share = 0.06, NULL);
    WITH((v.unread_share = 0.06, v.neighbours_cpu = 1, v.stalled_share = 0.9), NULL);
}

START_TEST(a_short_wait_counts_if_it_empties_a_full_link)
{
    struct bench_health health = healthy();
    health.link_share = 0.96;
    health.stalled_share = 0.04;
    health.starved_share = 0.06;
    health.neighbours_cpu = 1;
    assert_finding(&health, NULL);
    health.carried_bps = 97.5e6;
    assert_finding(&health, "kept a worker from running for 6%");
    health.starved_share = 0.01; /* the program was late of its own accord */
    assert_finding(&health, NULL);
}

START_TEST(a_program_that_the_relay_keeps_waiting_is_not_late)
{
    struct bench_health health = healthy();
    health.carried_bps = 60e6;
    health.stalled_share = 0.9;
    health.link_cpu = 0.7;
    assert_finding(&health, NULL);
    health.starved_share = 0.4;
    assert_finding(&health, "could carry only about 60 Mbit/s");
}

START_TEST(a_cpu_bound_endpoint_is_a_result_and_a_cpu_bound_link_is_not)
{
    struct bench_health health = healthy();
    health.counted_clock = true;
    health.cpu_count = 1;
    health.cpu_bound_share = 1;
    health.carried_bps = 65e6;
    assert_finding(&health, NULL);

    health.rate_bps = 1e9;
    assert_finding(&health, "1 Gbit/s could carry only about 65 Mbit/s");

    health.rate_bps = 100e6;
    health.cpu_is_split = false;
    assert_finding(&health, "could carry only");
    health.emulated = false;
    assert_finding(&health, NULL);
}

START_TEST(small_packets_are_the_senders_doing)
{
    WITH((v.cpu_bound_share = 1, v.carried_bps = 90e6, v.after.busy_ns = 5 * NS_PER_S),
         "could carry only");
    WITH((v.cpu_bound_share = 1, v.carried_bps = 90e6, v.after.busy_ns = 5 * NS_PER_S,
          v.frame_fill = 0.044),
         NULL);
    WITH((v.cpu_bound_share = 1, v.carried_bps = 19e6, v.link_cpu = 0.32), "could carry only");
    WITH((v.cpu_bound_share = 1, v.carried_bps = 19e6, v.link_cpu = 0.32, v.frame_fill = 0.044),
         NULL);
}

START_TEST(rare_lateness_spoils_a_tail_and_no_median)
{
    struct bench_health health = healthy();
    health.after.lateness.counts[lateness_bucket(30 * NS_PER_US)] = 298;
    ck_assert_double_eq(selfcheck_quantile(&health, 0.99, 0.010, true), 0);
    health.after.lateness.counts[lateness_bucket(8 * NS_PER_MS)] = 2;
    ck_assert_double_eq_tol(selfcheck_quantile(&health, 0.99, 0.018, false), 0.008, 0.002);
    ck_assert_double_eq(selfcheck_quantile(&health, 0.5, 0.010, false), 0);
    ck_assert_double_eq(selfcheck_quantile(&health, 0.99, 0.650, false), 0);
    health.before = health.after; /* it was in the warm-up */
    ck_assert_double_eq(selfcheck_quantile(&health, 0.99, 0.018, false), 0);

    health.wakeups = health.after.lateness;
    health.neighbours_cpu = 1;
    ck_assert_double_eq(selfcheck_quantile(&health, 0.99, 0.018, false), 0);
    ck_assert_double_gt(selfcheck_quantile(&health, 0.99, 0.018, true), 0);
}

UNIT_SUITE("selfcheck")
{
    tcase_add_test(tests, small_packets_are_the_senders_doing);
    tcase_add_test(tests, rare_lateness_spoils_a_tail_and_no_median);
    tcase_add_test(tests, each_distortion_is_named);
    tcase_add_test(tests, a_saturated_relay_matters_only_below_the_rate);
    tcase_add_test(tests, starvation_needs_a_neighbour_and_a_loss);
    tcase_add_test(tests, a_full_link_does_not_excuse_data_left_unread_at_an_edge);
    tcase_add_test(tests, a_short_wait_counts_if_it_empties_a_full_link);
    tcase_add_test(tests, a_program_that_the_relay_keeps_waiting_is_not_late);
    tcase_add_test(tests, a_cpu_bound_endpoint_is_a_result_and_a_cpu_bound_link_is_not);
}
