/* Which reports may be compared, and which of their cases and runs belong together. */
#include "documents.h"

static const struct compare_options defaults;
static const struct compare_options lenient = {.allow_mismatch = true};

static struct report *steady(enum clock_kind clock)
{
    return report_of(clock, CPU, VALUES(100, 100));
}

static const char *refusal(struct compare_side before, struct compare_side after,
                           struct compare_options options)
{
    struct error err;
    ck_assert(!compare_reports(arena, &before, &after, &options, &err));
    ck_assert_int_eq(err.status, STATUS_USAGE);
    return arena_strdup(arena, err.text);
}

static const struct {
    enum clock_kind clock;
    int64_t seeds[2][9]; /* each list ends with 0 */
    bool paired;
    double used[2];
} seedings[] = {
    {COUNTED, {{1, 2, 3}, {3, 2, 1}}, true, {3, 3}},
    {COUNTED, {{1, 2, 3}, {13, 2, 11}}, false, {3, 3}},
    {COUNTED, {{1, 2, 3}, {9, 3, 2, 8}}, true, {2, 2}},
    {COUNTED, {{1}, {2, 1}}, true, {1, 1}},
    {COUNTED, {{2, 1}, {1}}, true, {1, 1}},
    {COUNTED, {{1, 2, 3, 4, 5, 6}, {1, 2, 13, 14, 15, 16, 17}}, false, {6, 7}},
    {COUNTED, {{1, 2, 3, 4, 5, 6}, {1, 2, 3, 14, 15, 16, 17, 18}}, true, {3, 3}},
    {COUNTED, {{1, 1, 2}, {3, 4, 4, 5}}, false, {2, 3}},
    {REAL, {{1, 1, 2}, {1, 1, 2, 2}}, false, {3, 4}},
};

/* A run costs 100 times its seed before, and 2% more after. */
START_TEST(runs_pair_by_seed_if_enough_are_in_common)
{
    struct report *reports[2];
    for (enum when when = BEFORE; when <= AFTER; when++) {
        const int64_t *seeds = seedings[_i].seeds[when];
        double costs[9] = {0};
        size_t count = 0;
        for (; seeds[count]; count++)
            costs[count] = (double)seeds[count] * (when == BEFORE ? 100 : 102);
        reports[when] = report_of(seedings[_i].clock, CPU, costs, count);
        for (size_t i = 0; i < count; i++)
            run_at(reports[when], i)->seed = seeds[i];
    }
    const struct compared_case *one = compare(reports[BEFORE], reports[AFTER])->cases.items;
    ck_assert_int_eq(one->paired, seedings[_i].paired);
    ck_assert_double_eq(one->before.runs, seedings[_i].used[BEFORE]);
    ck_assert_double_eq(one->after.runs, seedings[_i].used[AFTER]);
    if (one->paired && one->before.runs > 1)
        assert_near(one->metrics.of[CPU]->low, 0.02);
}

START_TEST(one_counted_side_pairs_nothing)
{
    const struct comparison *comparison =
        compare_with(steady(_i ? REAL : COUNTED), steady(_i ? COUNTED : REAL), lenient);
    ck_assert(!comparison->cases.items->paired);
    assert_near(comparison->method.threshold, 0.05);
}

START_TEST(only_stored_real_reports_can_have_drifted)
{
    const enum clock_kind clock = _i == 1 ? COUNTED : REAL;
    const struct report *before = report_of(clock, CPU, VALUES(100, 101));
    const struct report *after = _i == 2 ? before : report_of(clock, CPU, VALUES(100, 101));
    const struct comparison *comparison =
        compare_sides((struct compare_side){before, .took_turns = _i == 3},
                      (struct compare_side){after, .took_turns = _i == 3}, defaults);
    ck_assert_int_eq(change_of(comparison, CPU)->drift > 0, _i == 0);
}

static void add_variant(struct report *report, const char *variant, const char *rate, double cost)
{
    struct report_case *one =
        add_case(report, rate ? arena_printf(arena, "%s %s", variant, rate) : variant);
    one->variant = variant;
    one->settings = json_of(rate ? arena_printf(arena, "{'rate':'%s'}", rate) : "{}");
    set_metric(one, CPU, VALUES(cost, cost));
}

static struct report *empty_report(void)
{
    struct report *report = new_report(COUNTED);
    report->cases.count = 0;
    return report;
}

static struct report *swept(bool backwards)
{
    struct report *report = empty_report();
    for (int i = 0; i < 4; i++) {
        const int at = backwards ? 3 - i : i;
        add_variant(report, at < 2 ? "old" : "new", at % 2 ? "fast" : "slow", 100 << at);
    }
    return report;
}

START_TEST(cases_pair_by_variant_and_settings_and_not_by_place)
{
    const struct comparison *comparison = compare(swept(false), swept(true));
    ck_assert_uint_eq(comparison->cases.count, 4);
    assert_verdict(comparison, VERDICT_UNCHANGED);
    ck_assert_str_eq(comparison->cases.items[1].name, "old fast");
    ck_assert(json_equal(comparison->cases.items[1].settings, json_of("{'rate':'fast'}")));
}

START_TEST(variants_pair_by_their_settings)
{
    struct report *report = swept(false);
    report->verdict = REPORT_FAIL;
    const struct compare_side old = {report, .variant = "old"};
    const struct comparison *comparison =
        compare_sides(old, (struct compare_side){report, .variant = "new"}, defaults);
    ck_assert_uint_eq(comparison->cases.count, 2);
    const struct compared_case *fast = &comparison->cases.items[1];
    ck_assert_str_eq(fast->name, "fast");
    ck_assert_str_eq(fast->before.variant, "old");
    ck_assert_str_eq(fast->after.variant, "new");
    ck_assert_str_eq(comparison->after.variant, "new");
    assert_near(fast->metrics.of[CPU]->change, 3);
    assert_texts(comparison->notes, "");

    const struct compare_side unknown = {report, .variant = "other"};
    assert_contains(refusal(old, unknown, defaults), "old, new");
    ck_assert_ptr_null(strstr(refusal(old, unknown, defaults), "old, old"));
    assert_contains(refusal(old, (struct compare_side){steady(COUNTED), .variant = "a"}, defaults),
                    "the report has no variants");
    report->complete = false;
    assert_verdict(compare_sides(old, unknown, defaults), VERDICT_INCONCLUSIVE);

    struct report *plain = empty_report();
    add_variant(plain, "a", NULL, 1);
    add_variant(plain, "b", NULL, 1);
    plain->cases.items->settings = NULL;
    comparison = compare_sides((struct compare_side){plain, .variant = "a"},
                               (struct compare_side){plain, .variant = "b"}, defaults);
    ck_assert_str_eq(comparison->cases.items->name, "a to b");
}

START_TEST(cases_on_one_side_are_refused_unless_allowed)
{
    struct report *before = swept(false);
    struct report *after = swept(true);
    before->cases.count = 2;
    after->cases.count = 3;
    const struct compare_side first = {before}, second = {after};
    ck_assert_str_eq(
        refusal(first, second, defaults),
        "the two sides do not match: case \"old slow\" ran only before; case \"new "
        "fast\" and 1 more ran only after. --allow-mismatch compares them all the same");
    assert_verdict(compare_with(before, after, lenient), VERDICT_UNCHANGED);
    before->complete = false;
    assert_texts(compare_with(before, after, lenient)->mismatches,
                 "case \"old slow\" ran only before");
    before->complete = true;
    after->cases.count = 2;
    assert_contains(refusal(first, second, lenient), "no case is on both sides: case");
}

#define AGENT "'instrument':{'agent':'1'}"

static const char *const instruments[][3] = {
    {"{'engine':'netem'}", "{'engine':'relay'}",
     "the engine is \"netem\" before and \"relay\" after"},
    {"{'clock':'real'}", "{'clock':'counted'}",
     "the clock is \"real\" before and \"counted\" after"},
    {"{'cpu_speed_hz':1}", "{}", "the clock's CPU speed (cpu_speed_hz) is 1 before and none after"},
    {"{'cpu_method':'a'}", "{}", "the CPU method (cpu_method) is \"a\" before and none after"},
    {"{'tcpbench':'a'}", "{}", "the tcpbench version is \"a\" before and none after"},
    {"{'qemu':'a'}", "{}", "the QEMU version (qemu) is \"a\" before and none after"},
    {"{'accelerator':'a'}", "{}", "QEMU's accelerator is \"a\" before and none after"},
    {"{" AGENT "}", "{'instrument':{'agent':'2'}}",
     "the instrument's agent is \"1\" before and \"2\" after"},
    {"{" AGENT "}", "{}",
     "the report after does not record its instrument, so it was made by an older tcpbench and "
     "should be made again"},
    {"{}", "{" AGENT "}",
     "the report before does not record its instrument, so it was made by an older tcpbench and "
     "should be made again"},
    {"{'instrument':{'iperf3':'5','agent':'1'}}", "{" AGENT "}", ""},
    {"{'kernel':'a','cpus':1,'cpu_model':'a'}", "{'kernel':'b','cpus':2}", ""},
};

START_TEST(each_part_of_the_instrument_must_match)
{
    struct report *reports[2] = {steady(REAL), steady(REAL)};
    for (enum when when = BEFORE; when <= AFTER; when++)
        reports[when]->environment =
            *DECODE(arena, environment, json_of(instruments[_i][when]), NULL);
    assert_texts(compare_with(reports[BEFORE], reports[AFTER], lenient)->mismatches,
                 instruments[_i][2]);
}

START_TEST(another_cpu_is_a_note_on_the_real_clock)
{
    struct report *after = steady(_i ? REAL : COUNTED);
    after->environment.cpu_model = "b";
    assert_texts(compare(steady(_i ? REAL : COUNTED), after)->notes,
                 _i ? "the machine's CPU is none before and \"b\" after" : "");
}

START_TEST(changed_settings_are_notes)
{
    struct report *before = steady(COUNTED);
    struct report *after = steady(COUNTED);
    before->scenario = json_of("{'seed':1,'repeat':1,'a':1,'b':null,'f':[{'cc':'x'}],'g':[1]}");
    after->scenario = json_of("{'seed':2,'repeat':2,'a':1.0,'f':[{'cc':'y'}],'g':[1,2],'h':3}");
    assert_verdict(compare(before, after), VERDICT_UNCHANGED);
    assert_texts(compare(before, after)->notes,
                 "scenario.f.0.cc is \"x\" before and \"y\" after; scenario.g is [1] before and "
                 "[1, 2] after; scenario.h is none before and 3 after");

    before->scenario = json_of("{'a':[0,0,0,0,0,0,0]}");
    after->scenario = json_of("{'a':[1,1,1,1,1,1,0]}");
    ck_assert_uint_eq(compare(before, after)->notes.count, 6);
    after->scenario = json_of("{'a':[1,1,1,1,1,1,1]}");
    assert_contains(joined(&compare(before, after)->notes),
                    "a.5 is 0 before and 1 after; the scenarios differ in 7 places in all");
}

START_TEST(an_unsound_report_is_inconclusive)
{
    struct report *reports[2] = {steady(COUNTED), report_of(COUNTED, CPU, VALUES(110, 110))};
    const enum when when = _i % 2;
    struct report *bad = reports[when];
    bad->verdict = REPORT_INVALID;
    const char *wanted = "the report %s is invalid";
    if (_i / 2 == 1) {
        bad->cases.items->valid = false;
        texts_addf(arena, &bad->cases.items->problems, "late");
        wanted = "case \"only\" is invalid %s: late";
    } else if (_i / 2 == 2) {
        run_at(bad, 1)->valid = false;
        wanted = "case \"only\" is invalid %s";
    } else if (_i / 2 == 3) {
        bad->complete = false;
        bad->error = "panic";
        bad->cases.count = 0;
        wanted = "the report %s is incomplete: panic";
    } else {
        set_metric(bad->cases.items, CPU, VALUES(50, 150));
        LIST_ADD_NEW(arena, &bad->scaling, scaling)->growth = GROWTH_FLAT;
    }
    const struct comparison *comparison = compare(reports[BEFORE], reports[AFTER]);
    assert_verdict(comparison, VERDICT_INCONCLUSIVE);
    assert_texts(comparison->problems, arena_printf(arena, wanted, when_name(when)));
    ck_assert(!comparison->needs_runs && isnan(comparison->detectable));
}

START_TEST(an_invalid_case_shows_no_value_and_no_cause)
{
    struct report *before = steady(COUNTED);
    struct report *after = steady(COUNTED);
    before->cases.items->diagnosis = NEW(arena, diagnosis);
    run_at(after, 0)->valid = false;
    const struct comparison *comparison = compare(before, after);
    ck_assert_double_nan(change_of(comparison, CPU)->before);
    ck_assert_str_eq(change_of(comparison, CPU)->reason, "the bench disturbed a run");
    ck_assert_int_eq(comparison->cases.items->before.cause, CAUSE_COUNT);
    assert_verdict(compare(new_report(COUNTED), after)->cases.items, VERDICT_INCONCLUSIVE);
    run_at(before, 0)->valid = false;
    before->cases.items->metrics.has[CPU] = false;
    assert_verdict(compare(before, before)->cases.items, VERDICT_INCONCLUSIVE);
}

START_TEST(an_unclear_fit_or_baseline_or_a_failed_check_hides_no_regression)
{
    struct report *after = report_of(COUNTED, CPU, VALUES(110, 110));
    after->verdict = _i == 2 ? REPORT_FAIL : REPORT_INVALID;
    if (_i == 0)
        LIST_ADD_NEW(arena, &after->scaling, scaling)->growth = GROWTH_UNCLEAR;
    LIST_ADD_NEW(arena, &after->scaling, scaling)->growth = GROWTH_FLAT;
    if (_i == 1)
        after->comparison = NEW(arena, comparison);
    const struct comparison *comparison = compare(steady(COUNTED), after);
    assert_verdict(comparison, VERDICT_REGRESSION);
    assert_texts(comparison->notes, _i == 2 ? "the report after has the verdict fail" : "");
}

START_TEST(each_side_is_described_as_itself)
{
    struct report *reports[2] = {steady(COUNTED), steady(COUNTED)};
    for (enum when when = BEFORE; when <= AFTER; when++) {
        const char *name = when_name(when);
        reports[when]->created = reports[when]->environment.kernel = name;
        reports[when]->scenario = json_of(arena_printf(arena, "{'name':'%s'}", name));
        struct diagnosis *diagnosis = reports[when]->cases.items->diagnosis = NEW(arena, diagnosis);
        diagnosis->cause = when == BEFORE ? CAUSE_LOSS : CAUSE_CPU;
        diagnosis->explanation = name;
        diagnosis->shares.of[diagnosis->cause] = 1;
    }
    reports[AFTER]->verdict = REPORT_FAIL;
    const struct comparison *comparison = compare(reports[BEFORE], reports[AFTER]);
    for (enum when when = BEFORE; when <= AFTER; when++) {
        const struct report_outline *whole = &comparison->outlines[when];
        const struct case_outline *one = &comparison->cases.items->outlines[when];
        ck_assert_str_eq(whole->label, when == BEFORE ? "a" : "b");
        ck_assert_str_eq(whole->scenario, when_name(when));
        ck_assert_str_eq(whole->created, when_name(when));
        ck_assert_str_eq(whole->environment.kernel, when_name(when));
        ck_assert_int_eq(whole->verdict, reports[when]->verdict);
        ck_assert_int_eq(one->cause, when == BEFORE ? CAUSE_LOSS : CAUSE_CPU);
        ck_assert_str_eq(one->explanation, when_name(when));
        ck_assert_double_eq(one->shares->of[one->cause], 1);
    }
}

UNIT_SUITE("pairing")
{
    add_arena_fixture(tests);
    tcase_add_loop_test(tests, runs_pair_by_seed_if_enough_are_in_common, 0, COUNT_OF(seedings));
    tcase_add_loop_test(tests, one_counted_side_pairs_nothing, 0, 2);
    tcase_add_loop_test(tests, only_stored_real_reports_can_have_drifted, 0, 4);
    tcase_add_test(tests, cases_pair_by_variant_and_settings_and_not_by_place);
    tcase_add_test(tests, variants_pair_by_their_settings);
    tcase_add_test(tests, cases_on_one_side_are_refused_unless_allowed);
    tcase_add_loop_test(tests, each_part_of_the_instrument_must_match, 0, COUNT_OF(instruments));
    tcase_add_loop_test(tests, another_cpu_is_a_note_on_the_real_clock, 0, 2);
    tcase_add_test(tests, changed_settings_are_notes);
    tcase_add_loop_test(tests, an_unsound_report_is_inconclusive, 0, 8);
    tcase_add_test(tests, an_invalid_case_shows_no_value_and_no_cause);
    tcase_add_loop_test(tests, an_unclear_fit_or_baseline_or_a_failed_check_hides_no_regression, 0,
                        3);
    tcase_add_test(tests, each_side_is_described_as_itself);
}
