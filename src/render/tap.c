/*
 * TAP version 13, as kselftest prints it and NIPA reads it. Those keep a history by name, so there
 * is one test for each case, whatever metrics it has, and one for the whole.
 */
#include "base/map.h"
#include "render/outcomes.h"
#include "render/plain.h"
#include "render/summary/summary.h"

#include <string.h>

/* The outcomes of one subject. */
struct tap_test {
    const char *name;
    const struct test_outcome *gravest; /* NULL if it has none */
    struct texts remarks;
};

DEFINE_LIST(tap_tests, struct tap_test);

static void put_line(FILE *out, const char *prefix, const char *text, const char *suffix)
{
    AUTO_FREE char *plain = plain_text(text);
    for (char *mark = plain; *prefix != '#' && (mark = strchr(mark, '#'));)
        *mark = '_'; /* it would begin a directive */
    fprintf(out, "%s%s%s", prefix, plain, suffix);
}

/* What could not be judged is neither a pass nor a failure, and TAP has only SKIP for that. */
static void put_test(FILE *out, size_t number, const struct tap_test *test)
{
    const enum outcome outcome = test->gravest ? test->gravest->outcome : OUTCOME_PASSED;
    LIST_EACH (remark, &test->remarks)
        put_line(out, "# ", *remark, "\n");
    fprintf(out, "%sok %zu", outcome == OUTCOME_FAILED ? "not " : "", number);
    put_line(out, " ", test->name, "");
    if (outcome == OUTCOME_ERRED || outcome == OUTCOME_SKIPPED)
        put_line(out, " # SKIP ", test->gravest->message, "");
    fputc('\n', out);
}

static void keep_gravest(const struct test_outcome **gravest, const struct test_outcome *other)
{
    static const int gravity[OUTCOME_COUNT] = {
        [OUTCOME_PASSED] = 1, [OUTCOME_ERRED] = 2, [OUTCOME_FAILED] = 3};
    if (!*gravest || gravity[other->outcome] > gravity[(*gravest)->outcome])
        *gravest = other;
}

static struct tap_test *test_named(struct arena *arena, struct tap_tests *tests,
                                   struct map **places, const char *name)
{
    bool fresh;
    size_t *place = map_at(places, name, sizeof *place, &fresh);
    if (fresh || !tests->items) {
        *place = tests->count;
        LIST_ADD(arena, tests)->name = name;
    }
    return &tests->items[*place];
}

void render_tap(FILE *out, const struct document *document, const struct render_options *options)
{
    (void)options;
    AUTO(arena) *arena = arena_new();
    AUTO(map) *places = NULL;
    const struct test_outcomes outcomes = outcomes_of(arena, document);
    struct tap_tests tests = {0};
    struct tap_test whole = {"verdict"};
    LIST_EACH (one, &outcomes.tests) {
        keep_gravest(&whole.gravest, one);
        if (!*one->subject)
            continue;
        struct tap_test *test = test_named(arena, &tests, &places, one->subject);
        keep_gravest(&test->gravest, one);
        if (one->outcome == OUTCOME_FAILED || one->outcome == OUTCOME_ERRED)
            *LIST_ADD(arena, &test->remarks) = one->message;
    }
    if (whole.gravest && whole.gravest->outcome == OUTCOME_FAILED)
        *LIST_ADD(arena, &whole.remarks) = whole.gravest->message;
    *LIST_ADD(arena, &tests) = whole;
    fprintf(out, "TAP version 13\n1..%zu\n", tests.count);
    for (size_t i = 0; i < tests.count; i++)
        put_test(out, i + 1, &tests.items[i]);
}
