/* Dotted keys, such as flows.0.cc, as variants, sweeps, `where` and --set use them. */
#pragma once

#include "scenario/key.h"

#define DOTTED_SIZE 256

enum part_kind {
    PART_KEY,    /* a row's name */
    PART_INDEX,  /* in its list */
    PART_NAME,   /* in its KEY_NAMED object */
    PART_MEMBER, /* in its object of open names */
};

struct dotted_part {
    enum part_kind kind;
    const struct key *key;
    size_t start, length; /* in the text */
};

struct dotted {
    char text[DOTTED_SIZE]; /* in the table's spelling */
    struct dotted_part parts[8];
    size_t count;
};

bool dotted_parse(const char *text, struct dotted *dotted, struct error *err);
/* The same, but only for a key in which cases may differ. */
bool dotted_parse_varying(const char *text, struct dotted *dotted, struct error *err);
/* The clean spelling of a name in one of `key`'s objects of open names. The caller frees. */
char *dotted_member_name(const struct key *key, const char *name, struct error *err);

static inline const struct dotted_part *dotted_last(const struct dotted *dotted)
{
    return &dotted->parts[dotted->count - 1];
}

/* Borrowed; NULL when it is not there. */
json_t *dotted_get(const json_t *document, const struct dotted *dotted);
/* As value_canonical, for a clean value of the key or NULL. */
char *dotted_canonical(const struct dotted *dotted, const json_t *value);
/* Whether an object put here is merged with what is there, key by key, or replaces it. */
bool dotted_merges(const struct dotted *dotted);

/*
 * Puts a clean value in place, making the objects on the way; later calls may change it. Null
 * removes the key, and the index after a list's last adds to it.
 */
bool dotted_put(json_t *document, const struct dotted *dotted, json_t *value, struct error *err);
