/* A namespace's TCP counters. Reading is kept apart from parsing, which takes too long in a run. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

/* The text of the calling thread's namespace, which the caller frees. */
char *counters_read(struct error *err);

/* Whether that namespace reports duplicates, without which its peers cannot count them. */
bool counters_have_dsack(void);

/* Those that moved between two readings, by nstat's names: a new reference. */
json_t *counters_between(const char *before, const char *after);
/* Signs that TCP ran short of memory between them. `before` may be "", for a new namespace. */
uint64_t counters_memory_pressures(const char *before, const char *after);
/* Whether the host itself has dropped a TCP segment that it needed, since it was made. */
bool counters_show_drops(const char *now);
