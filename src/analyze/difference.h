/* Where two JSON values differ, for a message. A missing value is like null, and 1.0 like 1. */
#pragma once

#include "base/arena.h"

struct difference {
    const char *path;           /* as in "scenario.flows.0.cc" */
    const char *first, *second; /* as JSON, or "none" */
};

DEFINE_LIST(differences, struct difference);

/* Adds the innermost places, in the order of the keys. `path` names the values themselves. */
void differences_add(struct arena *arena, struct differences *found, const char *path,
                     json_t *first, json_t *second);
