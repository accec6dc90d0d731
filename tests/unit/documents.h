/* Reports made by hand. Each test has an arena of its own, from add_arena_fixture. */
#pragma once

#include "unit.h"

#include "analyze/compare/compare.h"

static struct arena *arena;

static void open_arena(void)
{
    arena = arena_new();
}

static void close_arena(void)
{
    arena_free(arena);
}

static inline void add_arena_fixture(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_arena, close_arena);
}

/* With ' for ". */
static inline json_t *json_of(const char *text)
{
    char *copy = arena_adopt(arena, xstrdup(text));
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    json_t *json = arena_adopt_json(arena, json_loads(copy, 0, NULL));
    if (!json)
        ck_abort_msg("not JSON: %s", text);
    return json;
}

static inline struct report_case *add_case(struct report *report, const char *name)
{
    struct report_case *one = LIST_ADD_NEW(arena, &report->cases, report_case);
    one->name = name;
    return one;
}

/* It passes, and has one case without runs. */
static inline struct report *new_report(enum clock_kind clock)
{
    struct report *report = NEW(arena, report);
    report->verdict = REPORT_PASS;
    report->complete = true;
    report->environment.clock = clock;
    report->environment.engine = ENGINE_NETEM;
    add_case(report, "only");
    return report;
}

/* Gives the runs these values, and makes any run that is missing, with the seeds 1, 2 and so on. */
static inline void set_metric(struct report_case *one, enum metric_id id, const double *values,
                              size_t count)
{
    metrics_set(&one->metrics, id, values[0], NULL);
    for (size_t i = 0; i < count; i++) {
        if (i == one->runs.count)
            LIST_ADD_NEW(arena, &one->runs, run)->seed = (int64_t)i + 1;
        metrics_set(&one->runs.items[i].metrics, id, values[i], NULL);
    }
}

#define VALUES(...) (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__}))

static inline struct report *report_of(enum clock_kind clock, enum metric_id id,
                                       const double *values, size_t count)
{
    struct report *report = new_report(clock);
    set_metric(report->cases.items, id, values, count);
    return report;
}

static inline struct run *run_at(const struct report *report, size_t index)
{
    return &report->cases.items[0].runs.items[index];
}

static inline const struct comparison *
compare_sides(struct compare_side before, struct compare_side after, struct compare_options options)
{
    struct error err;
    const struct comparison *comparison = compare_reports(arena, &before, &after, &options, &err);
    if (!comparison)
        ck_abort_msg("%s", err.text);
    return comparison;
}

/* As sides that took turns, so without drift. */
static inline const struct comparison *compare_with(const struct report *before,
                                                    const struct report *after,
                                                    struct compare_options options)
{
    return compare_sides((struct compare_side){before, "a", .took_turns = true},
                         (struct compare_side){after, "b", .took_turns = true}, options);
}

static inline const struct comparison *compare(const struct report *before,
                                               const struct report *after)
{
    return compare_with(before, after, (struct compare_options){0});
}

static inline const struct metric_change *change_of(const struct comparison *comparison,
                                                    enum metric_id id)
{
    return comparison->cases.items[0].metrics.of[id];
}

static inline bool any_metric_is(const struct comparison *comparison, enum verdict verdict)
{
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        if (change_of(comparison, id) && change_of(comparison, id)->verdict == verdict)
            return true;
    return false;
}

static inline const char *joined(const struct texts *texts)
{
    const char *all = "";
    LIST_EACH (text, texts)
        all = arena_printf(arena, "%s%s%s", all, *all ? "; " : "", *text);
    return all;
}

#define assert_verdict(object, wanted) \
    ck_assert_pstr_eq(verdict_name((object)->verdict), verdict_name(wanted))
#define assert_texts(texts, wanted) ck_assert_str_eq(joined(&(texts)), wanted)
#define assert_near(value, wanted) ck_assert_double_eq_tol(value, wanted, 1e-6)

#define COUNTED CLOCK_KIND_COUNTED
#define REAL CLOCK_KIND_REAL
#define GOODPUT METRIC_GOODPUT_BPS
#define CPU METRIC_SENDER_CPU_NS_PER_KIB
/* Options that name the deciding metrics. */
#define NAMING(...)                                                                    \
    (struct compare_options)                                                           \
    {                                                                                  \
        NULL, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})) \
    }
