/* Cases are variants times the steps of the sweep, in the file's order. */
#include "base/json.h"
#include "scenario/clean.h"
#include "scenario/load.h"
#include "scenario/trace.h"
#include "scenario/value.h"

#include <stdlib.h>
#include <string.h>

struct expansion {
    struct scenario *scenario;
    const char *folder;
    json_t *traces;
    json_t *shared; /* the keys in which cases may differ */
    json_t *made;   /* the settings of the present variant's cases, as keys */
    size_t bytes;
};

/* The settings of each step, the last key varying fastest; NULL when there are more than `most`. */
static json_t *sweep_steps(json_t *sweep, size_t most)
{
    if (json_array_size(sweep) > 0)
        return json_array_size(sweep) <= most ? json_incref(sweep) : NULL;
    json_auto_t *steps = json_pack("[{}]");
    const char *name = NULL;
    json_t *values = NULL;
    json_object_foreach (sweep, name, values) {
        if (json_array_size(steps) * json_array_size(values) > most)
            return NULL;
        json_auto_t *before = steps;
        steps = json_array();
        for (size_t i = 0; i < json_array_size(before); i++)
            for (size_t n = 0; n < json_array_size(values); n++) {
                json_t *step = json_copy(json_array_get(before, i));
                json_object_set(step, name, json_array_get(values, n));
                json_array_append_new(steps, step);
            }
    }
    return most ? TAKE(steps) : NULL;
}

/* The shortest ending of a dotted key that no other in `settings` has. */
static const char *short_key(const json_t *settings, const char *name)
{
    for (const char *dot = name + strlen(name); (dot = memrchr(name, '.', (size_t)(dot - name)));) {
        size_t sharing = 0;
        const char *other = NULL;
        json_t *value = NULL;
        json_object_foreach ((json_t *)settings, other, value)
            sharing +=
                strlen(other) >= strlen(dot) && !strcmp(other + strlen(other) - strlen(dot), dot);
        if (sharing == 1 && !strchr("0123456789", dot[1]))
            return dot + 1;
    }
    return name;
}

static char *case_name(const struct scenario *scenario, const char *variant, json_t *settings)
{
    char *name = xstrdup(variant ?: json_object_size(settings) ? "" : scenario->name);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, key, value) {
        AUTO_FREE char *before = name;
        AUTO_FREE char *text = value_to_text(value);
        if (strlen(text) > 80 && !json_is_string(value)) {
            free(text);
            text = xasprintf("#%zu", scenario->case_count + 1);
        }
        name = xasprintf("%s%s%s=%s", before, *before ? " " : "", short_key(settings, key), text);
    }
    return name;
}

static bool assign_all(json_t *document, json_t *assignments, struct error *err)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (assignments, name, value) {
        struct dotted dotted;
        json_auto_t *copy = dotted_parse(name, &dotted, err) ? clean_at(&dotted, value, err) : NULL;
        if (!copy || !dotted_put(document, &dotted, copy, err))
            return false;
    }
    return true;
}

static json_t *case_document(const struct expansion *expansion, json_t *variant, json_t *settings,
                             struct error *err)
{
    json_auto_t *draft = clean_scenario(expansion->shared, err);
    if (!draft || !assign_all(draft, variant, err) || !assign_all(draft, settings, err))
        return NULL;
    json_auto_t *document = clean_scenario(draft, err);
    if (!document || !trace_read_all(document, expansion->folder, expansion->traces, err))
        return NULL;
    return TAKE(document);
}

static bool add_case(struct expansion *expansion, const char *variant, json_t *assignments,
                     json_t *settings, size_t alike_to_come, struct error *err)
{
    struct scenario *scenario = expansion->scenario;
    struct scenario_case *added = &scenario->cases[scenario->case_count];
    *added = (struct scenario_case){case_name(scenario, variant, settings), variant,
                                    json_incref(settings)};
    scenario->case_count++;
    AUTO_FREE char *values = json_dumps(settings, JSON_SORT_KEYS);
    if (json_object_get(expansion->made, values))
        return fail(err, STATUS_USAGE,
                    "sweep: makes the case \"%s\" twice; to run it again, use \"repeat\"",
                    added->name);
    json_object_set(expansion->made, values, json_true());
    added->document = case_document(expansion, assignments, settings, err);
    added->spec = added->document ? case_spec_parse(added->document, err) : NULL;
    if (!added->spec && (variant || json_object_size(settings)))
        error_prefix(err, "case \"%s\"", added->name);
    if (!added->spec)
        return false;
    const size_t bytes = case_spec_bytes(added->spec);
    expansion->bytes += bytes;
    return expansion->bytes + (uint64_t)alike_to_come * bytes <= MAX_RESOLVED_BYTES ||
           fail(err, STATUS_USAGE,
                "the cases' flows and traces together pass the limit of %s; split the scenario",
                format_bytes(MAX_RESOLVED_BYTES).text);
}

/* Whether all steps make cases of one size, so that the first shows if they will fit. */
static bool keeps_size(json_t *sweep)
{
    const char *name = NULL;
    json_t *values = NULL;
    json_object_foreach (sweep, name, values)
        for (size_t i = 0; i < json_array_size(values); i++) {
            const json_t *value = json_array_get(values, i);
            if (strstr(name, "trace") || strstr(name, "count") ||
                !(json_is_string(value) || json_is_number(value) || json_is_boolean(value)))
                return false;
        }
    return json_is_object(sweep);
}

static bool add_cases(struct expansion *expansion, const char *variant, json_t *assignments,
                      const json_t *steps, struct error *err)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (assignments, name, value)
        if (json_object_get(json_array_get(steps, 0), name))
            json_append_textf(expansion->scenario->notes,
                              "variants.%s: %s has no effect, since the sweep sets it afterwards",
                              variant, name);
    json_object_clear(expansion->made);
    const bool alike = keeps_size(json_object_get(expansion->scenario->effective, "sweep"));
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (!add_case(expansion, variant, assignments, json_array_get(steps, i),
                      alike ? json_array_size(steps) - i - 1 : 0, err))
            return false;
    return true;
}

static json_t *shared_keys(json_t *effective)
{
    json_t *shared = json_copy(effective);
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_at(&section_scenario, i)); i++)
        if (key->traits & KEY_WHOLE)
            json_object_del(shared, key->name);
    return shared;
}

/* Cases share a trace and do not copy it, so it counts as one. */
static size_t count_values(json_t *value)
{
    size_t count = 1, index;
    const char *name = NULL;
    json_t *inner = NULL;
    json_array_foreach (value, index, inner)
        count += count_values(inner);
    json_object_foreach (value, name, inner) {
        const char *dot = strrchr(name, '.');
        count += strcmp(dot ? dot + 1 : name, "trace") == 0 ? 1 : count_values(inner);
    }
    return count;
}

static bool check_sweep_keys(const json_t *sweep, struct error *err)
{
    for (size_t i = 0; i < value_count(sweep); i++)
        if (json_object_size(value_at(sweep, i)) > MAX_SWEPT_KEYS)
            return fail(err, STATUS_USAGE, "sweep: sets more keys than the limit of %d",
                        MAX_SWEPT_KEYS);
    return true;
}

/* Each case has its own copy of the scenario, with its variant and its step applied. */
static bool check_copies(json_t *shared, json_t *variants, json_t *steps, struct error *err)
{
    const size_t variant_count = MAX(json_object_size(variants), 1);
    const uint64_t values =
        (uint64_t)count_values(shared) * variant_count * json_array_size(steps) +
        (uint64_t)count_values(variants) * json_array_size(steps) +
        (uint64_t)count_values(steps) * variant_count;
    return values <= MAX_CASE_VALUES || variant_count * json_array_size(steps) == 1 ||
           fail(err, STATUS_USAGE,
                "the cases together hold %s values, above the limit of %s; split the scenario",
                format_count((double)values).text, format_count(MAX_CASE_VALUES).text);
}

bool expand_cases(struct scenario *scenario, const char *folder, json_t *traces, struct error *err)
{
    json_auto_t *made = json_object();
    json_auto_t *shared = shared_keys(scenario->effective);
    struct expansion expansion = {scenario, folder, traces, shared, made};
    json_t *sweep = json_object_get(scenario->effective, "sweep");
    if (!check_sweep_keys(sweep, err))
        return false;
    json_t *variants = json_object_get(scenario->effective, "variants");
    const size_t variant_count = MAX(json_object_size(variants), 1);
    json_auto_t *steps = sweep_steps(sweep, MAX_CASES / variant_count);
    if (!steps)
        return fail(err, STATUS_USAGE, "variants and sweep: make more cases than the limit of %d",
                    MAX_CASES);
    if (!check_copies(shared, variants, steps, err))
        return false;
    scenario->cases = xcalloc(variant_count * json_array_size(steps), sizeof *scenario->cases);
    if (json_object_size(variants) == 0)
        return add_cases(&expansion, NULL, NULL, steps, err);
    const char *variant = NULL;
    json_t *assignments = NULL;
    json_object_foreach (variants, variant, assignments)
        if (!add_cases(&expansion, variant, assignments, steps, err))
            return false;
    return true;
}
