/*
 * generate manual|completion NAME: writes the man page or the bash completion of a tcpbench that is
 * installed as NAME. Both come from the tables of the commands, so neither can fall behind them.
 */
#include "base/embed.h"
#include "base/version.h"
#include "cli/cli.h"

#include <stdio.h>
#include <string.h>

EMBED_FILE(manual_template, "packaging/manual.1.in");
EMBED_FILE(completion_template, "packaging/completion.bash");

#define OWN_NAME "tcpbench"

/* Each line of `text` as roff, after `prefix`, with the program under its installed name. */
static void print_roff(const char *prefix, const char *text, const char *name)
{
    printf("\\&%s", prefix);
    for (const char *at = text; *at; at++) {
        const char *special = *at == '-'    ? "\\-"
                              : *at == '\\' ? "\\e"
                              : *at == '\'' ? "\\(aq"
                                            : NULL;
        if (strncmp(at, OWN_NAME " ", sizeof OWN_NAME) == 0) {
            fputs(name, stdout);
            at += strlen(OWN_NAME) - 1;
        } else if (*at == '\n') {
            printf("\n\\&%s", prefix);
        } else if (special) {
            fputs(special, stdout);
        } else {
            putchar(*at);
        }
    }
    putchar('\n');
}

static void print_manual_section(const struct command *command, const char *name)
{
    AUTO_FREE char *program = xasprintf("%s ", name);
    AUTO_FREE char *summary =
        xasprintf("%c%s.", command->summary[0] - 'a' + 'A', command->summary + 1);
    printf(".SS %s\n", command->name);
    print_roff("", summary, name);
    puts(".PP\n.EX");
    print_roff(program, command->usage, name);
    puts(".EE");
    AUTO(arena) *arena = arena_new();
    for (const struct option_row *row = options_of(arena, command); row->name; row++) {
        AUTO_FREE char *form = option_form(row);
        puts(".TP\n.B");
        print_roff("", form, name);
        print_roff("", row->help, name);
    }
    puts(".PP\nExamples:\n.PP\n.RS\n.EX");
    print_roff("", command->examples, name);
    puts(".EE\n.RE");
}

/* An arm of the completion's `case`: each option with its placeholder, and the first operand's. */
static void print_completion_arm(const struct command *command)
{
    printf("    %s)\n        options=(", command->name);
    AUTO(arena) *arena = arena_new();
    for (const struct option_row *row = options_of(arena, command); row->name; row++) {
        printf("[--%s]='%s' ", row->name, row->value ?: "");
        if (row->letter)
            printf("[-%c]='%s' ", row->letter, row->value ?: "");
    }
    const char *forms = command->usage + strlen(command->name);
    forms += strspn(forms, " [");
    printf("[--help]='')\n        operand='%.*s'\n        ;;\n",
           strstr(forms, "SCENARIO") ? 8 : (int)strcspn(forms, " ]\n"),
           strstr(forms, "SCENARIO") ?: forms);
}

static bool take(const char **at, const char *mark)
{
    const bool found = strncmp(*at, mark, strlen(mark)) == 0;
    *at += found ? strlen(mark) : 0;
    return found;
}

static void expand(const char *at, const char *name)
{
    while (*at) {
        if (take(&at, "@NAME@"))
            fputs(name, stdout);
        else if (take(&at, "@VERSION@"))
            fputs(TCPBENCH_VERSION, stdout);
        else if (take(&at, "@COMMAND_NAMES@"))
            for (size_t i = 0; commands[i]; i++)
                printf("%s ", commands[i]->name);
        else if (take(&at, "@COMMAND_SECTIONS@\n"))
            for (size_t i = 0; commands[i]; i++)
                print_manual_section(commands[i], name);
        else if (take(&at, "    # @COMMAND_ARMS@\n"))
            for (size_t i = 0; commands[i]; i++)
                print_completion_arm(commands[i]);
        else
            putchar(*at++);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3 || (strcmp(argv[1], "manual") != 0 && strcmp(argv[1], "completion") != 0)) {
        fputs("usage: generate manual|completion NAME\n", stderr);
        return STATUS_USAGE;
    }
    expand(strcmp(argv[1], "manual") == 0 ? manual_template : completion_template, argv[2]);
    return fclose(stdout) == 0 ? STATUS_OK : STATUS_FAILED;
}
