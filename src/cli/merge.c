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

static bool merge_reports(struct invocation *call, const struct document *documents,
                          struct error *err)
{
    const struct merge_options *options = call->options;
    struct shard_report *shards = arena_alloc(call->arena, call->operand_count, sizeof *shards);
    for (size_t i = 0; i < call->operand_count; i++)
        shards[i] = (struct shard_report){call->operands[i], documents[i].report};
    struct baseline baseline;
    struct merged merged;
    if (!baseline_open(call->arena, &baseline, &options->judge, err) ||
        !merge_shards(call->arena, shards, call->operand_count, &merged, err))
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

static bool merge_comparisons(struct invocation *call, const struct document *documents,
                              struct error *err)
{
    const struct merge_options *options = call->options;
    const struct judge_options *judge = &options->judge;
    if (judge->baseline || judge->threshold || judge->metrics.count || judge->allow_mismatch)
        return fail(err, STATUS_USAGE,
                    "these shards are comparisons, judged already; give --threshold and the like "
                    "to `compare --shard`");
    struct shard_comparison *shards = arena_alloc(call->arena, call->operand_count, sizeof *shards);
    for (size_t i = 0; i < call->operand_count; i++)
        shards[i] = (struct shard_comparison){call->operands[i], documents[i].comparison};
    struct comparison *whole = compare_merge(call->arena, shards, call->operand_count, err);
    AUTO(outputs) *outputs = whole ? outputs_open(call, &options->outputs, NULL, err) : NULL;
    if (!outputs)
        return false;
    call->exit_code = compare_status(whole);
    return outputs_write(outputs, &(struct document){DOCUMENT_COMPARISON, .comparison = whole},
                         err);
}

static bool run(struct invocation *call, struct error *err)
{
    struct document *documents = arena_alloc(call->arena, call->operand_count, sizeof *documents);
    for (size_t i = 0; i < call->operand_count; i++) {
        if (!document_load(call->arena, call->operands[i], &documents[i], err))
            return false;
        if (documents[i].kind == DOCUMENT_ANALYSIS || documents[i].kind != documents->kind)
            return fail(err, STATUS_USAGE, "%s: is not a %s", call->operands[i],
                        documents->kind == DOCUMENT_COMPARISON ? "comparison, as the first shard is"
                                                               : "report");
    }
    return documents->kind == DOCUMENT_REPORT ? merge_reports(call, documents, err)
                                              : merge_comparisons(call, documents, err);
}

const struct command command_merge = {
    .name = "merge",
    .summary = "join the shards of `run --shard` or `compare --shard`, and judge the whole",
    .usage = "merge SHARD.json... [OPTION]...",
    .examples = "tcpbench merge shard-*.json -o report.json --junit report.xml",
    .groups = {{own_rows, 0}, {judge_option_rows, AT(judge)}, {output_option_rows, AT(outputs)}},
    .options_size = sizeof(struct merge_options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
