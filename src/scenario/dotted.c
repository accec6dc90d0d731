#include "scenario/internal.h"
#include "scenario/sysctl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The clean spelling of a key in which cases may differ. */
static char *varying_key(const char *text, struct error *err)
{
    struct dotted dotted;
    if (!dotted_parse(text, &dotted, err))
        return NULL;
    const struct key *top = dotted.parts[0].key;
    if (top->traits & KEY_WHOLE)
        return fail_null(
            err, STATUS_USAGE, "%s: belongs to the whole scenario, so cases cannot differ in it%s",
            top->name,
            strcmp(top->name, "seed") == 0 ? "; \"repeat\" gives each run another seed" : "");
    return xstrdup(dotted.text);
}

char *dotted_member_name(const struct key *key, const char *name, struct error *err)
{
    AUTO_FREE char *trimmed = text_word(name);
    if (key->kind == KEY_ASSIGNMENTS || key->kind == KEY_SWEEP)
        return varying_key(trimmed, err);
    if (key->kind == KEY_THRESHOLDS)
        return TAKE(trimmed);
    const char *clean = key->kind == KEY_SYSCTLS             ? sysctl_choose(trimmed, err)
                        : parameter_check_name(trimmed, err) ? trimmed
                                                             : NULL;
    return clean ? xstrdup(clean) : fail_null_in(err, "%.200s", trimmed);
}

static bool add_part(struct dotted *dotted, enum part_kind kind, const struct key *key,
                     const char *name, struct error *err)
{
    const size_t used = strlen(dotted->text);
    if (used + (used > 0) + strlen(name) >= DOTTED_SIZE || dotted->count == COUNT_OF(dotted->parts))
        return fail(err, STATUS_USAGE, "%s: the key is too long", dotted->text);
    snprintf(dotted->text + used, DOTTED_SIZE - used, "%s%s", used ? "." : "", name);
    dotted->parts[dotted->count] = (struct dotted_part){kind, key};
    snprintf(dotted->parts[dotted->count++].name, DOTTED_SIZE, "%s", name);
    return true;
}

static bool add_index(struct dotted *dotted, const struct key *key, const char *index,
                      struct error *err)
{
    const size_t digits = strspn(index, "0123456789");
    if (digits == 0 || digits > 6 || index[digits])
        return fail(err, STATUS_USAGE, "%s.%s: %s is a list, so a number comes next, as in %s.0",
                    dotted->text, index, key->name, dotted->text);
    AUTO_FREE char *plain = xasprintf("%lu", strtoul(index, NULL, 10));
    return add_part(dotted, PART_INDEX, key, plain, err);
}

/* Adds the parts in `rest`, which it cuts up, starting among the keys of `section`. */
static bool add_parts(struct dotted *dotted, const struct section *section, char *rest,
                      struct error *err)
{
    const struct key *key = key_choose(section, dotted->text, strsep(&rest, "."), err);
    if (!key || !add_part(dotted, PART_KEY, key, key->name, err))
        return false;
    if (rest && key->many && key->section) {
        AUTO_FREE char *index = text_word(strsep(&rest, "."));
        if (!add_index(dotted, key, index, err))
            return false;
    }
    if (rest && key->traits & KEY_NAMED &&
        !add_part(dotted, PART_NAME, key, strsep(&rest, "."), err))
        return false;
    if (!rest)
        return true;
    if (key->section)
        return add_parts(dotted, key->section, rest, err);
    if (key->kind < KEY_SYSCTLS)
        return fail(err, STATUS_USAGE, "%s.%s: %s has no keys inside it; set it whole",
                    dotted->text, rest, key->name);
    AUTO_FREE char *member = dotted_member_name(key, rest, err);
    return member ? add_part(dotted, PART_MEMBER, key, member, err)
                  : fail_in(err, "%s", dotted->text);
}

bool dotted_parse(const char *text, struct dotted *dotted, struct error *err)
{
    *dotted = (struct dotted){0};
    if (strlen(text) >= DOTTED_SIZE)
        return fail(err, STATUS_USAGE, "%.60s...: the key is too long", text);
    /* flows[0].cc is flows.0.cc. */
    AUTO_FREE char *plain = text_trim(text);
    char *out = plain;
    for (const char *at = plain; *at; at++)
        if (*at != ']')
            *out++ = *at == '[' ? '.' : *at;
    *out = '\0';
    return add_parts(dotted, &section_scenario, plain, err);
}

static json_t *get_part(const json_t *parent, const struct dotted_part *part)
{
    return part->kind == PART_INDEX ? json_array_get(parent, strtoul(part->name, NULL, 10))
                                    : json_object_get(parent, part->name);
}

json_t *dotted_get(const json_t *document, const struct dotted *dotted)
{
    json_t *value = get_part(document, &dotted->parts[0]);
    for (size_t depth = 1; depth < dotted->count; depth++)
        value = get_part(value, &dotted->parts[depth]);
    return value;
}

bool dotted_merges(const struct dotted *dotted)
{
    return dotted_last(dotted)->kind != PART_INDEX && !(dotted->parts[0].key->traits & KEY_WHOLE);
}

static bool put_part(json_t *parent, const struct dotted *dotted, size_t depth, json_t *value,
                     struct error *err)
{
    const char *name = dotted->parts[depth].name;
    if (dotted->parts[depth].kind != PART_INDEX) {
        if (!json_is_object(parent))
            return fail(err, STATUS_USAGE, "%s: this sweep is a list of steps; set it whole",
                        dotted->text);
        if (json_is_null(value))
            json_object_del(parent, name);
        else
            json_object_set(parent, name, value);
        return true;
    }
    const size_t index = strtoul(name, NULL, 10);
    const size_t size = json_array_size(parent);
    if (index + json_is_null(value) > size)
        return fail(err, STATUS_USAGE,
                    "%s: there is no entry %zu; the list has %zu, counted from 0", dotted->text,
                    index, size);
    if (json_is_null(value))
        json_array_remove(parent, index);
    else if (index == size)
        json_array_append(parent, value);
    else
        json_array_set(parent, index, value);
    return true;
}

static json_t *new_container(const struct dotted *dotted, size_t depth)
{
    if (dotted->parts[depth + 1].kind != PART_INDEX)
        return json_object();
    return value_or_default(dotted->parts[depth].key, NULL) ?: json_array();
}

bool dotted_put(json_t *document, const struct dotted *dotted, json_t *value, struct error *err)
{
    json_t *there = dotted_get(document, dotted);
    if (json_is_object(there) && json_is_object(value) && dotted_merges(dotted)) {
        json_object_update_recursive(there, value);
        return true;
    }
    if (!there && json_is_null(value) && dotted_last(dotted)->kind != PART_INDEX)
        return true;

    json_t *parent = document;
    for (size_t depth = 0; depth + 1 < dotted->count; depth++) {
        const json_t *child = get_part(parent, &dotted->parts[depth]);
        if (!child || json_is_null(child)) {
            json_auto_t *made = new_container(dotted, depth);
            if (!put_part(parent, dotted, depth, made, err))
                return false;
        }
        parent = get_part(parent, &dotted->parts[depth]);
    }
    return put_part(parent, dotted, dotted->count - 1, value, err);
}
