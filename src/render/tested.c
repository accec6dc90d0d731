/*
 * The block for a commit message: at most 72 columns, and every line after the first indented, so
 * that git takes none for a comment or for the start of the patch.
 */
#include "render/summary/summary.h"

#define COLUMNS 72
#define MAX_CASES 6
#define MAX_FUNCTIONS 3

static void write_case(struct writer *writer, const struct compared_case *one, bool with_functions)
{
    write_section(writer, phrase_of("%s: %s (%s)", one->name, describe_verdict(one->verdict),
                                    describe_runs(one).text)
                              .text);
    summarize_changes(writer, one, true);
    struct phrase functions = {""};
    for (size_t i = 0; with_functions && i < MIN(one->functions.count, MAX_FUNCTIONS); i++) {
        const struct function_change *function = &one->functions.items[i];
        if (is_notable_function(function))
            phrase_add(&functions, ", ", "%s %+.1f", function->name, function->change_per_ack);
    }
    write_item(writer, TONE_PLAIN, "Instructions per ACK", "%s", functions.text);
    summarize_cause_change(writer, one);
    write_section(writer, NULL);
}

static void write_comparison(struct writer *writer, const struct comparison *comparison)
{
    summarize_sides(writer, comparison);
    if (comparison->findings.items)
        summarize_grounds(writer, comparison);
    summarize_commits(writer, comparison);
    if (summary_is_brief(writer, comparison)) {
        summarize_tally(writer, comparison);
        summarize_sensitivity(writer, comparison);
        return;
    }
    const struct compared_case **cases = cases_by_severity(writer->arena, comparison);
    const size_t total = comparison->cases.count, count = writer_limit(writer, total, MAX_CASES);
    for (size_t i = 0; i < count; i++)
        write_case(writer, cases[i], !comparison->findings.items);
    if (count < total)
        write_item(writer, TONE_PLAIN, "Not shown", "%zu more cases", total - count);
    summarize_sensitivity(writer, comparison);
}

void render_tested(FILE *out, const struct document *document, const struct render_options *options)
{
    AUTO(arena) *arena = arena_new();
    const struct render_options narrow = {.columns = COLUMNS, .all = options->all};
    struct writer writer = {&terminal_ops, out, &narrow, arena, .margin = 2};
    fputs("Tested:\n", out);
    summarize_title(&writer, "tcpbench ", document);
    if (document->kind == DOCUMENT_ANALYSIS) {
        summarize_analysis(&writer, document->analysis);
    } else if (document->kind == DOCUMENT_COMPARISON) {
        write_comparison(&writer, document->comparison);
    } else {
        if (document->report->comparison)
            write_comparison(&writer, document->report->comparison);
        else
            summarize_report_results(&writer, document->report);
        summarize_checks(&writer, document->report);
    }
}
