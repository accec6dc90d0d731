#include "kernel/source/lines.h"

#include "base/text.h"
#include "kernel/unpack.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
#define WORD CAPITALS "abcdefghijklmnopqrstuvwxyz"
#define SCAN_WORD "%127[A-Za-z0-9_]"
#define WORD_SIZE 128

/* Without its comments and spaces. The caller frees. */
static char *code_of(const char *line, bool *in_comment)
{
    char *code = xcalloc(strlen(line) + 1, 1);
    char *end = code;
    char quote = '\0';
    for (const char *at = line; *at; at++) {
        if (*in_comment) {
            *in_comment = strncmp(at, "*/", 2) != 0;
            at += !*in_comment;
        } else if (quote) {
            *end++ = *at;
            if (*at == '\\' && at[1])
                *end++ = *++at;
            else if (*at == quote)
                quote = '\0';
        } else if (strncmp(at, "//", 2) == 0) {
            break;
        } else if (strncmp(at, "/*", 2) == 0) {
            *in_comment = true;
            at++;
        } else if (!isspace((unsigned char)*at)) {
            *end++ = *at;
            if (*at == '"' || *at == '\'')
                quote = *at;
        }
    }
    return code;
}

static enum condition opposite(enum condition condition)
{
    return condition == CONDITION_TRUE    ? CONDITION_FALSE
           : condition == CONDITION_FALSE ? CONDITION_TRUE
                                          : CONDITION_UNKNOWN;
}

static enum condition evaluate(const struct source_reader *reader, const char *directive)
{
    static const char *const forms[] = {"ifndef " SCAN_WORD " %n", "ifdef " SCAN_WORD " %n",
                                        "if defined ( " SCAN_WORD " ) %n",
                                        "if IS_ENABLED ( " SCAN_WORD " ) %n"};
    for (size_t i = 0; reader->config && i < COUNT_OF(forms); i++) {
        char option[WORD_SIZE];
        int end = 0;
        if (sscanf(directive, forms[i], option, &end) != 1 || !end ||
            (directive[end] && directive[end] != '/') || strncmp(option, "CONFIG_", 7) != 0)
            continue;
        AUTO_FREE char *set = xasprintf("\n%s=", option);
        const enum condition defined =
            strstr(reader->config, set) ? CONDITION_TRUE : CONDITION_FALSE;
        return i == 0 ? opposite(defined) : defined;
    }
    return CONDITION_UNKNOWN;
}

static void take_directive(struct source_reader *reader, const char *directive)
{
    char name[WORD_SIZE];
    enum condition *innermost = reader->depth && reader->depth <= MAX_CONDITIONS
                                    ? &reader->conditions[reader->depth - 1]
                                    : NULL;
    if (sscanf(directive, "define " SCAN_WORD, name) == 1)
        reader->last.defines = arena_strdup(reader->arena, name);
    else if (strncmp(directive, "if", 2) == 0 && reader->depth++ < MAX_CONDITIONS)
        reader->conditions[reader->depth - 1] = evaluate(reader, directive);
    else if (strncmp(directive, "endif", 5) == 0 && reader->depth)
        reader->depth--;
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

static void follow_statement(struct source_reader *reader, const char *code)
{
    for (const char *at = code; *at; at++)
        reader->parentheses += (*at == '(') - (*at == ')');
    const char end = code[strlen(code) - 1];
    if (reader->parentheses < 0 || end == '{' || end == '}')
        reader->parentheses = 0;
    reader->in_statement = reader->parentheses > 0 || strchr("=+-*/&|?<>", end);
}

struct source_line source_read_line(struct source_reader *reader, const char *text)
{
    struct source_line *line = &reader->last;
    AUTO_FREE char *code = code_of(text, &reader->in_comment);
    const size_t length = strlen(code);
    line->number++;
    line->checksum =
        length && strncmp(code, "#include", 8) != 0 ? checksum_of(0, code, length) | 1 : 0;
    if (!reader->in_statement)
        line->statement = line->number;
    if (!reader->in_directive && *code == '#') {
        const char *directive = strchr(text, '#') + 1;
        line->defines = NULL;
        take_directive(reader, directive + strspn(directive, " \t"));
    } else if (!reader->in_directive && length) {
        line->defines = constant_of(reader->arena, text);
        follow_statement(reader, code);
    }
    reader->in_directive = (reader->in_directive || *code == '#') && text_ends_with(text, "\\");
    line->excluded = false;
    for (size_t i = 0; i < MIN(reader->depth, MAX_CONDITIONS); i++)
        line->excluded |= reader->conditions[i] == CONDITION_FALSE;
    return *line;
}

bool source_mentions(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++)
        if ((at == text || !strchr(WORD, at[-1])) && strspn(at, WORD) == strlen(name))
            return true;
    return false;
}
