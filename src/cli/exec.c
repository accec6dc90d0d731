#include "run/exec.h"

#include "analyze/published.h"
#include "cli/measuring.h"
#include "cli/outputs.h"
#include "scenario/scenario.h"
#include "scenario/sysctl.h"

#include <stdlib.h>
#include <string.h>

struct exec_options {
    struct output_options outputs;
    const char *rate, *rtt, *loss, *queue, *cc, *engine, *server;
    struct text_list sets;
};

#define AT(field) offsetof(struct exec_options, field)

static const struct option_row rows[] = {
    {"rate", 0, OPTION_TEXT, AT(rate), "RATE", "of the path, as in 10Mbit; unshaped without it"},
    {"rtt", 0, OPTION_TEXT, AT(rtt), "TIME", "its idle round trip, as in 40ms"},
    {"loss", 0, OPTION_TEXT, AT(loss), "SHARE", "of the packets towards the server, as in 1%"},
    {"queue", 0, OPTION_TEXT, AT(queue), "SIZE", "at its bottleneck, as in 256KiB, 100p or 1bdp"},
    {"cc", 0, OPTION_TEXT, AT(cc), "NAME", "the congestion control of both hosts, as in cubic"},
    {"set", 0, OPTION_LIST, AT(sets), "KEY=VALUE", "any scenario key for the path or the hosts"},
    {"engine", 0, OPTION_TEXT, AT(engine), "auto|netem|relay", "what emulates the path"},
    {"server", 0, OPTION_TEXT, AT(server), "'COMMAND'", "run this on the far host first"},
    {0},
};

/* The rest of a scenario describes traffic, which here is the command's own. */
static bool check_key(const char *set, struct error *err)
{
    static const char *const unused[] = {"flows",   "duration", "warmup",         "timeout",
                                         "repeat",  "variants", "sweep",          "expect",
                                         "figures", "topology", "cpu_accounting", "module_params"};
    const size_t length = strcspn(set, ".=");
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        if (strlen(unused[i]) == length && strncasecmp(set, unused[i], length) == 0)
            return fail(err, STATUS_USAGE,
                        "--set %s: exec has no use for %s; it takes the keys under path, hosts "
                        "and sysctl, and the congestion control as --cc",
                        set, unused[i]);
    return true;
}

static struct scenario *load_path(const struct exec_options *options, struct error *err)
{
    const char *const shorthands[][2] = {
        {"path.rate", options->rate},
        {"path.rtt", options->rtt},
        {"path.loss", options->loss},
        {"path.queue", options->queue},
        {"sysctl." SYSCTL_CONGESTION_CONTROL, options->cc},
    };
    const char *sets[COUNT_OF(shorthands) + COUNT_OF(options->sets.items)];
    size_t count = 0;
    for (size_t i = 0; i < options->sets.count; i++) {
        if (!check_key(options->sets.items[i], err))
            return NULL;
        sets[count++] = options->sets.items[i];
    }
    for (size_t i = 0; i < COUNT_OF(shorthands); i++)
        if (shorthands[i][1])
            sets[count++] = xasprintf("%s=%s", shorthands[i][0], shorthands[i][1]);
    AUTO(arena) *arena = arena_new();
    struct scenario_source source = {NULL, sets, count, vocabulary_new(arena)};
    struct scenario *scenario = scenario_load(&source, err);
    while (count > options->sets.count)
        free((char *)sets[--count]);
    return scenario;
}

static int run(const void *raw, char *const *operands, struct error *err)
{
    const struct exec_options *options = raw;
    const struct output_options *wanted = &options->outputs;
    enum link_engine engine;
    if (!measuring_engine(options->engine, &engine, err))
        return err->status;
    AUTO(scenario) *scenario = load_path(options, err);
    AUTO(outputs) *outputs = scenario ? outputs_open(wanted, NULL, NULL, err) : NULL;
    if (!outputs)
        return err->status;
    const bool lists_all = wanted->all || wanted->json || wanted->csv || wanted->junit;
    struct exec_request request = {
        .command = {(const char *const *)operands, options->server, outputs_leave_stdout(outputs)},
        .max_connections = lists_all ? SIZE_MAX : HELD_CONNECTIONS,
        .plots = wanted->json || wanted->html,
    };
    const struct scenario_list scenarios = {&scenario, 1};
    AUTO(runner) *runner =
        runner_new(transport_local(), &(struct plan_options){&scenarios, .kernel_count = 1});
    runner->engine = engine;
    AUTO(arena) *arena = arena_new();
    int exit_code = 0;
    struct analysis *analysis = exec_run(runner, &request, arena, &exit_code, err);
    if (!analysis)
        return exit_code;
    const struct document document = {DOCUMENT_ANALYSIS, .analysis = analysis};
    return outputs_write(outputs, &document, err) ? exit_code : (int)err->status;
}

const struct command command_exec = {
    .name = "exec",
    .summary = "run any program across an emulated path, and diagnose its connections",
    .usage = "exec [OPTION]... [--server 'COMMAND'] [--] [COMMAND [ARGUMENT]...]",
    .examples = "tcpbench exec --rate 10Mbit --rtt 40ms -- ping -c 3 right\n"
                "tcpbench exec --rtt 40ms --server 'python3 -m http.server' -- curl right:8000\n"
                "tcpbench exec --rate 50Mbit --rtt 600ms --set path.reverse.rate=10Mbit",
    .groups = {{rows, 0}, {output_option_rows, AT(outputs)}},
    .options_size = sizeof(struct exec_options),
    .max_operands = SIZE_MAX,
    .runs_program = true,
    .run = run,
};
