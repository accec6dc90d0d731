/*
 * The table of a scenario's keys (keys.c). Checking, defaults, dotted keys, the structs of
 * written.h, the help, the JSON Schema and the manual's table all follow from its rows.
 */
#pragma once

#include "base/json.h"
#include "scenario/written.h"

#define MAX_SCENARIO_BYTES (16 << 20)
#define MAX_CASES 1000
#define MAX_SWEPT_KEYS 100
#define MAX_CASE_VALUES 2000000 /* in all cases together */
#define MAX_CHECKS 1000000
#define MAX_HOSTS 256
#define MAX_ROUTERS 64
#define MAX_LINKS 512
#define MAX_FLOWS 5000
#define MAX_NAME_BYTES 48 /* leaves room in NAME_SIZE for a member's number */
#define MAX_TRACE_TIMES 2000000
#define MAX_HELD_BYTES (UINT64_C(4) << 30) /* in flight or queued, on one direction of a link */
#define MAX_RESOLVED_BYTES (512 << 20)     /* the memory that all cases together may take */

enum key_kind {
    KEY_FLAG, /* stored as a bool or an enum toggle */
    KEY_COUNT,
    KEY_RATE,
    KEY_TIME,
    KEY_SIZE,
    KEY_PROBABILITY,
    KEY_QUEUE,
    KEY_PACKETS, /* a packet's number, or a range of them */
    KEY_TEXT,
    KEY_LABEL,  /* text on one line */
    KEY_NODE,   /* the name of a host or a router */
    KEY_MODULE, /* a name that only the kernel can judge; `choices` has the usual ones */
    KEY_CHOICE, /* one of `choices`, stored as its index */
    KEY_TRACE,
    KEY_SCALAR, /* a number or text, whose meaning depends on its neighbours */
    KEY_OBJECT, /* the keys of `section` */
    /* The rest are objects with open names, which may hold dots. */
    KEY_SYSCTLS,
    KEY_PARAMETERS,
    KEY_THRESHOLDS,
    KEY_ASSIGNMENTS, /* dotted keys and their values */
    KEY_SWEEP,
};

enum key_trait {
    KEY_REQUIRED = 1 << 0,
    KEY_NAMED = 1 << 1,     /* an object of such values, under names that the user chooses */
    KEY_WHOLE = 1 << 2,     /* belongs to the whole scenario, so no case can have its own */
    KEY_BOTH_WAYS = 1 << 3, /* the way back has it too, unless `reverse` says otherwise */
    KEY_INHERITS = 1 << 4,  /* what it leaves out comes from its parent, not from defaults */
    KEY_RECEIVER = 1 << 5,  /* the keys inside are judged by their AT_RECEIVER bits */
};

/* A flow's key says which types of flow use it, and an end's key at which end. */
#define USED_BY(flow_type) (1U << (flow_type))
#define AT_RECEIVER(users) ((users) << 16)

struct key {
    const char *name; /* NULL ends a table */
    enum key_kind kind;
    const char *help;
    const char *fallback; /* the default, as --set would give it, where no other key affects it */
    const char *word;     /* allowed in place of a quantity, and stored as 0 */
    double min, max;      /* in bit/s, seconds or bytes; for text, its length */
    size_t many;          /* the key takes a list of up to this many values */
    const char *const *choices;
    const struct section *section;
    const char *const *mistaken_for; /* what people try in its place */
    unsigned traits;
    unsigned users;      /* 0 for all */
    size_t offset, size; /* of its field in the section's struct; size 0 where it has none */
    size_t written;      /* the offset of a json_t * in that struct, for the value itself; or 0 */
};

struct section {
    const struct key *keys;
    const struct section *base; /* more keys, or NULL */
};

extern const struct section section_scenario, section_direction, section_link, section_reverse,
    section_topology_link, section_link_step, section_host, section_flow, section_expectation;

/* The rows in order, those of the base first. NULL comes before and after them. */
const struct key *key_after(const struct section *section, const struct key *key);
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KEY_EACH(row, section) for (const struct key *row = NULL; (row = key_after(section, row));)
// NOLINTEND(bugprone-macro-parentheses)

/* Forgives letter case, spaces and hyphens. NULL when there is none. */
const struct key *key_find(const struct section *section, const char *name);
/* Likewise, but explains a failure: `where` is the dotted key of the object, or "". */
const struct key *key_choose(const struct section *section, const char *where, const char *name,
                             struct error *err);
/* "where.name", or "name" at the top. The caller frees. */
char *key_join(const char *where, const char *name);

/* Calls `visit` for each row at any depth, with a dotted key like "flows.N.cc". False prunes. */
typedef bool key_visitor(const char *dotted, const struct key *key, void *context);
void key_walk(key_visitor *visit, void *context);

/* The rest take objects that clean_scenario has passed. */

/* Sets the fields of `target` that have a row and either a value or a default. */
void key_store(const struct section *section, const json_t *object, void *target);
struct scenario_keys key_store_scenario(const json_t *scenario);
/* Whether `object` gives the key anything but its default. */
bool key_is_changed(const struct section *section, const json_t *object, const char *name);

/* Sees a row, given or not, with the object that it is in and that object's dotted key. */
typedef bool key_object_visitor(const struct key *key, json_t *object, const char *where,
                                void *context, struct error *err);
/* Calls `visit` at any depth of the objects that are there, but for KEY_NAMED ones. */
bool key_visit(const struct section *section, json_t *object, const char *where,
               key_object_visitor *visit, void *context, struct error *err);
/* Writes in the defaults and puts the keys in the table's order. No case changes by that. */
void key_fill_defaults(json_t *scenario);
