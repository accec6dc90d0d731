#include "analyze/published.h"
#include "cli/cli.h"
#include "render/plain.h"
#include "render/render.h"

struct check_options {
    struct text_list sets;
    bool cases;
};

static const struct option_row rows[] = {
    {"set", 0, OPTION_LIST, offsetof(struct check_options, sets), "KEY=VALUE",
     "change a key of the scenario; `tcpbench list keys` names them"},
    {"cases", 0, OPTION_FLAG, offsetof(struct check_options, cases), NULL,
     "print the names of its cases instead"},
    {0},
};

static int run(const void *untyped, char *const *operands, struct error *err)
{
    const struct check_options *options = untyped;
    AUTO(arena) *arena = arena_new();
    struct scenario_source source = {operands[0], options->sets.items, options->sets.count,
                                     vocabulary_new(arena)};
    AUTO(scenario) *scenario = scenario_load(&source, err);
    if (!scenario)
        return err->status;

    for (size_t i = 0; i < json_array_size(scenario->notes); i++) {
        AUTO_FREE char *note = plain_text(json_string_value(json_array_get(scenario->notes, i)));
        fprintf(stderr, "tcpbench: note: %s\n", note);
    }
    if (!options->cases)
        render_json_value(stdout, scenario->effective);
    for (size_t i = 0; options->cases && i < scenario->case_count; i++) {
        AUTO_FREE char *name = plain_text(scenario->cases[i].name);
        puts(name);
    }
    return STATUS_OK;
}

const struct command command_check = {
    .name = "check",
    .summary = "validate a scenario, and print it with its defaults filled in",
    .usage = "check SCENARIO [OPTION]...",
    .examples = "tcpbench check satellite >mine.json\n"
                "tcpbench check mine.json --set flows.0.cc=bbr\n"
                "tcpbench check window-stall --cases",
    .groups = {{rows, 0}},
    .options_size = sizeof(struct check_options),
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
