#include "base/units.h"
#include "scenario/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The entry of `expect` in hand. Errors of the functions that take it start with a key inside it.
 */
struct expect_entry {
    struct arena *arena;
    const struct scenario *scenario;
    const char *const *variants;
    struct selection *selection;
    size_t checks; /* that all entries so far will put into a report */
    struct expectation_keys keys;
    struct expectation *out;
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

    struct expectation *out = entry->out;
    out->relative_to = arena_alloc(entry->arena, scenario->case_count, sizeof *out->relative_to);
    for (size_t i = 0; i < scenario->case_count; i++) {
        if (!out->matches[i])
            continue;
        const size_t ties = selection_nearest(entry->selection, selected, !selector.variant, i,
                                              &out->relative_to[i]);
        if (ties != 1)
            return fail(err, STATUS_USAGE,
                        "relative_to: selects %zu cases to set \"%s\" against, not one", ties,
                        scenario->cases[i].name);
        /* A case against itself is 1, whatever was measured. */
        out->matches[i] = out->relative_to[i] != i;
    }
    return memchr(out->matches, true, scenario->case_count) ||
           fail(err, STATUS_USAGE,
                "relative_to: sets each case against itself; name another variant or value");
}

static bool match_cases(const struct expect_entry *entry, struct error *err)
{
    const struct scenario *scenario = entry->scenario;
    entry->out->matches = arena_alloc(entry->arena, scenario->case_count, sizeof(bool));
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

/* The name of the flow or group that `wanted`, a name or an index, means in one case. */
static const char *find_flow(const struct case_spec *spec, const json_t *wanted, struct error *err)
{
    AUTO_FREE const char **names = xcalloc(2 * spec->flow_count + 1, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; i < spec->flow_count; i++)
        if (i == 0 || strcmp(spec->flows[i].group, names[count - 1]) != 0)
            names[count++] = spec->flows[i].group;
    const size_t groups = count;
    for (size_t i = 0; i < spec->flow_count; i++)
        if (strcmp(spec->flows[i].name, spec->flows[i].group) != 0)
            names[count++] = spec->flows[i].name;

    AUTO_FREE char *text = value_to_text(wanted);
    const bool is_index = *text && !text[strspn(text, "-0123456789")] &&
                          (!json_is_string(wanted) || suggest_find(text, names) < 0);
    if (!is_index) {
        const ptrdiff_t found = suggest_choose("flow", text, names, err);
        return found < 0 ? NULL : names[found];
    }
    if (strtoul(text, NULL, 10) < groups)
        return names[strtoul(text, NULL, 10)];
    return fail_null(err, STATUS_USAGE, "there is no entry %s; flows has %zu, counted from 0", text,
                     groups);
}

static bool match_flow(const struct expect_entry *entry, size_t case_index, struct error *err)
{
    const struct scenario_case *one = &entry->scenario->cases[case_index];
    const char *name = find_flow(one->spec, entry->keys.flow, err);
    if (!name)
        return fail_in(err, "flow: in the case \"%s\"", one->name);
    if (entry->out->flow && strcmp(entry->out->flow, name) != 0)
        return fail(err, STATUS_USAGE,
                    "flow: is \"%s\" in one case and \"%s\" in another; give it one name",
                    entry->out->flow, name);
    entry->out->flow = name;
    return true;
}

/* Counts the checks too: one for each case, or for each of its flows that is named. */
static bool match_flows(struct expect_entry *entry, struct error *err)
{
    const struct expectation *out = entry->out;
    for (size_t i = 0; i < entry->scenario->case_count; i++) {
        entry->checks += out->matches[i] && !entry->keys.flow;
        if (!out->matches[i] || !entry->keys.flow)
            continue;
        if (!match_flow(entry, i, err) ||
            (out->relative_to && !match_flow(entry, out->relative_to[i], err)))
            return false;
        const struct case_spec *spec = entry->scenario->cases[i].spec;
        for (size_t n = 0; n < spec->flow_count; n++)
            entry->checks += strcmp(spec->flows[n].name, out->flow) == 0 ||
                             strcmp(spec->flows[n].group, out->flow) == 0;
    }
    return true;
}

static enum quantity metric_quantity(const char *metric)
{
    if (text_ends_with(metric, "_bps"))
        return QUANTITY_RATE;
    if (text_ends_with(metric, "_bytes"))
        return QUANTITY_SIZE;
    if (strstr(metric, "_ns") ||
        (text_ends_with(metric, "_s") && !text_ends_with(metric, "_per_s")))
        return QUANTITY_TIME;
    return text_ends_with(metric, "_loss") || text_ends_with(metric, "fairness") ? QUANTITY_SHARE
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
                                .scaling = json_string_value(keys->scaling),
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

bool expect_resolve(struct arena *arena, struct scenario *scenario,
                    const struct scenario_vocabulary *vocabulary, struct error *err)
{
    const struct scenario_keys keys = key_store_scenario(scenario->effective);
    const json_t *list = keys.expect;
    const char **variants =
        arena_alloc(arena, json_object_size(keys.variants) + 1, sizeof *variants);
    size_t count = 0;
    JSON_EACH (name, assignments, keys.variants)
        variants[count++] = name;
    scenario->expectation_count = json_array_size(list);
    scenario->expectations =
        arena_alloc(arena, json_array_size(list), sizeof *scenario->expectations);
    AUTO(selection) *selection = selection_create(scenario);
    struct expect_entry entry = {arena, scenario, variants, selection};
    for (size_t i = 0; i < json_array_size(list); i++) {
        entry.out = &scenario->expectations[i];
        entry.keys = (struct expectation_keys){0};
        key_store(&section_expectation, json_array_get(list, i), &entry.keys);
        if (!read_claim(&entry, vocabulary, err) || !match_cases(&entry, err) ||
            !match_flows(&entry, err)) {
            const struct error inner = *err;
            return fail(err, STATUS_USAGE, "expect.%zu.%s", i, inner.text);
        }
        if (entry.checks > MAX_CHECKS)
            return fail(err, STATUS_USAGE,
                        "expect: makes more checks, one for each case and flow that an entry "
                        "selects, than the limit of %s",
                        format_count(MAX_CHECKS).text);
    }
    return true;
}
