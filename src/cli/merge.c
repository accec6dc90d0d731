#include "analyze/merge.h"

#include "cli/judging.h"
#include "cli/outputs.h"

struct merge_options {
    struct output_options outputs;
    struct judge_options judge;
};

#define AT(field) offsetof(struct merge_options, field)

static const struct option_row own_rows[] = {
    {"baseline", 0, OPTION_TEXT, AT(judge.baseline), "REPORT.json",
     "compare the whole with this report", .input = true},
    {0},
};

static bool merge_files(struct arena *arena, const char *const *paths, size_t count,
                        struct merged *out, struct error *err)
{
    struct shard_report *shards = arena_alloc(arena, count, sizeof *shards);
    for (size_t i = 0; i < count; i++) {
        shards[i] = (struct shard_report){paths[i], report_load(arena, paths[i], err)};
        if (!shards[i].report)
            return false;
    }
    return merge_shards(arena, shards, count, out, err);
}

static bool run(struct invocation *call, struct error *err)
{
    const struct merge_options *options = call->options;
    struct baseline baseline;
    struct merged merged;
    if (!baseline_open(call->arena, &baseline, &options->judge, err) ||
        !merge_files(call->arena, call->operands, call->operand_count, &merged, err))
        return false;
    const bool judged =
        baseline_judge(call->arena, &baseline, merged.report, &merged.status, &merged.unjudged) &&
        merged.status != STATUS_UNSUPPORTED;
    call->exit_code = merged.status;
    AUTO(outputs) *outputs = outputs_open(call, &options->outputs, NULL, err);
    return outputs &&
           outputs_write(outputs, &(struct document){DOCUMENT_REPORT, {merged.report}}, err) &&
           (judged || fail(err, merged.unjudged.status, "%s", merged.unjudged.text));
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
