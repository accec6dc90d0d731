#include "cli/baseline.h"

#include "model/load.h"

bool baseline_open(struct baseline *out, const char *path, const struct judge_options *options,
                   struct error *err)
{
    *out = (struct baseline){.path = path};
    if (!path)
        return !(options->threshold || options->metrics.count || options->allow_mismatch) ||
               fail(err, STATUS_USAGE,
                    "--threshold, --metric and --allow-mismatch need --baseline");
    return judging_options(options, &out->criteria, err) &&
           ((out->report = document_load_report(path, err)) || fail_in(err, "--baseline"));
}

void baseline_clear(struct baseline *baseline)
{
    json_decref(TAKE(baseline->report));
}

uint32_t baseline_runs(const struct baseline *baseline)
{
    size_t most = 0;
    size_t i;
    const json_t *one;
    json_array_foreach (json_object_get(baseline->report, "cases"), i, one)
        most = MAX(most, json_array_size(json_object_get(one, "runs")));
    return (uint32_t)most;
}

bool baseline_judge(const struct baseline *baseline, json_t *report, enum status *status,
                    struct error *err)
{
    if (!baseline->path)
        return true;
    json_t *comparison =
        compare_reports(&(struct compare_side){baseline->report, baseline->path},
                        &(struct compare_side){report, "this run"}, &baseline->criteria, err);
    if (!comparison)
        return fail_in(err, "--baseline %s", baseline->path);
    json_object_set_new(report, "comparison", comparison);
    const enum status compared = compare_status(comparison);
    if (compared == STATUS_FAILED || (compared != STATUS_OK && *status == STATUS_OK)) {
        *status = compared;
        json_put_text(report, "verdict", compared == STATUS_FAILED ? "fail" : "invalid");
    }
    return true;
}
