#include "noise.h"
#include "unit.h"

#include "analyze/compare/compare.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/random.h"

#include <math.h>

#define GOODPUT "goodput_bps"
#define CPU "sender_cpu_ns_per_kib"
#define VALUES(...) (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__}))

static json_t *new_report(const char *clock)
{
    return json_pack("{ss sb s{ss ss} s[{ss sn s{} s{} s[]}]}", "verdict", "pass", "complete", true,
                     "environment", "clock", clock, "engine", "netem", "cases", "name", "only",
                     "variant", "settings", "metrics", "runs");
}

static json_t *first_case(const json_t *document)
{
    return json_array_get(json_object_get(document, "cases"), 0);
}

static json_t *run_at(const json_t *report, size_t index)
{
    return json_array_get(json_object_get(first_case(report), "runs"), index);
}

/* Gives the runs these values, and makes any run that is missing. */
static void set_metric(json_t *report, const char *metric, const double *values, size_t count)
{
    json_put_figure(json_object_get(first_case(report), "metrics"), metric, values[0]);
    for (size_t i = 0; i < count; i++) {
        if (!run_at(report, i))
            json_array_append_new(json_object_get(first_case(report), "runs"),
                                  json_pack("{si s{}}", "seed", (int)i + 1, "metrics"));
        json_put_figure(json_object_get(run_at(report, i), "metrics"), metric, values[i]);
    }
}

static json_t *report_of(const char *clock, const char *metric, const double *values, size_t count)
{
    json_t *report = new_report(clock);
    set_metric(report, metric, values, count);
    return report;
}

static json_t *try_compare(const json_t *before, const json_t *after,
                           struct compare_options options, struct error *err)
{
    return compare_reports(&(struct compare_side){before, "a", .took_turns = true},
                           &(struct compare_side){after, "b", .took_turns = true}, &options, err);
}

static json_t *compare(const json_t *before, const json_t *after, struct compare_options options)
{
    struct error err;
    json_t *comparison = try_compare(before, after, options, &err);
    if (!comparison)
        ck_abort_msg("%s", err.text);
    return comparison;
}

static const struct compare_options defaults;

static json_t *metric_of(const json_t *comparison, const char *name)
{
    return json_object_get(json_object_get(first_case(comparison), "metrics"), name);
}

#define assert_verdict(object, wanted) ck_assert_str_eq(json_get_text(object, "verdict"), wanted)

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
    json_auto_t *before = report_of(paired ? "counted" : "real", GOODPUT, first, 10);
    json_auto_t *after = report_of(paired ? "counted" : "real", GOODPUT, second, 10);
    json_auto_t *comparison = compare(before, after, defaults);
    const json_t *goodput = metric_of(comparison, GOODPUT);
    ck_assert_double_eq_tol(log1p(json_get_figure(goodput, "change")), 1.58, 1e-9);
    ck_assert_double_eq_tol(log1p(json_get_figure(goodput, "low")), paired ? 0.7001 : -0.2055,
                            1e-4);
    ck_assert_double_eq_tol(log1p(json_get_figure(goodput, "high")), paired ? 2.4599 : 3.3655,
                            1e-4);
    assert_verdict(comparison, paired ? "improvement" : "inconclusive");
}

static const struct {
    const char *clock, *metric, *threshold;
    double after[3]; /* against 100, 100 and 100 */
    const char *verdict;
    enum status status;
} verdicts[] = {
    {"counted", CPU, NULL, {101, 101.01, 100.99}, "regression", STATUS_FAILED},
    {"counted", CPU, NULL, {99, 99.01, 98.99}, "improvement", STATUS_OK},
    {"counted", GOODPUT, NULL, {99, 99.01, 98.99}, "regression", STATUS_FAILED},
    {"counted", CPU, NULL, {100, 100, 100}, "unchanged", STATUS_OK},
    {"counted", CPU, NULL, {100.3, 100.31, 100.29}, "unchanged", STATUS_OK},
    {"counted", CPU, NULL, {100.4, 100.5, 100.45}, "inconclusive", STATUS_INVALID},
    {"counted", CPU, NULL, {95, 105, 100}, "inconclusive", STATUS_INVALID},
    {"counted", CPU, "2%", {101, 101.01, 100.99}, "unchanged", STATUS_OK},
    {"real", CPU, NULL, {103, 103.1, 102.9}, "unchanged", STATUS_OK},
    {"real", CPU, NULL, {106, 106.1, 105.9}, "regression", STATUS_FAILED},
    {"real", GOODPUT, NULL, {0, 0, 0}, "regression", STATUS_FAILED},
    {"real", GOODPUT, NULL, {NAN, NAN, NAN}, "inconclusive", STATUS_INVALID},
    {"real", GOODPUT, NULL, {100, 100, NAN}, "inconclusive", STATUS_INVALID},
};

START_TEST(verdicts_follow_the_rules)
{
    json_auto_t *before = report_of(verdicts[_i].clock, verdicts[_i].metric, VALUES(100, 100, 100));
    json_auto_t *after = report_of(verdicts[_i].clock, verdicts[_i].metric, verdicts[_i].after, 3);
    json_auto_t *comparison =
        compare(before, after, (struct compare_options){verdicts[_i].threshold});
    assert_verdict(comparison, verdicts[_i].verdict);
    ck_assert_int_eq(compare_status(comparison), verdicts[_i].status);
    ck_assert_int_eq(compare_wants_more_runs(comparison),
                     verdicts[_i].status == STATUS_INVALID && !isnan(verdicts[_i].after[2]));
}

START_TEST(one_run_or_one_seed_is_never_unchanged)
{
    json_auto_t *single = report_of("counted", GOODPUT, VALUES(100));
    json_auto_t *repeated = report_of("counted", GOODPUT, VALUES(100, 100));
    json_put_figure(run_at(repeated, 1), "seed", 1);
    json_auto_t *comparison = compare(_i ? repeated : single, _i ? repeated : single, defaults);
    assert_verdict(comparison, "inconclusive");
    assert_contains(json_get_text(metric_of(comparison, GOODPUT), "reason"), "too few runs");
    ck_assert_double_nan(json_get_figure(comparison, "detectable"));
}

START_TEST(runs_pair_by_seed_and_not_by_place)
{
    json_auto_t *before = report_of("counted", CPU, VALUES(100, 200, 300));
    json_auto_t *after = report_of("counted", CPU, VALUES(306, 204, 102));
    json_put_figure(run_at(after, 0), "seed", 3);
    json_put_figure(run_at(after, 2), "seed", 1);
    json_auto_t *paired = compare(before, after, defaults);
    ck_assert_double_eq_tol(json_get_figure(metric_of(paired, CPU), "low"), 0.02, 1e-9);

    json_put_figure(run_at(after, 0), "seed", 13);
    json_put_figure(run_at(after, 2), "seed", 11);
    json_auto_t *unpaired = compare(before, after, defaults);
    ck_assert(!json_get_flag(first_case(unpaired), "paired"));
    assert_verdict(unpaired, "inconclusive");
}

START_TEST(a_gain_does_not_hide_a_loss_unless_the_user_says_so)
{
    json_auto_t *before = report_of("counted", GOODPUT, VALUES(100, 100));
    json_auto_t *after = report_of("counted", GOODPUT, VALUES(124, 124));
    set_metric(before, "sender_cpu_ns_per_ack", VALUES(10, 10));
    set_metric(after, "sender_cpu_ns_per_ack", VALUES(80, 80));
    json_auto_t *thinned = compare(before, after, defaults);
    assert_verdict(thinned, "improvement");

    set_metric(before, CPU, VALUES(100, 100));
    set_metric(after, CPU, VALUES(102, 102));
    json_auto_t *costlier = compare(before, after, defaults);
    assert_verdict(costlier, "regression");
    json_auto_t *chosen =
        compare(before, after, (struct compare_options){NULL, (const char *[]){CPU ":3%"}, 1});
    assert_verdict(chosen, "unchanged");
}

START_TEST(a_change_from_zero_has_a_verdict_but_no_fraction)
{
    json_auto_t *before = report_of("counted", "retransmits", VALUES(0, 0, 0));
    json_auto_t *after = report_of("counted", "retransmits", VALUES(50, 51, 52));
    const struct compare_options options = {NULL, (const char *[]){"retransmits"}, 1};
    json_auto_t *worse = compare(before, after, options);
    json_auto_t *same = compare(before, before, options);
    assert_verdict(worse, "regression");
    ck_assert(json_is_null(json_object_get(metric_of(worse, "retransmits"), "change")));
    assert_verdict(same, "unchanged");
}

START_TEST(what_was_never_measured_is_not_unchanged)
{
    json_auto_t *report = report_of("real", CPU, VALUES(NAN, NAN));
    json_auto_t *nothing = compare(report, report, defaults);
    assert_verdict(nothing, "inconclusive");

    set_metric(report, GOODPUT, VALUES(100, 100));
    json_auto_t *by_goodput = compare(report, report, defaults);
    assert_verdict(by_goodput, "unchanged");
    assert_verdict(metric_of(by_goodput, CPU), "inconclusive");
    assert_contains(json_get_text(metric_of(by_goodput, CPU), "reason"), "neither side");
    json_auto_t *named =
        compare(report, report, (struct compare_options){NULL, (const char *[]){CPU, GOODPUT}, 2});
    assert_verdict(named, "inconclusive");
}

START_TEST(an_unclear_fit_hides_no_regression)
{
    json_auto_t *before = report_of("counted", CPU, VALUES(100, 100));
    json_auto_t *after = report_of("counted", CPU, VALUES(110, 110));
    json_put_text(after, "verdict", "invalid");
    json_object_set_new(after, "scaling", json_pack("[{ss}]", "growth", "unclear"));
    json_auto_t *comparison = compare(before, after, defaults);
    assert_verdict(comparison, "regression");
}

START_TEST(slower_short_flows_are_a_regression)
{
    json_auto_t *before = report_of("counted", "completion_median_s", VALUES(1, 1));
    json_auto_t *after = report_of("counted", "completion_median_s", VALUES(3, 3));
    json_auto_t *comparison = compare(before, after, defaults);
    assert_verdict(comparison, "regression");
}

START_TEST(a_spoilt_report_is_inconclusive)
{
    json_auto_t *before = report_of("counted", CPU, VALUES(100, 100));
    json_auto_t *after = json_deep_copy(before);
    json_t *const spoilt[] = {first_case(after), run_at(after, 1), after, after};
    if (_i == 3)
        json_put_text(after, "verdict", "invalid");
    else
        json_object_set(spoilt[_i], _i == 2 ? "complete" : "valid", json_false());
    if (_i == 2)
        json_array_clear(json_object_get(after, "cases"));
    json_auto_t *comparison = compare(before, after, defaults);
    assert_verdict(comparison, "inconclusive");
    ck_assert_uint_eq(json_array_size(json_object_get(comparison, "problems")), 1);
    ck_assert(!compare_wants_more_runs(comparison));
}

START_TEST(mismatches_are_named_and_refused_unless_allowed)
{
    json_auto_t *before = report_of("counted", CPU, VALUES(100, 100));
    json_auto_t *after = json_deep_copy(before);
    json_put_text(json_object_get(after, "environment"), "engine", "relay");
    json_array_append_new(json_object_get(after, "cases"),
                          json_pack("{ss ss}", "name", "new", "variant", "new"));
    struct error err;
    ck_assert(!try_compare(before, after, defaults, &err));
    ck_assert_int_eq(err.status, STATUS_USAGE);
    assert_contains(
        err.text,
        "the engine is \"netem\" before and \"relay\" after; case \"new\" ran only after");
    json_auto_t *allowed = compare(before, after, (struct compare_options){.allow_mismatch = true});
    assert_verdict(allowed, "unchanged");
    ck_assert_uint_eq(json_array_size(json_object_get(allowed, "mismatches")), 2);

    json_array_remove(json_object_get(after, "cases"), 0);
    ck_assert(!try_compare(before, after, (struct compare_options){.allow_mismatch = true}, &err));
    assert_contains(err.text, "no case is on both sides");
}

START_TEST(bad_options_are_named)
{
    static const struct {
        const char *threshold, *metric, *says;
    } rows[] = {
        {"1", GOODPUT, "--threshold"},
        {NULL, "godput_bps", GOODPUT},
        {NULL, GOODPUT ":", "--metric"},
        {NULL, CPU, "named twice"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err;
        ck_assert(!compare_check_options(
            &(struct compare_options){rows[i].threshold, (const char *[]){rows[i].metric, CPU}, 2},
            &err));
        assert_contains(err.text, rows[i].says);
    }
}

static void set_evidence(json_t *report, int extra, const char *counter)
{
    for (size_t i = 0; run_at(report, i); i++) {
        json_object_set_new(run_at(report, i), "profile",
                            json_pack("{s[{ss si si} {ss si si}]}", "functions", "name", "memcpy",
                                      "instructions", 900000 - extra, "calls", 10, "name",
                                      "tcp_ack", "instructions", 300 * (500 + extra), "calls",
                                      300));
        json_object_set_new(
            run_at(report, i), "hosts",
            json_pack("[{ss s{si si}}]", "name", "left", "counters", "TcpInSegs", 100, counter, 7));
    }
}

START_TEST(functions_and_counters_explain_the_change)
{
    json_auto_t *before = report_of("counted", "acks", VALUES(100, 100));
    json_auto_t *after = json_deep_copy(before);
    set_evidence(before, 0, "TcpOutRsts");
    set_evidence(after, 100, "TcpExtTCPLossProbes");
    json_auto_t *comparison = compare(before, after, defaults);
    const json_t *functions = json_object_get(first_case(comparison), "functions");
    ck_assert_str_eq(json_get_text(json_array_get(functions, 0), "name"), "tcp_ack");
    ck_assert_double_eq(json_get_figure(json_array_get(functions, 0), "change_per_call"), 100);
    ck_assert_double_eq(json_get_figure(json_array_get(functions, 0), "change_per_ack"), 300);
    ck_assert_double_eq(json_get_figure(json_array_get(functions, 1), "change_per_ack"), -1);
    const json_t *counters = json_object_get(first_case(comparison), "counters");
    ck_assert_uint_eq(json_array_size(counters), 2);
    ck_assert_str_eq(json_get_text(json_array_get(counters, 0), "name"), "TcpExtTCPLossProbes");
    ck_assert_double_eq(json_get_figure(json_array_get(counters, 0), "after"), 7);
}

struct world {
    const char *clock, *threshold;
    double noise;  /* of each run's logarithm; after the change, on the real clock, twice that */
    double change; /* in the sender's cost */
    unsigned looks;
    size_t first_runs;
};

struct tally {
    double regression, improvement, unchanged; /* shares of the trials */
    double detectable;                         /* the mean */
};

/* Draws runs for three deciding metrics and looks at them, doubling the runs each time. */
static json_t *trial(const struct world *world, struct random *random)
{
    static const char *const metrics[] = {CPU, GOODPUT, "receiver_cpu_ns_per_kib"};
    const bool counted = strcmp(world->clock, "counted") == 0;
    double values[COUNT_OF(metrics)][2][16];
    for (size_t m = 0; m < COUNT_OF(metrics); m++) {
        for (size_t run = 0; run < 16; run++) {
            const double of_seed = counted ? 10 * world->noise * random_normal(random) : 0;
            values[m][0][run] = exp(of_seed + world->noise * random_normal(random));
            values[m][1][run] =
                exp(of_seed + (counted ? 1 : 2) * world->noise * random_normal(random)) *
                (m == 0 ? 1 + world->change : 1);
        }
    }
    json_auto_t *before = new_report(world->clock);
    json_auto_t *after = new_report(world->clock);
    for (unsigned look = 1;; look++) {
        for (size_t m = 0; m < COUNT_OF(metrics); m++) {
            set_metric(before, metrics[m], values[m][0], world->first_runs << (look - 1));
            set_metric(after, metrics[m], values[m][1], world->first_runs << (look - 1));
        }
        json_auto_t *comparison = compare(
            before, after,
            (struct compare_options){world->threshold, .look = look, .looks = world->looks});
        if (look == world->looks || !compare_wants_more_runs(comparison))
            return TAKE(comparison);
    }
}

static struct tally simulate(struct world world, int trials)
{
    struct random random = random_stream(1, 0);
    struct tally tally = {0};
    for (int i = 0; i < trials; i++) {
        json_auto_t *comparison = trial(&world, &random);
        const char *verdict = json_get_text(comparison, "verdict");
        bool improved = false;
        const char *name;
        const json_t *metric;
        json_object_foreach (json_object_get(first_case(comparison), "metrics"), name, metric)
            improved |= strcmp(json_get_text(metric, "verdict"), "improvement") == 0;
        tally.regression += (strcmp(verdict, "regression") == 0) / (double)trials;
        tally.unchanged += (strcmp(verdict, "unchanged") == 0) / (double)trials;
        tally.improvement += improved / (double)trials;
        tally.detectable += json_get_figure(metric_of(comparison, CPU), "detectable") / trials;
    }
    return tally;
}

/*
 * With no threshold to hide behind, only the interval guards against chance. One look should spend
 * the 5%, within sampling error (0.7% at 1,000 trials); several must not spend more.
 */
START_TEST(false_alarms_stay_within_the_error_rate)
{
    const char *clock = _i ? "counted" : "real";
    const struct tally once = simulate((struct world){clock, "0%", 0.04, 0, 1, 8}, 1000);
    ck_assert_double_eq_tol(once.regression + once.improvement, 0.05, 0.02);
    const struct tally thrice = simulate((struct world){clock, "0%", 0.04, 0, 3, 4}, 400);
    ck_assert_double_lt(thrice.regression + thrice.improvement, 0.065);
}

START_TEST(one_percent_is_found_on_the_counted_clock_and_not_denied_on_the_real_one)
{
    ck_assert_double_gt(
        simulate((struct world){"counted", NULL, 0.001, 0.01, 3, 4}, 200).regression, 0.99);
    ck_assert_double_gt(simulate((struct world){"counted", NULL, 0.001, 0, 3, 4}, 200).unchanged,
                        0.99);
    ck_assert_double_eq(simulate((struct world){"real", "0.5%", 0.04, 0.01, 3, 4}, 100).unchanged,
                        0);
}

START_TEST(the_smallest_detectable_change_is_found_four_times_in_five)
{
    struct world world = {_i ? "counted" : "real", "0.5%", 0.02, 0, 1, 8};
    world.change = simulate(world, 200).detectable;
    ck_assert_double_eq_tol(simulate(world, 400).regression, 0.8, 0.07);
}

UNIT_SUITE("compare")
{
    tcase_add_loop_test(tests, the_interval_is_a_t_interval_on_log_ratios, 0, 2);
    tcase_add_loop_test(tests, verdicts_follow_the_rules, 0, COUNT_OF(verdicts));
    tcase_add_loop_test(tests, one_run_or_one_seed_is_never_unchanged, 0, 2);
    tcase_add_test(tests, runs_pair_by_seed_and_not_by_place);
    tcase_add_test(tests, a_gain_does_not_hide_a_loss_unless_the_user_says_so);
    tcase_add_test(tests, a_change_from_zero_has_a_verdict_but_no_fraction);
    tcase_add_test(tests, what_was_never_measured_is_not_unchanged);
    tcase_add_test(tests, an_unclear_fit_hides_no_regression);
    tcase_add_test(tests, slower_short_flows_are_a_regression);
    tcase_add_loop_test(tests, a_spoilt_report_is_inconclusive, 0, 4);
    tcase_add_test(tests, mismatches_are_named_and_refused_unless_allowed);
    tcase_add_test(tests, bad_options_are_named);
    tcase_add_test(tests, functions_and_counters_explain_the_change);
    tcase_add_loop_test(tests, false_alarms_stay_within_the_error_rate, 0, 2);
    tcase_add_test(tests, one_percent_is_found_on_the_counted_clock_and_not_denied_on_the_real_one);
    tcase_add_loop_test(tests, the_smallest_detectable_change_is_found_four_times_in_five, 0, 2);
}
