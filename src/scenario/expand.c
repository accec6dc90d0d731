/* Cases are variants times the steps of the sweep, in the file's order. */

#include "scenario/internal.h"

#include <string.h>

struct expansion {
    struct arena *arena;
    struct scenario *scenario;
    struct trace_files *traces;
    json_t *shared; /* the keys in which cases may differ */
    json_t *steps;  /* the settings of each step of the sweep */
    bool alike;     /* they all make cases of one size, so the first shows if they will fit */
    size_t bytes;
};

/* The settings of each step, the last key varying fastest; NULL when there are more than `most`. */
static json_t *sweep_steps(json_t *sweep, size_t most)
{
    if (json_array_size(sweep) > 0)
        return json_array_size(sweep) <= most ? json_incref(sweep) : NULL;
    json_auto_t *steps = json_pack("[{}]");
    JSON_EACH (name, values, sweep) {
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
        JSON_EACH (other, value, settings)
            sharing += text_ends_with(other, dot);
        if (sharing == 1 && !strchr("0123456789", dot[1]))
            return dot + 1;
    }
    return name;
}

static char *case_name(const struct scenario *scenario, const char *variant, json_t *settings)
{
    char *name = variant ? xstrdup(variant) : NULL;
    JSON_EACH (key, value, settings) {
        AUTO_FREE char *text = value_to_text(value);
        if (strlen(text) > 80 && !json_is_string(value))
            text_append(&name, " ", "%s=#%zu", short_key(settings, key), scenario->case_count + 1);
        else
            text_append(&name, " ", "%s=%s", short_key(settings, key), text);
    }
    return name ?: xstrdup(scenario->name);
}

static bool assign_all(json_t *document, json_t *assignments, struct error *err)
{
    JSON_EACH (name, value, assignments) {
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
    if (!document || !trace_read_all(document, expansion->traces, err))
        return NULL;
    return TAKE(document);
}

static bool add_case(struct expansion *expansion, const char *variant, json_t *assignments,
                     size_t step, struct map **made, struct error *err)
{
    json_t *settings = json_array_get(expansion->steps, step);
    struct scenario *scenario = expansion->scenario;
    struct arena *arena = expansion->arena;
    const char *name = arena_adopt(arena, case_name(scenario, variant, settings));
    AUTO_FREE char *values = json_dumps(settings, JSON_SORT_KEYS);
    if (!map_add(made, values))
        return fail(err, STATUS_USAGE,
                    "sweep: makes the case \"%s\" twice; to run it again, use \"repeat\"", name);
    json_t *document =
        arena_adopt_json(arena, case_document(expansion, assignments, settings, err));
    struct case_spec *spec = document ? case_spec_parse(arena, document, err) : NULL;
    if (!spec)
        return variant || json_object_size(settings) ? fail_in(err, "case \"%s\"", name) : false;
    scenario->cases[scenario->case_count++] =
        (struct scenario_case){name, variant, settings, document, spec};
    const size_t bytes = case_spec_bytes(spec);
    const uint64_t to_come = expansion->alike ? json_array_size(expansion->steps) - step - 1 : 0;
    expansion->bytes += bytes;
    return expansion->bytes + to_come * bytes <= MAX_RESOLVED_BYTES ||
           fail(err, STATUS_USAGE,
                "the cases' flows and traces together pass the limit of %s; split the scenario",
                format_bytes(MAX_RESOLVED_BYTES).text);
}

static bool keeps_size(json_t *sweep)
{
    JSON_EACH (name, values, sweep)
        for (size_t i = 0; i < json_array_size(values); i++) {
            const json_t *value = json_array_get(values, i);
            if (strstr(name, "trace") || strstr(name, "count") ||
                !(json_is_string(value) || json_is_number(value) || json_is_boolean(value)))
                return false;
        }
    return json_is_object(sweep);
}

static bool add_cases(struct expansion *expansion, const char *variant, json_t *assignments,
                      struct error *err)
{
    JSON_EACH (name, value, assignments)
        if (json_object_get(json_array_get(expansion->steps, 0), name))
            *LIST_ADD(expansion->arena, &expansion->scenario->notes) = arena_printf(
                expansion->arena,
                "variants.%s: %s has no effect, since the sweep sets it afterwards", variant, name);
    AUTO(map) *made = NULL;
    for (size_t i = 0; i < json_array_size(expansion->steps); i++)
        if (!add_case(expansion, variant, assignments, i, &made, err))
            return false;
    return true;
}

static json_t *shared_keys(json_t *effective)
{
    json_t *shared = json_copy(effective);
    KEY_EACH (key, &section_scenario)
        if (key->traits & KEY_WHOLE)
            json_object_del(shared, key->name);
    return shared;
}

/* Cases share a trace and do not copy it, so it counts as one. */
static size_t count_values(json_t *value)
{
    size_t count = 1;
    for (size_t i = 0; i < json_array_size(value); i++)
        count += count_values(json_array_get(value, i));
    JSON_EACH (name, inner, value) {
        const char *dot = strrchr(name, '.');
        count += strcmp(dot ? dot + 1 : name, "trace") == 0 ? 1 : count_values(inner);
    }
    return count;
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

bool expand_cases(struct arena *arena, struct scenario *scenario, struct trace_files *traces,
                  struct error *err)
{
    const struct scenario_keys keys = key_store_scenario(scenario->effective);
    json_t *sweep = keys.sweep, *variants = keys.variants;
    for (size_t i = 0; i < value_count(sweep); i++)
        if (json_object_size(value_at(sweep, i)) > MAX_SWEPT_KEYS)
            return fail(err, STATUS_USAGE, "sweep: sets more keys than the limit of %d",
                        MAX_SWEPT_KEYS);
    const size_t variant_count = MAX(json_object_size(variants), 1);
    json_t *steps = arena_adopt_json(arena, sweep_steps(sweep, MAX_CASES / variant_count));
    if (!steps)
        return fail(err, STATUS_USAGE, "variants and sweep: make more cases than the limit of %d",
                    MAX_CASES);
    json_auto_t *shared = shared_keys(scenario->effective);
    struct expansion expansion = {arena, scenario, traces, shared, steps, keeps_size(sweep)};
    if (!check_copies(shared, variants, steps, err))
        return false;
    scenario->cases =
        arena_alloc(arena, variant_count * json_array_size(steps), sizeof *scenario->cases);
    if (json_object_size(variants) == 0)
        return add_cases(&expansion, NULL, NULL, err);
    JSON_EACH (variant, assignments, variants)
        if (!add_cases(&expansion, variant, assignments, err))
            return false;
    return true;
}
