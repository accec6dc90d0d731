#include "analyze/summarize.h"

#include "analyze/diagnose/diagnosis.h"
#include "analyze/expect.h"
#include "analyze/figure.h"
#include "analyze/model.h"
#include "analyze/scaling.h"
#include "base/json.h"
#include "base/stats.h"
#include "model/metric.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define WHOLE_RUN SIZE_MAX

static const json_t *part_of(const json_t *run, size_t flow)
{
    return flow == WHOLE_RUN ? run : json_array_get(json_object_get(run, "flows"), flow);
}

static double metric_in(const json_t *run, size_t flow, const char *name)
{
    return json_get_figure(json_object_get(part_of(run, flow), "metrics"), name);
}

/* Null if any run lacks it: the median of the rest would flatter, as for unfinished transfers. */
static double median_of(const json_t *runs, size_t flow, const char *name)
{
    AUTO_FREE double *values = xcalloc(json_array_size(runs), sizeof *values);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        values[i] = metric_in(json_array_get(runs, i), flow, name);
        if (isnan(values[i]))
            return NAN;
    }
    return stats_median(values, json_array_size(runs));
}

static json_t *medians(const json_t *runs, size_t flow, bool valid)
{
    const json_t *first = json_object_get(part_of(json_array_get(runs, 0), flow), "metrics");
    json_t *metrics = json_object();
    for (size_t i = 0; i < metric_count(); i++) {
        const char *name = metric_at(i)->name;
        if (json_object_get(first, name))
            json_put_figure(metrics, name, valid ? median_of(runs, flow, name) : NAN);
    }
    return metrics;
}

static const json_t *typical_run(const json_t *runs)
{
    const double median = median_of(runs, WHOLE_RUN, "goodput_bps");
    const json_t *best = json_array_get(runs, 0);
    for (size_t i = 1; i < json_array_size(runs); i++)
        if (fabs(metric_in(json_array_get(runs, i), WHOLE_RUN, "goodput_bps") - median) <
            fabs(metric_in(best, WHOLE_RUN, "goodput_bps") - median))
            best = json_array_get(runs, i);
    return best;
}

static json_t *gathered(const json_t *runs, const char *key)
{
    json_t *all = json_array();
    json_auto_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *items = json_object_get(json_array_get(runs, i), key);
        for (size_t k = 0; k < json_array_size(items); k++)
            json_append_unseen(all, seen, json_array_get(items, k));
    }
    return all;
}

static json_t *reasons(const json_t *runs, json_t *metrics, bool valid)
{
    json_t *absent = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++)
        json_object_update_missing(absent, json_object_get(json_array_get(runs, i), "absent"));
    const char *name;
    const json_t *value;
    json_object_foreach (metrics, name, value)
        if (!valid && !json_object_get(absent, name))
            json_put_text(absent, name, "the measurement is invalid");
    return absent;
}

/* What an invalid run seems to show may be the bench's doing, so it blames nothing. */
static json_t *diagnosis_of(const json_t *part, bool valid)
{
    json_t *diagnosis = json_object_get(part, "diagnosis");
    if (valid || !json_is_object(diagnosis))
        return diagnosis ? json_incref(diagnosis) : json_null();
    const struct evidence none = evidence_none();
    diagnosis = diagnosis_json(&(struct tally){0}, &none);
    json_put_text(diagnosis, "explanation", "The measurement is invalid, so no cause is named.");
    json_put_text(diagnosis, "advice", "Mend the problem that the report names, and run again.");
    return diagnosis;
}

static json_t *flows_json(const json_t *runs, const json_t *typical, bool valid)
{
    static const char *const identity[] = {"name", "group", "type", "from", "to", "cc"};
    json_t *flows = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(typical, "flows")); i++) {
        json_t *flow = json_object();
        for (size_t k = 0; k < COUNT_OF(identity); k++)
            json_object_set(flow, identity[k], json_object_get(part_of(typical, i), identity[k]));
        json_object_set_new(flow, "metrics", medians(runs, i, valid));
        json_object_set_new(flow, "diagnosis", diagnosis_of(part_of(typical, i), valid));
        json_array_append_new(flows, flow);
    }
    return flows;
}

/* A real path is only said to be what the scenario describes. */
static json_t *figures_for(const struct scenario *scenario, size_t index, const json_t *metrics,
                           const json_t *run)
{
    json_t *figures = figures_compare(scenario->figures, scenario->cases[index].spec, metrics);
    for (size_t i = 0; json_object_get(run, "remote") && i < json_array_size(figures); i++)
        json_object_set_new(json_array_get(figures, i), "same_conditions", json_false());
    return figures;
}

static json_t *case_json(const struct scenario *scenario, size_t index, json_t *runs)
{
    const struct scenario_case *planned = &scenario->cases[index];
    const json_t *typical = typical_run(runs);
    json_t *problems = gathered(runs, "problems");
    json_t *notes = gathered(runs, "notes");
    json_array_extend(notes, scenario->notes);
    const bool valid = !json_array_size(problems);
    json_t *metrics = medians(runs, WHOLE_RUN, valid);
    return json_pack("{so so sO sb so so so so so so so s[] so sO}", "name",
                     json_text(planned->name), "variant", json_text(planned->variant), "settings",
                     planned->settings, "valid", valid, "problems", problems, "notes", notes,
                     "metrics", metrics, "absent", reasons(runs, metrics, valid), "diagnosis",
                     diagnosis_of(typical, valid), "models",
                     valid ? models_for(planned->spec, typical) : json_array(), "figures",
                     figures_for(scenario, index, metrics, typical), "checks", "flows",
                     flows_json(runs, typical, valid), "runs", runs);
}

static json_t *now_text(void)
{
    const time_t now = time(NULL);
    struct tm parts;
    char text[32] = "";
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return json_string(text);
}

static const char *verdict_of(enum status status, const struct error *cut_short)
{
    if (cut_short)
        return cut_short->status == STATUS_FAILED ? "fail" : "invalid";
    return status == STATUS_OK ? "pass" : status == STATUS_INVALID ? "invalid" : "fail";
}

json_t *summarize_report(const struct report_parts *parts, enum status *status, struct error *why)
{
    const struct scenario *scenario = parts->scenario;
    AUTO_FREE json_t **by_index = xcalloc(scenario->case_count, sizeof(json_t *));
    json_t *cases = json_array();
    bool valid = true;
    for (size_t i = 0; i < scenario->case_count; i++) {
        if (!json_array_size(parts->runs[i]))
            continue;
        by_index[i] = case_json(scenario, i, parts->runs[i]);
        json_array_append_new(cases, by_index[i]);
        valid &= json_get_flag(by_index[i], "valid");
    }
    const bool counted = strcmp(json_get_text(parts->environment, "clock"), "counted") == 0;
    json_t *scaling = scaling_of_cases(cases, counted);
    const struct expect_outcome outcome = expect_check(scenario, by_index, scaling);

    *why = outcome.unjudged;
    if (valid && outcome.failed)
        *status = STATUS_FAILED;
    else
        *status = !valid || outcome.unclear ? STATUS_INVALID : outcome.unjudged.status;
    return json_pack("{ss ss sb so* so sO sO so so}", "format", "tcpbench-report/1", "verdict",
                     verdict_of(*status, parts->cut_short), "complete", !parts->cut_short, "error",
                     parts->cut_short ? json_text(parts->cut_short->text) : NULL, "created",
                     now_text(), "environment", parts->environment, "scenario", scenario->effective,
                     "cases", cases, "scaling", scaling);
}
