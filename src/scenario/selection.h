/*
 * Which cases an expectation means. There may be a thousand of each, so what is worked out about a
 * case is kept as a small number, and a pair of the two costs only a comparison of those.
 */
#pragma once

#include "scenario/scenario.h"

#define SELECTION_MAX_KEYS 1000

/* Borrows the scenario, whose cases are made. */
struct selection *selection_create(const struct scenario *scenario);
void selection_free(struct selection *selection);
DEFINE_AUTO(selection)

/* Marks the cases of `variant` that have the values in `where`. Either may be NULL. */
bool selection_mark(struct selection *selection, const char *variant, json_t *where, bool *marks,
                    struct error *err);

struct nearest {
    uint16_t index;
    uint16_t ties; /* how many are as near, itself included */
};

/*
 * For each case, the marked one that shares most of its sweep's values; with `own_variant`, among
 * those of its variant. Borrowed from the selection.
 */
const struct nearest *selection_nearest(struct selection *selection, const bool *marks,
                                        bool own_variant);

struct flow_match {
    const char *name; /* of the flow or group; borrowed from the case */
    size_t members;
};

/* What `wanted`, a name or an index, means in one case. NULL if nothing. */
const struct flow_match *selection_flow(struct selection *selection, const json_t *wanted,
                                        size_t case_index, struct error *err);
