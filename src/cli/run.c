#include "base/json.h"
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

struct shard_choice {
    unsigned long index, count; /* from 1 */
};

static bool parse_shard(const char *text, const struct scenario *scenario, struct shard_choice *out,
                        struct error *err)
{
    *out = (struct shard_choice){1, 1};
    if (!text)
        return true;
    const char *slash = strchr(text, '/');
    if (!slash)
        return fail(err, STATUS_USAGE, "--shard: \"%s\" is not I/N, as in 1/4", text);
    AUTO_FREE char *index = xasprintf("%.*s", (int)(slash - text), text);
    if (!option_number("shard", slash + 1, 1, 100000, &out->count, err) ||
        !option_number("shard", index, 1, out->count, &out->index, err))
        return false;
    if (out->count > scenario->case_count)
        return fail(err, STATUS_USAGE, "--shard: %s has only %zu cases to share out",
                    scenario->origin, scenario->case_count);
    return true;
}

/*
 * On the counted clock each run has a guest of its own, so that its result does not depend on what
 * ran before it, and --jobs and --shard change no figure.
 */
static bool run_jobs(struct session *session, const struct runner *runner,
                     struct shard_choice shard, struct error *err)
{
    const struct scenario *scenario = session->scenario;
    AUTO_FREE struct job *jobs = xcalloc(scenario->case_count * scenario->repeat, sizeof *jobs);
    size_t count = 0;
    /* Cases take turns, so that the machine's drift shows in the scatter of each. */
    for (uint32_t repeat = 0; repeat < scenario->repeat; repeat++)
        for (size_t i = shard.index - 1; i < scenario->case_count; i += shard.count)
            jobs[count++] = (struct job){i, repeat};
    if (!session->transport->counted_clock)
        return runner_run(runner, &(struct batch){session, jobs, count}, 1, err);

    AUTO_FREE struct batch *batches = xcalloc(count, sizeof *batches);
    for (size_t i = 0; i < count; i++)
        batches[i] = (struct batch){session, &jobs[i], 1};
    return runner_run(runner, batches, count, err);
}

static bool measure(struct session *session, const struct run_options *options,
                    const struct baseline *baseline, struct outputs *outputs,
                    struct captures *captures, struct shard_choice shard, int *exit_code,
                    struct error *err)
{
    struct runner runner;
    if (!measuring_runner(session, &options->measure, &runner, err))
        return false;
    session->capture = captures != NULL;
    runner.context = captures;
    runner.on_capture = captures_take;
    struct error failure = {0};
    const bool complete = run_jobs(session, &runner, shard, &failure);
    const int signal_number = measuring_end(&runner);

    enum status status;
    struct error unjudged;
    json_auto_t *report = session_report(session, complete ? NULL : &failure, &status, &unjudged);
    if (captures)
        captures_name_in(captures, report);
    if (options->shard)
        json_object_set_new(report, "shard",
                            json_pack("{sI sI}", "index", (json_int_t)shard.index, "count",
                                      (json_int_t)shard.count));

    /* A baseline that does not fit is no reason to lose what was measured. */
    struct error mismatch = {0};
    if (complete)
        baseline_judge(baseline, report, &status, &mismatch);
    if (!measuring_write(outputs, report, &failure, err))
        return false;
    *exit_code = status;
    if (!complete && signal_number)
        *exit_code = 128 + signal_number;
    else if (mismatch.status != STATUS_OK)
        *err = mismatch;
    else if (!complete || status == STATUS_UNSUPPORTED)
        *err = complete ? unjudged : failure;
    return err->status == STATUS_OK;
}

static struct scenario *load(const char *name, const struct measure_options *options,
                             const struct baseline *baseline, struct error *err)
{
    AUTO(scenario) *scenario = measuring_load(name, options, err);
    if (!scenario || options->repeat || scenario->repeat >= baseline_runs(baseline))
        return TAKE(scenario);
    scenario->repeat = baseline_runs(baseline);
    json_put_figure(scenario->effective, "repeat", scenario->repeat);
    return TAKE(scenario);
}

static int run(const void *given, char *const *operands, struct error *err)
{
    const struct run_options *options = given;
    const struct text_list *kernels = &options->measure.kernels;
    if (kernels->count > 1) {
        error_set(err, STATUS_USAGE, "run takes one --kernel; `tcpbench compare` takes two");
        return err->status;
    }
    __attribute__((cleanup(baseline_clear))) struct baseline baseline;
    if (!baseline_open(&baseline, options->baseline, &options->judge, err))
        return err->status;
    struct shard_choice shard;
    AUTO(scenario) *scenario = load(operands[0], &options->measure, &baseline, err);
    if (!scenario || !parse_shard(options->shard, scenario, &shard, err))
        return err->status;
    AUTO(session) *session =
        options_first_given(remote_option_rows, &options->remote)
            ? remote_session(scenario, &options->remote, &options->measure, options->capture, err)
            : measuring_session(scenario, &options->measure, kernels->items[0], err);
    if (!session)
        return err->status;

    AUTO_FREE char *fallback = measuring_default_path(scenario, "");
    const char *const inputs[] = {operands[0], options->baseline ?: operands[0], kernels->items[0],
                                  NULL};
    AUTO(outputs) *outputs = outputs_open(&options->outputs, fallback, inputs, err);
    if (!outputs)
        return err->status;
    const char *json = options->outputs.json;
    const bool named = json && strcmp(json, "-") != 0 && strncmp(json, "/dev/", 5) != 0;
    AUTO(captures) *captures = NULL;
    if (options->capture &&
        !(captures = captures_open(scenario, named ? json : fallback, !named, outputs, err)))
        return err->status;

    int exit_code = 0;
    return measure(session, options, &baseline, outputs, captures, shard, &exit_code, err)
               ? exit_code
               : (int)err->status;
}

const struct command command_run = {
    .name = "run",
    .summary = "measure a scenario, say what limits it, and check its expectations",
    .usage = "run SCENARIO [OPTION]...",
    .examples = "tcpbench run satellite\n"
                "tcpbench run satellite --set flows.0.cc=bbr --html satellite.html\n"
                "tcpbench run split-write --remote user@host\n"
                "tcpbench run sbappend --kernel ./linux --cpu-speed 250MHz -o sbappend.json",
    .groups = {{measure_option_rows, AT(measure)},
               {own_rows, 0},
               {remote_option_rows, AT(remote)},
               {judge_option_rows, AT(judge)},
               {output_option_rows, AT(outputs)}},
    .options_size = sizeof(struct run_options),
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
