/*
 * Allocation, and the one clean-up idiom: scope-bound variables (AUTO_FREE, AUTO_CLOSE, jansson's
 * json_auto_t, and AUTO(type) for a type that has DEFINE_AUTO). Sizes that come from input are
 * bounded before they get here, so running out of memory ends the program, with STATUS_UNSUPPORTED.
 */
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The machine's memory and swap, or what `ulimit -v` allows if that is less. */
size_t memory_limit_bytes(void);

/* For what a library allocates. */
void *xcheck(void *allocation) __attribute__((returns_nonnull));
void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Returns `items` with room for one element beyond `count`; updates *capacity. */
void *grow_array(void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

void free_at(void *pointer_to_pointer);
/* Closes *fd unless it is negative, and sets it to -1. Preserves errno. */
void close_at(int *fd);

#define AUTO_FREE __attribute__((cleanup(free_at)))
#define AUTO_CLOSE __attribute__((cleanup(close_at)))

/* After DEFINE_AUTO(foo), `AUTO(foo) *x = ...` calls foo_free(x) at the end of the scope. */
#define DEFINE_AUTO(type)                                                       \
    static inline __attribute__((unused)) void type##_free_at(struct type **at) \
    {                                                                           \
        if (*at)                                                                \
            type##_free(*at);                                                   \
    }
#define AUTO(type) __attribute__((cleanup(type##_free_at))) struct type

/* Moves a value out of a scope-bound variable. */
#define TAKE(pointer)                   \
    ({                                  \
        __auto_type taken_ = (pointer); \
        (pointer) = NULL;               \
        taken_;                         \
    })
#define TAKE_FD(fd)              \
    ({                           \
        const int taken_ = (fd); \
        (fd) = -1;               \
        taken_;                  \
    })
