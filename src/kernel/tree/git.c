#include "kernel/tree/git.h"

#include "base/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

DEFINE_LIST(git_command, const char *);

void lines_visit(int fd, line_visitor *visit, void *context)
{
    FILE *stream = xcheck(fdopen(fd, "r"));
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stream)) > 0;) {
        line[length - (line[length - 1] == '\n')] = '\0';
        visit(context, line);
    }
    fclose(stream);
}

static void add_words(struct arena *arena, struct git_command *command, const char *const *words)
{
    for (; *words; words++)
        *LIST_ADD(arena, command) = *words;
}

static bool run_git(const struct git_command *command, line_visitor *visit, void *context,
                    struct error *err)
{
    int ends[2];
    AUTO_CLOSE int complaints = nameless_file(NULL, 0, err);
    if (complaints < 0)
        return false;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot make a pipe for git");
    const struct process_spec spec = {command->items, .input = PROCESS_DEV_NULL, .output = ends[1],
                                      .errors = complaints};
    const pid_t pid = process_spawn(&spec, NULL, err);
    close(ends[1]);
    lines_visit(ends[0], visit, context);
    if (pid < 0 || process_wait(pid) == 0)
        return pid > 0;
    char text[2048] = "";
    const ssize_t length = pread(complaints, text, sizeof text - 1, 0);
    return fail(err, STATUS_USAGE, "git says: %.*s", (int)MAX(length - 1, 0), text);
}

/* Under `git bisect run` or in a hook, the environment may point at some repository already,
 * or change what a pattern means. */
static struct git_command start_command(struct arena *arena)
{
    struct git_command command = {0};
    add_words(arena, &command,
              GIT_ARGUMENTS("env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE",
                            "-u", "GIT_OBJECT_DIRECTORY", "-u", "GIT_DIFF_OPTS", "-u",
                            "GIT_LITERAL_PATHSPECS", "-u", "GIT_GLOB_PATHSPECS", "-u",
                            "GIT_NOGLOB_PATHSPECS", "-u", "GIT_ICASE_PATHSPECS",
                            "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C"));
    return command;
}

bool git_visit(const struct git_tree *tree, const struct git_checkout *checkout,
               const char *const *arguments, line_visitor *visit, void *context, struct error *err)
{
    /* These would write to the repository, run the user's programs, or change what is printed. */
    static const char *const settings[] = {
        "core.splitIndex=false", "core.fsmonitor=false",      "core.hooksPath=/dev/null",
        "core.autocrlf=false",   "core.sparseCheckout=false", "submodule.recurse=false",
        "core.quotePath=false",  "log.showSignature=false",   "diff.suppressBlankEmpty=false"};
    AUTO(arena) *arena = arena_new();
    const struct git_checkout none = {arena_printf(arena, "%s/none", tree->scratch), tree->top};
    checkout = checkout ?: &none;
    struct git_command command = start_command(arena);
    add_words(
        arena, &command,
        GIT_ARGUMENTS(arena_printf(arena, "GIT_INDEX_FILE=%s", checkout->index),
                      arena_printf(arena, "GIT_OBJECT_DIRECTORY=%s", tree->scratch),
                      arena_printf(arena, "GIT_ALTERNATE_OBJECT_DIRECTORIES=\"%s\"", tree->objects),
                      "git", "-C", checkout->folder, "--git-dir", tree->git_dir, "--work-tree",
                      checkout->folder));
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        add_words(arena, &command, GIT_ARGUMENTS("-c", settings[i]));
    add_words(arena, &command, arguments);
    *LIST_ADD(arena, &command) = NULL;
    return run_git(&command, visit, context, err);
}

struct printed_lines {
    struct arena *arena;
    LIST_OF(const char *) lines;
};

static void keep_line(void *context, char *line)
{
    struct printed_lines *printed = context;
    *LIST_ADD(printed->arena, &printed->lines) = arena_strdup(printed->arena, line);
}

const char *git_line(const struct git_tree *tree, const struct git_checkout *checkout,
                     const char *const *arguments, struct error *err)
{
    struct printed_lines printed = {tree->arena};
    if (!git_visit(tree, checkout, arguments, keep_line, &printed, err))
        return NULL;
    return printed.lines.count ? printed.lines.items[0] : "";
}

struct git_tree *git_tree_open(struct arena *arena, const char *directory, const char *scratch,
                               struct error *err)
{
    AUTO_FREE char *program = process_find_program("git");
    if (!program)
        return fail_null(err, STATUS_UNSUPPORTED, "git is not installed");
    if (access(directory, X_OK) < 0)
        return fail_null_errno(err, STATUS_USAGE, "cannot read");
    struct git_command command = start_command(arena);
    add_words(arena, &command,
              GIT_ARGUMENTS("git", "-C", directory, "rev-parse", "--show-toplevel",
                            "--absolute-git-dir", "--git-path", "objects", "--git-path", "index"));
    *LIST_ADD(arena, &command) = NULL;
    struct printed_lines printed = {arena};
    if (!run_git(&command, keep_line, &printed, err))
        return fail_null_in(err, "not the checkout of a git repository");
    if (printed.lines.count != 4)
        return fail_null(err, STATUS_USAGE, "its path has a line break in it");
    const char **paths = printed.lines.items;
    const char *base = arena_adopt(arena, xcheck(realpath(directory, NULL)));
    for (size_t i = 2; i < printed.lines.count; i++)
        paths[i] = *paths[i] == '/' ? paths[i] : arena_printf(arena, "%s/%s", base, paths[i]);
    struct git_tree *tree = arena_alloc(arena, 1, sizeof *tree);
    *tree = (struct git_tree){arena, paths[0], paths[1], paths[2], paths[3], scratch};
    return tree;
}
