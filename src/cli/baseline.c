#include "cli/baseline.h"

#include "model/load.h"

bool baseline_open(struct arena *arena, struct baseline *out, const char *path,
                   const struct judge_options *options, struct error *err)
{
    *out = (struct baseline){.path = path};
    if (!path)
        return !(options->threshold || options->metrics.count || options->allow_mismatch) ||
               fail(err, STATUS_USAGE,
                    "--threshold, --metric and --allow-mismatch need --baseline");
    return judging_options(options, &out->criteria, err) &&
           ((out->report = report_load(arena, path, err)) || fail_in(err, "--baseline"));
}

uint32_t baseline_runs(const struct baseline *baseline, const char *scenario)
{
    size_t most = 0;
    if (baseline->report)
        LIST_EACH (one, &baseline->report->cases)
            if (!scenario || texts_equal(scenario, report_scenario_of(baseline->report, one)))
                most = MAX(most, one->runs.count);
    return (uint32_t)most;
}

bool baseline_judge(struct arena *arena, const struct baseline *baseline, struct report *report,
                    enum status *status, struct error *err)
{
    if (!baseline->path)
        return true;
    report->comparison =
        compare_reports(arena, &(struct compare_side){baseline->report, baseline->path},
                        &(struct compare_side){report, "this run"}, &baseline->criteria, err);
    if (!report->comparison)
        return fail_in(err, "--baseline %s", baseline->path);
    const enum status compared = compare_status(report->comparison);
    if (compared == STATUS_FAILED || (compared != STATUS_OK && *status == STATUS_OK)) {
        *status = compared;
        report->verdict = compared == STATUS_FAILED ? REPORT_FAIL : REPORT_INVALID;
    }
    return true;
}
