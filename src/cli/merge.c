#include "analyze/merge.h"

#include "cli/baseline.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "model/load.h"

struct merge_options {
    struct output_options outputs;
    struct judge_options judge;
    const char *baseline;
};

#define AT(field) offsetof(struct merge_options, field)

static const struct option_row own_rows[] = {
    {"baseline", 0, OPTION_TEXT, AT(baseline), "REPORT.json", "compare the whole with this report"},
    {0},
};

static bool merge_files(struct arena *arena, char *const *paths, size_t count, struct merged *out,
                        struct error *err)
{
    struct shard_report *shards = arena_alloc(arena, count, sizeof *shards);
    for (size_t i = 0; i < count; i++) {
        shards[i] = (struct shard_report){paths[i], report_load(arena, paths[i], err)};
        if (!shards[i].report)
            return false;
    }
    return merge_shards(arena, shards, count, out, err);
}

static int run(const void *given, char *const *operands, struct error *err)
{
    const struct merge_options *options = given;
    const size_t count = operand_count(operands);
    AUTO_FREE const char **inputs = xcalloc(count + 2, sizeof *inputs);
    for (size_t i = 0; i <= count; i++)
        inputs[i] = operands[i] ?: options->baseline;

    AUTO(arena) *arena = arena_new();
    struct baseline baseline;
    struct merged merged;
    if (!baseline_open(arena, &baseline, options->baseline, &options->judge, err) ||
        !merge_files(arena, operands, count, &merged, err))
        return err->status;
    __attribute__((unused)) AUTO(scenario_list) *scenarios = merged.scenarios;
    struct error mismatch = {0};
    baseline_judge(arena, &baseline, merged.report, &merged.status, &mismatch);
    AUTO(outputs) *outputs = outputs_open(&options->outputs, NULL, inputs, err);
    if (!outputs ||
        !outputs_write(outputs, &(struct document){DOCUMENT_REPORT, {merged.report}}, err))
        return err->status;
    if (mismatch.status != STATUS_OK)
        *err = mismatch;
    else if (merged.status == STATUS_UNSUPPORTED)
        *err = merged.unjudged;
    return (int)(err->status ?: merged.status);
}

const struct command command_merge = {
    .name = "merge",
    .summary = "join the reports of `run --shard`, and check the expectations over all of them",
    .usage = "merge SHARD.json... [OPTION]...",
    .examples = "tcpbench merge shard-*.json -o report.json --junit report.xml",
    .groups = {{own_rows, 0}, {judge_option_rows, AT(judge)}, {output_option_rows, AT(outputs)}},
    .options_size = sizeof(struct merge_options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
