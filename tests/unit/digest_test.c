#include "unit.h"

#include "analyze/digest/digest.h"

#include <math.h>

static struct diagnosis *diagnosed(struct arena *arena, enum cause cause)
{
    struct diagnosis *diagnosis = NEW(arena, diagnosis);
    diagnosis->cause = cause;
    diagnosis->shares.of[cause] = 1;
    return diagnosis;
}

static struct report_case *add_case(struct arena *arena, struct report *report, const char *variant,
                                    enum cause cause)
{
    struct report_case *one = LIST_ADD_NEW(arena, &report->cases, report_case);
    one->name = arena_printf(arena, "case%zu", report->cases.count - 1);
    one->variant = variant;
    one->valid = true;
    one->diagnosis = diagnosed(arena, cause);
    return one;
}

START_TEST(a_group_adds_up_goodput_over_the_time_of_the_case)
{
    AUTO(arena) *arena = arena_new();
    struct report_case *one = NEW(arena, report_case);
    metrics_set(&one->metrics, METRIC_GOODPUT_BPS, 800, NULL);
    metrics_set(&one->metrics, METRIC_DELIVERED_BYTES, 1000, NULL);
    for (int i = 0; i < 4; i++) {
        struct run_flow *flow = LIST_ADD_NEW(arena, &one->flows, run_flow);
        flow->group = i < 3 ? "brief" : "other";
        flow->diagnosis = diagnosed(arena, i == 0 ? CAUSE_LINK : CAUSE_LOSS);
        metrics_set(&flow->metrics, METRIC_GOODPUT_BPS, 800, NULL);
        metrics_set(&flow->metrics, METRIC_DELIVERED_BYTES, 250, NULL);
        metrics_set(&flow->metrics, METRIC_RETRANSMITS, i * i, NULL);
        metrics_set(&flow->metrics, METRIC_RTT_MEDIAN_S, i * i, NULL);
    }
    for (size_t i = 0; i <= 4; i++)
        ck_assert(flow_continues_group(&one->flows, &one->flows.items[i]) == (i == 1 || i == 2));
    const struct flow_group group = {one, one->flows.items, 3};
    const enum metric_id ids[] = {METRIC_GOODPUT_BPS, METRIC_RETRANSMITS, METRIC_RTT_MEDIAN_S};
    const double wanted[] = {600, 5, 1};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ck_assert_double_eq_tol(flow_group_metric(&group, ids[i]).values[ids[i]], wanted[i], 1e-9);
    ck_assert(!flow_group_metric(&group, METRIC_UDP_LOSS).has[METRIC_UDP_LOSS]);
    enum cause cause;
    ck_assert_uint_eq(flow_group_cause(&group, &cause), 2);
    ck_assert_int_eq(cause, CAUSE_LOSS);
}

START_TEST(cases_share_an_explanation_only_when_there_are_too_many)
{
    AUTO(arena) *arena = arena_new();
    struct report *report = NEW(arena, report);
    for (int i = 0; i < 7; i++)
        add_case(arena, report, i < 3 ? "a" : "b", i < 5 ? CAUSE_LINK : CAUSE_LOSS)->valid = i < 6;
    ck_assert_uint_eq(report_cause_groups(arena, report, 6).count, 6);
    ck_assert_uint_eq(report_cause_groups(arena, report, 5).count, 3);
    const struct case_groups by_cause = report_cause_groups(arena, report, 1);
    ck_assert_uint_eq(by_cause.count, 2);
    ck_assert_uint_eq(by_cause.items[0].cases.count, 5);
    ck_assert_str_eq(by_cause.items[0].cases.items[2]->name, "case2");
}

START_TEST(a_note_is_given_once_with_its_cases)
{
    AUTO(arena) *arena = arena_new();
    struct report *report = NEW(arena, report);
    for (int i = 0; i < 3; i++) {
        struct report_case *one = add_case(arena, report, NULL, CAUSE_LINK);
        texts_addf(arena, &one->notes, "note %d", i % 2);
        metrics_set(&one->metrics, METRIC_RTT_MIN_S, NAN, "idle");
        metrics_set(&one->metrics, METRIC_RTT_P99_S, NAN, "idle");
        one->valid = i > 0;
    }
    const struct case_groups notes = report_notes(arena, report);
    ck_assert_uint_eq(notes.count, 3);
    ck_assert_str_eq(notes.items[0].cases.items[1]->name, "case2");
    ck_assert_str_eq(notes.items[2].text, "No value for least RTT, p99 RTT: idle");
    ck_assert_uint_eq(notes.items[2].cases.count, 2);
}

START_TEST(the_baseline_leads_unless_the_report_has_worse_news)
{
    static const struct {
        enum report_verdict own;
        enum verdict compared;
        bool valid, defers;
    } rows[] = {
        {REPORT_PASS, VERDICT_UNCHANGED, true, true},
        {REPORT_FAIL, VERDICT_REGRESSION, true, true},
        {REPORT_FAIL, VERDICT_IMPROVEMENT, true, false},
        {REPORT_INVALID, VERDICT_INCONCLUSIVE, true, true},
        {REPORT_INVALID, VERDICT_INCONCLUSIVE, false, false},
    };
    AUTO(arena) *arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct report report = {.verdict = rows[i].own};
        add_case(arena, &report, NULL, CAUSE_LINK)->valid = rows[i].valid;
        ck_assert(!report_defers_to_comparison(&report));
        report.comparison = &(struct comparison){.verdict = rows[i].compared};
        ck_assert_msg(report_defers_to_comparison(&report) == rows[i].defers, "row %zu", i);
    }
}

START_TEST(the_worst_case_and_the_largest_deciding_change_lead)
{
    AUTO(arena) *arena = arena_new();
    struct comparison comparison = {0};
    const enum verdict verdicts[] = {VERDICT_NONE, VERDICT_UNCHANGED, VERDICT_REGRESSION};
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        LIST_ADD_NEW(arena, &comparison.cases, compared_case)->verdict = verdicts[i];
    const struct compared_case **sorted = cases_by_severity(arena, &comparison);
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        ck_assert_int_eq(sorted[i]->verdict, verdicts[2 - i]);

    struct compared_case one = {0};
    struct metric_change changes[] = {
        {.change = 0.001, .decides = true}, {.change = -0.002, .decides = true}, {.change = 0.003}};
    for (size_t id = 0; id < COUNT_OF(changes); id++) {
        changes[id].verdict = VERDICT_UNCHANGED;
        one.metrics.of[id] = &changes[id];
    }
    ck_assert(!leading_metric(arena, &one, VERDICT_REGRESSION));
    ck_assert_ptr_eq(leading_metric(arena, &one, VERDICT_UNCHANGED)->change, &changes[1]);
}

START_TEST(smoothing_evens_out_a_burst_in_each_round_trip)
{
    AUTO(arena) *arena = arena_new();
    struct time_series series = {0};
    for (int ms = 0; ms <= 4000; ms += 10) {
        const int bursts = ms / 50;
        *LIST_ADD(arena, &series.columns[SERIES_TIME_S]) = ms / 1e3;
        *LIST_ADD(arena, &series.columns[SERIES_RTT_S]) = 0.05;
        *LIST_ADD(arena, &series.columns[SERIES_DELIVERED_BYTES]) = 1000 * bursts;
    }
    ck_assert_double_eq(series_goodput_bps(&series, 4), 0);
    ck_assert_double_eq_tol(series_goodput_bps(&series, 5), 800e3, 1e-3);
    struct smoothed_goodput smoothed = smooth_goodput(&series);
    for (int ms = 100; ms < 3900; ms += 7)
        ck_assert_double_eq_tol(smoothed_goodput_bps(&smoothed, ms / 1e3), 160e3, 1e-3);
}

UNIT_SUITE("digest")
{
    tcase_add_test(tests, a_group_adds_up_goodput_over_the_time_of_the_case);
    tcase_add_test(tests, cases_share_an_explanation_only_when_there_are_too_many);
    tcase_add_test(tests, a_note_is_given_once_with_its_cases);
    tcase_add_test(tests, the_baseline_leads_unless_the_report_has_worse_news);
    tcase_add_test(tests, the_worst_case_and_the_largest_deciding_change_lead);
    tcase_add_test(tests, smoothing_evens_out_a_burst_in_each_round_trip);
}
