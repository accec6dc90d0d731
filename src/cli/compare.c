#include "cli/judging.h"
#include "cli/measuring.h"
#include "run/rounds.h"

/* With fewer runs Student's t is so wide that a round is wasted. */
#define LEAST_FIRST_RUNS 4
#define ROUNDS 3

struct compare_command_options {
    struct judge_options judge;
    struct text_list variants;
    struct measure_options measure;
    struct output_options outputs;
};

#define AT(field) offsetof(struct compare_command_options, field)

static const struct option_row own_rows[] = {
    {"variant", 0, OPTION_LIST, AT(variants), "NAME", "give it twice: before, then after"},
    {0},
};

static bool check_form(const struct invocation *call, struct error *err)
{
    const struct compare_command_options *options = call->options;
    const size_t kernels = options->measure.kernels.count;
    const size_t variants = options->variants.count;
    if (kernels && (kernels != 2 || variants))
        return fail(err, STATUS_USAGE,
                    "to compare kernels, give scenarios, --kernel BEFORE --kernel AFTER and no "
                    "--variant");
    if (kernels)
        return true;
    const char *stray = options_first_given(measure_option_rows, &options->measure);
    if (stray)
        return fail(err, STATUS_USAGE,
                    "--%s is for measuring two kernels; stored reports are compared as they are",
                    stray);
    if (call->operand_count > 2)
        return fail(err, STATUS_USAGE,
                    "%s is one too many: give two reports, or for scenarios --kernel twice",
                    call->operands[2]);
    if (variants != 0 && variants != 2)
        return fail(err, STATUS_USAGE, "give --variant twice: before, then after");
    return variants || call->operands[1] ||
           fail(err, STATUS_USAGE,
                "nothing to compare %s with: add a second report, --variant twice, or for a "
                "scenario --kernel twice",
                call->operands[0]);
}

static bool compare_stored(struct invocation *call, const struct compare_options *criteria,
                           struct error *err)
{
    const struct compare_command_options *options = call->options;
    const char *const *paths = call->operands;
    const char *const *variants = options->variants.items ?: (const char *[]){NULL, NULL};
    const struct report *first = report_load(call->arena, paths[0], err);
    const struct report *second =
        first && paths[1] ? report_load(call->arena, paths[1], err) : first;
    AUTO(outputs) *outputs = second ? outputs_open(call, &options->outputs, NULL, err) : NULL;
    if (!outputs)
        return false;
    const struct compare_side before = {first, paths[1] ? paths[0] : variants[0], variants[0]};
    const struct compare_side after = {second, paths[1] ?: variants[1], variants[1]};
    struct comparison *comparison = compare_reports(call->arena, &before, &after, criteria, err);
    if (!comparison)
        return false;
    call->exit_code = compare_status(comparison);
    const struct document document = {DOCUMENT_COMPARISON, .comparison = comparison};
    return outputs_write(outputs, &document, err);
}

static bool compare_kernels(struct invocation *call, struct compare_options criteria,
                            struct error *err)
{
    const struct compare_command_options *options = call->options;
    const struct measure_options *how = &options->measure;
    const struct scenario_list *scenarios =
        measuring_load(call->arena, call->operands, call->operand_count, how, err);
    AUTO(runner) *runner =
        scenarios ? measuring_runner((struct plan_options){scenarios}, how, err) : NULL;
    if (!runner)
        return false;
    struct plan_case *cases = runner->plan->cases;
    for (size_t i = 0; i < runner->plan->case_count && !how->repeat; i++)
        cases[i].runs_wanted = MAX(cases[i].runs_wanted, LEAST_FIRST_RUNS);
    criteria.rounds = how->repeat ? 1 : ROUNDS;

    const char *fallback = measuring_default_path(call->arena, scenarios, "-comparison");
    AUTO(outputs) *outputs = outputs_open(call, &options->outputs, fallback, err);
    if (!outputs || !measuring_begin(runner, err))
        return false;
    struct error failure = {0};
    struct comparison *comparison = rounds_compare(runner, how->kernels.items, criteria, &failure);
    if (comparison)
        call->exit_code = compare_status(comparison);
    const struct document document = {DOCUMENT_COMPARISON, .comparison = comparison};
    return measuring_finish(call, runner, outputs, &document, &failure, err);
}

static bool run(struct invocation *call, struct error *err)
{
    const struct compare_command_options *options = call->options;
    struct compare_options criteria;
    if (!check_form(call, err) || !judging_options(&options->judge, &criteria, err))
        return false;
    return options->measure.kernels.count ? compare_kernels(call, criteria, err)
                                          : compare_stored(call, &criteria, err);
}

const struct command command_compare = {
    .name = "compare",
    .summary = "say whether two kernels, reports or variants differ, and where",
    .usage = "compare BEFORE.json AFTER.json [OPTION]...\n"
             "compare REPORT.json --variant BEFORE --variant AFTER [OPTION]...\n"
             "compare SCENARIO... --kernel BEFORE --kernel AFTER [OPTION]...",
    .examples = "tcpbench compare monday.json tuesday.json --threshold 1%\n"
                "tcpbench compare report.json --variant healthy --variant late-receiver\n"
                "tcpbench compare cpu-cost --kernel old/bzImage --kernel ./linux --tested -",
    .groups = {{own_rows, 0},
               {judge_option_rows, AT(judge)},
               {measure_option_rows, AT(measure)},
               {output_option_rows, AT(outputs)}},
    .options_size = sizeof(struct compare_command_options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
