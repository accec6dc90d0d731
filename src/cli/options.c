#include "cli/options.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS 48
#define FIRST_LONG_VALUE 256

/* A command's groups as one list, in the forms that getopt_long and suggestions need. */
struct option_list {
    const struct option_row *rows[MAX_OPTIONS];
    size_t offsets[MAX_OPTIONS];
    size_t count;
    struct option longs[MAX_OPTIONS + 2];
    const char *names[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 4];
};

static void list_options(const struct command *command, struct option_list *list)
{
    *list = (struct option_list){0};
    char *letter = stpcpy(list->letters, command->runs_program ? "+:h" : ":h");
    for (size_t g = 0; g < COUNT_OF(command->groups); g++) {
        const struct option_group *group = &command->groups[g];
        for (const struct option_row *row = group->rows; row && row->name; row++) {
            const size_t i = list->count++;
            list->rows[i] = row;
            list->offsets[i] = group->offset + row->offset;
            list->names[i] = row->name;
            list->longs[i] = (struct option){row->name, row->kind != OPTION_FLAG, NULL,
                                             row->letter ? row->letter : FIRST_LONG_VALUE + (int)i};
            if (row->letter)
                *letter++ = row->letter;
            if (row->letter && row->kind != OPTION_FLAG)
                *letter++ = ':';
        }
    }
    list->longs[list->count] = (struct option){"help", no_argument, NULL, 'h'};
}

static bool store(const struct option_row *row, void *field, const char *value, struct error *err)
{
    if (row->kind == OPTION_FLAG) {
        *(bool *)field = true;
    } else if (row->kind == OPTION_TEXT) {
        if (*(const char **)field)
            return fail(err, STATUS_USAGE, "--%s is given twice", row->name);
        *(const char **)field = value;
    } else {
        struct text_list *list = field;
        if (list->count == COUNT_OF(list->items))
            return fail(err, STATUS_USAGE, "--%s is given more than %zu times", row->name,
                        list->count);
        list->items[list->count++] = value;
    }
    return true;
}

static bool refuse_option(const struct option_list *list, int code, const char *word,
                          struct error *err)
{
    if (code == ':')
        return fail(err, STATUS_USAGE, "%s needs a value", word);
    if (strncmp(word, "--", 2) != 0)
        return fail(err, STATUS_USAGE, "unknown option -%c", optopt);
    AUTO_FREE char *name = xasprintf("%.*s", (int)strcspn(word + 2, "="), word + 2);
    if (optopt)
        return fail(err, STATUS_USAGE, "--%s takes no value", name);
    const char *nearest = suggest_nearest(name, list->names);
    if (nearest)
        return fail(err, STATUS_USAGE, "unknown option --%s; did you mean --%s?", name, nearest);
    return fail(err, STATUS_USAGE, "unknown option --%s", name);
}

bool options_parse(const struct command *command, int argc, char **argv, void *options,
                   struct parsed_arguments *out, struct error *err)
{
    struct option_list list;
    list_options(command, &list);
    *out = (struct parsed_arguments){0};
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, list.letters, list.longs, NULL)) != -1;) {
        if (code == 'h') {
            out->wants_help = true;
            return true;
        }
        size_t i = 0;
        while (i < list.count && list.longs[i].val != code)
            i++;
        if (i == list.count)
            return refuse_option(&list, code, argv[optind - 1], err);
        if (!store(list.rows[i], (char *)options + list.offsets[i], optarg, err))
            return false;
    }
    out->operands = argv + optind;
    const size_t count = (size_t)(argc - optind);
    if (count < command->min_operands)
        return fail(err, STATUS_USAGE, "something is missing; the form is: tcpbench %.*s",
                    (int)strcspn(command->usage, "\n"), command->usage);
    if (count > command->max_operands)
        return fail(err, STATUS_USAGE, "unexpected argument \"%s\"",
                    out->operands[command->max_operands]);
    return true;
}

static void print_lines(FILE *out, const char *prefix, const char *lines)
{
    while (*lines) {
        const size_t length = strcspn(lines, "\n");
        fprintf(out, "%s%.*s\n", prefix, (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void options_print_help(FILE *out, const struct command *command)
{
    fprintf(out, "tcpbench %s: %s\n\nUsage:\n", command->name, command->summary);
    print_lines(out, "  tcpbench ", command->usage);

    struct option_list list;
    list_options(command, &list);
    if (list.count)
        fputs("\nOptions:\n", out);
    for (size_t i = 0; i < list.count; i++) {
        const struct option_row *row = list.rows[i];
        const char letter[] = {'-', row->letter, ',', ' ', '\0'};
        AUTO_FREE char *form = xasprintf("%s--%s %s", row->letter ? letter : "", row->name,
                                         row->value ? row->value : "");
        fprintf(out, "  %-24s %s\n", form, row->help);
    }
    fputs("\nExamples:\n", out);
    print_lines(out, "  ", command->examples);
}

size_t operand_count(char *const *operands)
{
    size_t count = 0;
    while (operands[count])
        count++;
    return count;
}

bool option_number(const char *name, const char *text, unsigned long least, unsigned long most,
                   unsigned long *out, struct error *err)
{
    char *end = NULL;
    errno = 0;
    *out = strtoul(text, &end, 10);
    if (errno || end == text || *end || strchr(text, '-') || *out < least || *out > most)
        return fail(err, STATUS_USAGE, "--%s: \"%s\" is not a whole number from %lu to %lu", name,
                    text, least, most);
    return true;
}

bool option_choice(const char *name, const char *text, const char *const *choices, size_t *out,
                   struct error *err)
{
    const ptrdiff_t index = suggest_choose("value", text, choices, err);
    *out = (size_t)index;
    return index >= 0 || fail_in(err, "--%s", name);
}

const char *options_first_given(const struct option_row *rows, const void *options)
{
    for (const struct option_row *row = rows; row->name; row++) {
        const void *value = (const char *)options + row->offset;
        if (row->kind == OPTION_FLAG   ? *(const bool *)value
            : row->kind == OPTION_TEXT ? *(const char *const *)value != NULL
                                       : ((const struct text_list *)value)->count > 0)
            return row->name;
    }
    return NULL;
}
