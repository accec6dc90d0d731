/* JUnit's XML. */
#include "render/outcomes.h"
#include "render/plain.h"
#include "render/summary/summary.h"

static void put_test(FILE *out, const char *suite, const struct test_outcome *test)
{
    static const char *const elements[] = {"system-out", "failure", "error", "skipped"};
    plain_write_xml(out, "    <testcase classname=\"", suite, "\"");
    plain_write_xml(out, " name=\"", test->name, "\">\n      <");
    fputs(elements[test->outcome], out);
    if (test->outcome != OUTCOME_PASSED)
        plain_write_xml(out, " message=\"", test->message, "\"");
    plain_write_xml(out, ">", test->message, "</");
    fprintf(out, "%s>\n    </testcase>\n", elements[test->outcome]);
}

static void put_counts(FILE *out, const char *opening, const char *suite,
                       const struct test_outcomes *outcomes)
{
    const size_t *counts = outcomes->counts;
    plain_write_xml(out, opening, suite, "\"");
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            outcomes->tests.count, counts[OUTCOME_FAILED], counts[OUTCOME_ERRED],
            counts[OUTCOME_SKIPPED]);
}

void render_junit(FILE *out, const struct document *document, const struct render_options *options)
{
    (void)options;
    AUTO(arena) *arena = arena_new();
    const char *suite = arena_printf(arena, "tcpbench.%s", document_subject(document));
    const struct test_outcomes outcomes = outcomes_of(arena, document);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    put_counts(out, "<testsuites name=\"", suite, &outcomes);
    put_counts(out, "  <testsuite name=\"", suite, &outcomes);
    LIST_EACH (test, &outcomes.tests)
        put_test(out, suite, test);
    fputs("  </testsuite>\n</testsuites>\n", out);
}
