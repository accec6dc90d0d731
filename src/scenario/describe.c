#include "scenario/describe.h"

#include "scenario/value.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_choices(FILE *out, const struct key *key)
{
    for (size_t i = 0; key->choices[i]; i++)
        fprintf(out, "%s%s", i ? ", " : "", key->choices[i]);
    fputs(key->kind == KEY_MODULE ? ", ..." : "", out);
}

static void write_kind(FILE *out, const struct key *key)
{
    static const char *const nouns[] = {
        [KEY_FLAG] = "true or false",
        [KEY_COUNT] = "number",
        [KEY_RATE] = "rate",
        [KEY_TIME] = "time",
        [KEY_SIZE] = "size",
        [KEY_PROBABILITY] = "percentage",
        [KEY_QUEUE] = "size, 100p or 2bdp",
        [KEY_TEXT] = "text",
        [KEY_LABEL] = "text",
        [KEY_NODE] = "name",
        [KEY_TRACE] = "file, or list of ms",
        [KEY_SCALAR] = "number or text",
        [KEY_SWEEP] = "object or list",
    };
    if (key->choices)
        write_choices(out, key);
    else if (key->section && key->many)
        fprintf(out, "list of up to %s", format_count(key->many).text);
    else
        fputs(nouns[key->kind] ?: "object", out);

    if (key->kind >= KEY_COUNT && key->kind <= KEY_SIZE && key->max < 1e15) {
        if (key->min > 1 || (key->min > 0 && key->kind == KEY_TIME))
            fprintf(out, ", %s to", value_format(key, key->min).text);
        else
            fputs(" up to", out);
        fprintf(out, " %s", value_format(key, key->max).text);
    }
    if (key->many && !key->section)
        fprintf(out, ", or a list of up to %s", format_count(key->many).text);
}

static void write_meaning(FILE *out, const struct key *key)
{
    fputs(key->help, out);
    const char *separator = " (for ";
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++) {
        const bool sender = key->users & USED_BY(type);
        const bool receiver = key->users & AT_RECEIVER(USED_BY(type));
        const bool of_an_end = key != key_find(&section_flow, key->name);
        if (!sender && !receiver)
            continue;
        fprintf(out, "%s%s%s", separator, workload_traits[type].name,
                !of_an_end || sender == receiver ? ""
                : sender                         ? " senders"
                                                 : " receivers");
        separator = ", ";
    }
    fputs(key->users ? ")" : "", out);
}

static const char *text_of(struct arena *arena, void (*write)(FILE *, const struct key *),
                           const struct key *key)
{
    char text[512] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    if (!out)
        abort();
    write(out, key);
    fclose(out);
    return arena_strdup(arena, text);
}

struct key_listing {
    struct glossary *glossary;
    const struct key *listed[200];
    size_t count;
};

static bool add_row(const char *dotted, const struct key *key, void *context)
{
    struct key_listing *listing = context;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->listed[i] == key)
            return false;
    listing->listed[listing->count++] = key;
    const char *fallback = key->fallback && !key->section ? key->fallback : "";
    struct arena *arena = listing->glossary->arena;
    *LIST_ADD(arena, &listing->glossary->entries) = (struct glossary_entry){
        arena_strdup(arena, dotted), text_of(arena, write_meaning, key),
        text_of(arena, write_kind, key), key->traits & KEY_REQUIRED ? "required" : fallback};
    return !(key->traits & KEY_INHERITS);
}

void describe_keys(struct glossary *glossary)
{
    key_walk(add_row, &(struct key_listing){glossary});
}
