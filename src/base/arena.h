/*
 * Memory that is freed all at once. A document's objects, lists and texts live in one arena, so
 * they may point at one another, at string literals and at anything else that outlives them.
 * An arena is for one thread at a time.
 */
#pragma once

#include "base/memory.h"

#include <jansson.h>
#include <stdarg.h>

struct arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);
DEFINE_AUTO(arena)

/* Zeroed. Never NULL, even for no elements. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* Takes what malloc gave, and returns it. */
void *arena_adopt(struct arena *arena, void *memory);
/* Takes a reference, and returns it. */
json_t *arena_adopt_json(struct arena *arena, json_t *value);
/* NULL for NULL. */
const char *arena_strdup(struct arena *arena, const char *text);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *arena_vprintf(struct arena *arena, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* A list in an arena; zeroed, it is empty. Copies share the items, so only one of them may grow. */
#define LIST_OF(type) DEFINE_LIST(, type)
/* The same as `struct tag`, for a list that is passed around. */
#define DEFINE_LIST(tag, type)  \
    struct tag {                \
        type *items;            \
        size_t count, capacity; \
    }

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

/* Adds a zeroed element and returns its address. Earlier elements may move. */
#define LIST_ADD(arena, list)                                                          \
    ({                                                                                 \
        __auto_type list_ = (list);                                                    \
        list_->items = arena_grow(arena, list_->items, list_->count, &list_->capacity, \
                                  sizeof(typeof(*list_->items)));                      \
        &list_->items[list_->count++];                                                 \
    })

/* Gives a list `length` zeroed elements. */
#define LIST_ALLOC(arena, list, length)                                                 \
    ({                                                                                  \
        __auto_type list_ = (list);                                                     \
        list_->count = list_->capacity = (length);                                      \
        list_->items = arena_alloc(arena, list_->count, sizeof(typeof(*list_->items))); \
    })

/* Declares `item`, a pointer to each element in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LIST_EACH(item, list)                                                       \
    for (typeof(*(list)) *item##_list_ = (list); item##_list_; item##_list_ = NULL) \
        for (typeof(*item##_list_->items) *item = item##_list_->items;              \
             item && item < item##_list_->items + item##_list_->count; item++)
// NOLINTEND(bugprone-macro-parentheses)
