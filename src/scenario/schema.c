/* The JSON Schema of scenarios. It knows the keys and their kinds; `tcpbench check` knows more. */
#include "scenario/describe.h"

#include "scenario/internal.h"
#include "scenario/sysctl.h"

#include <string.h>

#define STARTS_WITH_NUMBER "^\\s*\\+?[0-9.]"

struct schema {
    const struct scenario_vocabulary *vocabulary;
    json_t *definitions;
};

static json_t *section_schema(const struct schema *schema, const struct section *section);

static json_t *one_of_names(const char *const *names)
{
    json_t *list = json_array();
    for (; *names; names++)
        json_array_append_new(list, json_string(*names));
    return json_pack("{so}", "enum", list);
}

/* A number without a unit is a size in bytes, or else 0. */
static json_t *quantity_schema(const struct key *key)
{
    const bool named = key->word && key->word[0] != '0';
    AUTO_FREE char *pattern =
        xasprintf(STARTS_WITH_NUMBER "%s%s", named ? "|^" : "", named ? key->word : "");
    json_t *out =
        json_pack("{s[ss]sssi}", "type", "string", "number", "pattern", pattern, "minimum", 0);
    if (key->kind != KEY_QUEUE)
        json_object_set_new(out, "maximum", json_double(key->kind == KEY_SIZE ? key->max : 0));
    return out;
}

static json_t *label_schema(const struct schema *schema, const struct key *key)
{
    if (strcmp(key->name, "metric") == 0)
        return one_of_names(schema->vocabulary->metrics);
    if (strcmp(key->name, "cause") == 0)
        return one_of_names(schema->vocabulary->causes);
    return json_pack("{sssi}", "type", "string", "maxLength", (int)key->max);
}

static json_t *one_value_schema(const struct schema *schema, const struct key *key)
{
    switch (key->kind) {
    case KEY_FLAG:
        return json_pack("{ss}", "type", "boolean");
    case KEY_COUNT:
        return json_pack("{sssoso}", "type", "integer", "minimum",
                         json_double(key->word ? 0 : key->min), "maximum", json_double(key->max));
    case KEY_PACKETS:
        return json_pack("{s[ss]sssi}", "type", "integer", "string", "pattern",
                         "^[0-9]+-[0-9]+(/[0-9]+)?$", "minimum", 1);
    case KEY_TEXT:
    case KEY_LABEL:
    case KEY_NODE:
    case KEY_MODULE:
        return label_schema(schema, key);
    case KEY_CHOICE:
        return one_of_names(key->choices);
    case KEY_TRACE:
        return json_pack("{s[ss]s{ss}}", "type", "string", "array", "items", "type", "integer");
    case KEY_SCALAR:
        return json_pack("{s[ss]}", "type", "string", "number");
    case KEY_OBJECT:
        return section_schema(schema, key->section);
    case KEY_SYSCTLS:
        return json_pack("{ss}", "$ref", "#/definitions/sysctl");
    case KEY_THRESHOLDS:
        return json_pack("{sss{s[ss]}}", "type", "object", "additionalProperties", "type", "string",
                         "number");
    case KEY_PARAMETERS:
    case KEY_ASSIGNMENTS:
        return json_pack("{ss}", "type", "object");
    case KEY_SWEEP:
        return json_pack("{s[ss]s{ss}s{ss}}", "type", "object", "array", "additionalProperties",
                         "type", "array", "items", "type", "object");
    default:
        return quantity_schema(key);
    }
}

static json_t *key_schema(const struct schema *schema, const struct key *key)
{
    json_t *out = one_value_schema(schema, key);
    if (key->many) {
        json_t *list =
            json_pack("{sssOsi}", "type", "array", "items", out, "maxItems", (int)key->many);
        json_auto_t *one = out;
        out = key->section ? list : json_pack("{s[Oo]}", "anyOf", one, list);
    } else if (key->traits & KEY_NAMED) {
        out = json_pack("{ssso}", "type", "object", "additionalProperties", out);
    }
    json_object_set_new(out, "description", json_string(key->help));
    if (key->fallback && !key->section)
        json_object_set_new(out, "default", value_or_default(key, NULL));
    return out;
}

/* The keys of a link appear in four places, so they are defined once. */
static json_t *property_schema(const struct schema *schema, const struct key *key)
{
    if (key != key_find(&section_link, key->name))
        return key_schema(schema, key);
    AUTO_FREE char *reference = xasprintf("#/definitions/%s", key->name);
    if (!json_object_get(schema->definitions, key->name))
        json_object_set_new(schema->definitions, key->name, key_schema(schema, key));
    return json_pack("{ss}", "$ref", reference);
}

/* Nothing is "required", because a variant or a sweep may supply it. */
static json_t *section_schema(const struct schema *schema, const struct section *section)
{
    json_t *properties = json_object();
    KEY_EACH (key, section)
        json_object_set_new(properties, key->name, property_schema(schema, key));
    return json_pack("{sssbso}", "type", "object", "additionalProperties", false, "properties",
                     properties);
}

json_t *describe_schema(const struct scenario_vocabulary *vocabulary)
{
    const struct schema schema = {vocabulary,
                                  json_pack("{s{ssso}}", "sysctl", "type", "object",
                                            "propertyNames", one_of_names(sysctl_names))};
    json_t *out = json_pack("{ssss}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
                            "A tcpbench scenario");
    json_object_update_new(out, section_schema(&schema, &section_scenario));
    json_object_set_new(out, "definitions", schema.definitions);
    return out;
}
