/*
 * TAP version 13, as kselftest prints it and NIPA reads it. Those keep a history by name, so there
 * is one test for each case, whatever metrics it has, and one for the whole.
 */
#include "base/map.h"
#include "render/outcomes.h"
#include "render/plain.h"
#include "render/summary/summary.h"

#include <string.h>

/* The tests of one subject. */
struct tap_test {
    const char *name;
    LIST_OF(const struct test_outcome *) parts;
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
    const struct test_outcome *of[OUTCOME_COUNT] = {0};
    LIST_EACH (part, &test->parts) {
        of[(*part)->outcome] = of[(*part)->outcome] ?: *part;
        if ((*part)->outcome == OUTCOME_FAILED || (*part)->outcome == OUTCOME_ERRED)
            put_line(out, "# ", (*part)->message, "\n");
    }
    fprintf(out, "%sok %zu", of[OUTCOME_FAILED] ? "not " : "", number);
    put_line(out, " ", test->name, "");
    const struct test_outcome *skip = of[OUTCOME_ERRED]
                                          ?: of[OUTCOME_PASSED] ? NULL
                                                                : of[OUTCOME_SKIPPED];
    if (skip && !of[OUTCOME_FAILED])
        put_line(out, " # SKIP ", skip->message, "");
    fputc('\n', out);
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
        if (one->outcome != OUTCOME_SKIPPED &&
            (!whole.parts.count || one->outcome != OUTCOME_PASSED))
            *LIST_ADD(arena, &whole.parts) = one;
        if (!*one->subject)
            continue;
        bool fresh;
        size_t *place = map_at(&places, one->subject, sizeof *place, &fresh);
        if (fresh) {
            *place = tests.count;
            LIST_ADD(arena, &tests)->name = one->subject;
        }
        *LIST_ADD(arena, &tests.items[*place].parts) = one;
    }
    fprintf(out, "TAP version 13\n1..%zu\n", tests.count + 1);
    for (size_t i = 0; i < tests.count; i++)
        put_test(out, i + 1, &tests.items[i]);
    const struct test_outcome *gravest = whole.parts.count ? whole.parts.items[0] : NULL;
    LIST_EACH (part, &whole.parts)
        if (gravest->outcome != OUTCOME_FAILED && (*part)->outcome != OUTCOME_PASSED &&
            (gravest->outcome == OUTCOME_PASSED || (*part)->outcome == OUTCOME_FAILED))
            gravest = *part;
    whole.parts.count = 0;
    if (gravest)
        *LIST_ADD(arena, &whole.parts) = gravest;
    put_test(out, tests.count + 1, &whole);
}
