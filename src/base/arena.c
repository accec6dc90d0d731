/* Each allocation is malloc's own, so that AddressSanitizer sees its bounds. */
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

struct arena {
    void **blocks;
    size_t count, capacity;
    json_t *references;
};

struct arena *arena_new(void)
{
    struct arena *arena = xcalloc(1, sizeof *arena);
    arena->references = json_array();
    return arena;
}

void arena_free(struct arena *arena)
{
    for (size_t i = 0; i < arena->count; i++)
        free(arena->blocks[i]);
    free(arena->blocks);
    json_decref(arena->references);
    free(arena);
}

void *arena_adopt(struct arena *arena, void *memory)
{
    arena->blocks = grow_array(arena->blocks, arena->count, &arena->capacity, sizeof memory);
    return arena->blocks[arena->count++] = memory;
}

json_t *arena_adopt_json(struct arena *arena, json_t *value)
{
    return json_array_append_new(arena->references, value) == 0 ? value : NULL;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    return arena_adopt(arena, xcalloc(count, size));
}

const char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_adopt(arena, xstrdup(text)) : NULL;
}

const char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
    return arena_adopt(arena, xvasprintf(format, args));
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    *capacity = MAX(2 * count, 2);
    void *larger = arena_alloc(arena, *capacity, size);
    return count ? memcpy(larger, items, count * size) : larger;
}
