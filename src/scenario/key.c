#include "scenario/key.h"

#include "base/json.h"
#include "base/suggest.h"
#include "scenario/case.h"
#include "scenario/sysctl.h"
#include "scenario/value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_KEYS 40

/* Takes the rows that it passes off *index. */
static const struct key *count_to(const struct section *section, size_t *index)
{
    const struct key *inherited = section->base ? count_to(section->base, index) : NULL;
    for (const struct key *key = section->keys; !inherited && key->name; key++)
        if ((*index)-- == 0)
            return key;
    return inherited;
}

const struct key *key_at(const struct section *section, size_t index)
{
    return count_to(section, &index);
}

const struct key *key_find(const struct section *section, const char *name)
{
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_at(section, i)); i++)
        if (strcmp(key->name, name) == 0)
            return key;
    for (size_t i = 0; (key = key_at(section, i)); i++)
        if (suggest_alike(key->name, name))
            break;
    return key;
}

char *key_join(const char *where, const char *name)
{
    return xasprintf("%s%s%s", where, *where ? "." : "", name);
}

static void walk(const struct section *section, const char *where, key_visitor *visit,
                 void *context)
{
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_at(section, i)); i++) {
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

static bool is_mistaken_for(const struct key *key, const char *name)
{
    char word[32];
    int length = 0;
    for (const char *at = key->mistaken_for; at && sscanf(at, "%31s%n", word, &length) == 1;
         at += length)
        if (suggest_alike(word, name))
            return true;
    return false;
}

struct search {
    const char *name;
    char places[256];
    size_t count;
};

static bool note_place(const char *dotted, const struct key *key, void *context)
{
    struct search *search = context;
    const size_t used = strlen(search->places);
    if (suggest_alike(key->name, search->name) && search->count++ < 3)
        snprintf(search->places + used, sizeof search->places - used, "%s%s", used ? " or " : "",
                 dotted);
    /* These repeat the keys of path. */
    return !(key->traits & KEY_INHERITS) && !(key->section && key->section->base == &section_link);
}

static void explain_unknown(const struct section *section, const char *name, struct error *err)
{
    const char *names[MOST_KEYS + 1] = {0};
    const struct key *key = NULL;
    for (size_t i = 0; i < MOST_KEYS && (key = key_at(section, i)); i++) {
        names[i] = key->name;
        if (is_mistaken_for(key, name)) {
            error_set(err, STATUS_USAGE, "unknown key; did you mean \"%s\" (%s)?", key->name,
                      key->help);
            return;
        }
    }
    struct search search = {name};
    key_walk(note_place, &search);
    if (search.count)
        error_set(err, STATUS_USAGE, "this key does not belong here; its place is %s",
                  search.places);
    else if (strncmp(name, "net.", 4) == 0)
        error_set(err, STATUS_USAGE, "unknown key; a sysctl goes inside \"sysctl\"");
    else if (strchr(name, '.'))
        error_set(err, STATUS_USAGE,
                  "dotted keys are for variants, sweep, where and --set; here, nest the objects");
    else
        suggest_unknown(err, "key", name, names);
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

static void store_integer(void *field, size_t size, uint64_t value)
{
    if (size == sizeof(bool))
        *(bool *)field = value;
    else if (size == sizeof(uint32_t))
        *(uint32_t *)field = (uint32_t)value;
    else
        *(uint64_t *)field = value;
}

static void store_value(const struct key *key, const json_t *value, void *field)
{
    if (key->many) {
        struct write_list *list = field;
        list->count = value_count(value);
        for (size_t i = 0; i < list->count; i++)
            list->bytes[i] = value_whole(key, value_at(value, i));
    } else if (key->kind == KEY_PROBABILITY) {
        *(double *)field = value_number(key, value);
    } else if (key->kind == KEY_LABEL || key->kind == KEY_MODULE) {
        snprintf(field, key->size, "%s", json_string_value(value));
    } else if (key->kind == KEY_TOGGLE) {
        *(enum toggle *)field = json_is_true(value) ? TOGGLE_ON : TOGGLE_OFF;
    } else {
        store_integer(field, key->size, value_whole(key, value));
    }
}

void key_store(const struct section *section, const json_t *object, void *target)
{
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_at(section, i)); i++) {
        json_auto_t *value = value_or_default(key, object);
        void *field = (char *)target + key->offset;
        if (!value)
            continue;
        /* An object without a field of its own keeps its keys in its parent's struct. */
        if (key->kind == KEY_OBJECT && !key->many && section != &section_scenario &&
            !(key->traits & KEY_INHERITS))
            key_store(key->section, value, field);
        else if (key->size)
            store_value(key, value, field);
    }
}

bool key_is_changed(const struct section *section, const json_t *object, const char *name)
{
    const struct key *key = key_find(section, name);
    const json_t *value = json_object_get(object, name);
    json_auto_t *fallback = value_or_default(key, NULL);
    if (!value || (key->kind == KEY_FLAG && json_is_false(value)))
        return false;
    return !fallback || !value_same(key, value, fallback);
}

bool key_check_required(const struct section *section, const json_t *object, const char *where,
                        struct error *err)
{
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_at(section, i)); i++) {
        const json_t *value = json_object_get(object, key->name);
        if (!value && key->traits & KEY_REQUIRED)
            return fail(err, STATUS_USAGE, "%s: needs \"%s\" (%s)", where, key->name, key->help);
        if (!value || !key->section || key->traits & KEY_NAMED)
            continue;
        AUTO_FREE char *dotted = key_join(where, key->name);
        for (size_t n = 0; n < value_count(value); n++) {
            AUTO_FREE char *inside = key->many ? xasprintf("%s.%zu", dotted, n) : xstrdup(dotted);
            if (!key_check_required(key->section, value_at(value, n), inside, err))
                return false;
        }
    }
    return true;
}

/* `user` is the bit of the flow and end that `object` describes. `skip` is left as it is. */
static void fill(const struct section *section, json_t *object, unsigned user,
                 const struct key *skip)
{
    if (section == &section_flow)
        user = USED_BY(value_get_whole(section, object, "type"));
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_at(section, i)); i++) {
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
