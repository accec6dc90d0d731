/* The key table, told to people and to other programs. */
#pragma once

#include "scenario/scenario.h"

struct glossary_entry {
    const char *name, *meaning;
    const char *takes, *fallback; /* of a key; else NULL */
    const struct key *key;        /* likewise */
};

/* Names that a scenario can use, and what they mean. */
struct glossary {
    struct arena *arena;
    LIST_OF(struct glossary_entry) entries;
};

/* Adds each dotted key. One that two places share is listed at the first. */
void describe_keys(struct glossary *glossary);
void describe_shipped(struct glossary *glossary);

/* The JSON Schema of a scenario in the table's own spelling, as `tcpbench check` prints one. */
json_t *describe_schema(const struct scenario_vocabulary *vocabulary);
