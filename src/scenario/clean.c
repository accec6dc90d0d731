/*
 * Holds JSON to the key table: every key known, and every value of the right kind and within its
 * bounds. Whether the keys make sense together is judged later, for each case.
 */
#include "scenario/internal.h"
#include "scenario/sysctl.h"

#include <string.h>

static json_t *clean_part(enum part_kind kind, const struct key *key, const char *parent,
                          const char *name, const json_t *value, bool keep_nulls,
                          struct error *err);

/* The clean spelling of a name in an object of `key`'s. A PART_KEY replaces *key by its own row. */
static char *clean_name(enum part_kind kind, const struct key **key, const char *written,
                        const char *where, struct error *err)
{
    static const struct key label = {.kind = KEY_LABEL, .max = 200};
    if (kind == PART_KEY) {
        *key = key_choose((*key)->section, where, written, err);
        return *key ? xstrdup((*key)->name) : NULL;
    }
    if (kind == PART_MEMBER)
        return dotted_member_name(*key, written, err) ?: fail_null_in(err, "%s", where);
    json_auto_t *text = json_string(written);
    json_auto_t *name = value_clean(&label, text, err);
    return name ? value_to_text(name) : fail_null_in(err, "%s: a name", where);
}

/* An object whose names are all of that kind. `where` is its dotted key. */
static json_t *clean_object(enum part_kind kind, const struct key *holder, const json_t *object,
                            const char *where, bool keep_nulls, struct error *err)
{
    if (!json_is_object(object))
        return fail_null(err, STATUS_USAGE, "%s: must be an object in { }, not %s",
                         *where ? where : "a scenario", value_type_name(object));
    json_auto_t *clean = json_object();
    JSON_EACH (written, value, object) {
        const struct key *key = holder;
        AUTO_FREE char *name = clean_name(kind, &key, written, where, err);
        if (!name)
            return NULL;
        /* In a variant a null is an assignment, and a variant cannot itself be one. */
        const bool removal = json_is_null(value) && holder->kind != KEY_ASSIGNMENTS;
        if (removal && !keep_nulls)
            continue;
        json_auto_t *item = removal && holder->kind != KEY_SWEEP
                                ? value
                                : clean_part(kind, key, where, name, value, keep_nulls, err);
        if (!item)
            return NULL;
        const char *joint = kind == PART_MEMBER ? ": " : *where ? "." : "";
        if (json_object_get(clean, name))
            return fail_null(err, STATUS_USAGE,
                             "%s%s%s: is there twice, in two spellings; remove one", where, joint,
                             name);
        json_object_set(clean, name, item);
    }
    return TAKE(clean);
}

/* `name` is clean. Errors start with it. */
static json_t *clean_member(const struct key *key, const char *name, const json_t *value,
                            struct error *err)
{
    if (key->kind == KEY_SYSCTLS || key->kind == KEY_PARAMETERS) {
        AUTO_FREE char *text =
            key->kind == KEY_SYSCTLS ? sysctl_text(name, value, err) : parameter_text(value, err);
        return text ? json_deep_copy(value) : fail_null_in(err, "%s", name);
    }
    if (key->kind == KEY_THRESHOLDS)
        return decide_read_threshold(value, &(double){0}, err) ? json_deep_copy(value)
                                                               : fail_null_in(err, "%.200s", name);
    struct dotted dotted;
    if (!dotted_parse(name, &dotted, err))
        return NULL;
    if (key->kind == KEY_ASSIGNMENTS)
        return clean_at(&dotted, value, err);
    if (value_count(value) == 0 || value_count(value) > MAX_CASES)
        return fail_null(err, STATUS_USAGE,
                         "%s: has %zu values, and needs from 1 to the limit of %d cases",
                         dotted.text, value_count(value), MAX_CASES);
    json_auto_t *swept = json_array();
    for (size_t i = 0; i < value_count(value); i++)
        if (json_array_append_new(swept, clean_at(&dotted, value_at(value, i), err)) != 0)
            return NULL;
    return TAKE(swept);
}

static json_t *clean_list(const struct key *key, const json_t *list, const char *where,
                          struct error *err)
{
    if (value_count(list) > key->many)
        return fail_null(err, STATUS_USAGE, "%s: has %zu entries, above the limit of %zu", where,
                         value_count(list), key->many);
    json_auto_t *clean = json_array();
    for (size_t i = 0; i < value_count(list); i++) {
        AUTO_FREE char *index = xasprintf("%zu", i);
        if (json_array_append_new(clean, clean_part(PART_INDEX, key, where, index,
                                                    value_at(list, i), false, err)) != 0)
            return NULL;
    }
    return TAKE(clean);
}

/* The value of one part of a dotted key: `name`, within `parent`. */
static json_t *clean_part(enum part_kind kind, const struct key *key, const char *parent,
                          const char *name, const json_t *value, bool keep_nulls, struct error *err)
{
    static const struct key sweep_steps = {.kind = KEY_ASSIGNMENTS, .many = MAX_CASES};
    if (kind == PART_MEMBER)
        return clean_member(key, name, value, err) ?: fail_null_in(err, "%s", parent);
    AUTO_FREE char *where = key_join(parent, name);
    if (kind == PART_KEY && key->kind == KEY_SWEEP && json_is_array(value))
        return clean_list(&sweep_steps, value, where, err);
    if (kind == PART_KEY && key->many && (key->section || json_is_array(value)))
        return clean_list(key, value, where, err);
    if (kind == PART_KEY && key->traits & KEY_NAMED)
        return clean_object(PART_NAME, key, value, where, keep_nulls, err);
    if (key->kind >= KEY_OBJECT)
        return clean_object(key->section ? PART_KEY : PART_MEMBER, key, value, where, keep_nulls,
                            err);
    return value_clean(key, value, err) ?: fail_null_in(err, "%s", where);
}

json_t *clean_scenario(const json_t *scenario, struct error *err)
{
    static const struct key top = {.kind = KEY_OBJECT, .section = &section_scenario};
    return clean_object(PART_KEY, &top, scenario, "", false, err);
}

json_t *clean_at(const struct dotted *dotted, const json_t *value, struct error *err)
{
    const struct dotted_part *last = dotted_last(dotted);
    const int parent_length = MAX((int)(strlen(dotted->text) - strlen(last->name)) - 1, 0);
    AUTO_FREE char *parent = xasprintf("%.*s", parent_length, dotted->text);
    return json_is_null(value)
               ? json_null()
               : clean_part(last->kind, last->key, parent, last->name, value, true, err);
}
