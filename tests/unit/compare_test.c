/* Intervals and verdicts. */
#include "documents.h"
#include "noise.h"

#include "base/stats.h"

/* The logarithms are the sleep data of stats_test.c, whose paired interval R gives. */
START_TEST(the_interval_is_a_t_interval_on_log_ratios)
{
    double first[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
    double second[] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
    for (size_t i = 0; i < COUNT_OF(first); i++) {
        first[i] = exp(first[i]);
        second[i] = exp(second[i]);
    }
    const bool paired = _i;
    const enum clock_kind clock = paired ? COUNTED : REAL;
    const struct comparison *comparison =
        compare(report_of(clock, GOODPUT, first, 10), report_of(clock, GOODPUT, second, 10));
    const struct metric_change *goodput = change_of(comparison, GOODPUT);
    assert_near(log(goodput->before), 0.75);
    assert_near(log(goodput->after), 2.33);
    assert_near(log1p(goodput->change), 1.58);
    ck_assert_double_eq_tol(log1p(goodput->low), paired ? 0.7001 : -0.2055, 1e-4);
    ck_assert_double_eq_tol(log1p(goodput->high), paired ? 2.4599 : 3.3655, 1e-4);
    /* The margin, and t(0.8) = 0.8834 standard errors of 0.38896. */
    if (paired)
        ck_assert_double_eq_tol(log1p(goodput->detectable), 0.8799 + 0.3436, 1e-3);
    ck_assert(goodput->runs.before.items[9] == first[9] &&
              goodput->runs.after.items[0] == second[0]);
    ck_assert(isnan(goodput->machine_change) && isnan(goodput->drift));
    assert_verdict(comparison, paired ? VERDICT_IMPROVEMENT : VERDICT_INCONCLUSIVE);
}

/* The differences are 3, 4 and 5, with a standard error of 0.57735; t(0.975, 2) is 4.30265. */
START_TEST(with_a_zero_the_interval_is_on_differences)
{
    const struct report *few = report_of(COUNTED, METRIC_RETRANSMITS, VALUES(0, 10, 20));
    const struct report *more = report_of(COUNTED, METRIC_RETRANSMITS, VALUES(3, 14, 25));
    const struct metric_change *up = change_of(compare(few, more), METRIC_RETRANSMITS);
    ck_assert(up->before == 10 && up->after == 14);
    assert_near(up->change, 0.4);
    assert_near(up->low, 0.4 - 0.248414);
    assert_near(up->high, 0.4 + 0.248414);
    assert_near(up->detectable, 0.248414 + 0.061237);

    const struct report *none = report_of(COUNTED, METRIC_RETRANSMITS, VALUES(0, 0, 0));
    ck_assert_double_eq(change_of(compare(more, none), METRIC_RETRANSMITS)->low, -1);
    assert_near(change_of(compare(few, few), METRIC_RETRANSMITS)->detectable, 0.005);
}

/* Means of 1 and 5, variances of 2 and 10: an error of sqrt(3), with 4.5 degrees of freedom. */
START_TEST(sides_may_have_unequal_runs)
{
    const struct metric_change *change = change_of(
        compare(report_of(REAL, CPU, VALUES(0, 2)), report_of(REAL, CPU, VALUES(1, 3, 5, 7, 9))),
        CPU);
    assert_near(change->change, 4);
    assert_near(change->high, 4 + sqrt(3) * stats_t_quantile(0.975, 4.5));
}

#define NOISE "too much noise for this many runs"

static const struct {
    enum clock_kind clock;
    enum metric_id metric;
    const char *threshold;
    double after[3]; /* against 100, 100 and 100 */
    enum verdict verdict;
    enum status status;
    const char *reason;
} verdicts[] = {
    {COUNTED, CPU, NULL, {101, 101.01, 100.99}, VERDICT_REGRESSION, STATUS_FAILED},
    {COUNTED, CPU, NULL, {99, 99.01, 98.99}, VERDICT_IMPROVEMENT, STATUS_OK},
    {COUNTED, GOODPUT, NULL, {99, 99.01, 98.99}, VERDICT_REGRESSION, STATUS_FAILED},
    {COUNTED, GOODPUT, NULL, {101, 101.01, 100.99}, VERDICT_IMPROVEMENT, STATUS_OK},
    {COUNTED, CPU, NULL, {100, 100, 100}, VERDICT_UNCHANGED, STATUS_OK},
    {COUNTED, CPU, NULL, {100.3, 100.31, 100.29}, VERDICT_UNCHANGED, STATUS_OK},
    {COUNTED, CPU, "0%", {100, 100, 100}, VERDICT_UNCHANGED, STATUS_OK},
    /* The interval may reach inside the threshold, as long as the estimate does not. */
    {COUNTED, CPU, NULL, {100.5, 100.6, 100.7}, VERDICT_REGRESSION, STATUS_FAILED},
    {COUNTED, CPU, NULL, {99.5, 99.4, 99.3}, VERDICT_IMPROVEMENT, STATUS_OK},
    {COUNTED, CPU, NULL, {100.4, 100.5, 100.45}, VERDICT_INCONCLUSIVE, STATUS_INVALID, NOISE},
    {COUNTED, CPU, NULL, {99.6, 99.5, 99.55}, VERDICT_INCONCLUSIVE, STATUS_INVALID, NOISE},
    {COUNTED, CPU, NULL, {95, 105, 100}, VERDICT_INCONCLUSIVE, STATUS_INVALID, NOISE},
    {COUNTED, CPU, NULL, {97, 107, 102}, VERDICT_INCONCLUSIVE, STATUS_INVALID, NOISE},
    {COUNTED, CPU, NULL, {93, 103, 98}, VERDICT_INCONCLUSIVE, STATUS_INVALID, NOISE},
    {COUNTED, CPU, "2%", {101, 101.01, 100.99}, VERDICT_UNCHANGED, STATUS_OK},
    {COUNTED, METRIC_COMPLETION_MEDIAN_S, NULL, {300, 300, 300}, VERDICT_REGRESSION, STATUS_FAILED},
    {REAL, CPU, NULL, {103, 103.1, 102.9}, VERDICT_UNCHANGED, STATUS_OK},
    {REAL, CPU, NULL, {106, 106.1, 105.9}, VERDICT_REGRESSION, STATUS_FAILED},
    {REAL, GOODPUT, NULL, {0, 0, 0}, VERDICT_REGRESSION, STATUS_FAILED},
    {REAL,
     GOODPUT,
     NULL,
     {NAN, NAN, NAN},
     VERDICT_INCONCLUSIVE,
     STATUS_INVALID,
     "no value in 3 of 3 runs after"},
    {REAL,
     GOODPUT,
     NULL,
     {100, 100, NAN},
     VERDICT_INCONCLUSIVE,
     STATUS_INVALID,
     "no value in 1 of 3 runs after"},
};

START_TEST(verdicts_follow_the_rules)
{
    const typeof(*verdicts) *row = &verdicts[_i];
    const struct comparison *comparison =
        compare_with(report_of(row->clock, row->metric, VALUES(100, 100, 100)),
                     report_of(row->clock, row->metric, row->after, 3),
                     (struct compare_options){row->threshold});
    assert_verdict(change_of(comparison, row->metric), row->verdict);
    assert_verdict(comparison->cases.items, row->verdict);
    assert_verdict(comparison, row->verdict);
    ck_assert_int_eq(compare_status(comparison), row->status);
    ck_assert_pstr_eq(change_of(comparison, row->metric)->reason, row->reason);
    ck_assert_int_eq(comparison->needs_runs, texts_equal(row->reason, NOISE));
}

START_TEST(one_run_or_one_seed_is_never_unchanged)
{
    const struct report *single = report_of(COUNTED, GOODPUT, VALUES(100));
    const struct report *repeated = report_of(COUNTED, GOODPUT, VALUES(100, 100));
    run_at(repeated, 1)->seed = 1;
    const struct report *sides[][2] = {
        {single, single},
        {repeated, repeated},
        {report_of(REAL, GOODPUT, VALUES(100, 100)), report_of(REAL, GOODPUT, VALUES(100))},
    };
    const struct comparison *comparison = compare(sides[_i][BEFORE], sides[_i][AFTER]);
    assert_verdict(comparison, VERDICT_INCONCLUSIVE);
    assert_contains(change_of(comparison, GOODPUT)->reason, "too few runs");
    ck_assert(comparison->needs_runs && isnan(comparison->detectable));
}

/* Each count of runs from 1 to 3, on each side. */
START_TEST(two_runs_on_each_side_give_an_interval)
{
    static const double costs[] = {90, 110, 100};
    const size_t before = 1 + _i / 3, after = 1 + _i % 3;
    ck_assert(before <= COUNT_OF(costs) && after <= COUNT_OF(costs));
    const struct metric_change *change = change_of(
        compare(report_of(REAL, CPU, costs, before), report_of(REAL, CPU, costs, after)), CPU);
    const bool enough = before > 1 && after > 1;
    assert_verdict(change, VERDICT_INCONCLUSIVE);
    ck_assert_str_eq(change->reason,
                     enough ? NOISE : "too few runs: an interval takes two on each side");
    ck_assert_int_eq(change->low < 0 && change->high > 0, enough);
    ck_assert(change->needs_runs);
}

static const struct {
    const char *threshold;
    double change;
    bool needs_runs;
} doubts[] = {
    {"0.58%", 0, false},     {"0.6%", 0, true},        {"0.5%", 0.0058, false},
    {"0.5%", 0.00595, true}, {"0.5%", -0.0058, false}, {"0.5%", -0.00595, true},
};

/* Stored reports with this scatter may have drifted by 0.589%, within an interval of 0.605%. */
START_TEST(more_runs_help_only_if_the_threshold_or_the_change_exceeds_the_drift)
{
    const typeof(*doubts) *row = &doubts[_i];
    const double ratio = 1 + row->change;
    const struct comparison *comparison = compare_sides(
        (struct compare_side){report_of(REAL, CPU, VALUES(1000, 1001))},
        (struct compare_side){report_of(REAL, CPU, VALUES(1000 * ratio, 1001 * ratio))},
        (struct compare_options){row->threshold});
    const struct metric_change *change = change_of(comparison, CPU);
    assert_verdict(comparison, VERDICT_INCONCLUSIVE);
    assert_near(change->drift, 0.005894);
    ck_assert_int_eq(comparison->needs_runs, row->needs_runs);
    assert_contains(change->reason,
                    row->needs_runs ? NOISE : "could hide 0.59%; raise --threshold");
}

START_TEST(a_gain_does_not_hide_a_loss_unless_the_user_says_so)
{
    const struct report *before = report_of(COUNTED, GOODPUT, VALUES(100, 100));
    const struct report *after = report_of(COUNTED, GOODPUT, VALUES(124, 124));
    set_metric(before->cases.items, METRIC_SENDER_CPU_NS_PER_ACK, VALUES(10, 10));
    set_metric(after->cases.items, METRIC_SENDER_CPU_NS_PER_ACK, VALUES(80, 80));
    assert_verdict(compare(before, after), VERDICT_IMPROVEMENT);

    set_metric(before->cases.items, CPU, VALUES(100, 100));
    set_metric(after->cases.items, CPU, VALUES(102, 102));
    assert_verdict(compare(before, after), VERDICT_REGRESSION);
    const struct comparison *chosen =
        compare_with(before, after, NAMING("sender_cpu_ns_per_kib:3%"));
    assert_verdict(chosen, VERDICT_UNCHANGED);
    assert_near(change_of(chosen, CPU)->threshold, 0.03);
    assert_near(change_of(chosen, GOODPUT)->threshold, 0.005);
}

/* From the mildest to the gravest, against 100 and 100. */
static const double outcomes[][2] = {{100, 100}, {90, 90}, {90, 110}, {110, 110}};

START_TEST(the_gravest_verdict_is_that_of_the_whole)
{
    const int one = _i / 4, other = _i % 4;
    const enum verdict gravest =
        (enum verdict[]){VERDICT_UNCHANGED, VERDICT_IMPROVEMENT, VERDICT_INCONCLUSIVE,
                         VERDICT_REGRESSION}[MAX(one, other)];
    struct report *before = report_of(COUNTED, CPU, VALUES(100, 100));
    struct report *after = report_of(COUNTED, CPU, outcomes[one], 2);
    set_metric(add_case(before, "second"), CPU, VALUES(100, 100));
    set_metric(add_case(after, "second"), CPU, outcomes[other], 2);
    const struct comparison *of_cases = compare(before, after);
    assert_verdict(of_cases, gravest);
    ck_assert_int_eq(of_cases->needs_runs, gravest == VERDICT_INCONCLUSIVE);
    assert_near(of_cases->detectable, fmax(change_of(of_cases, CPU)->detectable,
                                           of_cases->cases.items[1].metrics.of[CPU]->detectable));

    set_metric(before->cases.items, METRIC_COMPLETION_S, VALUES(100, 100));
    set_metric(after->cases.items, METRIC_COMPLETION_S, outcomes[other], 2);
    assert_verdict(compare(before, after)->cases.items, gravest);
}

START_TEST(what_does_not_decide_has_no_say)
{
    const struct report *before = report_of(COUNTED, GOODPUT, VALUES(100, 100));
    const struct report *after = report_of(COUNTED, GOODPUT, VALUES(100, 100));
    set_metric(before->cases.items, METRIC_ACKS, VALUES(100, 100));
    set_metric(after->cases.items, METRIC_ACKS, VALUES(50, 50));
    set_metric(before->cases.items, METRIC_RTT_P99_S, VALUES(100, 100));
    set_metric(after->cases.items, METRIC_RTT_P99_S, VALUES(50, 150));
    const struct comparison *comparison = compare(before, after);
    assert_verdict(comparison, VERDICT_UNCHANGED);
    assert_verdict(change_of(comparison, METRIC_ACKS), VERDICT_CHANGED);
    ck_assert_ptr_null(change_of(comparison, CPU));
    assert_near(comparison->detectable, 0.005);
    assert_verdict(compare_with(before, after, NAMING("acks")), VERDICT_REGRESSION);

    set_metric(after->cases.items, GOODPUT, VALUES(100, NAN));
    ck_assert(!compare(before, after)->needs_runs);
}

START_TEST(the_error_rate_is_split_among_tests_and_rounds)
{
    struct report *report = report_of(COUNTED, GOODPUT, VALUES(100, 100));
    set_metric(report->cases.items, CPU, VALUES(1, 1));
    set_metric(report->cases.items, METRIC_ACKS, VALUES(1, 1));
    set_metric(add_case(report, "second"), GOODPUT, VALUES(1, 1));
    const struct comparison_method method =
        compare_with(report, report, (struct compare_options){"2%", .round = 2, .rounds = 5})
            ->method;
    ck_assert(method.tests == 3 && method.round == 2 && method.rounds == 5);
    assert_near(method.confidence, 1 - 0.05 / 15);
    assert_near(method.threshold, 0.02);
    ck_assert_double_eq(compare(report, report)->method.round, 1);
}

START_TEST(a_change_from_zero_has_a_verdict_but_no_fraction)
{
    const struct report *before = report_of(COUNTED, METRIC_RETRANSMITS, VALUES(0, 0, 0));
    const struct report *after = report_of(COUNTED, METRIC_RETRANSMITS, VALUES(50, 51, 52));
    const struct comparison *worse = compare_with(before, after, NAMING("retransmits"));
    const struct comparison *same = compare_with(before, before, NAMING("retransmits"));
    assert_verdict(worse, VERDICT_REGRESSION);
    ck_assert_double_nan(change_of(worse, METRIC_RETRANSMITS)->change);
    assert_verdict(same, VERDICT_UNCHANGED);
    ck_assert_double_nan(change_of(same, METRIC_RETRANSMITS)->change);
}

START_TEST(what_was_never_measured_is_not_unchanged)
{
    const struct report *report = report_of(REAL, CPU, VALUES(NAN, NAN));
    report->cases.items->metrics.absent.of[CPU] = "no privilege";
    const struct comparison *nothing = compare(report, report);
    assert_verdict(nothing, VERDICT_INCONCLUSIVE);
    assert_verdict(nothing->cases.items, VERDICT_NONE);
    assert_contains(joined(&nothing->problems), "none of the deciding metrics was measured");

    set_metric(report->cases.items, GOODPUT, VALUES(100, 100));
    const struct comparison *by_goodput = compare(report, report);
    assert_verdict(by_goodput, VERDICT_UNCHANGED);
    assert_verdict(change_of(by_goodput, CPU), VERDICT_INCONCLUSIVE);
    ck_assert_str_eq(change_of(by_goodput, CPU)->reason, "measured on neither side: no privilege");
    ck_assert_str_eq(change_of(compare(report_of(REAL, CPU, VALUES(NAN)), report), CPU)->reason,
                     "measured on neither side: no privilege");
    assert_verdict(compare_with(report, report, NAMING("sender_cpu_ns_per_kib", "goodput_bps")),
                   VERDICT_INCONCLUSIVE);
}

START_TEST(what_only_one_side_measured_is_not_unchanged)
{
    const struct report *reports[2] = {report_of(REAL, GOODPUT, VALUES(100, 100)),
                                       report_of(REAL, GOODPUT, VALUES(100, 100))};
    const enum when lacking = _i;
    set_metric(reports[!lacking]->cases.items, CPU, VALUES(5, 5));
    reports[lacking]->cases.items->metrics.absent.of[CPU] = "why";
    const struct comparison *comparison = compare(reports[BEFORE], reports[AFTER]);
    assert_verdict(comparison, VERDICT_INCONCLUSIVE);
    ck_assert_str_eq(change_of(comparison, CPU)->reason,
                     lacking == BEFORE ? "no value in 2 of 2 runs before: why"
                                       : "no value in 2 of 2 runs after: why");
}

START_TEST(bad_options_are_named)
{
    static const struct {
        const char *threshold, *metric, *says;
    } rows[] = {
        {"1", "goodput_bps", "--threshold"},
        {NULL, "godput_bps", "goodput_bps"},
        {NULL, "goodput_bps:", "--metric"},
        {NULL, "acks", "named twice"},
    };
    struct error err;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct compare_options options = NAMING(rows[i].metric, "acks");
        options.threshold = rows[i].threshold;
        ck_assert(!compare_check_options(&options, &err));
        assert_contains(err.text, rows[i].says);
    }
    struct report *report = report_of(REAL, GOODPUT, VALUES(1, 1));
    add_case(report, "last")->valid = false;
    const struct compare_side side = {report};
    ck_assert(!compare_reports(arena, &side, &side, &NAMING("acks"), &err));
    assert_contains(err.text, "no case has flows that give acks");
    side.report->cases.items->valid = false;
    assert_verdict(compare_sides(side, side, NAMING("acks")), VERDICT_INCONCLUSIVE);
}

struct world {
    enum clock_kind clock;
    const char *threshold;
    double noise;  /* of each run's logarithm; after the change, on the real clock, twice that */
    double change; /* in the sender's cost */
    unsigned rounds;
    size_t first_runs;
};

struct verdict_shares {
    double regression, improvement, unchanged; /* of the trials */
    double detectable;                         /* the mean */
};

/* Draws runs for three deciding metrics and compares them, doubling the runs in each round. */
static const struct comparison *trial(const struct world *world, struct random *random)
{
    static const enum metric_id metrics[] = {CPU, GOODPUT, METRIC_RECEIVER_CPU_NS_PER_KIB};
    const bool counted = world->clock == COUNTED;
    double values[COUNT_OF(metrics)][2][16];
    for (size_t m = 0; m < COUNT_OF(metrics); m++) {
        for (size_t run = 0; run < 16; run++) {
            const double of_seed = counted ? 10 * world->noise * random_normal(random) : 0;
            values[m][BEFORE][run] = exp(of_seed + world->noise * random_normal(random));
            values[m][AFTER][run] =
                exp(of_seed + (counted ? 1 : 2) * world->noise * random_normal(random)) *
                (m == 0 ? 1 + world->change : 1);
        }
    }
    const struct report *before = new_report(world->clock);
    const struct report *after = new_report(world->clock);
    for (unsigned round = 1;; round++) {
        const size_t runs = world->first_runs << (round - 1);
        for (size_t m = 0; m < COUNT_OF(metrics); m++) {
            set_metric(before->cases.items, metrics[m], values[m][BEFORE], runs);
            set_metric(after->cases.items, metrics[m], values[m][AFTER], runs);
        }
        const struct comparison *comparison = compare_with(
            before, after,
            (struct compare_options){world->threshold, .round = round, .rounds = world->rounds});
        if (round == world->rounds || !comparison->needs_runs)
            return comparison;
    }
}

static struct verdict_shares simulate(struct world world, int trials)
{
    struct random random = random_stream(1, 0);
    struct verdict_shares shares = {0};
    for (int i = 0; i < trials; i++) {
        const struct comparison *comparison = trial(&world, &random);
        shares.regression += (comparison->verdict == VERDICT_REGRESSION) / (double)trials;
        shares.unchanged += (comparison->verdict == VERDICT_UNCHANGED) / (double)trials;
        shares.improvement += any_metric_is(comparison, VERDICT_IMPROVEMENT) / (double)trials;
        shares.detectable += change_of(comparison, CPU)->detectable / trials;
        close_arena();
        open_arena();
    }
    return shares;
}

/*
 * With no threshold to hide behind, only the interval guards against chance. One round should spend
 * the 5%, within sampling error (0.7% at 1,000 trials); several must not spend more.
 */
START_TEST(false_alarms_stay_within_the_error_rate)
{
    const enum clock_kind clock = _i ? COUNTED : REAL;
    const struct verdict_shares once = simulate((struct world){clock, "0%", 0.04, 0, 1, 8}, 1000);
    ck_assert_double_eq_tol(once.regression + once.improvement, 0.05, 0.02);
    const struct verdict_shares thrice = simulate((struct world){clock, "0%", 0.04, 0, 3, 4}, 400);
    ck_assert_double_lt(thrice.regression + thrice.improvement, 0.065);
}

START_TEST(one_percent_is_found_on_the_counted_clock_and_not_denied_on_the_real_one)
{
    ck_assert_double_gt(simulate((struct world){COUNTED, NULL, 0.001, 0.01, 3, 4}, 200).regression,
                        0.99);
    ck_assert_double_gt(simulate((struct world){COUNTED, NULL, 0.001, 0, 3, 4}, 200).unchanged,
                        0.99);
    ck_assert_double_eq(simulate((struct world){REAL, "0.5%", 0.04, 0.01, 3, 4}, 100).unchanged, 0);
}

START_TEST(the_smallest_detectable_change_is_found_four_times_in_five)
{
    struct world world = {_i ? COUNTED : REAL, "0.5%", 0.02, 0, 1, 8};
    world.change = simulate(world, 200).detectable;
    ck_assert_double_eq_tol(simulate(world, 400).regression, 0.8, 0.07);
}

UNIT_SUITE("compare")
{
    add_arena_fixture(tests);
    tcase_add_loop_test(tests, the_interval_is_a_t_interval_on_log_ratios, 0, 2);
    tcase_add_test(tests, sides_may_have_unequal_runs);
    tcase_add_test(tests, with_a_zero_the_interval_is_on_differences);
    tcase_add_loop_test(tests, verdicts_follow_the_rules, 0, COUNT_OF(verdicts));
    tcase_add_loop_test(tests, one_run_or_one_seed_is_never_unchanged, 0, 3);
    tcase_add_loop_test(tests, two_runs_on_each_side_give_an_interval, 0, 9);
    tcase_add_loop_test(tests, more_runs_help_only_if_the_threshold_or_the_change_exceeds_the_drift,
                        0, COUNT_OF(doubts));
    tcase_add_test(tests, a_gain_does_not_hide_a_loss_unless_the_user_says_so);
    tcase_add_loop_test(tests, the_gravest_verdict_is_that_of_the_whole, 0, 16);
    tcase_add_test(tests, what_does_not_decide_has_no_say);
    tcase_add_test(tests, the_error_rate_is_split_among_tests_and_rounds);
    tcase_add_test(tests, a_change_from_zero_has_a_verdict_but_no_fraction);
    tcase_add_test(tests, what_was_never_measured_is_not_unchanged);
    tcase_add_loop_test(tests, what_only_one_side_measured_is_not_unchanged, 0, 2);
    tcase_add_test(tests, bad_options_are_named);
    tcase_add_loop_test(tests, false_alarms_stay_within_the_error_rate, 0, 2);
    tcase_add_test(tests, one_percent_is_found_on_the_counted_clock_and_not_denied_on_the_real_one);
    tcase_add_loop_test(tests, the_smallest_detectable_change_is_found_four_times_in_five, 0, 2);
}
