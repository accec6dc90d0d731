/* `run --tune`: each case is run again, alone, with its remedies. */
#include "cli/measuring.h"

#include "analyze/published.h"
#include "analyze/tune.h"
#include "base/json.h"

#define COUNTED_NOISE 0.02
#define REAL_NOISE 0.05

struct tuned_case {
    const struct measure_options *options;
    const struct scenario *scenario;
    const struct scenario_case *one;
};

static struct scenario_list *load_with(struct arena *arena, const struct tuned_case *tuned,
                                       const json_t *remedy, struct error *err)
{
    json_auto_t *document = json_deep_copy(tuned->one->document);
    json_object_set_new(document, "name", json_string("tuned"));
    json_object_set_new(document, "seed", json_integer((json_int_t)tuned->scenario->seed));
    json_object_set_new(document, "repeat", json_integer(tuned->scenario->repeat));
    struct texts sets = {0};
    JSON_EACH (key, value, remedy) {
        AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY);
        texts_addf(arena, &sets, "%s=%s", key, text);
    }
    AUTO_FREE char *text = json_dumps(document, JSON_COMPACT);
    const struct scenario_source source = {tuned->one->name, sets.items, sets.count,
                                           vocabulary_new(arena)};
    struct scenario_list *list = arena_alloc(arena, 1, sizeof *list);
    return scenario_list_add(arena, list, scenario_parse(arena, text, ".", &source, err), err)
               ? list
               : NULL;
}

static const struct report_case *measure_again(void *context, struct arena *arena,
                                               const json_t *remedy, struct error *err)
{
    const struct tuned_case *tuned = context;
    AUTO(arena) *scratch = arena_new();
    const struct plan_options plan = {load_with(scratch, tuned, remedy, err)};
    AUTO(runner) *runner = plan.scenarios ? measuring_runner(plan, tuned->options, err) : NULL;
    if (!runner || !measuring_begin(runner, err))
        return NULL;
    const bool complete = runner_run_round(runner, err);
    close_at(&runner->interrupt_fd);
    if (!complete)
        return NULL;
    enum status status;
    const struct report *report =
        results_report(scratch, &runner->results, 0, NULL, &status, &(struct error){0});
    struct report_case brief = report->cases.items[0];
    brief.runs.count = brief.flows.count = 0;
    json_auto_t *copy = ENCODE(report_case, &brief);
    return DECODE(arena, report_case, copy, err);
}

void tuning_add(struct arena *arena, const struct runner *runner,
                const struct measure_options *options, struct report *report)
{
    const struct plan *plan = runner->plan;
    const double noise = runner->transport->counted_clock ? COUNTED_NOISE : REAL_NOISE;
    for (size_t i = 0; i < report->cases.count && !measuring_was_interrupted(); i++) {
        struct report_case *one = &report->cases.items[i];
        const struct scenario *scenario = plan->options.scenarios->items[plan->cases[i].scenario];
        struct tuned_case tuned = {options, scenario, &scenario->cases[plan->cases[i].case_index]};
        if (one->valid && one->diagnosis)
            one->tuning = tune_case(arena, one, noise, measure_again, &tuned);
    }
}
