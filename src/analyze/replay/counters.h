/* A host's TCP counters, from the text of /proc/net/snmp and /proc/net/netstat. */
#pragma once

#include "model/codec.h"

/* Those that moved between two readings, by nstat's names. `before` is "" for a new namespace. */
struct named_numbers counters_between(struct arena *arena, const char *before, const char *after);
/* Signs that TCP ran short of memory between them. */
uint64_t counters_memory_pressures(const char *before, const char *after);
/* Whether the host itself has dropped a TCP segment that it needed, since it was made. */
bool counters_show_drops(const char *now);
