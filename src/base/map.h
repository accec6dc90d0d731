/* A set of texts, or a map from texts to blocks of memory, on uthash. NULL is an empty one. */
#pragma once

#include "base/memory.h"

struct map;

/* The block under `key`. A new one has `bytes` zeros, and sets *fresh. It never moves. */
void *map_at(struct map **map, const char *key, size_t bytes, bool *fresh);
/* Whether `key` was new. */
bool map_add(struct map **map, const char *key);
size_t map_count(const struct map *map);
void map_free(struct map *map);
DEFINE_AUTO(map)
