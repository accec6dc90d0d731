#include "scenario/key.h"

#include "scenario/internal.h"
#include "scenario/sysctl.h"

#include <string.h>

#define MOST_KEYS 40

static bool holds(const struct key *table, const struct key *key)
{
    while (table->name && table != key)
        table++;
    return table == key;
}

const struct key *key_after(const struct section *section, const struct key *key)
{
    if (key && key[1].name)
        return key + 1;
    const struct key *next = NULL;
    for (; section && !holds(section->keys, key); section = section->base)
        next = section->keys;
    return next;
}

const struct key *key_find(const struct section *section, const char *name)
{
    KEY_EACH (key, section)
        if (strcmp(key->name, name) == 0)
            return key;
    KEY_EACH (key, section)
        if (suggest_alike(key->name, name))
            return key;
    return NULL;
}

char *key_join(const char *where, const char *name)
{
    return xasprintf("%s%s%s", where, *where ? "." : "", name);
}

static void walk(const struct section *section, const char *where, key_visitor *visit,
                 void *context)
{
    KEY_EACH (key, section) {
        AUTO_FREE char *dotted = key_join(where, key->name);
        if (!visit(dotted, key, context) || !key->section)
            continue;
        const char *element = key->many ? ".N" : key->traits & KEY_NAMED ? ".NAME" : "";
        AUTO_FREE char *inside = xasprintf("%s%s", dotted, element);
        walk(key->section, inside, visit, context);
    }
}

void key_walk(key_visitor *visit, void *context)
{
    walk(&section_scenario, "", visit, context);
}

struct key_search {
    const char *name;
    char *places;
    size_t count;
};

static bool note_place(const char *dotted, const struct key *key, void *context)
{
    struct key_search *search = context;
    if (suggest_alike(key->name, search->name) && search->count++ < 3)
        text_append(&search->places, " or ", "%s", dotted);
    /* These repeat the keys of path. */
    return !(key->traits & KEY_INHERITS) && !(key->section && key->section->base == &section_link);
}

static bool explain_unknown(const struct section *section, const char *name, struct error *err)
{
    const char *names[MOST_KEYS + 1] = {0};
    size_t count = 0;
    KEY_EACH (key, section) {
        if (count < MOST_KEYS)
            names[count++] = key->name;
        if (key->mistaken_for && suggest_find(name, key->mistaken_for) >= 0)
            return fail(err, STATUS_USAGE, "unknown key; did you mean \"%s\" (%s)?", key->name,
                        key->help);
    }
    struct key_search search = {name};
    key_walk(note_place, &search);
    AUTO_FREE char *places = search.places;
    if (places)
        return fail(err, STATUS_USAGE, "this key does not belong here; its place is %s", places);
    if (strncmp(name, "net.", 4) == 0)
        return fail(err, STATUS_USAGE, "unknown key; a sysctl goes inside \"sysctl\"");
    if (strchr(name, '.'))
        return fail(err, STATUS_USAGE,
                    "dotted keys are for variants, sweep, where and --set; here, nest the objects");
    return suggest_unknown("key", name, names, err);
}

const struct key *key_choose(const struct section *section, const char *where, const char *name,
                             struct error *err)
{
    const struct key *key = key_find(section, name);
    if (!key) {
        AUTO_FREE char *dotted = key_join(where, name);
        explain_unknown(section, name, err);
        error_prefix(err, "%.200s", dotted);
    }
    return key;
}

void key_store(const struct section *section, const json_t *object, void *target)
{
    KEY_EACH (key, section) {
        json_auto_t *value = value_or_default(key, object);
        void *field = (char *)target + key->offset;
        if (key->written)
            *(json_t **)((char *)target + key->written) = json_object_get(object, key->name);
        /* An object without a field of its own keeps its keys in its parent's struct. */
        if (value && key->section && !key->written)
            key_store(key->section, value, field);
        else if (value && key->size)
            value_store(key, value, field);
    }
}

struct scenario_keys key_store_scenario(const json_t *scenario)
{
    struct scenario_keys keys = {0};
    key_store(&section_scenario, scenario, &keys);
    return keys;
}

bool key_is_changed(const struct section *section, const json_t *object, const char *name)
{
    const struct key *key = key_find(section, name);
    const json_t *value = json_object_get(object, name);
    if (!value || (key->kind == KEY_FLAG && json_is_false(value)))
        return false;
    json_auto_t *fallback = value_or_default(key, NULL);
    AUTO_FREE char *given = value_canonical(key, value);
    AUTO_FREE char *usual = value_canonical(key, fallback);
    return strcmp(given, usual) != 0;
}

bool key_visit(const struct section *section, json_t *object, const char *where,
               key_object_visitor *visit, void *context, struct error *err)
{
    KEY_EACH (key, section) {
        if (!visit(key, object, where, context, err))
            return false;
        const json_t *value = json_object_get(object, key->name);
        for (size_t n = 0; key->section && !(key->traits & KEY_NAMED) && n < value_count(value);
             n++) {
            AUTO_FREE char *dotted = key_join(where, key->name);
            AUTO_FREE char *inside = key->many ? xasprintf("%s.%zu", dotted, n) : TAKE(dotted);
            if (!key_visit(key->section, value_at(value, n), inside, visit, context, err))
                return false;
        }
    }
    return true;
}

/* `user` is the bit of the flow and end that `object` describes. `skip` is left as it is. */
static void fill(const struct section *section, json_t *object, unsigned user,
                 const struct key *skip)
{
    if (section == &section_flow) {
        struct flow_keys flow = {0};
        key_store(section, object, &flow);
        user = USED_BY(flow.spec.type);
    }
    KEY_EACH (key, section) {
        json_auto_t *value = value_or_default(key, object);
        const bool given = json_object_get(object, key->name);
        if (!value || (!given && (key == skip || (key->users && !(key->users & user)))))
            continue;
        if (key->section && !(key->traits & (KEY_INHERITS | KEY_NAMED)))
            for (size_t n = 0; n < value_count(value); n++)
                fill(key->section, value_at(value, n),
                     key->traits & KEY_RECEIVER ? AT_RECEIVER(user) : user, skip);
        json_object_del(object, key->name);
        if (given || !json_is_object(value) || json_object_size(value) > 0)
            json_object_set(object, key->name, value);
    }
}

void key_fill_defaults(json_t *scenario)
{
    /* A flow without a cc follows this sysctl, wherever the scenario sets it. */
    AUTO_FREE char *text = json_dumps(scenario, JSON_COMPACT);
    const bool follows = strstr(text, SYSCTL_CONGESTION_CONTROL "\":");
    fill(&section_scenario, scenario, 0, follows ? key_find(&section_flow, "cc") : NULL);
}
