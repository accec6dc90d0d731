/* Matching the names that people type, and finding the one that they meant. Lists end with NULL. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Alike but for letter case, white space, hyphens and underscores. */
bool suggest_alike(const char *one, const char *other);

/* The index of the name that is `word`, or else of the first that is alike; -1 for none. */
ptrdiff_t suggest_find(const char *word, const char *const *names);

/* The name nearest to a misspelt or shortened `word`; NULL when none is near. */
const char *suggest_nearest(const char *word, const char *const *names);

/* Fails with STATUS_USAGE and: unknown WHAT "WORD"; then the nearest name, or else the choices. */
bool suggest_unknown(const char *what, const char *word, const char *const *names,
                     struct error *err);

/* suggest_find, which sets that error when it gives -1. */
ptrdiff_t suggest_choose(const char *what, const char *word, const char *const *names,
                         struct error *err);
