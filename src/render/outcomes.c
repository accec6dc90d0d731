#include "render/outcomes.h"

#include "analyze/compare/compare.h"
#include "base/map.h"
#include "render/plain.h"
#include "render/summary/summary.h"

#include <stdlib.h>
#include <string.h>

struct outcome_list {
    struct arena *arena;
    struct map *repeats; /* of each test's name */
    struct test_outcomes found;
};

/* GitLab keeps only the first test of a name, so later ones get "(2)" and so on. */
static char *unique_name(struct outcome_list *list, const char *subject, const char *name)
{
    AUTO_FREE char *wanted =
        plain_text(phrase_of("%s%s%s", subject, *subject ? ": " : "", name).text);
    char *unique = xstrdup(wanted);
    bool fresh;
    size_t *repeats = map_at(&list->repeats, wanted, sizeof *repeats, &fresh);
    for (; !fresh; fresh = map_add(&list->repeats, unique)) {
        free(unique);
        unique = xasprintf("%s (%zu)", wanted, ++*repeats + 1);
    }
    return unique;
}

static struct test_outcome *add_test(struct outcome_list *list, const char *subject,
                                     const char *name, enum outcome outcome, const char *message)
{
    struct arena *arena = list->arena;
    struct test_outcome *test = LIST_ADD(arena, &list->found.tests);
    *test = (struct test_outcome){arena_strdup(arena, subject),
                                  arena_adopt(arena, unique_name(list, subject, name)), outcome,
                                  arena_strdup(arena, message)};
    list->found.counts[outcome]++;
    return test;
}

static struct phrase explain(const struct diagnosis *diagnosis)
{
    struct phrase phrase = phrase_of("%s", describe_cause(diagnosis));
    phrase_add(&phrase, ". ", "%s", diagnosis ? diagnosis->explanation : "");
    return phrase;
}

/* A panic or an interruption belongs to no case. */
static void add_whole_run(struct outcome_list *list, enum outcome outcome, bool complete,
                          const char *verdict, const char *error, const char *problems)
{
    struct phrase message = phrase_of("%s", verdict ?: "");
    phrase_add(&message, ": ", "%s", error ?: "");
    phrase_add(&message, ": ", "%s", problems);
    if (outcome != OUTCOME_PASSED && (!list->found.counts[outcome] || !complete))
        add_test(list, "", "the whole run", outcome, message.text);
}

static void add_comparison(struct outcome_list *list, const struct comparison *comparison)
{
    static const enum outcome outcomes[] = {
        [VERDICT_INCONCLUSIVE] = OUTCOME_ERRED, [VERDICT_REGRESSION] = OUTCOME_FAILED};
    const bool doubted = comparison->problems.count && comparison->verdict != VERDICT_REGRESSION;
    LIST_EACH (found, &comparison->findings)
        if (strcmp(found->metric, FINDING_KERNEL_FAULT) == 0)
            add_test(list, found->case_name, found->metric, OUTCOME_FAILED, found->reason ?: "");
    LIST_EACH (one, &comparison->cases) {
        if (one->skipped)
            add_test(list, one->name, "compared", OUTCOME_SKIPPED, one->skipped);
        LIST_EACH (each, compared_metrics(list->arena, one)) {
            const enum verdict verdict = each->change->verdict;
            struct phrase finding = describe_finding(each);
            LIST_EACH (found, &comparison->findings)
                if (strcmp(found->case_name, one->name) == 0 &&
                    strcmp(found->metric, each->metric->name) == 0)
                    phrase_add(&finding, ", in ", "%s", describe_place(found).text);
            if (each->change->decides)
                add_test(list, one->name, each->metric->name,
                         doubted ? OUTCOME_SKIPPED : outcomes[verdict],
                         phrase_of("%s: %s", describe_verdict(verdict), finding.text).text);
            else if (is_unmeasured_metric(one, each))
                add_test(list, one->name, each->metric->name, OUTCOME_SKIPPED, finding.text);
        }
    }
    struct phrase problems = phrase_of_list(&comparison->problems, "; ");
    if (comparison->coverage && comparison->coverage->changes_net && !comparison->coverage->net_ran)
        phrase_add(&problems, "; ", "none of the changed code under net/ ran");
    add_whole_run(list, outcomes[comparison->verdict], comparison->complete,
                  verdict_name(comparison->verdict), comparison->error, problems.text);
}

static void add_report(struct outcome_list *list, const struct report *report)
{
    static const enum outcome of_check[] = {
        [CHECK_FAIL] = OUTCOME_FAILED, [CHECK_SKIPPED] = OUTCOME_SKIPPED};
    static const enum outcome of_report[] = {
        [REPORT_FAIL] = OUTCOME_FAILED, [REPORT_INVALID] = OUTCOME_ERRED};
    LIST_EACH (one, &report->cases) {
        if (one->skipped) {
            add_test(list, one->name, "measured", OUTCOME_SKIPPED, one->skipped);
            continue;
        }
        add_test(
            list, one->name, "measured", one->valid ? OUTCOME_PASSED : OUTCOME_ERRED,
            (one->valid ? explain(one->diagnosis) : phrase_of_list(&one->problems, "; ")).text);
        LIST_EACH (check, &one->checks) {
            struct phrase subject = phrase_of("%s", one->name);
            phrase_add(&subject, ", flow ", "%s", check->flow ?: "");
            add_test(list, subject.text, check->description, of_check[check->status],
                     describe_check(check).text)
                ->subject = one->name;
        }
    }
    if (report->comparison)
        add_comparison(list, report->comparison);
    add_whole_run(list, of_report[report->verdict], report->complete,
                  report_verdict_name(report->verdict), report->error, "");
}

static void add_tests(struct outcome_list *list, const struct document *document)
{
    if (document->kind == DOCUMENT_REPORT)
        add_report(list, document->report);
    else if (document->kind == DOCUMENT_COMPARISON)
        add_comparison(list, document->comparison);
    else
        LIST_EACH (one, &document->analysis->connections)
            add_test(list, phrase_of("#%.0f", one->index).text, describe_connection(one).text,
                     OUTCOME_PASSED, explain(one->diagnosis).text);
}

struct test_outcomes outcomes_of(struct arena *arena, const struct document *document)
{
    struct outcome_list list = {arena};
    add_tests(&list, document);
    map_free(list.repeats);
    return list.found;
}
