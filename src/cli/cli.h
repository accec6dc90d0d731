/* The subcommands. Each is one file, which defines one `struct command`, listed in commands.c. */
#pragma once

#include "base/arena.h"

enum option_kind {
    OPTION_FLAG, /* bool */
    OPTION_TEXT, /* const char *; giving it twice is refused */
    OPTION_LIST, /* struct text_list */
};

/* Borrows from argv. */
struct text_list {
    const char **items;
    size_t count, capacity;
};

struct option_row {
    const char *name; /* without the dashes; NULL ends a table */
    char letter;      /* or 0 */
    enum option_kind kind;
    size_t offset;     /* in the struct that the table fills */
    const char *value; /* its placeholder in the help, as in "FILE" */
    const char *help;
    bool input; /* it names a file that is read, which no output may replace */
};

/* A table, and where its struct lies in the command's own. */
struct option_group {
    const struct option_row *rows;
    size_t offset;
};

/* One command line. */
struct invocation {
    struct arena *arena;         /* lasts as long as the command */
    void *options;               /* the command's own struct */
    const char *const *operands; /* ends with NULL */
    size_t operand_count;
    LIST_OF(const char *) inputs; /* the operands and the options' values that may name files */
    bool wants_help;
    int exit_code; /* for the command to set, where its success is not 0 */
};

struct command {
    const char *name;
    const char *summary;
    const char *usage;    /* a line for each form, from the command's name on */
    const char *examples; /* whole command lines, one a line */
    struct option_group groups[6];
    size_t options_size; /* this much is zeroed, and filled from the groups */
    size_t min_operands, max_operands;
    bool runs_program; /* options end at the first operand, and our own failures exit 125 */
    bool (*run)(struct invocation *call, struct error *err);
};

extern const struct command command_run, command_compare, command_analyze, command_show,
    command_exec, command_check, command_list, command_doctor, command_merge, command_build,
    command_agent;

/* In the order of the help; ends with NULL. */
extern const struct command *const commands[];

/* options.c: command lines and help, both from a command's tables. */

/* argv[0] is the command's name. Fills in all of `call` but its arena. */
bool options_parse(const struct command *command, int argc, char **argv, struct invocation *call,
                   struct error *err);
void options_print_help(struct arena *arena, const struct command *command);
/* The rows of all its groups, with offsets in the command's struct; a NULL name ends them. */
const struct option_row *options_of(struct arena *arena, const struct command *command);
/* As in "-o, --output FILE". The caller frees. */
char *option_form(const struct option_row *row);
/* The name of the first of `rows` that was given in the struct that they fill, or NULL. */
const char *options_first_given(const struct option_row *rows, const void *options);

/* These read the value of --NAME, and leave *out alone if `text` is NULL. */
bool option_number(const char *name, const char *text, unsigned long least, unsigned long most,
                   unsigned long *out, struct error *err);
/* Gives the index in `choices`, which end with NULL. */
bool option_choice(const char *name, const char *text, const char *const *choices, size_t *out,
                   struct error *err);
