/* Reports made at different times on a simulated machine, whose speed drifts. */
#include "noise.h"
#include "unit.h"

#include "analyze/compare/compare.h"
#include "base/json.h"
#include "base/memory.h"

#include <string.h>

#define SENDER "sender_cpu_ns_per_kib"
#define RECEIVER "receiver_cpu_ns_per_kib"
#define RUNS 4

/* The deviations are of logarithms. */
struct machine {
    double speed;      /* how much longer everything takes than usual */
    double drift;      /* of the speed, between reports; half as much between runs */
    double noise;      /* of what the reference does not see, between runs; half between reports */
    double work;       /* added to the hosts' */
    double placement;  /* the share of wake-ups on another CPU */
    double batching;   /* the share of wake-ups that are saved, at 8 us each */
    double waiting;    /* the share of time that workers wait for a CPU */
    bool idle;         /* with no other load, and so 35% dearer */
    const char *cause; /* goodput follows the speed if it is "cpu" */
    bool no_conditions;
};

static const struct machine busy = {.drift = 0.10, .noise = 0.07};
static const struct machine quiet = {.drift = 0.002, .noise = 0.002};

static json_t *make_run(const struct machine *machine, double speed, const double unseen[2],
                        struct random *random)
{
    static const char *const roles[] = {"sender", "receiver"};
    static const char *const costs[] = {SENDER, RECEIVER};
    const double wakeups = 930 * (1 - machine->batching);
    const char *cause = machine->cause ?: "link";
    json_t *metrics = json_pack("{sf si}", "rtt_min_s", 0.005, "delivered_bytes", 1400 << 10);
    json_t *conditions = json_pack("{ss si}", "reference", "1", "other_load", !machine->idle);
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        const double own = speed + machine->drift / 2 * random_normal(random);
        const double cost = exp(own + unseen[i] + machine->noise * random_normal(random));
        json_put_figure(metrics, costs[i],
                        (8000 - (930 - wakeups) * 8000 / 1400) * cost * (1 + machine->work) *
                            (1 + 0.4 * machine->placement) * (machine->idle ? 1.35 : 1));
        json_put_figure(metrics, "goodput_bps", strcmp(cause, "cpu") == 0 ? 30e6 / cost : 30e6);
        json_object_set_new(conditions, roles[i],
                            json_pack("{sf sf sf sf}", "reference_s", 5e-6 * exp(own / 0.7),
                                      "wakeups", wakeups, "waiting_share", machine->waiting,
                                      "remote_wakeup_share", machine->placement));
    }
    json_t *run = json_pack("{so so s{s{si}}}", "metrics", metrics, "conditions", conditions,
                            "diagnosis", "shares", cause, 1);
    if (machine->no_conditions)
        json_object_del(run, "conditions");
    return run;
}

static json_t *make_report(struct machine machine, struct random *random)
{
    const double speed = machine.speed + machine.drift * random_normal(random);
    double unseen[2];
    for (size_t i = 0; i < COUNT_OF(unseen); i++)
        unseen[i] = machine.noise / 2 * random_normal(random);
    json_t *runs = json_array();
    for (int i = 0; i < RUNS; i++)
        json_array_append_new(runs, make_run(&machine, speed, unseen, random));
    return json_pack("{ss s{ss} s[{ss sO so}]}", "verdict", "pass", "environment", "clock", "real",
                     "cases", "name", "only", "metrics",
                     json_object_get(json_array_get(runs, 0), "metrics"), "runs", runs);
}

static json_t *first_case(const json_t *document)
{
    return json_array_get(json_object_get(document, "cases"), 0);
}

static json_t *metric_of(const json_t *comparison, const char *name)
{
    return json_object_get(json_object_get(first_case(comparison), "metrics"), name);
}

static json_t *compare(const json_t *before, const json_t *after, bool took_turns)
{
    struct error err;
    json_t *comparison = compare_reports(&(struct compare_side){before, "a", NULL, took_turns},
                                         &(struct compare_side){after, "b", NULL, took_turns},
                                         &(struct compare_options){0}, &err);
    if (!comparison)
        ck_abort_msg("%s", err.text);
    return comparison;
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
        json_auto_t *before = make_report(first, &random);
        json_auto_t *after = make_report(second, &random);
        json_auto_t *comparison = compare(before, after, took_turns);
        const char *verdict = json_get_text(comparison, "verdict");
        bool moved = strcmp(verdict, "regression") == 0;
        const char *name;
        const json_t *metric;
        json_object_foreach (json_object_get(first_case(comparison), "metrics"), name, metric)
            moved |= strcmp(json_get_text(metric, "verdict"), "improvement") == 0;
        outcome.moved += moved / (double)PAIRS;
        outcome.regression += (strcmp(verdict, "regression") == 0) / (double)PAIRS;
        outcome.unchanged += (strcmp(verdict, "unchanged") == 0) / (double)PAIRS;
    }
    return outcome;
}

START_TEST(drift_is_not_a_verdict)
{
    struct machine machine = busy;
    machine.no_conditions = _i & 1;
    machine.cause = _i & 2 ? "cpu" : "link";
    ck_assert_double_le(simulate(machine, machine, false).moved, 0.05);
    /* The runs' scatter alone does not cover it. */
    ck_assert_double_gt(simulate(machine, machine, true).moved, 0.12);
}

/* At this much noise, 30% more work is mostly inconclusive. */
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
    json_auto_t *before = make_report((struct machine){.placement = 1}, &random);
    json_auto_t *after = make_report((struct machine){.placement = 1, .speed = log(1.25)}, &random);
    json_auto_t *comparison = compare(before, after, false);
    const json_t *cost = metric_of(comparison, SENDER);
    ck_assert_double_eq_tol(json_get_figure(cost, "after"), 14000, 0.01);
    ck_assert_double_eq_tol(json_get_figure(cost, "machine_change"), 0.25, 1e-6);
    ck_assert_double_eq_tol(json_get_figure(cost, "change"), 0, 1e-6);
    ck_assert_double_eq_tol(json_get_figure(cost, "drift"), json_get_figure(cost, "high"), 1e-4);
    assert_contains(json_get_text(cost, "reason"), "drift");
    ck_assert(!compare_wants_more_runs(comparison));
    ck_assert_str_eq(json_get_text(metric_of(comparison, "goodput_bps"), "verdict"), "unchanged");
}

START_TEST(another_cpu_or_another_reference_corrects_nothing)
{
    struct random random = random_stream(1, 0);
    json_auto_t *before = make_report(quiet, &random);
    json_auto_t *after = make_report(quiet, &random);
    const json_t *run = json_array_get(json_object_get(first_case(after), "runs"), 0);
    if (_i)
        json_put_text(json_object_get(run, "conditions"), "reference", "2");
    else
        json_put_text(json_object_get(after, "environment"), "cpu_model", "another");
    json_auto_t *comparison = compare(before, after, false);
    ck_assert_ptr_null(json_object_get(metric_of(comparison, SENDER), "machine_change"));
}

UNIT_SUITE("drift")
{
    tcase_add_loop_test(tests, drift_is_not_a_verdict, 0, 4);
    tcase_add_test(tests, added_work_is_found_even_when_a_faster_machine_hides_it);
    tcase_add_test(tests, waking_on_another_cpu_is_not_a_regression);
    tcase_add_test(tests, a_machine_that_has_gone_idle_is_not_a_regression);
    tcase_add_test(tests, fewer_wakeups_are_the_machines_doing_only_if_the_worker_waited);
    tcase_add_loop_test(tests, a_quiet_machine_still_gives_sharp_verdicts, 0, 2);
    tcase_add_test(tests, the_comparison_says_what_it_took_out);
    tcase_add_test(tests, another_cpu_or_another_reference_corrects_nothing);
}
