#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

void *xcheck(void *allocation)
{
    if (!allocation) {
        fputs("tcpbench: out of memory\n", stderr);
        _exit(STATUS_UNSUPPORTED);
    }
    return allocation;
}

size_t memory_limit_bytes(void)
{
    uint64_t bytes = SIZE_MAX / 2;
    struct sysinfo machine;
    struct rlimit limit;
    if (sysinfo(&machine) == 0)
        bytes = MIN(bytes, ((uint64_t)machine.totalram + machine.totalswap) * machine.mem_unit);
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = MIN(bytes, limit.rlim_cur);
    return bytes;
}

void *xmalloc(size_t size)
{
    return xcheck(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return xcheck(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return xcheck(reallocarray(old, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
    return xcheck(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
    char *text = NULL;
    return xcheck(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    return text;
}

void *grow_array(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = MAX(2 * count, 8);
    return xreallocarray(items, *capacity, size);
}

void free_at(void *pointer_to_pointer)
{
    free(*(void **)pointer_to_pointer);
}

void close_at(int *fd)
{
    const int code = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = code;
}
