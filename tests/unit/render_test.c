#include "unit.h"

#include "base/memory.h"
#include "base/random.h"
#include "model/load.h"
#include "render/chart/chart.h"
#include "render/plain.h"
#include "render/render.h"

#include <math.h>
#include <stdlib.h>

static const char *const fixtures[] = {
    "tests/fixtures/report-1.json",       "tests/fixtures/comparison-1.json",
    "tests/fixtures/analysis-1.json",     "tests/golden/inputs/mixed.json",
    "tests/golden/inputs/cost-walk.json", "tests/golden/inputs/exec.json"};
static renderer *const renderers[] = {
    render_terminal, render_html, render_junit,   render_markdown,         render_csv,
    render_tested,   render_tap,  render_bencher, render_github_benchmark, render_json};

static json_t *load_fixture(int index)
{
    json_error_t err;
    json_t *document = json_load_file(fixtures[index], 0, &err);
    ck_assert_msg(document, "%s", err.text);
    return document;
}

static char *rendered_with(renderer *render, const json_t *json, struct render_options options)
{
    AUTO(arena) *arena = arena_new();
    struct document document;
    struct error err;
    ck_assert_msg(document_decode(arena, json, &document, &err), "%s", err.text);
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    render(out, &document, &options);
    fclose(out);
    return text;
}

static char *rendered(renderer *render, const json_t *json, size_t columns)
{
    return rendered_with(render, json, (struct render_options){.columns = columns});
}

static void assert_renders(renderer *render, const json_t *json, const char *part)
{
    AUTO_FREE char *text = rendered(render, json, 0);
    assert_contains(text, part);
}

/* A member of the first element of a list. */
static json_t *of_first(const json_t *document, const char *list, const char *member)
{
    return json_object_get(json_array_get(json_object_get(document, list), 0), member);
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void assert_fits(const char *text, size_t columns)
{
    for (size_t length; *text; text += length + 1) {
        length = strcspn(text, "\n");
        ck_assert_msg(plain_width(text, length) <= columns, "wider than %zu: %.*s", columns,
                      (int)length, text);
    }
}

/* Returns a replacement for `value`, or NULL to keep it and go on inside it. */
typedef json_t *changer(const json_t *value, void *context);

static void change_all(json_t *parent, changer *change, void *context)
{
    size_t index;
    const char *key;
    json_t *value;
    json_array_foreach (parent, index, value)
        if (json_array_set_new(parent, index, change(value, context)) != 0)
            change_all(value, change, context);
    json_object_foreach (parent, key, value)
        if (strcmp(key, "format") != 0 &&
            json_object_set_new(parent, key, change(value, context)) != 0)
            change_all(value, change, context);
}

/* Verdicts are left alone, since they choose what is shown. */
static json_t *make_hostile(const json_t *value, void *context)
{
    (void)context;
    if (!json_is_string(value) ||
        strstr("pass fail regression improvement unchanged inconclusive", json_string_value(value)))
        return NULL;
    return json_string(
        "=1+1,\"'><u>[x](y)|@me\033[2J\r\n# \xe2\x80\xae\xe2\x80\xac\xc2\x9b "
        "\xe8\xa1\x9b\xe6\x98\x9f"
        "wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww");
}

START_TEST(names_stay_text)
{
    json_auto_t *document = load_fixture(_i);
    change_all(document, make_hostile, NULL);
    for (size_t r = 0; renderers[r] != render_json; r++) {
        AUTO_FREE char *text = rendered(renderers[r], document, 0);
        /* These have no name of an analysis, and TAP has comments of its own. */
        const bool for_ci = renderers[r] == render_tap || renderers[r] == render_bencher ||
                            renderers[r] == render_github_benchmark;
        if (!for_ci || !json_object_get(document, "connections"))
            assert_contains(text, "\xe8\xa1\x9b\xe6\x98\x9f");
        ck_assert(!strpbrk(text, "\033\r") && !strstr(text, "\xe2\x80\xae\xe2\x80\xac") &&
                  !strstr(text, "\xc2\x9b"));
        ck_assert(!strstr(text, for_ci ? "\n# \\" : "\n# "));
        if (renderers[r] == render_html || renderers[r] == render_junit)
            ck_assert(!strstr(text, "<u>") && !strstr(text, "1,\"") && !strstr(text, "&quot;'"));
        if (renderers[r] == render_markdown)
            ck_assert(!strstr(text, "<u>") && !strstr(text, "[x]") && !strstr(text, ")|") &&
                      !strstr(text, "@me"));
        if (renderers[r] == render_csv)
            ck_assert_uint_eq(count_of(text, "=1+1"), count_of(text, "\"'=1+1,\"\"'"));
    }
}

START_TEST(lines_fit_the_terminal_and_the_commit_message)
{
    json_auto_t *document = load_fixture(_i);
    for (int hostile = 0; hostile < 2; hostile++) {
        for (size_t columns = 32; columns <= 128; columns += 16) {
            AUTO_FREE char *text = rendered(render_terminal, document, columns);
            assert_fits(text, columns);
        }
        AUTO_FREE char *block = rendered(render_tested, document, 0);
        assert_fits(block, 72);
        ck_assert_uint_eq(count_of(block, "\n"),
                          count_of(block, "\n  ") + count_of(block, "\n\n") + 1);
        change_all(document, make_hostile, NULL);
    }
}

/* Keeps the type or gives null, since the codec refuses any other. */
static json_t *damage(const json_t *value, void *context)
{
    static const double extremes[] = {0, -1, 1e308, -1e308, 1e-320, NAN};
    if (random_uniform(context) > (json_is_number(value) ? 0.2 : 0.05))
        return NULL;
    if (json_is_number(value))
        return json_double(extremes[random_next(context) % COUNT_OF(extremes)]);
    if (random_next(context) % 2)
        return json_null();
    if (json_is_boolean(value))
        return json_boolean(json_is_false(value));
    return json_is_string(value)  ? json_string("")
           : json_is_array(value) ? json_array()
                                  : json_object();
}

/* Undoes the damage that the codec refuses, one fault at a time, by the path in its error. */
static void repair_until_it_loads(json_t *document, json_t *original)
{
    for (;;) {
        AUTO(arena) *arena = arena_new();
        struct error err;
        if (document_decode(arena, document, &(struct document){0}, &err))
            return;
        json_t *to = document, *from = original;
        char *path = strsep(&(char *){err.text}, " ");
        for (const char *key; (key = strsep(&path, "."));) {
            const size_t index = strtoul(key, NULL, 10);
            json_t *good = json_object_get(from, key) ?: json_array_get(from, index);
            json_t *bad = json_object_get(to, key) ?: json_array_get(to, index);
            ck_assert_msg(good, "no %s to restore", key);
            if (!path && json_object_set(to, key, good) != 0)
                json_array_set(to, index, good);
            from = good;
            to = bad;
        }
    }
}

/* The sanitizers do most of the judging. */
START_TEST(a_damaged_document_still_renders)
{
    json_auto_t *original = load_fixture(_i);
    /* Its keys have dots, which the path in an error cannot tell from its own. */
    json_object_del(json_object_get(original, "environment"), "instrument");
    for (uint64_t seed = 0; seed < 12; seed++) {
        json_auto_t *document = json_deep_copy(original);
        struct random random = random_stream(seed, 0);
        change_all(document, damage, &random);
        repair_until_it_loads(document, original);
        for (size_t r = 0; r < COUNT_OF(renderers); r++) {
            AUTO_FREE char *text = rendered(renderers[r], document, 80);
            ck_assert(renderers[r] != render_html || strstr(text, "</html>"));
        }
    }
}

START_TEST(forty_cases_of_a_thousand_flows_stay_short)
{
    json_auto_t *report = load_fixture(0);
    json_t *cases = json_object_get(report, "cases");
    json_auto_t *one = json_incref(json_array_get(cases, 0));
    json_t *flows = json_object_get(one, "flows");
    json_array_remove(flows, 1);
    while (json_array_size(flows) < 1000)
        json_array_append(flows, json_array_get(flows, 0));
    json_array_clear(cases);
    for (int i = 0; i < 40; i++) {
        json_array_append_new(cases, json_copy(one));
        json_object_set_new(json_array_get(cases, i), "name", json_sprintf("case-%d", i));
    }
    AUTO_FREE char *text = rendered(render_terminal, report, 120);
    assert_contains(text, "case-39 ");
    assert_contains(text, "(1,000 flows)");
    ck_assert_uint_eq(count_of(text, "Advice:"), 1);
    ck_assert_uint_lt(count_of(text, "\n"), 120);
}

START_TEST(a_report_shows_the_metrics_of_a_later_release)
{
    json_auto_t *report = load_fixture(0);
    json_object_set_new(of_first(report, "cases", "metrics"), "later", json_real(12.5));
    json_object_set_new(of_first(report, "cases", "metrics"), "<u>", json_null());
    json_object_set_new(of_first(report, "cases", "absent"), "<u>", json_string("no luck"));
    assert_renders(render_csv, report, ",later,<u>");
    assert_renders(render_csv, report, ",12.5,");
    assert_renders(render_html, report, ">later</td><td class='plain number'>12.5<");
    assert_renders(render_html, report, ">&lt;u&gt;</td><td class='plain number'>-<");
    assert_renders(render_terminal, report, "No value for <u>: no luck");
}

START_TEST(a_metric_of_a_later_release_can_be_the_regression)
{
    json_auto_t *comparison = load_fixture(1);
    json_t *metrics = of_first(comparison, "cases", "metrics");
    json_object_set(metrics, "later", json_object_get(metrics, "receiver_cpu_ns_per_kib"));
    json_object_del(metrics, "receiver_cpu_ns_per_kib");
    assert_renders(render_terminal, comparison, "Worse: later went from ");
    assert_renders(render_junit, comparison, "cpu-cost: later\">\n      <failure");
    assert_renders(render_csv, comparison, ",later,");
    assert_renders(render_tested, comparison, "\n  later  ");
    assert_renders(render_html, comparison, "<span class='label'>later</span>");
}

START_TEST(a_cause_of_a_later_release_keeps_its_name)
{
    json_auto_t *analysis = load_fixture(2), *comparison = load_fixture(1);
    json_object_set_new(of_first(analysis, "connections", "diagnosis"), "cause",
                        json_string("later"));
    assert_renders(render_terminal, analysis, "#0: later. The flow waited");
    assert_renders(render_csv, analysis, ",later,");
    json_object_set_new(of_first(comparison, "cases", "after"), "cause", json_string("later"));
    assert_renders(render_terminal, comparison, "The cause changed: from link to later.");
}

START_TEST(a_cause_that_went_missing_is_called_none)
{
    json_auto_t *comparison = load_fixture(1);
    json_object_set_new(of_first(comparison, "cases", "after"), "cause", json_null());
    assert_renders(render_terminal, comparison, "The cause changed: from link to none.");
}

START_TEST(all_lists_every_stall_and_promises_no_more_than_is_stored)
{
    json_auto_t *analysis = load_fixture(2);
    json_t *stalls = json_object_get(of_first(analysis, "connections", "diagnosis"), "stalls");
    json_t *events = json_object_get(stalls, "events");
    while (json_array_size(events) < 502)
        json_array_append(events, json_array_get(events, 0));
    json_object_set_new(json_object_get(analysis, "source"), "connections", json_integer(70));
    AUTO_FREE char *text =
        rendered_with(render_terminal, analysis, (struct render_options){.all = true});
    ck_assert_uint_eq(count_of(text, " at 9.129 ms"), 500);
    assert_contains(text, "1 of 70 connections, the largest; the document holds no more.");
}

/* A file's name reaches the renderers as it is, and XML's parsers refuse what is not UTF-8. */
START_TEST(overlong_utf8_is_spelled_out)
{
    AUTO_FREE char *text = plain_text("\xe0\x80\xbc \xf0\x8f\x80\x80 \xe0\xa0\x80");
    ck_assert_str_eq(text, "\\xe0\\x80\\xbc \\xf0\\x8f\\x80\\x80 \xe0\xa0\x80");
}

START_TEST(json_keeps_series_on_one_line_and_enough_digits)
{
    json_auto_t *document = json_loads(
        "{\"a\": [1, null, 0.1234567890123], \"b\": [{}, \"\\n\"], \"start_s\": 1700000000.123456}",
        0, NULL);
    AUTO_FREE char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    render_json_value(out, document);
    fclose(out);
    ck_assert_str_eq(text,
                     "{\n  \"a\": [1,null,0.123456789],\n  \"b\": [\n    {},\n    \"\\n\"\n  ],\n"
                     "  \"start_s\": 1700000000.123456\n}\n");
}

START_TEST(downsampling_keeps_spikes_ends_and_breaks)
{
    struct curve curve = {0};
    for (int i = 0; i < 100000; i++)
        curve_add(&curve, i, i == 31337 ? 900 : i == 31338 ? -900 : i == 70001 ? NAN : i % 7);
    curve_downsample(&curve, 1000);
    AUTO_FREE struct point *points = curve.points;
    ck_assert_uint_le(curve.count, 1003);
    size_t kept = 0;
    for (size_t i = 0; i < curve.count; i++) {
        ck_assert(i == 0 || points[i].x > points[i - 1].x);
        kept += fabs(points[i].y) == 900 || isnan(points[i].y);
    }
    ck_assert_uint_eq(kept, 3);
    ck_assert(points[0].x == 0 && points[curve.count - 1].x == 99999);
}

START_TEST(axes_end_on_round_ticks)
{
    const struct axis rate = axis_make(AXIS_BPS, 0, 95.64e6, true);
    ck_assert_str_eq(rate.unit, "Mbit/s");
    ck_assert_str_eq(axis_label(&rate, rate.ticks[rate.tick_count - 1]).text, "100");
    ck_assert_double_eq_tol(axis_place(&rate, 65e6), 0.65, 1e-12);
    const struct axis times = axis_make(AXIS_LOG_SECONDS, 230e-6, 44.6e-3, true);
    ck_assert_str_eq(axis_label(&times, times.ticks[0]).text, "100 us");
    ck_assert_double_eq_tol(axis_place(&times, 1e-3), 1.0 / 3, 1e-12);
    const struct axis empty = axis_make(AXIS_BYTES, 0, 0, true);
    ck_assert_double_gt(empty.high, empty.low);
}

UNIT_SUITE("render")
{
    tcase_add_loop_test(tests, names_stay_text, 0, COUNT_OF(fixtures));
    tcase_add_loop_test(tests, lines_fit_the_terminal_and_the_commit_message, 0,
                        COUNT_OF(fixtures));
    tcase_add_loop_test(tests, a_damaged_document_still_renders, 0, COUNT_OF(fixtures));
    tcase_add_test(tests, forty_cases_of_a_thousand_flows_stay_short);
    tcase_add_test(tests, a_report_shows_the_metrics_of_a_later_release);
    tcase_add_test(tests, a_metric_of_a_later_release_can_be_the_regression);
    tcase_add_test(tests, a_cause_of_a_later_release_keeps_its_name);
    tcase_add_test(tests, a_cause_that_went_missing_is_called_none);
    tcase_add_test(tests, all_lists_every_stall_and_promises_no_more_than_is_stored);
    tcase_add_test(tests, overlong_utf8_is_spelled_out);
    tcase_add_test(tests, json_keeps_series_on_one_line_and_enough_digits);
    tcase_add_test(tests, downsampling_keeps_spikes_ends_and_breaks);
    tcase_add_test(tests, axes_end_on_round_ticks);
}
