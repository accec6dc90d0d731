/* --set. Variants and sweeps apply after it, so it pins what is swept and refuses the rest. */

#include "scenario/internal.h"

#include <stdlib.h>
#include <string.h>

/* Adds to `leaves` each dotted key that the assignment replaces, with its value. */
static void add_leaves(json_t *leaves, const char *name, json_t *value)
{
    struct error unused;
    struct dotted dotted;
    if (!json_is_object(value) || !dotted_parse(name, &dotted, &unused) ||
        !dotted_merges(&dotted)) {
        json_object_set(leaves, name, value);
        return;
    }
    JSON_EACH (member, inner, value) {
        AUTO_FREE char *inside = key_join(name, member);
        add_leaves(leaves, inside, inner);
    }
}

static bool is_within(const char *inner, const char *outer)
{
    const size_t length = strlen(outer);
    return strncasecmp(inner, outer, length) == 0 && (!inner[length] || inner[length] == '.');
}

/* Whether assigning `value` to `name` would undo any of what --set put at `set`. */
static bool overrides(const json_t *scenario, const char *name, json_t *value, const char *set)
{
    json_auto_t *leaves = json_object();
    add_leaves(leaves, name, value);
    JSON_EACH (leaf, assigned, leaves) {
        struct error unused;
        struct dotted dotted;
        if (is_within(set, leaf) || (is_within(leaf, set) && dotted_parse(leaf, &dotted, &unused) &&
                                     dotted_get(scenario, &dotted)))
            return true;
    }
    return false;
}

static bool check_variants(const json_t *scenario, const json_t *variants, const char *set,
                           struct error *err)
{
    JSON_EACH (variant, assignments, variants) {
        JSON_EACH (name, value, assignments)
            if (overrides(scenario, name, value, set))
                return fail(err, STATUS_USAGE,
                            "--set %s: the variant \"%s\" would override it; change the variant "
                            "with --set variants.%s.%s=VALUE",
                            set, variant, variant, name);
    }
    return true;
}

/* `step` is a whole sweep of lists, or one step of a sweep in lock-step. */
static bool pin_in(const json_t *scenario, json_t *step, bool lists, const char *set,
                   json_t *pinned, struct error *err)
{
    JSON_EACH (name, values, step) {
        if (strcmp(name, set) == 0) {
            json_t *copy = json_deep_copy(pinned);
            json_object_set_new(step, set, lists ? json_pack("[o]", copy) : copy);
            continue;
        }
        for (size_t i = 0; i < (lists ? json_array_size(values) : 1); i++)
            if (overrides(scenario, name, lists ? json_array_get(values, i) : values, set))
                return fail(err, STATUS_USAGE,
                            "--set %s: the sweep of %s would override it; set that key to pin it",
                            set, name);
    }
    return true;
}

static bool pin(const json_t *scenario, json_t *sweep, const char *set, json_t *value,
                struct error *err)
{
    if (!json_is_array(sweep))
        return pin_in(scenario, sweep, true, set, value, err);
    /* Steps that differed only in this key are now one. */
    json_auto_t *distinct = json_array();
    for (size_t i = 0; i < json_array_size(sweep); i++) {
        if (!pin_in(scenario, json_array_get(sweep, i), false, set, value, err))
            return false;
        json_append_once(distinct, json_array_get(sweep, i));
    }
    json_array_clear(sweep);
    return json_array_extend(sweep, distinct) == 0;
}

/* A file named on the command line is looked for from the working directory first. */
static json_t *parse_value(const struct dotted *dotted, const char *text, struct error *err)
{
    AUTO_FREE char *file =
        dotted_last(dotted)->key->kind == KEY_TRACE ? realpath(text, NULL) : NULL;
    json_auto_t *written = file ? json_text(file) : value_from_text(text, err);
    return written ? clean_at(dotted, written, err) : fail_null_in(err, "%s", dotted->text);
}

static bool apply_one(json_t *scenario, const char *set, json_t *leaves, struct error *err)
{
    AUTO_FREE char *name = text_decode(set, strlen(set), err);
    if (!name)
        return false;
    char *text = strchr(name, '=');
    if (!text || text == name)
        return fail(err, STATUS_USAGE, "%.200s: write KEY=VALUE, as in path.rtt=50ms", name);
    *text++ = '\0';
    struct dotted dotted;
    if (!dotted_parse(name, &dotted, err))
        return false;
    json_auto_t *value = parse_value(&dotted, text, err);
    if (!value)
        return false;
    json_auto_t *copy = json_deep_copy(value);
    if (json_object_get(value_at(key_store_scenario(scenario).sweep, 0), dotted.text))
        json_object_set(leaves, dotted.text, copy);
    else if (!(dotted.parts[0].key->traits & KEY_WHOLE))
        add_leaves(leaves, dotted.text, copy);
    return dotted_put(scenario, &dotted, value, err);
}

bool override_apply(json_t *scenario, const char *const *sets, size_t count, struct error *err)
{
    json_auto_t *leaves = json_object();
    for (size_t i = 0; i < count; i++)
        if (!apply_one(scenario, sets[i], leaves, err)) {
            const struct error inner = *err;
            return fail(err, STATUS_USAGE, "--set %s", inner.text);
        }
    /* Only now, since any --set may have changed the variants or the sweep themselves. */
    const struct scenario_keys keys = key_store_scenario(scenario);
    JSON_EACH (name, value, leaves)
        if (!check_variants(scenario, keys.variants, name, err) ||
            !pin(scenario, keys.sweep, name, value, err))
            return false;
    return true;
}
