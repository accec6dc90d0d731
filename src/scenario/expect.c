#include "base/suggest.h"
#include "base/units.h"
#include "scenario/load.h"
#include "scenario/selection.h"
#include "scenario/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One entry of `expect`. The errors of the functions that take it start with a key inside it. */
struct expect_entry {
    const struct scenario *scenario;
    const char *const *variants;
    struct expectation_keys keys;
    struct expectation *out;
    struct selection *selection;
    size_t *checks; /* that all entries so far will put into a report */
};

/* Respells `name`, the value of `key`, if there is one. */
static bool respell(json_t *name, const char *key, const char *const *names, struct error *err)
{
    if (!name)
        return true;
    const ptrdiff_t index = suggest_choose(key, json_string_value(name), names, err);
    return index < 0 ? fail_in(err, "%s", key) : json_string_set(name, names[index]) == 0;
}

static bool mark_selected(const struct expect_entry *entry, const struct expectation_keys *selector,
                          bool *marks, struct error *err)
{
    return respell(selector->variant, "variant", entry->variants, err) &&
           selection_mark(entry->selection, json_string_value(selector->variant), selector->where,
                          marks, err);
}

static bool match_references(const struct expect_entry *entry, struct error *err)
{
    const struct scenario *scenario = entry->scenario;
    struct expectation_keys selector;
    key_store(&section_expectation, entry->keys.relative_to, &selector);
    AUTO_FREE bool *selected = xcalloc(scenario->case_count, sizeof *selected);
    if (!mark_selected(entry, &selector, selected, err))
        return fail_in(err, "relative_to");
    const struct nearest *nearest =
        selection_nearest(entry->selection, selected, !selector.variant);

    entry->out->relative_to = xcalloc(scenario->case_count, sizeof *entry->out->relative_to);
    bool any = false;
    for (size_t i = 0; i < scenario->case_count; i++) {
        if (entry->out->matches[i] && nearest[i].ties != 1)
            return fail(err, STATUS_USAGE,
                        "relative_to: selects %u cases to set \"%s\" against, not one",
                        nearest[i].ties, scenario->cases[i].name);
        entry->out->relative_to[i] = nearest[i].index;
        /* A case against itself is 1, whatever was measured. */
        entry->out->matches[i] &= entry->out->relative_to[i] != i;
        any |= entry->out->matches[i];
    }
    return any || fail(err, STATUS_USAGE,
                       "relative_to: sets each case against itself; name another variant or value");
}

static bool match_cases(const struct expect_entry *entry, struct error *err)
{
    const struct scenario *scenario = entry->scenario;
    entry->out->matches = xcalloc(scenario->case_count, sizeof *entry->out->matches);
    if (!mark_selected(entry, &entry->keys, entry->out->matches, err))
        return false;
    if (memchr(entry->out->matches, true, scenario->case_count))
        return !entry->keys.relative_to || match_references(entry, err);
    AUTO_FREE char *text = value_to_text(entry->keys.where);
    return fail(err, STATUS_USAGE,
                "where: %.300s matches no case, so it could never fail; correct it, or run "
                "without expectations by --set expect=null",
                text);
}

static bool match_flow(const struct expect_entry *entry, struct error *err)
{
    const json_t *wanted = entry->keys.flow;
    struct expectation *out = entry->out;
    for (size_t i = 0; wanted && i < entry->scenario->case_count; i++)
        for (int side = 0; out->matches[i] && side < (out->relative_to ? 2 : 1); side++) {
            const size_t in = side ? out->relative_to[i] : i;
            const struct flow_match *match = selection_flow(entry->selection, wanted, in, err);
            if (!match)
                return fail_in(err, "flow: in the case \"%s\"", entry->scenario->cases[in].name);
            const char *name = match->name;
            *entry->checks += side ? 0 : match->members;
            if (out->flow && strcmp(out->flow, name) != 0)
                return fail(err, STATUS_USAGE,
                            "flow: is \"%s\" in one case and \"%s\" in another; give it one name",
                            out->flow, name);
            out->flow = name;
        }
    for (size_t i = 0; !wanted && i < entry->scenario->case_count; i++)
        *entry->checks += out->matches[i];
    return true;
}

static bool ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) && !strcmp(text + strlen(text) - strlen(ending), ending);
}

static enum quantity metric_quantity(const char *metric)
{
    if (ends_with(metric, "_bps"))
        return QUANTITY_RATE;
    if (ends_with(metric, "_bytes"))
        return QUANTITY_SIZE;
    if (strstr(metric, "_ns") || (ends_with(metric, "_s") && !ends_with(metric, "_per_s")))
        return QUANTITY_TIME;
    return ends_with(metric, "_loss") || ends_with(metric, "fairness") ? QUANTITY_SHARE
                                                                       : QUANTITY_NUMBER;
}

/* A plain number is in the metric's own unit, which its name gives. */
static bool read_bound(const struct expect_entry *entry, const char *key, const json_t *value,
                       double *bound, struct error *err)
{
    *bound = json_as_double(value);
    if (!value || *bound >= 0)
        return true;
    AUTO_FREE char *text = value_to_text(value);
    if (units_parse(QUANTITY_NUMBER, text, bound, &(struct error){0}))
        return true;
    const bool ratio = entry->keys.relative_to;
    if (!units_parse(ratio ? QUANTITY_SHARE : metric_quantity(entry->out->metric), text, bound,
                     err))
        return fail_in(err, "%s: for %s", key, ratio ? "a ratio" : entry->out->metric);
    if (!ratio && strstr(entry->out->metric, "_ns"))
        *bound = rint(*bound * 1e12) / 1e3;
    return true;
}

static bool read_claim(const struct expect_entry *entry,
                       const struct scenario_vocabulary *vocabulary, struct error *err)
{
    const struct expectation_keys *keys = &entry->keys;
    if (!respell(keys->metric, "metric", vocabulary->metrics, err) ||
        !respell(keys->cause, "cause", vocabulary->causes, err))
        return false;
    struct expectation *out = entry->out;
    *out = (struct expectation){keys->description,
                                .metric = json_string_value(keys->metric),
                                .cause = json_string_value(keys->cause),
                                .scaling = keys->scaling,
                                .min = NAN,
                                .max = NAN,
                                .optional = keys->optional};
    if (!!out->metric + !!out->cause + !!out->scaling != 1)
        return fail(
            err, STATUS_USAGE,
            "metric: an expectation has exactly one of \"metric\", \"cause\" and \"scaling\"");
    if (out->scaling && keys->flow)
        return fail(err, STATUS_USAGE, "flow: scaling is judged for whole cases");
    if (!out->metric)
        return !(keys->min || keys->max || keys->relative_to) ||
               fail(err, STATUS_USAGE, "%s: goes only with \"metric\"",
                    keys->min   ? "min"
                    : keys->max ? "max"
                                : "relative_to");
    if (!read_bound(entry, "min", keys->min, &out->min, err) ||
        !read_bound(entry, "max", keys->max, &out->max, err))
        return false;
    if (isnan(out->min) && isnan(out->max))
        return fail(err, STATUS_USAGE, "metric: needs \"min\" or \"max\", or it could never fail");
    return !(out->min > out->max) ||
           fail(err, STATUS_USAGE, "min: is above \"max\", so it could never pass");
}

bool expect_resolve(struct scenario *scenario, const struct scenario_vocabulary *vocabulary,
                    struct error *err)
{
    const struct scenario_keys keys = key_store_scenario(scenario->effective);
    const json_t *list = keys.expect;
    AUTO_FREE const char **variants =
        xcalloc(json_object_size(keys.variants) + 1, sizeof *variants);
    size_t count = 0;
    JSON_EACH (name, assignments, keys.variants)
        variants[count++] = name;
    scenario->expectation_count = json_array_size(list);
    scenario->expectations = xcalloc(json_array_size(list), sizeof *scenario->expectations);
    AUTO(selection) *selection = selection_create(scenario);
    size_t checks = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct expect_entry entry = {scenario,  variants, {0}, &scenario->expectations[i],
                                     selection, &checks};
        key_store(&section_expectation, json_array_get(list, i), &entry.keys);
        if (!read_claim(&entry, vocabulary, err) || !match_cases(&entry, err) ||
            !match_flow(&entry, err)) {
            const struct error inner = *err;
            return fail(err, STATUS_USAGE, "expect.%zu.%s", i, inner.text);
        }
        if (checks > MAX_CHECKS)
            return fail(err, STATUS_USAGE,
                        "expect: makes more checks, one for each case and flow that an entry "
                        "selects, than the limit of %s",
                        format_count(MAX_CHECKS).text);
    }
    return true;
}
