#include "cli/baseline.h"
#include "cli/captures.h"
#include "cli/measuring.h"
#include "cli/options.h"
#include "cli/remote.h"

#include <stdio.h>
#include <string.h>

struct run_options {
    struct measure_options measure;
    struct remote_flags remote;
    struct output_options outputs;
    struct judge_options judge;
    const char *baseline;
    bool capture;
    const char *shard;
};

#define AT(field) offsetof(struct run_options, field)

static const struct option_row own_rows[] = {
    {"baseline", 0, OPTION_TEXT, AT(baseline), "REPORT.json",
     "compare with this report, and by default run as often as it did"},
    {"capture", 0, OPTION_FLAG, AT(capture), NULL,
     "save each case's packet headers as a pcap file beside the report"},
    {"shard", 0, OPTION_TEXT, AT(shard), "I/N",
     "run only every Nth case, from the Ith, for `merge` to join"},
    {0},
};

static bool parse_shard(const char *text, struct plan_options *plan, struct error *err)
{
    if (!text)
        return true;
    const char *slash = strchr(text, '/');
    if (!slash)
        return fail(err, STATUS_USAGE, "--shard: \"%s\" is not I/N, as in 1/4", text);
    AUTO_FREE char *index = xasprintf("%.*s", (int)(slash - text), text);
    if (!option_number("shard", slash + 1, 1, 100000, &plan->shard_count, err) ||
        !option_number("shard", index, 1, plan->shard_count, &plan->shard_index, err))
        return false;
    const size_t cases = scenario_list_case_count(plan->scenarios);
    return plan->shard_count <= cases ||
           fail(err, STATUS_USAGE, "--shard: %s has only %zu cases to share out",
                plan->scenarios->count > 1 ? "this command" : plan->scenarios->items[0]->origin,
                cases);
}

static int measure(struct runner *runner, const struct baseline *baseline, struct outputs *outputs,
                   struct captures *captures, struct error *err)
{
    if (!measuring_begin(runner, err))
        return err->status;
    runner->context = captures;
    runner->on_capture = captures ? captures_take : NULL;
    struct error failure = {0};
    const bool complete = runner_run_round(runner, &failure);
    const int signal_number = measuring_end(runner);

    enum status status;
    struct error unjudged;
    struct arena *arena = runner->results.arena;
    struct report *report =
        results_report(arena, &runner->results, 0, complete ? NULL : &failure, &status, &unjudged);
    if (captures)
        captures_name_in(captures, report);
    const struct plan_options *plan = &runner->plan->options;
    report->shard = (struct shard){(int64_t)plan->shard_index, (int64_t)plan->shard_count};

    /* A baseline that does not fit is no reason to lose what was measured. */
    struct error mismatch = {0};
    if (complete)
        baseline_judge(arena, baseline, report, &status, &mismatch);
    if (!measuring_write(outputs, &(struct document){DOCUMENT_REPORT, .report = report}, &failure,
                         err))
        return err->status;
    if (!complete && signal_number)
        return 128 + signal_number;
    if (mismatch.status != STATUS_OK)
        *err = mismatch;
    else if (!complete || status == STATUS_UNSUPPORTED)
        *err = complete ? unjudged : failure;
    return (int)(err->status ?: status);
}

/* As often as the baseline, so that each of its runs can be paired. */
static void repeat_as_baseline(struct scenario_list *scenarios, const struct baseline *baseline)
{
    const bool by_name = scenarios->count > 1 || report_scenario_count(baseline->report) > 1;
    for (size_t i = 0; i < scenarios->count; i++) {
        struct scenario *scenario = scenarios->items[i];
        const uint32_t runs = baseline_runs(baseline, by_name ? scenario->name : NULL);
        if (runs > scenario->repeat)
            scenario_set_repeat(scenario, runs);
    }
}

static int run(const void *given, char *const *operands, struct error *err)
{
    const struct run_options *options = given;
    const struct measure_options *how = &options->measure;
    if (how->kernels.count > 1) {
        error_set(err, STATUS_USAGE, "run takes one --kernel; `tcpbench compare` takes two");
        return err->status;
    }
    AUTO(arena) *arena = arena_new();
    struct baseline baseline;
    if (!baseline_open(arena, &baseline, options->baseline, &options->judge, err))
        return err->status;
    AUTO(scenario_list) *scenarios =
        measuring_load((const char *const *)operands, operand_count(operands), how, err);
    struct plan_options plan = {scenarios};
    if (!scenarios || !parse_shard(options->shard, &plan, err))
        return err->status;
    if (baseline.report && !how->repeat)
        repeat_as_baseline(scenarios, &baseline);
    struct transport *transport =
        options_first_given(remote_option_rows, &options->remote)
            ? remote_transport(scenarios, &options->remote, how, options->capture, err)
            : measuring_transport(scenarios, how, err);
    AUTO(runner) *runner = measuring_runner(transport, plan, how, err);
    if (!runner)
        return err->status;

    AUTO_FREE char *fallback = measuring_default_path(scenarios, "");
    AUTO(outputs) *outputs =
        measuring_open_outputs(&options->outputs, fallback, operands, how, options->baseline, err);
    if (!outputs)
        return err->status;
    const char *json = options->outputs.json;
    const bool named = json && strcmp(json, "-") != 0 && strncmp(json, "/dev/", 5) != 0;
    AUTO(captures) *captures = NULL;
    if (options->capture &&
        !(captures = captures_open(scenarios, named ? json : fallback, !named, outputs, err)))
        return err->status;
    return measure(runner, &baseline, outputs, captures, err);
}

const struct command command_run = {
    .name = "run",
    .summary = "measure scenarios, say what limits them, and check their expectations",
    .usage = "run SCENARIO... [OPTION]...",
    .examples = "tcpbench run satellite\n"
                "tcpbench run satellite --set flows.0.cc=bbr --html satellite.html\n"
                "tcpbench run split-write idle-restart -o both.json\n"
                "tcpbench run split-write --remote user@host\n"
                "tcpbench run sbappend --kernel ./linux --cpu-speed 250MHz -o sbappend.json",
    .groups = {{measure_option_rows, AT(measure)},
               {own_rows, 0},
               {remote_option_rows, AT(remote)},
               {judge_option_rows, AT(judge)},
               {output_option_rows, AT(outputs)}},
    .options_size = sizeof(struct run_options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
