/* JUnit's XML. A report or a comparison has a failure or an error unless its exit code is 0. */
#include "base/map.h"
#include "render/plain.h"
#include "render/summary/summary.h"

#include <stdlib.h>

enum junit_outcome {
    PASSED,
    FAILED,
    ERRED, /* invalid or inconclusive: not a failure, and never a pass */
    SKIPPED,
    OUTCOMES,
};

/* The head of the file gives the counts, so the tests are walked twice: first with no `out`. */
struct junit_suite {
    struct arena *arena;
    const char *name;
    FILE *out;
    struct map **repeats; /* of each test's name */
    size_t counts[OUTCOMES];
};

/* GitLab keeps only the first test of a name, so later ones get "(2)" and so on. */
static char *unique_name(struct junit_suite *suite, const char *subject, const char *name)
{
    AUTO_FREE char *wanted =
        plain_text(phrase_of("%s%s%s", subject, *subject ? ": " : "", name).text);
    char *unique = xstrdup(wanted);
    bool fresh;
    size_t *repeats = map_at(suite->repeats, wanted, sizeof *repeats, &fresh);
    for (; !fresh; fresh = map_add(suite->repeats, unique)) {
        free(unique);
        unique = xasprintf("%s (%zu)", wanted, ++*repeats + 1);
    }
    return unique;
}

static void add_test(struct junit_suite *suite, const char *subject, const char *name,
                     enum junit_outcome outcome, const char *message)
{
    static const char *const elements[] = {"system-out", "failure", "error", "skipped"};
    suite->counts[outcome]++;
    if (!suite->out)
        return;
    AUTO_FREE char *full_name = unique_name(suite, subject, name);
    plain_write_xml(suite->out, "    <testcase classname=\"", suite->name, "\"");
    plain_write_xml(suite->out, " name=\"", full_name, "\">\n      <");
    fputs(elements[outcome], suite->out);
    if (outcome != PASSED)
        plain_write_xml(suite->out, " message=\"", message, "\"");
    plain_write_xml(suite->out, ">", message, "</");
    fprintf(suite->out, "%s>\n    </testcase>\n", elements[outcome]);
}

static struct phrase explain(const struct diagnosis *diagnosis)
{
    struct phrase phrase = phrase_of("%s", describe_cause(diagnosis));
    phrase_add(&phrase, ". ", "%s", diagnosis ? diagnosis->explanation : "");
    return phrase;
}

/* A panic or an interruption belongs to no case. */
static void add_whole_run(struct junit_suite *suite, enum junit_outcome outcome, bool complete,
                          const char *verdict, const char *error, const char *problems)
{
    struct phrase message = phrase_of("%s", verdict ?: "");
    phrase_add(&message, ": ", "%s", error ?: "");
    phrase_add(&message, ": ", "%s", problems);
    if (outcome != PASSED && (!suite->counts[outcome] || !complete))
        add_test(suite, "", "the whole run", outcome, message.text);
}

static void add_comparison(struct junit_suite *suite, const struct comparison *comparison)
{
    static const enum junit_outcome outcomes[] = {
        [VERDICT_INCONCLUSIVE] = ERRED, [VERDICT_REGRESSION] = FAILED};
    LIST_EACH (one, &comparison->cases) {
        LIST_EACH (each, compared_metrics(suite->arena, one)) {
            const enum verdict verdict = each->change->verdict;
            const struct phrase finding = describe_finding(each);
            if (each->change->decides)
                add_test(suite, one->name, each->metric->name,
                         comparison->problems.count ? SKIPPED : outcomes[verdict],
                         phrase_of("%s: %s", describe_verdict(verdict), finding.text).text);
            else if (is_unmeasured_metric(each))
                add_test(suite, one->name, each->metric->name, SKIPPED, finding.text);
        }
    }
    add_whole_run(suite, outcomes[comparison->verdict], comparison->complete,
                  verdict_name(comparison->verdict), comparison->error,
                  phrase_of_list(&comparison->problems, "; ").text);
}

static void add_report(struct junit_suite *suite, const struct report *report)
{
    static const enum junit_outcome of_check[] = {[CHECK_FAIL] = FAILED, [CHECK_SKIPPED] = SKIPPED};
    static const enum junit_outcome of_report[] = {
        [REPORT_FAIL] = FAILED, [REPORT_INVALID] = ERRED};
    LIST_EACH (one, &report->cases) {
        add_test(
            suite, one->name, "measured", one->valid ? PASSED : ERRED,
            (one->valid ? explain(one->diagnosis) : phrase_of_list(&one->problems, "; ")).text);
        LIST_EACH (check, &one->checks) {
            struct phrase subject = phrase_of("%s", one->name);
            phrase_add(&subject, ", flow ", "%s", check->flow ?: "");
            add_test(suite, subject.text, check->description, of_check[check->status],
                     describe_check(check).text);
        }
    }
    if (report->comparison)
        add_comparison(suite, report->comparison);
    add_whole_run(suite, of_report[report->verdict], report->complete,
                  report_verdict_name(report->verdict), report->error, "");
}

static void add_tests(struct junit_suite *suite, const struct document *document)
{
    if (document->kind == DOCUMENT_REPORT)
        add_report(suite, document->report);
    else if (document->kind == DOCUMENT_COMPARISON)
        add_comparison(suite, document->comparison);
    else
        LIST_EACH (one, &document->analysis->connections)
            add_test(suite, phrase_of("#%.0f", one->index).text, describe_connection(one).text,
                     PASSED, explain(one->diagnosis).text);
}

static void put_counts(FILE *out, const char *opening, const struct junit_suite *suite)
{
    const size_t *counts = suite->counts;
    plain_write_xml(out, opening, suite->name, "\"");
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            counts[PASSED] + counts[FAILED] + counts[ERRED] + counts[SKIPPED], counts[FAILED],
            counts[ERRED], counts[SKIPPED]);
}

void render_junit(FILE *out, const struct document *document, const struct render_options *options)
{
    (void)options;
    AUTO(arena) *arena = arena_new();
    const char *name = arena_printf(arena, "tcpbench.%s", document_subject(document));
    struct junit_suite counted = {arena, name};
    add_tests(&counted, document);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    put_counts(out, "<testsuites name=\"", &counted);
    put_counts(out, "  <testsuite name=\"", &counted);
    AUTO(map) *repeats = NULL;
    add_tests(&(struct junit_suite){arena, name, out, &repeats}, document);
    fputs("  </testsuite>\n</testsuites>\n", out);
}
