/* Command lines and help, both from a command's tables. */
#pragma once

#include "cli/cli.h"

#include <stdio.h>

struct parsed_arguments {
    bool wants_help;
    char *const *operands; /* into argv; ends with NULL */
};

/* argv[0] is the command's name. Fills `options`, which is the command's zeroed struct. */
bool options_parse(const struct command *command, int argc, char **argv, void *options,
                   struct parsed_arguments *out, struct error *err);

/* The name of the first of `rows` that was given, or NULL. `options` is the struct that they fill.
 */
const char *options_first_given(const struct option_row *rows, const void *options);

size_t operand_count(char *const *operands);

void options_print_help(FILE *out, const struct command *command);

/* The value of --NAME as a whole number in a range. */
bool option_number(const char *name, const char *text, unsigned long least, unsigned long most,
                   unsigned long *out, struct error *err);

/* The value of --NAME as the index of one of `choices`, which end with NULL. */
bool option_choice(const char *name, const char *text, const char *const *choices, size_t *out,
                   struct error *err);
