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

static bool run(struct invocation *call, struct error *err)
{
    const struct check_options *options = call->options;
    const struct scenario_source source = {call->operands[0], options->sets.items,
                                           options->sets.count, vocabulary_new(call->arena)};
    const struct scenario *scenario = scenario_load(call->arena, &source, err);
    if (!scenario)
        return false;

    LIST_EACH (note, &scenario->notes) {
        AUTO_FREE char *plain = plain_text(*note);
        fprintf(stderr, "tcpbench: note: %s\n", plain);
    }
    if (!options->cases)
        render_json_value(stdout, scenario->effective);
    for (size_t i = 0; options->cases && i < scenario->case_count; i++) {
        AUTO_FREE char *name = plain_text(scenario->cases[i].name);
        puts(name);
    }
    return true;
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
