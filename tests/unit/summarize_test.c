/* From runs to a report, and from shards to a whole. */
#include "documents.h"

#include "analyze/merge.h"
#include "analyze/published.h"
#include "analyze/summarize.h"
#include "base/version.h"

static struct scenario *scenario_of(const char *text)
{
    AUTO_FREE char *json = json_dumps(json_of(text), 0);
    struct scenario_source source = {.name = "test", .vocabulary = vocabulary_new(arena)};
    struct error err;
    struct scenario *scenario = scenario_parse(arena, json, ".", &source, &err);
    ck_assert_msg(scenario, "%s", err.text);
    return scenario;
}

/* The run's one flow is "up", and has half of its goodput. */
static struct run *add_run(struct runs *runs, double goodput_bps, enum cause cause)
{
    struct run *run = LIST_ADD_NEW(arena, runs, run);
    struct run_flow *flow = LIST_ADD_NEW(arena, &run->flows, run_flow);
    flow->name = flow->group = "up";
    metrics_set(&run->metrics, GOODPUT, goodput_bps, "stalled");
    metrics_set(&flow->metrics, GOODPUT, goodput_bps / 2, NULL);
    run->diagnosis = flow->diagnosis = NEW(arena, diagnosis);
    run->diagnosis->cause = cause;
    return run;
}

static struct report *summarize(const struct scenario *scenario, const struct runs *runs,
                                enum status *status)
{
    struct environment *environment = NEW(arena, environment);
    environment->tcpbench = TCPBENCH_VERSION;
    struct error why;
    return summarize_report(arena, &(struct report_parts){scenario, environment, runs}, 1, status,
                            &why);
}

START_TEST(a_case_has_the_medians_and_the_typical_runs_cause)
{
    struct scenario *scenario = scenario_of("{'path':{}}");
    struct runs runs = {0};
    texts_addf(arena, &add_run(&runs, 90, CAUSE_CPU)->notes, "a");
    texts_addf(arena, &add_run(&runs, 20, CAUSE_LOSS)->notes, "b");
    texts_addf(arena, &add_run(&runs, 10, CAUSE_LINK)->notes, "a");
    enum status status;
    const struct report_case *one = summarize(scenario, &runs, &status)->cases.items;
    ck_assert_double_eq(metrics_get(&one->metrics, GOODPUT), 20);
    ck_assert_double_eq(metrics_get(&one->flows.items->metrics, GOODPUT), 10);
    ck_assert(!one->metrics.has[CPU] && one->diagnosis->cause == CAUSE_LOSS);
    assert_texts(one->notes, "a; b");

    texts_addf(arena, &runs.items[2].problems, "late");
    one = summarize(scenario, &runs, &status)->cases.items;
    ck_assert(status == STATUS_INVALID && !one->valid && one->diagnosis->cause == CAUSE_UNKNOWN);
    ck_assert_double_nan(metrics_get(&one->metrics, GOODPUT));

    runs.items[2].problems.count = 0;
    add_run(&runs, NAN, CAUSE_LINK);
    one = summarize(scenario, &runs, &status)->cases.items;
    ck_assert_double_nan(metrics_get(&one->metrics, GOODPUT));
    ck_assert_str_eq(one->metrics.absent.of[GOODPUT], "stalled");
}

/* Case "a" has 1 Mbit/s, and "b" has 4. */
static const struct {
    const char *expectation;
    enum check_status check;
    enum status status;
} expectations[] = {
    {"'metric':'goodput_bps','min':'4Mbit','max':'4Mbit'", CHECK_PASS, STATUS_OK},
    {"'metric':'goodput_bps','min':'5Mbit'", CHECK_FAIL, STATUS_FAILED},
    {"'metric':'goodput_bps','max':'3Mbit'", CHECK_FAIL, STATUS_FAILED},
    {"'metric':'goodput_bps','max':'3Mbit','flow':'up'", CHECK_PASS, STATUS_OK},
    {"'metric':'goodput_bps','min':4,'max':4,'relative_to':{'variant':'a'},'flow':'up'", CHECK_PASS,
     STATUS_OK},
    {"'metric':'goodput_bps','min':5,'relative_to':{'variant':'a'}", CHECK_FAIL, STATUS_FAILED},
    {"'metric':'acks','min':1", CHECK_FAIL, STATUS_UNSUPPORTED},
    {"'metric':'acks','min':1,'optional':true", CHECK_SKIPPED, STATUS_OK},
    {"'cause':'loss'", CHECK_PASS, STATUS_OK},
    {"'cause':'link'", CHECK_FAIL, STATUS_FAILED},
};

#define TWO_CASES \
    "'path':{},'flows':[{'name':'up'}],'repeat':1,'variants':{'a':{},'b':{'path.rtt':'5ms'}}"

START_TEST(expectations_decide_the_status)
{
    struct scenario *scenario = scenario_of(arena_printf(
        arena, "{" TWO_CASES ",'expect':[{'variant':'b',%s}]}", expectations[_i].expectation));
    struct runs runs[2] = {0};
    add_run(&runs[0], 1e6, CAUSE_LINK);
    add_run(&runs[1], 4e6, CAUSE_LOSS);
    enum status status;
    const struct report *report = summarize(scenario, runs, &status);
    ck_assert(report->cases.items[0].checks.count == 0 && report->cases.items[1].checks.count == 1);
    ck_assert_int_eq(report->cases.items[1].checks.items->status, expectations[_i].check);
    ck_assert_int_eq(status, expectations[_i].status);
    ck_assert_int_eq(report->verdict, status == STATUS_OK ? REPORT_PASS : REPORT_FAIL);
}

START_TEST(a_flows_null_metric_is_told_from_one_that_it_lacks)
{
    struct scenario *scenario = scenario_of("{'path':{},'flows':[{'name':'up'}],'expect':["
                                            "{'flow':'up','metric':'goodput_bps','min':'1kbit'},"
                                            "{'flow':'up','metric':'acks','min':1}]}");
    struct runs runs = {0};
    metrics_set(&add_run(&runs, 1e6, CAUSE_LINK)->flows.items->metrics, GOODPUT, NAN, NULL);
    enum status status;
    const struct check *checks = summarize(scenario, &runs, &status)->cases.items->checks.items;
    ck_assert_str_eq(checks[0].reason, "a run has no value for the flow up");
    ck_assert_str_eq(checks[1].reason, "it is not measured for these flows");
    ck_assert_int_eq(status, STATUS_UNSUPPORTED);
}

static const struct {
    enum status parts[2], whole;
    enum report_verdict verdict;
} combinations[] = {
    {{STATUS_OK, STATUS_OK}, STATUS_OK, REPORT_PASS},
    {{STATUS_OK, STATUS_UNSUPPORTED}, STATUS_UNSUPPORTED, REPORT_FAIL},
    {{STATUS_INVALID, STATUS_OK}, STATUS_INVALID, REPORT_INVALID},
    {{STATUS_UNSUPPORTED, STATUS_INVALID}, STATUS_INVALID, REPORT_INVALID},
    {{STATUS_INVALID, STATUS_FAILED}, STATUS_FAILED, REPORT_FAIL},
    {{STATUS_FAILED, STATUS_INVALID}, STATUS_FAILED, REPORT_FAIL},
};

START_TEST(several_scenarios_have_the_gravest_status)
{
    struct scenario_list *list = arena_alloc(arena, 1, sizeof *list);
    struct runs runs[2] = {0};
    struct report_parts parts[2];
    struct error why;
    for (int i = 0; i < 2; i++) {
        const enum status wanted = combinations[_i].parts[i];
        const char *text =
            arena_printf(arena, "{'name':'s%d','path':{},'expect':[{'metric':'%s','min':%s}]}", i,
                         wanted == STATUS_UNSUPPORTED ? "acks" : "goodput_bps",
                         wanted == STATUS_UNSUPPORTED ? "1" : "'1kbit'");
        ck_assert_msg(scenario_list_add(arena, list, scenario_of(text), &why), "%s", why.text);
        struct run *run = add_run(&runs[i], wanted == STATUS_FAILED ? 1 : 1e6, CAUSE_LINK);
        if (wanted == STATUS_INVALID)
            texts_addf(arena, &run->problems, "late");
        parts[i] = (struct report_parts){list->items[i], NEW(arena, environment), &runs[i]};
    }
    enum status status;
    const struct report *report = summarize_report(arena, parts, 2, &status, &why);
    ck_assert_int_eq(status, combinations[_i].whole);
    ck_assert_int_eq(report->verdict, combinations[_i].verdict);
    ck_assert_str_eq(report_scenario_name(report), "s0, s1");
    ck_assert_str_eq(report->cases.items[1].scenario, "s1");
    if (status == STATUS_UNSUPPORTED)
        assert_contains(why.text, "s1");
}

START_TEST(merging_keeps_what_this_version_does_not_know)
{
    struct scenario *scenario = scenario_of("{" TWO_CASES "}");
    struct shard_report shards[2];
    struct error err;
    for (int i = 0; i < 2; i++) {
        struct runs runs[2] = {0};
        add_run(&runs[i], 1e6, CAUSE_LINK);
        enum status status;
        struct report *report = summarize(scenario, runs, &status);
        report->shard = (struct shard){i + 1, 2};
        json_auto_t *json = ENCODE(report, report);
        json_t *one = json_array_get(json_object_get(json, "cases"), 0);
        json_t *objects[] = {json, one, json_object_get(one, "metrics"),
                             json_array_get(json_object_get(one, "flows"), 0),
                             json_array_get(json_object_get(one, "runs"), 0)};
        for (size_t k = 0; k < COUNT_OF(objects); k++)
            json_object_set_new(objects[k], "later", json_integer(7));
        shards[i] = (struct shard_report){"shard", DECODE(arena, report, json, &err)};
    }
    struct merged merged;
    ck_assert_msg(merge_shards(arena, shards, 2, &merged, &err), "%s", err.text);
    json_auto_t *json = ENCODE(report, merged.report);
    ck_assert(json_object_get(json, "later") && !json_object_get(json, "shard"));
    for (int i = 0; i < 2; i++) {
        json_auto_t *own = ENCODE(report_case, shards[i].report->cases.items);
        ck_assert(json_equal(json_array_get(json_object_get(json, "cases"), i), own));
    }
}

START_TEST(every_published_value_has_a_source_and_a_metric)
{
    const struct publications publications = publications_load(arena);
    ck_assert_uint_gt(publications.count, 0);
    LIST_EACH (one, &publications) {
        ck_assert_msg(*one->source && *one->conditions && one->values.count, "%s", one->id);
        LIST_EACH (value, &one->values)
            ck_assert_msg(metric_find(value->metric) && *value->label && value->reported > 0, "%s",
                          one->id);
    }
}

START_TEST(other_conditions_are_marked)
{
    struct scenario *scenario = scenario_of(arena_printf(
        arena, "{'path':{'rate':'100Mbit','rtt':'%dms'},'figures':['freebsd-1999-sbappend']}",
        _i == 1 ? 650 : 100));
    struct runs runs = {0};
    struct run *run = add_run(&runs, 9e7, CAUSE_LINK);
    metrics_set(&run->metrics, METRIC_SENDER_CPU_NS_PER_ACK, 1e4, NULL);
    run->remote = _i == 2 ? NEW(arena, run_remote) : NULL;
    enum status status;
    const struct report_case *one = summarize(scenario, &runs, &status)->cases.items;
    ck_assert_double_eq(one->references.items[0].measured, 9e7);
    ck_assert_int_eq(one->references.items[0].same_conditions, _i == 0);
    ck_assert(!one->references.items[1].same_conditions); /* another CPU */
}

UNIT_SUITE("summarize")
{
    add_arena_fixture(tests);
    tcase_add_test(tests, a_case_has_the_medians_and_the_typical_runs_cause);
    tcase_add_loop_test(tests, expectations_decide_the_status, 0, COUNT_OF(expectations));
    tcase_add_loop_test(tests, several_scenarios_have_the_gravest_status, 0,
                        COUNT_OF(combinations));
    tcase_add_test(tests, a_flows_null_metric_is_told_from_one_that_it_lacks);
    tcase_add_test(tests, merging_keeps_what_this_version_does_not_know);
    tcase_add_test(tests, every_published_value_has_a_source_and_a_metric);
    tcase_add_loop_test(tests, other_conditions_are_marked, 0, 3);
}
