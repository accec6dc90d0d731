#include "base/suggest.h"
#include "base/version.h"
#include "cli/judging.h"
#include "render/plain.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_OWN_FAILURE 125

static void print_overview(FILE *out)
{
    fputs("tcpbench: how fast TCP is on a path, at what CPU cost, and why no faster\n\n"
          "Usage: tcpbench COMMAND [ARGUMENT]...\n\n",
          out);
    for (const struct command *const *at = commands; *at; at++)
        fprintf(out, "  %-9s %s\n", (*at)->name, (*at)->summary);
    fputs("\nStart with `tcpbench run satellite`. `tcpbench COMMAND --help` gives options and "
          "examples.\n",
          out);
}

/* Line by line, since a message may quote a file or a console that holds escape sequences. */
static void print_error(const struct error *err)
{
    fputs("tcpbench: ", stderr);
    AUTO_FREE char *copy = xstrdup(err->text);
    char *rest = copy;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        AUTO_FREE char *plain = plain_text(line);
        fprintf(stderr, "%s\n", plain);
    }
}

static const struct command *find_command(const char *name, struct error *err)
{
    const char *names[16] = {0};
    for (size_t i = 0; commands[i] && i + 1 < COUNT_OF(names); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        names[i] = commands[i]->name;
    }
    suggest_unknown("command", name, names, err);
    return NULL;
}

static int run_command(const struct command *command, int argc, char **argv, struct error *err)
{
    AUTO(arena) *arena = arena_new();
    struct invocation call = {arena};
    if (!options_parse(command, argc, argv, &call, err))
        error_prefix(err, "%s", command->name);
    else if (call.wants_help)
        options_print_help(arena, command);
    else if (command->run(&call, err))
        err->status = STATUS_OK;
    /* Higher codes are a shell's, for a program that could not be run or was interrupted. */
    if (command->runs_program)
        return err->status != STATUS_OK ? MAX(call.exit_code, EXIT_OWN_FAILURE) : call.exit_code;
    return judging_exit_code((int)err->status ?: call.exit_code, argc, argv);
}

static int dispatch(int argc, char **argv, struct error *err)
{
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        puts("tcpbench " TCPBENCH_VERSION);
        return STATUS_OK;
    }
    const bool help = strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
                      strcmp(argv[1], "-h") == 0;
    if (help && argc == 2) {
        print_overview(stdout);
        return STATUS_OK;
    }
    const struct command *command = find_command(argv[1 + help], err);
    if (!command)
        return STATUS_USAGE;
    char *help_line[] = {argv[2], (char *)"--help", NULL};
    return help ? run_command(command, 2, help_line, err)
                : run_command(command, argc - 1, argv + 1, err);
}

/* Or the next file opened would take a closed one's place, and get its output. */
static void occupy_standard_descriptors(void)
{
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    json_set_alloc_funcs(xmalloc, free); /* or a value that found no memory would be left out */
    /* A closed pipe or a file-size limit must not end us before the other outputs are written. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* ignoring it, which is inherited, would hide our children's ends */

    struct error err = {0};
    int code = dispatch(argc, argv, &err);
    if (err.status == STATUS_OK && code == STATUS_OK && fflush(stdout) != 0 && errno != EPIPE) {
        error_set_errno(&err, STATUS_USAGE, "cannot write to standard output");
        code = STATUS_USAGE;
    }
    if (err.status != STATUS_OK)
        print_error(&err);
    return code;
}
