#include "scenario/describe.h"
#include "base/parse.h"
#include "scenario/internal.h"

static char *kind_of(const struct key *key)
{
    static const char *const nouns[] = {
        [KEY_FLAG] = "true or false",
        [KEY_COUNT] = "number",
        [KEY_RATE] = "rate",
        [KEY_TIME] = "time",
        [KEY_SIZE] = "size",
        [KEY_PROBABILITY] = "percentage",
        [KEY_QUEUE] = "size, 100p or 2bdp",
        [KEY_PACKETS] = "number, 60-99 or 60-99/3",
        [KEY_TEXT] = "text",
        [KEY_LABEL] = "text",
        [KEY_NODE] = "name",
        [KEY_TRACE] = "file, or list of ms",
        [KEY_SCALAR] = "number or text",
        [KEY_SWEEP] = "object or list",
    };
    char *text = NULL;
    for (size_t i = 0; key->choices && key->choices[i]; i++)
        text_append(&text, ", ", "%s", key->choices[i]);
    if (key->kind == KEY_MODULE)
        text_append(&text, ", ", "...");
    else if (key->section && key->many)
        text_append(&text, "", "list of up to %s", format_count(key->many).text);
    else if (!key->choices)
        text_append(&text, "", "%s", nouns[key->kind] ?: "object");

    if (key->kind >= KEY_COUNT && key->kind <= KEY_SIZE && key->max < 1e15) {
        const struct formatted max = value_format(key, key->max);
        if (key->min > 1 || (key->min > 0 && key->kind == KEY_TIME))
            text_append(&text, ", ", "%s to %s", value_format(key, key->min).text, max.text);
        else
            text_append(&text, " ", "up to %s", max.text);
    }
    if (key->many && !key->section)
        text_append(&text, ", ", "or a list of up to %s", format_count(key->many).text);
    return text;
}

static const char *meaning_of(struct arena *arena, const struct key *key)
{
    const bool of_an_end = key != key_find(&section_flow, key->name);
    AUTO_FREE char *users = NULL;
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++) {
        const bool sender = key->users & USED_BY(type);
        const bool receiver = key->users & AT_RECEIVER(USED_BY(type));
        const char *end = sender ? " senders" : " receivers";
        if (sender || receiver)
            text_append(&users, ", ", "%s%s", workload_traits[type].name,
                        of_an_end && sender != receiver ? end : "");
    }
    return users ? arena_printf(arena, "%s (for %s)", key->help, users) : key->help;
}

static bool add_row(const char *dotted, const struct key *key, void *context)
{
    struct glossary *glossary = context;
    LIST_EACH (entry, &glossary->entries)
        if (entry->key == key)
            return false;
    const char *fallback = key->fallback && !key->section ? key->fallback : "";
    struct arena *arena = glossary->arena;
    *LIST_ADD(arena, &glossary->entries) = (struct glossary_entry){
        arena_strdup(arena, dotted), meaning_of(arena, key), arena_adopt(arena, kind_of(key)),
        key->traits & KEY_REQUIRED ? "required" : fallback, key};
    return !(key->traits & KEY_INHERITS);
}

void describe_keys(struct glossary *glossary)
{
    key_walk(add_row, glossary);
}

void describe_shipped(struct glossary *glossary)
{
    struct arena *arena = glossary->arena;
    for (const char *const *name = shipped_scenario_names; *name; name++) {
        struct error unused;
        const char *text = shipped_text(arena_printf(arena, "%s.json", *name));
        const json_t *scenario = arena_adopt_json(arena, parse_lenient(text, 0, &unused));
        *LIST_ADD(arena, &glossary->entries) =
            (struct glossary_entry){*name, key_store_scenario(scenario).description ?: ""};
    }
}
