#include "base/json.h"
#include "base/suggest.h"
#include "base/units.h"
#include "scenario/load.h"
#include "scenario/selection.h"
#include "scenario/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One entry of `expect`. The errors of the functions that take it start with a key inside it. */
struct entry {
    const struct scenario *scenario;
    json_t *object;
    struct expectation *out;
    struct selection *selection;
    size_t *checks; /* that all entries so far will put into a report */
};

/* Respells the name under `key`, if there is one, and lends it out. */
static bool choose(json_t *object, const char *key, const char *const *names, const char **chosen,
                   struct error *err)
{
    *chosen = json_string_value(json_object_get(object, key));
    if (!*chosen)
        return true;
    const ptrdiff_t index = suggest_choose(key, *chosen, names, err);
    if (index < 0)
        return fail_in(err, "%s", key);
    json_put_text(object, key, names[index]);
    *chosen = json_get_text(object, key);
    return true;
}

static bool choose_variant(const struct scenario *scenario, json_t *selector, const char **chosen,
                           struct error *err)
{
    json_t *variants = json_object_get(scenario->effective, "variants");
    AUTO_FREE const char **names = xcalloc(json_object_size(variants) + 1, sizeof *names);
    size_t count = 0;
    for (void *at = json_object_iter(variants); at; at = json_object_iter_next(variants, at))
        names[count++] = json_object_iter_key(at);
    return choose(selector, "variant", names, chosen, err);
}

static bool match_references(const struct entry *entry, struct error *err)
{
    const struct scenario *scenario = entry->scenario;
    json_t *selector = json_object_get(entry->object, "relative_to");
    const char *variant = NULL;
    if (!selector)
        return true;
    if (!choose_variant(scenario, selector, &variant, err))
        return fail_in(err, "relative_to");
    AUTO_FREE bool *selected = xcalloc(scenario->case_count, sizeof *selected);
    if (!selection_mark(entry->selection, variant, json_object_get(selector, "where"), selected,
                        err))
        return fail_in(err, "relative_to");
    const struct nearest *nearest = selection_nearest(entry->selection, selected, !variant);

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

static bool match_cases(const struct entry *entry, struct error *err)
{
    const struct scenario *scenario = entry->scenario;
    json_t *where = json_object_get(entry->object, "where");
    const char *variant = NULL;
    if (!choose_variant(scenario, entry->object, &variant, err))
        return false;
    entry->out->matches = xcalloc(scenario->case_count, sizeof *entry->out->matches);
    if (!selection_mark(entry->selection, variant, where, entry->out->matches, err))
        return false;
    if (memchr(entry->out->matches, true, scenario->case_count))
        return match_references(entry, err);
    AUTO_FREE char *text = value_to_text(where);
    return fail(err, STATUS_USAGE,
                "where: %.300s matches no case, so it could never fail; correct it, or run "
                "without expectations by --set expect=null",
                text);
}

static bool match_flow(const struct entry *entry, struct error *err)
{
    const json_t *wanted = json_object_get(entry->object, "flow");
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
static bool read_bound(const struct entry *entry, const char *key, double *bound, struct error *err)
{
    const json_t *value = json_object_get(entry->object, key);
    *bound = json_as_figure(value);
    if (!value || *bound >= 0)
        return true;
    AUTO_FREE char *text = value_to_text(value);
    if (units_parse(QUANTITY_NUMBER, text, bound, &(struct error){0}))
        return true;
    const bool ratio = json_object_get(entry->object, "relative_to");
    if (!units_parse(ratio ? QUANTITY_SHARE : metric_quantity(entry->out->metric), text, bound,
                     err))
        return fail_in(err, "%s: for %s", key, ratio ? "a ratio" : entry->out->metric);
    if (!ratio && strstr(entry->out->metric, "_ns"))
        *bound = rint(*bound * 1e12) / 1e3;
    return true;
}

static bool read_claim(const struct entry *entry, const struct scenario_vocabulary *vocabulary,
                       struct error *err)
{
    static const char *const metric_keys[] = {"min", "max", "relative_to"};
    struct expectation *out = entry->out;
    out->scaling = json_string_value(json_object_get(entry->object, "scaling"));
    if (!choose(entry->object, "metric", vocabulary->metrics, &out->metric, err) ||
        !choose(entry->object, "cause", vocabulary->causes, &out->cause, err))
        return false;
    if (!!out->metric + !!out->cause + !!out->scaling != 1)
        return fail(
            err, STATUS_USAGE,
            "metric: an expectation has exactly one of \"metric\", \"cause\" and \"scaling\"");
    if (out->scaling && json_object_get(entry->object, "flow"))
        return fail(err, STATUS_USAGE, "flow: scaling is judged for whole cases");
    for (size_t i = 0; !out->metric && i < COUNT_OF(metric_keys); i++)
        if (json_object_get(entry->object, metric_keys[i]))
            return fail(err, STATUS_USAGE, "%s: goes only with \"metric\"", metric_keys[i]);
    if (!out->metric)
        return true;
    if (!read_bound(entry, "min", &out->min, err) || !read_bound(entry, "max", &out->max, err))
        return false;
    if (isnan(out->min) && isnan(out->max))
        return fail(err, STATUS_USAGE, "metric: needs \"min\" or \"max\", or it could never fail");
    return !(out->min > out->max) ||
           fail(err, STATUS_USAGE, "min: is above \"max\", so it could never pass");
}

static bool resolve_figures(struct scenario *scenario, const char *const *ids, struct error *err)
{
    const json_t *written = json_object_get(scenario->effective, "figures");
    if (!written)
        return true;
    json_auto_t *figures = json_array();
    for (size_t i = 0; i < value_count(written); i++) {
        const ptrdiff_t index =
            suggest_choose("figure", json_string_value(value_at(written, i)), ids, err);
        if (index < 0)
            return fail_in(err, "figures.%zu", i);
        json_auto_t *id = json_string(ids[index]);
        json_append_once(figures, id);
    }
    json_object_set(scenario->effective, "figures", figures);
    scenario->figures = figures;
    return true;
}

bool expect_resolve(struct scenario *scenario, const struct scenario_vocabulary *vocabulary,
                    struct error *err)
{
    const json_t *list = json_object_get(scenario->effective, "expect");
    scenario->expectation_count = json_array_size(list);
    scenario->expectations = xcalloc(json_array_size(list), sizeof *scenario->expectations);
    AUTO(selection) *selection = selection_create(scenario);
    size_t checks = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const struct entry entry = {scenario, json_array_get(list, i), &scenario->expectations[i],
                                    selection, &checks};
        *entry.out = (struct expectation){
            json_string_value(json_object_get(entry.object, "description")), .min = NAN, .max = NAN,
            .optional = json_get_flag(entry.object, "optional")};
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
    return resolve_figures(scenario, vocabulary->figures, err);
}
