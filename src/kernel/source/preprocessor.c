#include "kernel/source/preprocessor.h"

#include <stdio.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
#define WORD CAPITALS "abcdefghijklmnopqrstuvwxyz"
#define SCAN_WORD "%127[A-Za-z0-9_]"
#define WORD_SIZE 128

static enum condition opposite(enum condition condition)
{
    return condition == CONDITION_TRUE    ? CONDITION_FALSE
           : condition == CONDITION_FALSE ? CONDITION_TRUE
                                          : CONDITION_UNKNOWN;
}

static enum condition evaluate(const struct preprocessor *state, const char *directive)
{
    static const char *const forms[] = {"ifndef " SCAN_WORD " %n", "ifdef " SCAN_WORD " %n",
                                        "if defined ( " SCAN_WORD " ) %n",
                                        "if IS_ENABLED ( " SCAN_WORD " ) %n"};
    for (size_t i = 0; state->config && i < COUNT_OF(forms); i++) {
        char option[WORD_SIZE];
        int end = 0;
        if (sscanf(directive, forms[i], option, &end) != 1 || !end ||
            (directive[end] && directive[end] != '/') || strncmp(option, "CONFIG_", 7) != 0)
            continue;
        AUTO_FREE char *set = xasprintf("\n%s=", option);
        const enum condition defined =
            strstr(state->config, set) ? CONDITION_TRUE : CONDITION_FALSE;
        return i == 0 ? opposite(defined) : defined;
    }
    return CONDITION_UNKNOWN;
}

static void take_directive(struct preprocessor *state, const char *directive)
{
    char name[WORD_SIZE];
    enum condition *innermost = state->depth && state->depth <= MAX_CONDITIONS
                                    ? &state->conditions[state->depth - 1]
                                    : NULL;
    if (sscanf(directive, "define " SCAN_WORD, name) == 1)
        state->defines = arena_strdup(state->arena, name);
    else if (strncmp(directive, "if", 2) == 0 && state->depth++ < MAX_CONDITIONS)
        state->conditions[state->depth - 1] = evaluate(state, directive);
    else if (strncmp(directive, "endif", 5) == 0 && state->depth)
        state->depth--;
    else if (strncmp(directive, "else", 4) == 0 && innermost)
        *innermost = opposite(*innermost);
    else if (strncmp(directive, "elif", 4) == 0 && innermost)
        *innermost = CONDITION_UNKNOWN;
}

/* "static const int gain = 2;" at the margin, or "\tFLAG = 4," as in an enum. */
static const char *constant_of(struct arena *arena, const char *line)
{
    const char *end = strchr(line, '=');
    const bool indented = *line == '\t' || *line == ' ';
    if (!end || (!indented && !memmem(line, (size_t)(end - line), "const ", 6)))
        return NULL;
    while (end > line && strchr(" \t", end[-1]))
        end--;
    const char *start = end;
    while (start > line && strchr(indented ? CAPITALS : WORD, start[-1]))
        start--;
    if (start == end || (indented && start != line + strspn(line, " \t")))
        return NULL;
    return arena_printf(arena, "%.*s", (int)(end - start), start);
}

void preprocessor_take(struct preprocessor *state, const char *line)
{
    const char *first = line + strspn(line, " \t");
    if (!state->continued) {
        state->defines = *first == '#' ? NULL : constant_of(state->arena, line);
        if (*first == '#')
            take_directive(state, first + 1 + strspn(first + 1, " \t"));
    }
    state->continued = *line && line[strlen(line) - 1] == '\\';
}

bool preprocessor_excludes(const struct preprocessor *state)
{
    for (size_t i = 0; i < MIN(state->depth, MAX_CONDITIONS); i++)
        if (state->conditions[i] == CONDITION_FALSE)
            return true;
    return false;
}
