#include "cli/judging.h"
#include "cli/measuring.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "model/load.h"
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

static bool check_form(const struct compare_command_options *options, char *const *operands,
                       struct error *err)
{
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
    if (operand_count(operands) > 2)
        return fail(err, STATUS_USAGE,
                    "%s is one too many: give two reports, or for scenarios --kernel twice",
                    operands[2]);
    if (variants != 0 && variants != 2)
        return fail(err, STATUS_USAGE, "give --variant twice: before, then after");
    return variants || operands[1] ||
           fail(err, STATUS_USAGE,
                "nothing to compare %s with: add a second report, --variant twice, or for a "
                "scenario --kernel twice",
                operands[0]);
}

static int compare_stored(const struct compare_command_options *options,
                          const struct compare_options *criteria, char *const *paths,
                          struct error *err)
{
    AUTO(arena) *arena = arena_new();
    const struct report *first = report_load(arena, paths[0], err);
    const struct report *second = first && paths[1] ? report_load(arena, paths[1], err) : first;
    AUTO(outputs) *outputs =
        second ? outputs_open(&options->outputs, NULL, (const char *const *)paths, err) : NULL;
    if (!outputs)
        return err->status;
    const char *const *variants = options->variants.items;
    const struct compare_side before = {first, paths[1] ? paths[0] : variants[0], variants[0]};
    const struct compare_side after = {second, paths[1] ?: variants[1], variants[1]};
    struct comparison *comparison = compare_reports(arena, &before, &after, criteria, err);
    const struct document document = {DOCUMENT_COMPARISON, .comparison = comparison};
    if (!comparison || !outputs_write(outputs, &document, err))
        return err->status;
    return compare_status(comparison);
}

static int measure(struct runner *runner, const char *const *kernels,
                   struct compare_options criteria, struct outputs *outputs, struct error *err)
{
    if (!measuring_begin(runner, err))
        return err->status;
    struct error failure = {0};
    struct comparison *comparison = rounds_compare(runner, kernels, criteria, &failure);
    const int signal_number = measuring_end(runner);
    const struct document document = {DOCUMENT_COMPARISON, .comparison = comparison};
    if (comparison && !measuring_write(outputs, &document, &failure, err))
        return err->status;
    if (failure.status == STATUS_OK)
        return compare_status(comparison);
    if (signal_number)
        return 128 + signal_number;
    *err = failure;
    return err->status;
}

static int compare_kernels(const struct compare_command_options *options,
                           struct compare_options criteria, char *const *names, struct error *err)
{
    const struct measure_options *how = &options->measure;
    AUTO(scenario_list) *scenarios =
        measuring_load((const char *const *)names, operand_count(names), how, err);
    struct transport *transport = scenarios ? measuring_transport(scenarios, how, err) : NULL;
    AUTO(runner) *runner = measuring_runner(transport, (struct plan_options){scenarios}, how, err);
    if (!runner)
        return err->status;
    struct plan_case *cases = runner->plan->cases;
    for (size_t i = 0; i < runner->plan->case_count && !how->repeat; i++)
        cases[i].runs_wanted = MAX(cases[i].runs_wanted, LEAST_FIRST_RUNS);
    criteria.rounds = how->repeat ? 1 : ROUNDS;

    AUTO_FREE char *fallback = measuring_default_path(scenarios, "-comparison");
    AUTO(outputs) *outputs =
        measuring_open_outputs(&options->outputs, fallback, names, how, NULL, err);
    return outputs ? measure(runner, how->kernels.items, criteria, outputs, err) : (int)err->status;
}

static int run(const void *given, char *const *operands, struct error *err)
{
    const struct compare_command_options *options = given;
    struct compare_options criteria;
    if (!check_form(options, operands, err) || !judging_options(&options->judge, &criteria, err))
        return err->status;
    return options->measure.kernels.count ? compare_kernels(options, criteria, operands, err)
                                          : compare_stored(options, &criteria, operands, err);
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
