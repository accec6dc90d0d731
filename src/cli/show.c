#include "cli/outputs.h"

#include "model/load.h"

/* Showing succeeds whatever the verdict was: that belongs to the command that measured. */
static int run(const void *options, char *const *operands, struct error *err)
{
    AUTO(arena) *arena = arena_new();
    struct document document;
    if (!document_load(arena, operands[0], &document, err))
        return err->status;
    AUTO(outputs) *outputs = outputs_open(options, NULL, (const char *const *)operands, err);
    if (!outputs || !outputs_write(outputs, &document, err))
        return err->status;
    return STATUS_OK;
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
