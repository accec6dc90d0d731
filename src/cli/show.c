#include "cli/outputs.h"

/* Showing succeeds whatever the verdict was: that belongs to the command that measured. */
static bool run(struct invocation *call, struct error *err)
{
    struct document document;
    if (!document_load(call->arena, call->operands[0], &document, err))
        return false;
    AUTO(outputs) *outputs = outputs_open(call, call->options, NULL, err);
    return outputs && outputs_write(outputs, &document, err);
}

const struct command command_show = {
    .name = "show",
    .summary = "render a stored report, comparison or analysis again",
    .usage = "show FILE [OPTION]...",
    .examples = "tcpbench show report.json\n"
                "tcpbench show report.json --html report.html\n"
                "tcpbench show comparison.json --tested -",
    .groups = {{output_option_rows, 0}},
    .options_size = sizeof(struct output_options),
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
