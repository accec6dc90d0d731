/* JUnit's XML. It shows a failure or an error exactly when the exit code is not 0. */
#include "render/plain.h"
#include "render/summary/summary.h"

#include "model/load.h"

#include <stdlib.h>
#include <string.h>

enum junit_outcome {
    PASSED,
    FAILED,
    ERRED, /* invalid or inconclusive: not a failure, and never a pass */
    SKIPPED,
    OUTCOMES,
};

/* The head of the file gives the counts, so the tests are walked twice: first with no `out`. */
struct suite {
    FILE *out;
    const char *name;
    size_t counts[OUTCOMES];
    json_t *uses; /* how often each test's name was asked for */
};

static void put_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    plain_write_xml(out, value);
    fputc('"', out);
}

/* GitLab keeps only the first test of a name, so later ones get "(2)" and so on. */
static char *unique_name(struct suite *suite, const char *subject, const char *name)
{
    AUTO_FREE char *raw = xasprintf("%s%s%s", subject, *subject ? ": " : "", name);
    AUTO_FREE char *wanted = plain_text(raw);
    json_int_t uses = json_integer_value(json_object_get(suite->uses, wanted));
    char *unique = xstrdup(wanted);
    while (json_object_get(suite->uses, unique)) {
        free(unique);
        unique = xasprintf("%s (%" JSON_INTEGER_FORMAT ")", wanted, ++uses);
    }
    json_object_set_new_nocheck(suite->uses, wanted, json_integer(uses));
    json_object_set_new_nocheck(suite->uses, unique, json_integer(1));
    return unique;
}

static void add_test(struct suite *suite, const char *subject, const char *name,
                     enum junit_outcome outcome, const char *message)
{
    static const char *const elements[] = {"system-out", "failure", "error", "skipped"};
    suite->counts[outcome]++;
    if (!suite->out)
        return;
    AUTO_FREE char *full_name = unique_name(suite, subject, name);
    fputs("    <testcase", suite->out);
    put_attribute(suite->out, "classname", suite->name);
    put_attribute(suite->out, "name", full_name);
    fprintf(suite->out, ">\n      <%s", elements[outcome]);
    if (outcome != PASSED)
        put_attribute(suite->out, "message", message);
    fputc('>', suite->out);
    plain_write_xml(suite->out, message);
    fprintf(suite->out, "</%s>\n    </testcase>\n", elements[outcome]);
}

static enum junit_outcome outcome_of(const char *verdict)
{
    if (strcmp(verdict, "skipped") == 0)
        return SKIPPED;
    const enum tone tone = tone_of_verdict(verdict);
    return tone == TONE_BAD ? FAILED : tone == TONE_DOUBTFUL ? ERRED : PASSED;
}

static struct phrase describe_cause(const json_t *diagnosed)
{
    struct phrase phrase = {""};
    phrase_add(&phrase, "", "%s", cause_of(diagnosed));
    phrase_add(&phrase, ". ", "%s",
               json_get_text(json_object_get(diagnosed, "diagnosis"), "explanation"));
    return phrase;
}

static void add_report_case(struct suite *suite, const json_t *one)
{
    const char *name = json_get_text(one, "name");
    if (is_valid(one))
        add_test(suite, name, "measured", PASSED, describe_cause(one).text);
    else
        add_test(suite, name, "measured", ERRED,
                 phrase_of_list(json_object_get(one, "problems"), "; ").text);
    size_t i;
    const json_t *check;
    json_array_foreach (json_object_get(one, "checks"), i, check) {
        const char *flow = json_get_text(check, "flow");
        AUTO_FREE char *subject = xasprintf("%s%s%s", name, *flow ? ", flow " : "", flow);
        add_test(suite, subject, json_get_text(check, "description"),
                 outcome_of(json_get_text(check, "status")), describe_check(check).text);
    }
}

static void add_compared_case(struct suite *suite, const json_t *one, bool sound)
{
    const char *name;
    const json_t *metric;
    json_object_foreach (json_object_get(one, "metrics"), name, metric) {
        const char *verdict = json_get_text(metric, "verdict");
        AUTO_FREE char *message = xasprintf("%s: %s", verdict, describe_finding(name, metric).text);
        if (json_get_flag(metric, "decides"))
            add_test(suite, json_get_text(one, "name"), name, sound ? outcome_of(verdict) : SKIPPED,
                     message);
        else if (is_unmeasured_metric(name, metric))
            add_test(suite, json_get_text(one, "name"), name, SKIPPED,
                     describe_finding(name, metric).text);
    }
}

static void add_tests(struct suite *suite, const json_t *document)
{
    const json_t *problems = json_object_get(document, "problems");
    size_t i;
    const json_t *one;
    json_array_foreach (json_object_get(document, "connections"), i, one) {
        AUTO_FREE char *index = xasprintf("#%.0f", json_get_figure(one, "index"));
        add_test(suite, index, describe_connection(one).text, PASSED, describe_cause(one).text);
    }
    json_array_foreach (json_object_get(document, "cases"), i, one) {
        if (document_kind(document) != DOCUMENT_COMPARISON)
            add_report_case(suite, one);
        else
            add_compared_case(suite, one, !json_array_size(problems));
    }

    if (json_object_get(document, "comparison"))
        add_tests(suite, json_object_get(document, "comparison"));

    /* A panic or an interruption belongs to no case. */
    const char *verdict = json_get_text(document, "verdict");
    const enum junit_outcome outcome = outcome_of(verdict);
    struct phrase message = {""};
    phrase_add(&message, "", "%s", verdict);
    phrase_add(&message, ": ", "%s", json_get_text(document, "error"));
    phrase_add(&message, ": ", "%s", phrase_of_list(problems, "; ").text);
    if (outcome != PASSED &&
        (!suite->counts[outcome] || json_is_false(json_object_get(document, "complete"))))
        add_test(suite, "", "the whole run", outcome, message.text);
}

static void put_counts(FILE *out, const char *element, const struct suite *suite)
{
    const size_t *counts = suite->counts;
    fputs(element, out);
    put_attribute(out, "name", suite->name);
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            counts[PASSED] + counts[FAILED] + counts[ERRED] + counts[SKIPPED], counts[FAILED],
            counts[ERRED], counts[SKIPPED]);
}

void render_junit(FILE *out, const json_t *document, const struct render_options *options)
{
    (void)options;
    AUTO_FREE char *name = xasprintf("tcpbench.%s", document_subject(document));
    struct suite counted = {.name = name};
    add_tests(&counted, document);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    put_counts(out, "<testsuites", &counted);
    put_counts(out, "  <testsuite", &counted);
    json_auto_t *uses = json_object();
    add_tests(&(struct suite){out, name, .uses = uses}, document);
    fputs("  </testsuite>\n</testsuites>\n", out);
}
