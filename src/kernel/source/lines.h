/* Reads C line by line, as far as shows whether a line is code, is compiled, or defines a value. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

#define MAX_CONDITIONS 32

struct source_line {
    int number;
    int statement;     /* the number of the line on which its statement begins */
    uint32_t checksum; /* without comments and spaces; 0 if nothing is left, or only an #include */
    bool excluded;     /* by an #ifdef and the configuration */
    const char *defines; /* the macro, constant or enumerator whose value it gives; or NULL */
};

enum condition {
    CONDITION_UNKNOWN, /* more than one option, or something else */
    CONDITION_TRUE,
    CONDITION_FALSE,
};

/* Of one file, from its top. Start it with the first two members. */
struct source_reader {
    struct arena *arena;
    const char *config; /* the text of .config, or NULL */
    struct source_line last;
    enum condition conditions[MAX_CONDITIONS];
    size_t depth;
    bool in_comment, in_directive, in_statement;
    int parentheses; /* that are open */
};

struct source_line source_read_line(struct source_reader *reader, const char *text);
/* Whether the text has `name` as a whole word. */
bool source_mentions(const char *text, const char *name);
