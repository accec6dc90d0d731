/* As much of the C preprocessor as shows what a line defines, and whether it is compiled. */
#pragma once

#include "base/arena.h"

#define MAX_CONDITIONS 32

enum condition {
    CONDITION_UNKNOWN, /* more than one option, or something else */
    CONDITION_TRUE,
    CONDITION_FALSE,
};

/* Of one file, read from its top. Start it with the first two members. */
struct preprocessor {
    struct arena *arena;
    const char *config; /* the text of .config, or NULL */
    enum condition conditions[MAX_CONDITIONS];
    size_t depth;
    bool continued;      /* the line ended in a backslash */
    const char *defines; /* the macro, constant or enumerator whose value the line gives; or NULL */
};

void preprocessor_take(struct preprocessor *state, const char *line);
/* Whether the configuration leaves out the last line. */
bool preprocessor_excludes(const struct preprocessor *state);
