/* Reports made at different times on a simulated machine, whose speed drifts. */
#include "documents.h"
#include "noise.h"

#define SENDER METRIC_SENDER_CPU_NS_PER_KIB
#define RECEIVER METRIC_RECEIVER_CPU_NS_PER_KIB
#define RUNS 4

/* The deviations are of logarithms. */
struct machine {
    double speed;     /* how much longer everything takes than usual */
    double drift;     /* of the speed, between reports; half as much between runs */
    double noise;     /* of what the reference does not see, between runs; half between reports */
    double work;      /* added to the hosts' */
    double placement; /* the share of wake-ups on another CPU */
    double batching;  /* the share of wake-ups that are saved, at 8 us each */
    double waiting;   /* the share of time that workers wait for a CPU */
    bool idle;        /* with no other load, and so 35% dearer */
    enum cause cause; /* goodput follows the speed if it is CAUSE_CPU */
    bool no_conditions;
    bool one_thread;
};

static const struct machine busy = {.drift = 0.10, .noise = 0.07};
static const struct machine quiet = {.drift = 0.002, .noise = 0.002};

static void fill_run(struct run *run, const struct machine *machine, double speed,
                     const double unseen[2], struct random *random)
{
    const double wakeups = 930 * (1 - machine->batching);
    metrics_set(&run->metrics, METRIC_RTT_MIN_S, 0.005, NULL);
    metrics_set(&run->metrics, METRIC_DELIVERED_BYTES, 1400 << 10, NULL);
    struct run_conditions *conditions = NEW(arena, run_conditions);
    conditions->reference = "1";
    conditions->one_thread = machine->one_thread;
    conditions->other_load = !machine->idle;
    double own = speed;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        /* One thread has one CPU, and so one speed. */
        if (side == 0 || !machine->one_thread)
            own = speed + machine->drift / 2 * random_normal(random);
        const double cost = exp(own + unseen[side] + machine->noise * random_normal(random));
        metrics_set(&run->metrics, side == SIDE_SENDER ? SENDER : RECEIVER,
                    (8000 - (930 - wakeups) * 8000 / 1400) * cost * (1 + machine->work) *
                        (1 + 0.4 * machine->placement) * (machine->idle ? 1.35 : 1),
                    NULL);
        metrics_set(&run->metrics, GOODPUT, machine->cause == CAUSE_CPU ? 30e6 / cost : 30e6, NULL);
        conditions->sides[side].reference_s = 5e-6 * exp(own / (machine->one_thread ? 1.15 : 0.7));
        conditions->sides[side].wakeups = wakeups;
        conditions->sides[side].waiting_share = machine->waiting;
        conditions->sides[side].remote_wakeup_share = machine->placement;
    }
    run->conditions = machine->no_conditions ? NULL : conditions;
    run->diagnosis = NEW(arena, diagnosis);
    run->diagnosis->shares.of[machine->cause] = 1;
}

static struct report *make_report(struct machine machine, struct random *random)
{
    const double speed = machine.speed + machine.drift * random_normal(random);
    double unseen[2];
    for (size_t i = 0; i < COUNT_OF(unseen); i++)
        unseen[i] = machine.noise / 2 * random_normal(random);
    struct report *report = new_report(REAL);
    for (int i = 0; i < RUNS; i++)
        fill_run(LIST_ADD_NEW(arena, &report->cases.items->runs, run), &machine, speed, unseen,
                 random);
    report->cases.items->metrics = run_at(report, 0)->metrics;
    return report;
}

static const struct comparison *compare_apart(const struct report *before,
                                              const struct report *after)
{
    return compare_sides((struct compare_side){before, "a"}, (struct compare_side){after, "b"},
                         (struct compare_options){0});
}

/* Shares of the pairs. */
struct outcome {
    double moved; /* some metric, either way */
    double regression, unchanged;
};

static struct outcome simulate(struct machine first, struct machine second, bool took_turns)
{
    enum {
        PAIRS = 200
    };
    struct random random = random_stream(1, 0);
    struct outcome outcome = {0};
    for (int i = 0; i < PAIRS; i++) {
        const struct report *before = make_report(first, &random);
        const struct report *after = make_report(second, &random);
        const struct comparison *comparison = (took_turns ? compare : compare_apart)(before, after);
        const bool regression = comparison->verdict == VERDICT_REGRESSION;
        outcome.moved +=
            (regression || any_metric_is(comparison, VERDICT_IMPROVEMENT)) / (double)PAIRS;
        outcome.regression += regression / (double)PAIRS;
        outcome.unchanged += (comparison->verdict == VERDICT_UNCHANGED) / (double)PAIRS;
    }
    return outcome;
}

START_TEST(drift_is_not_a_verdict)
{
    struct machine machine = busy;
    machine.no_conditions = _i & 1;
    machine.cause = _i & 2 ? CAUSE_CPU : CAUSE_LINK;
    ck_assert_double_le(simulate(machine, machine, false).moved, 0.05);
    /* The runs' scatter alone does not cover it. */
    ck_assert_double_gt(simulate(machine, machine, true).moved, 0.12);
}

/* With two threads and this much noise, 30% more work is mostly inconclusive. */
START_TEST(added_work_is_found_even_when_a_faster_machine_hides_it)
{
    struct machine after = busy;
    after.work = 0.3;
    ck_assert_double_eq(simulate(busy, after, false).unchanged, 0);
    after.work = 0.6;
    ck_assert_double_gt(simulate(busy, after, false).regression, 0.8);
    after.speed = -log(1.3);
    const struct outcome hidden = simulate(busy, after, false);
    ck_assert_double_gt(hidden.regression, 0.5);
    ck_assert_double_eq(hidden.unchanged, 0);
}

START_TEST(in_a_light_case_30_percent_are_found_while_the_speed_swings)
{
    const struct machine before = {.drift = 0.25, .noise = 0.05, .one_thread = true};
    struct machine after = before;
    ck_assert_double_le(simulate(before, after, false).moved, 0.05);
    after.work = 0.3;
    const struct outcome outcome = simulate(before, after, false);
    ck_assert_double_gt(outcome.regression, 0.8);
    ck_assert_double_eq(outcome.unchanged, 0);
}

START_TEST(one_thread_against_two_corrects_nothing)
{
    struct random random = random_stream(1, 0);
    const struct report *two = make_report(busy, &random);
    const struct machine light = {.drift = 0.1, .noise = 0.05, .one_thread = true};
    const struct report *one = make_report(light, &random);
    const struct report *another = make_report(light, &random);
    ck_assert(isnan(change_of(compare_apart(two, one), SENDER)->machine_change));
    ck_assert(!isnan(change_of(compare_apart(another, one), SENDER)->machine_change));
}

START_TEST(waking_on_another_cpu_is_not_a_regression)
{
    struct machine after = quiet;
    after.placement = 1;
    ck_assert_double_eq(simulate(quiet, after, false).moved, 0);
}

START_TEST(a_machine_that_has_gone_idle_is_not_a_regression)
{
    struct machine after = quiet;
    after.idle = true;
    ck_assert_double_eq(simulate(quiet, after, false).moved, 0);
    struct machine idle = after;
    after.work = 0.3;
    ck_assert_double_eq(simulate(quiet, after, false).unchanged, 0);
    ck_assert_double_eq_tol(simulate(idle, after, false).regression, 1, 1e-9);
}

START_TEST(fewer_wakeups_are_the_machines_doing_only_if_the_worker_waited)
{
    struct machine before = quiet;
    before.batching = 0.5;
    ck_assert_double_eq_tol(simulate(before, quiet, false).regression, 1, 1e-9);
    before.waiting = 0.5;
    ck_assert_double_eq(simulate(before, quiet, false).moved, 0);
}

/* As between an idle and a busy virtual machine, where the runs of each report agree. */
START_TEST(wakeups_on_another_cpu_may_cost_any_amount)
{
    struct machine before = quiet;
    before.one_thread = _i;
    struct machine after = before;
    after.work = 4;
    ck_assert_double_eq_tol(simulate(before, after, false).regression, 1, 1e-9);
    after.placement = 1;
    ck_assert_double_eq(simulate(before, after, false).moved, 0);
    ck_assert_double_eq(simulate(after, before, false).moved, 0);
    ck_assert_double_eq(simulate(before, after, false).unchanged, 0);
}

/* A host that works long for each wake-up is judged wherever it wakes. */
START_TEST(rare_wakeups_hide_nothing)
{
    struct machine before = quiet;
    before.batching = 0.99;
    struct machine after = before;
    after.work = 0.5;
    after.placement = 1;
    ck_assert_double_eq_tol(simulate(before, after, false).regression, 1, 1e-9);
}

START_TEST(a_quiet_machine_still_gives_sharp_verdicts)
{
    struct machine before = quiet;
    before.no_conditions = _i;
    struct machine after = before;
    ck_assert_double_gt(simulate(before, after, false).unchanged, 0.95);
    after.work = 0.07;
    ck_assert_double_gt(simulate(before, after, false).regression, 0.95);
}

START_TEST(the_comparison_says_what_it_took_out)
{
    struct random random = random_stream(1, 0);
    struct report *before = make_report((struct machine){.placement = 1}, &random);
    struct report *after =
        make_report((struct machine){.placement = 1, .speed = log(1.25)}, &random);
    const struct comparison *comparison = compare_apart(before, after);
    const struct metric_change *cost = change_of(comparison, SENDER);
    ck_assert_double_eq_tol(cost->after, 14000, 0.01);
    ck_assert_double_eq_tol(cost->machine_change, 0.25, 1e-6);
    ck_assert_double_eq_tol(cost->change, 0, 1e-6);
    ck_assert_double_eq_tol(cost->drift, cost->high, 1e-4);
    assert_contains(cost->reason, "drift");
    ck_assert(!comparison->needs_runs);
    assert_verdict(change_of(comparison, GOODPUT), VERDICT_UNCHANGED);
}

START_TEST(another_cpu_or_another_reference_corrects_nothing)
{
    struct random random = random_stream(1, 0);
    struct report *before = make_report(quiet, &random);
    struct report *after = make_report(quiet, &random);
    if (_i)
        run_at(after, 0)->conditions->reference = "2";
    else
        after->environment.cpu_model = "another";
    const struct comparison *comparison = compare_apart(before, after);
    ck_assert_double_nan(change_of(comparison, SENDER)->machine_change);
}

/* Two runs before and three after. A receiver's values are multiples of its sender's. */
static const struct {
    enum when when;
    double cost_ns, reference_us, wakeups, waiting, remote, load, cpu_share, link_share;
} worked_runs[] = {
    {BEFORE, 8000, 5, 900, 0.1, 0.9, 0.2, 0.1, 0.5},
    {BEFORE, 9000, 5.5, 700, 0.3, 0.6, 0.4, 0.2, 0.4},
    {AFTER, 11000, 6, 1400, 0.05, 0.5, 0.9, 0.3, 0.1},
    {AFTER, 15000, 7, 300, 0.95, 0.2, 0.7, 0.6, 0.2},
    {AFTER, 12000, 6.5, 800, 0.2, 0, 0.8, 0.3, 0.3},
};

static struct report *worked_report(enum when when, bool one_thread)
{
    struct report *report = new_report(REAL);
    for (const typeof(*worked_runs) *row = worked_runs; row < worked_runs + COUNT_OF(worked_runs);
         row++) {
        if (row->when != when)
            continue;
        struct run *run = LIST_ADD_NEW(arena, &report->cases.items->runs, run);
        metrics_set(&run->metrics, SENDER, row->cost_ns, NULL);
        metrics_set(&run->metrics, RECEIVER, row->cost_ns / 4, NULL);
        metrics_set(&run->metrics, GOODPUT, row->cost_ns, NULL);
        metrics_set(&run->metrics, METRIC_DELIVERED_BYTES, 1400 << 10, NULL);
        metrics_set(&run->metrics, METRIC_RTT_MIN_S, when == BEFORE ? 50e-6 : 400e-6, NULL);
        run->conditions = NEW(arena, run_conditions);
        run->conditions->one_thread = one_thread;
        run->conditions->other_load = row->load;
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            struct host_conditions *own = &run->conditions->sides[side];
            own->reference_s = row->reference_us * (side == SIDE_SENDER ? 1e-6 : 1.1e-6);
            own->wakeups = row->wakeups * (side == SIDE_SENDER ? 1 : 0.5);
            own->waiting_share = row->waiting;
            own->remote_wakeup_share = row->remote;
        }
        run->diagnosis = NEW(arena, diagnosis);
        run->diagnosis->shares.of[CAUSE_CPU] = row->cpu_share;
        run->diagnosis->shares.of[CAUSE_LINK] = row->link_share;
    }
    report->cases.items->metrics = run_at(report, 0)->metrics;
    return report;
}

/* Worked out apart from the program, with its calibration. */
static const struct {
    bool one_thread;
    enum metric_id metric;
    double machine_change, change, drift;
} worked[] = {
    {false, SENDER, -0.10283, 0.64949, 3.44113},
    {false, RECEIVER, -0.16434, 0.77090, 3.45099},
    {true, SENDER, -0.08535, 0.61795, 3.40241},
    {true, RECEIVER, -0.20418, 0.85954, 3.51840},
};

START_TEST(the_corrections_match_a_worked_example)
{
    const bool one_thread = worked[_i].one_thread;
    const struct comparison *comparison =
        compare_apart(worked_report(BEFORE, one_thread), worked_report(AFTER, one_thread));
    const struct metric_change *cost = change_of(comparison, worked[_i].metric);
    ck_assert_double_eq_tol(cost->machine_change, worked[_i].machine_change, 1e-4);
    ck_assert_double_eq_tol(cost->change, worked[_i].change, 1e-4);
    ck_assert_double_eq_tol(cost->drift, worked[_i].drift, 1e-4);
}

/* The machine accounts for 55% of goodput before, and for 50% after. z is 2.39398 for 3 tests. */
START_TEST(goodput_drifts_as_far_as_the_machine_limits_it)
{
    const struct report *reports[] = {worked_report(BEFORE, false), worked_report(AFTER, false)};
    const struct metric_change *goodput =
        change_of(compare_apart(reports[_i], reports[!_i]), GOODPUT);
    ck_assert_double_nan(goodput->machine_change);
    ck_assert_double_eq_tol(log1p(goodput->drift), 2.39398 * M_SQRT2 * 0.55 * 0.25, 1e-4);
}

/* Each side's logarithms have the deviation 0.01, and z is 1.95996. */
START_TEST(more_runs_are_asked_for_unless_drift_would_hide_the_answer)
{
    const double step = exp(0.01);
    const struct report *before = report_of(REAL, SENDER, VALUES(100 / step, 100, 100 * step));
    const struct report *after =
        report_of(REAL, SENDER, VALUES(108.75 / step, 108.75, 108.75 * step));
    ck_assert_double_eq_tol(log1p(change_of(compare_apart(before, after), SENDER)->drift),
                            1.95996 * M_SQRT2 * 0.03, 1e-4);
    const struct report *two = report_of(REAL, SENDER, VALUES(100, 100 * exp(0.01 * M_SQRT2)));
    assert_near(change_of(compare_apart(before, two), SENDER)->drift,
                change_of(compare_apart(before, after), SENDER)->drift);
    assert_near(change_of(compare_apart(two, after), SENDER)->drift,
                change_of(compare_apart(before, after), SENDER)->drift);
    ck_assert(compare_apart(before, after)->needs_runs);
    const struct compare_side first = {before},
                              second = {
                                  report_of(REAL, SENDER, VALUES(100 / step, 100, 100 * step))};
    ck_assert(!compare_sides(first, second, (struct compare_options){"8%"})->needs_runs);
    ck_assert(compare_sides(first, second, (struct compare_options){"8.8%"})->needs_runs);
}

START_TEST(one_run_without_fit_conditions_stops_the_correction)
{
    const struct report *after = worked_report(AFTER, false);
    struct run *run = run_at(after, 2);
    struct host_conditions *own = &run->conditions->sides[SIDE_SENDER];
    double *const values[] = {&own->reference_s, &own->wakeups, &own->waiting_share,
                              &own->remote_wakeup_share};
    if (_i < 4)
        *values[_i] = NAN;
    else if (_i == 4)
        run->conditions->one_thread = true;
    else
        run->conditions = NULL;
    const struct metric_change *cost =
        change_of(compare_apart(worked_report(BEFORE, false), after), SENDER);
    ck_assert(isnan(cost->machine_change) && cost->change > 0.4);
}

UNIT_SUITE("drift")
{
    add_arena_fixture(tests);
    tcase_add_loop_test(tests, drift_is_not_a_verdict, 0, 4);
    tcase_add_test(tests, added_work_is_found_even_when_a_faster_machine_hides_it);
    tcase_add_test(tests, in_a_light_case_30_percent_are_found_while_the_speed_swings);
    tcase_add_test(tests, one_thread_against_two_corrects_nothing);
    tcase_add_test(tests, waking_on_another_cpu_is_not_a_regression);
    tcase_add_test(tests, a_machine_that_has_gone_idle_is_not_a_regression);
    tcase_add_test(tests, fewer_wakeups_are_the_machines_doing_only_if_the_worker_waited);
    tcase_add_loop_test(tests, wakeups_on_another_cpu_may_cost_any_amount, 0, 2);
    tcase_add_test(tests, rare_wakeups_hide_nothing);
    tcase_add_loop_test(tests, a_quiet_machine_still_gives_sharp_verdicts, 0, 2);
    tcase_add_loop_test(tests, the_corrections_match_a_worked_example, 0, COUNT_OF(worked));
    tcase_add_loop_test(tests, goodput_drifts_as_far_as_the_machine_limits_it, 0, 2);
    tcase_add_test(tests, more_runs_are_asked_for_unless_drift_would_hide_the_answer);
    tcase_add_loop_test(tests, one_run_without_fit_conditions_stops_the_correction, 0, 6);
    tcase_add_test(tests, the_comparison_says_what_it_took_out);
    tcase_add_test(tests, another_cpu_or_another_reference_corrects_nothing);
}
