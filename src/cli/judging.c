#include "cli/judging.h"

#include "model/load.h"

#include <string.h>

#define AT(field) offsetof(struct judge_options, field)
#define BISECT_SKIP 125
#define BISECT_ABORT 128

const struct option_row judge_option_rows[] = {
    {"threshold", 0, OPTION_TEXT, AT(threshold), "PERCENT",
     "the least change that counts (default: 0.5% counted, 5% real)"},
    {"metric", 0, OPTION_LIST, AT(metrics), "NAME[:THRESHOLD]",
     "let these metrics decide, in place of the usual ones"},
    {"allow-mismatch", 0, OPTION_FLAG, AT(allow_mismatch), NULL,
     "compare even if the cases or the instruments differ"},
    {"bisect", 0, OPTION_FLAG, AT(bisect), NULL, "give exit codes that fit `git bisect run`"},
    {0},
};

bool judging_options(const struct judge_options *options, struct compare_options *out,
                     struct error *err)
{
    *out = (struct compare_options){
        .threshold = options->threshold,
        .metrics = options->metrics.items,
        .metric_count = options->metrics.count,
        .allow_mismatch = options->allow_mismatch,
    };
    return compare_check_options(out, err);
}

/* An option may be cut short, as long as it stays unique. */
static bool asks_for_bisect(int argc, char *const *argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strlen(argv[i]) >= strlen("--bi") && strncmp(argv[i], "--bisect", strlen(argv[i])) == 0)
            return true;
    return false;
}

int judging_exit_code(int code, int argc, char *const *argv)
{
    if (!asks_for_bisect(argc, argv))
        return code;
    if (code == STATUS_UNSUPPORTED || code == STATUS_INVALID)
        return BISECT_SKIP;
    return code == STATUS_USAGE ? BISECT_ABORT : code;
}

bool baseline_open(struct arena *arena, struct baseline *out, const struct judge_options *options,
                   struct error *err)
{
    const char *path = options->baseline;
    *out = (struct baseline){{NULL, path}};
    if (!path)
        return !(options->threshold || options->metrics.count || options->allow_mismatch) ||
               fail(err, STATUS_USAGE,
                    "--threshold, --metric and --allow-mismatch need --baseline");
    return judging_options(options, &out->criteria, err) &&
           ((out->side.report = report_load(arena, path, err)) || fail_in(err, "--baseline"));
}

bool baseline_judge(struct arena *arena, const struct baseline *baseline, struct report *report,
                    enum status *status, struct error *err)
{
    if (!baseline->side.report)
        return true;
    const struct compare_side after = {report, "this run"};
    report->comparison = compare_reports(arena, &baseline->side, &after, &baseline->criteria, err);
    if (!report->comparison)
        return fail_in(err, "--baseline %s", baseline->side.label);
    const enum status compared = compare_status(report->comparison);
    if (compared == STATUS_FAILED || (compared != STATUS_OK && *status == STATUS_OK)) {
        *status = compared;
        report->verdict = compared == STATUS_FAILED ? REPORT_FAIL : REPORT_INVALID;
    }
    return true;
}
