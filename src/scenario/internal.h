/* What the files of this folder share, from single values up to the steps of scenario_load. */
#pragma once

#include "base/format.h"
#include "base/map.h"
#include "base/suggest.h"
#include "base/text.h"
#include "scenario/key.h"
#include "scenario/scenario.h"

/* value.c: single values, as their rows in the key table define them. */

/*
 * Checks one value, or one element of a list, and returns a new reference to its clean form: names
 * in their own spelling, flags and counts as JSON has them, and quantities as written.
 */
json_t *value_clean(const struct key *key, const json_t *value, struct error *err);
/* What follows the = of a --set: JSON where it is JSON, and otherwise text. */
json_t *value_from_text(const char *text, struct error *err);
/* Text as it is, and the rest as JSON. The caller frees. */
char *value_to_text(const json_t *value);
/* "a list", "text" and so on, for messages. */
const char *value_type_name(const json_t *value);
/* One of the key's bounds, in its unit. */
struct formatted value_format(const struct key *key, double number);
/* A new reference to the key's value in `object` (which may be NULL), its default, or NULL. */
json_t *value_or_default(const struct key *key, const json_t *object);
/* Where a key takes a list, a lone value is a list of one, and NULL a list of none. */
size_t value_count(const json_t *value);
json_t *value_at(const json_t *value, size_t index);
/* Puts a clean value in the key's field, with times in nanoseconds and the key's word as 0. */
void value_store(const struct key *key, const json_t *value, void *field);
/* One text for all clean values of one meaning, such as 1Gbit and 1000Mbit. The caller frees. */
char *value_canonical(const struct key *key, const json_t *value);

/* packet_range.c: the values of a KEY_PACKETS. */

/* As value_clean. `text` is the value's plain text. */
json_t *packet_range_clean(const json_t *value, const char *text, struct error *err);
struct packet_ranges packet_ranges_read(struct arena *arena, const json_t *list);

/* dotted.c: keys such as flows.0.cc, as variants, sweeps, `where` and --set use them. */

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
    char name[DOTTED_SIZE];
};

struct dotted {
    char text[DOTTED_SIZE]; /* in the table's spelling */
    struct dotted_part parts[8];
    size_t count;
};

static inline const struct dotted_part *dotted_last(const struct dotted *dotted)
{
    return &dotted->parts[dotted->count - 1];
}

bool dotted_parse(const char *text, struct dotted *dotted, struct error *err);
/* The clean spelling of a name in one of `key`'s objects of open names. The caller frees. */
char *dotted_member_name(const struct key *key, const char *name, struct error *err);
/* Borrowed; NULL when it is not there. */
json_t *dotted_get(const json_t *document, const struct dotted *dotted);
/* Whether an object put here is merged with what is there, key by key, or replaces it. */
bool dotted_merges(const struct dotted *dotted);
/*
 * Puts a clean value in place, making the objects on the way; later calls may change it. Null
 * removes the key, and the index after a list's last adds to it.
 */
bool dotted_put(json_t *document, const struct dotted *dotted, json_t *value, struct error *err);

/* clean.c: copies that hold to the key table, which the caller owns and may change. */

/* A key that is null is left out. */
json_t *clean_scenario(const json_t *scenario, struct error *err);
/* The value for a dotted key. Nulls stay, since here they remove keys. */
json_t *clean_at(const struct dotted *dotted, const json_t *value, struct error *err);

/* shipped.c: the files of scenarios/, by names like "satellite.json". NULL when there is none. */
const char *shipped_text(const char *name);
/* Without ".json", and ending with NULL. */
extern const char *const shipped_scenario_names[];

/* trace.c */

/* As a trace_folder: the files built into the program. */
#define TRACE_FOLDER_SHIPPED "(shipped)"

struct trace_files {
    const char *folder;
    json_t *times; /* of each file that was read, under its name */
};

/* Whether a list of times can be replayed. */
bool trace_check(const json_t *times, struct error *err);
/* The times in decoded text. No error quotes the text: a scenario can name any file as a trace. */
json_t *trace_parse(const char *text, struct error *err);
/* Replaces the name of each trace file in a case's document with its times. */
bool trace_read_all(json_t *document, struct trace_files *files, struct error *err);

/* override.c: applies each "KEY=VALUE" to a clean scenario. It may leave nulls behind. */
bool override_apply(json_t *scenario, const char *const *sets, size_t count, struct error *err);

/* expand.c: makes the cases of scenario->effective. */
bool expand_cases(struct arena *arena, struct scenario *scenario, struct trace_files *traces,
                  struct error *err);

/* expect.c: matches `expect` to the cases, and spells its names as their owners do. */
bool expect_resolve(struct arena *arena, struct scenario *scenario,
                    const struct scenario_vocabulary *vocabulary, struct error *err);

/* selection.c: which cases an expectation means. */

struct selection *selection_create(const struct scenario *scenario);
void selection_free(struct selection *selection);
DEFINE_AUTO(selection)
/* Marks the cases of `variant` that have the values in `where`. Either may be NULL. */
bool selection_mark(struct selection *selection, const char *variant, json_t *where, bool *marks,
                    struct error *err);
/*
 * Finds the marked case that shares most of the sweep's values with case `index`; with
 * `own_variant`, among those of its variant. Returns how many are as near.
 */
size_t selection_nearest(struct selection *selection, const bool *marks, bool own_variant,
                         size_t index, size_t *nearest);

/* decide.c */

bool decide_read_threshold(const json_t *value, double *share, struct error *err);
/* In every case, and gives each metric its own spelling. */
bool decide_check_names(const struct scenario *scenario, const char *const *metrics,
                        struct error *err);
