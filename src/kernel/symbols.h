/* Which function of a guest's kernel an address lies in. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

struct symbol {
    uint64_t address, end;
    const char *name;   /* without the suffixes that the compiler numbers, such as ".isra.0" */
    const char *module; /* "" for the kernel proper */
    bool is_entry;      /* false for a function's cold part, which is jumped to and not called */
};

struct symbols {
    struct symbol *items; /* by address */
    size_t count;
    char *kallsyms; /* as it was given */
    char *text;     /* a copy, cut up into the names */
};

/* From the text of /proc/kallsyms. */
struct symbols *symbols_parse(const char *kallsyms);
void symbols_free(struct symbols *symbols);
DEFINE_AUTO(symbols)

/* NULL for code that was made later, which is BPF's. */
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
