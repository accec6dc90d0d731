#include "run/results.h"

#include "analyze/summarize.h"
#include "base/json.h"
#include "base/version.h"
#include "kernel/profile.h"
#include "run/instrument.h"

#include <stdlib.h>

/* By repeat. Agents finish in any order, so there may be gaps. */
struct case_runs {
    struct measured_run *items;
    size_t count;
};

/* One scenario on one kernel. */
struct scenario_runs {
    const struct scenario *scenario;
    json_t *environment;
    struct case_runs *cases;
};

struct results {
    size_t scenario_count, count;
    struct scenario_runs *items; /* by kernel, then by scenario */
};

struct results *results_new(const struct plan_options *plan, const struct transport *transport)
{
    struct results *results = xcalloc(1, sizeof *results);
    results->scenario_count = plan->scenarios->count;
    results->count = plan->kernel_count * results->scenario_count;
    results->items = xcalloc(results->count, sizeof *results->items);
    for (size_t i = 0; i < results->count; i++) {
        const struct scenario *scenario = plan->scenarios->items[i % results->scenario_count];
        json_t *environment =
            json_pack("{sn sn ss sn sn sn ss sn sn sn sn s[] so}", "kernel", "kernel_build_id",
                      "tcpbench", TCPBENCH_VERSION, "qemu", "accelerator", "engine", "clock",
                      transport->counted_clock ? "counted" : "real", "cpu_speed_hz", "cpu_model",
                      "cpus", "cpu_method", "cpu_excludes", "instrument",
                      transport->ops->instrument ? transport->ops->instrument(transport, scenario)
                                                 : instrument_of_host(scenario));
        results->items[i] = (struct scenario_runs){
            scenario, environment, xcalloc(scenario->case_count, sizeof(struct case_runs))};
    }
    return results;
}

static void measured_run_clear(struct measured_run *measured)
{
    json_decref(measured->run);
    free(measured->blocks.blocks);
}

void results_free(struct results *results)
{
    for (struct scenario_runs *one = results->items; one < results->items + results->count; one++) {
        for (size_t i = 0; i < one->scenario->case_count; i++) {
            for (size_t repeat = 0; repeat < one->cases[i].count; repeat++)
                measured_run_clear(&one->cases[i].items[repeat]);
            free(one->cases[i].items);
        }
        free(one->cases);
        json_decref(one->environment);
    }
    free(results->items);
    free(results);
}

static struct scenario_runs *runs_of(struct results *results, size_t kernel, size_t scenario)
{
    return &results->items[kernel * results->scenario_count + scenario];
}

json_t *results_environment(struct results *results, const struct job *job)
{
    return runs_of(results, job->left_kernel, job->scenario)->environment;
}

static json_t *named_run(struct measured_run *measured)
{
    if (measured->symbols && !json_object_get(measured->run, "profile"))
        json_object_set_new(measured->run, "profile",
                            profile_by_function(&measured->blocks, measured->symbols));
    return measured->run;
}

void results_add(struct results *results, const struct job *job, struct measured_run measured)
{
    struct case_runs *runs =
        &runs_of(results, job->left_kernel, job->scenario)->cases[job->case_index];
    if (job->repeat >= runs->count)
        runs->items = xreallocarray(runs->items, job->repeat + 1, sizeof *runs->items);
    while (job->repeat >= runs->count)
        runs->items[runs->count++] = (struct measured_run){0};
    struct measured_run *place = &runs->items[job->repeat];
    if (!place->run) {
        *place = measured;
        return;
    }
    if (!json_equal(named_run(place), named_run(&measured))) {
        if (!json_object_get(place->run, "notes"))
            json_object_set_new(place->run, "notes", json_array());
        json_append_textf(json_object_get(place->run, "notes"),
                          "Runs do not repeat exactly under this QEMU, which does not export "
                          "icount_update: the same seed gave another result the second time. "
                          "Judge by several runs, or use a QEMU built with --enable-modules.");
    }
    measured_run_clear(&measured);
}

json_t *results_report(struct results *results, size_t kernel, const struct error *cut_short,
                       enum status *status, struct error *why)
{
    const struct scenario_runs *one = runs_of(results, kernel, 0);
    json_auto_t *owner = json_array();
    AUTO_FREE json_t **runs = xcalloc(one->scenario->case_count, sizeof(json_t *));
    for (size_t i = 0; i < one->scenario->case_count; i++) {
        json_array_append_new(owner, runs[i] = json_array());
        for (size_t repeat = 0; repeat < one->cases[i].count; repeat++)
            json_array_append(runs[i], named_run(&one->cases[i].items[repeat]));
    }
    const struct report_parts parts = {one->scenario, one->environment, runs, cut_short};
    return summarize_report(&parts, status, why);
}
