#include "base/map.h"

#define uthash_malloc(size) xmalloc(size)
#include <uthash.h>

struct map {
    UT_hash_handle hh;
    max_align_t block[]; /* and then the key */
};

void *map_at(struct map **map, const char *key, size_t bytes, bool *fresh)
{
    struct map *entry = NULL;
    HASH_FIND_STR(*map, key, entry);
    *fresh = !entry;
    if (!entry) {
        entry = xcalloc(1, sizeof *entry + bytes + strlen(key));
        const char *copy = memcpy((char *)entry->block + bytes, key, strlen(key));
        HASH_ADD_KEYPTR(hh, *map, copy, strlen(key), entry);
    }
    return entry->block;
}

bool map_add(struct map **map, const char *key)
{
    bool fresh;
    map_at(map, key, 0, &fresh);
    return fresh;
}

size_t map_count(const struct map *map)
{
    return HASH_COUNT(map);
}

void map_free(struct map *map)
{
    struct map *entry = map;
    HASH_CLEAR(hh, map);
    while (entry) {
        AUTO_FREE struct map *done = entry;
        entry = done->hh.next;
    }
}
