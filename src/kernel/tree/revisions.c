#include "kernel/tree/revisions.h"

#include "base/process.h"

#include <string.h>
#include <unistd.h>

#define MAX_COMMITS 100

/* NULL if there is no such object. */
static const char *hash_of(const struct git_tree *tree, const char *name, const char *suffix)
{
    struct error ignored;
    const char *whole = arena_printf(tree->arena, "%s%s", name, suffix);
    return *name == '-'
               ? NULL
               : git_line(tree, NULL, GIT_ARGUMENTS("rev-parse", "--verify", whole), &ignored);
}

bool revision_resolve(const struct git_tree *tree, const char *name, struct revision *out,
                      struct error *err)
{
    /* In two steps, since a name such as :/text would take a suffix as part of its text. */
    const char *object = hash_of(tree, name, "");
    *out = (struct revision){object ? hash_of(tree, object, "^{tree}") : NULL, NULL, name, name};
    if (!out->tree)
        return fail(err, STATUS_USAGE, "git knows no revision \"%s\" here%s", name,
                    strpbrk(name, "^~") ? "; a first commit or a shallow clone may lack it" : "");
    if (!hash_of(tree, out->tree, ":net/ipv4/tcp.c"))
        return fail(err, STATUS_USAGE, "%s is not the source of Linux: it has no net/ipv4/tcp.c",
                    name);
    if (!(out->commit = hash_of(tree, object, "^{commit}")))
        return true;
    out->subject =
        git_line(tree, NULL, GIT_ARGUMENTS("log", "-1", "--format=%s", out->commit, "--"), err);
    out->label = arena_printf(tree->arena, "%.12s (%s)", out->commit, out->subject ?: "");
    return out->subject != NULL;
}

static void add_if_source(void *context, char *path)
{
    const char *name = basename(path);
    const char *suffix = strrchr(name, '.') ?: "";
    if (strcmp(suffix, ".c") == 0 || strcmp(suffix, ".h") == 0 || strcmp(suffix, ".S") == 0 ||
        strcmp(suffix, ".inc") == 0 || strcmp(name, "Makefile") == 0 ||
        strcmp(name, "Kbuild") == 0 || strncmp(name, "Kconfig", 7) == 0) {
        blob_append(context, path, strlen(path));
        blob_append(context, "\n", 1);
    }
}

/* From `ls-files -v`, where a small letter marks a file that git assumes to be unchanged. */
static void add_if_assumed(void *context, char *line)
{
    if (*line == 'h')
        add_if_source(context, line + 2);
}

/* Gives `option` to update-index for each file that `choose` takes from the listing. */
static bool update_files(const struct git_tree *tree, const struct git_checkout *copy,
                         const char *const *listing, line_visitor *choose, const char *option,
                         struct error *err)
{
    AUTO_BLOB paths = {0};
    if (!git_visit(tree, copy, listing, choose, &paths, err))
        return false;
    for (char *rest = paths.data, *path; (path = strsep(&rest, "\n")) && *path;)
        if (!git_line(tree, copy, GIT_ARGUMENTS("update-index", option, "--", path), err))
            return false;
    return true;
}

bool revision_of_checkout(const struct git_tree *tree, struct revision *out, struct error *err)
{
    const struct git_checkout copy = {arena_printf(tree->arena, "%s/index", tree->scratch),
                                      tree->top};
    if (!revision_resolve(tree, "HEAD", out, err))
        return false;
    /* With its time, by which git tells the files that were changed just as it was written. */
    AUTO_FREE char *copied =
        process_output(GIT_ARGUMENTS("/bin/cp", "--preserve=timestamps", "--no-preserve=mode", "--",
                                     tree->index, copy.index),
                       NULL, err);
    const char *content = NULL;
    if (!copied ||
        !update_files(tree, &copy, GIT_ARGUMENTS("ls-files", "-v"), add_if_assumed,
                      "--no-assume-unchanged", err) ||
        !git_line(tree, &copy, GIT_ARGUMENTS("add", "--update"), err) ||
        !(content = git_line(tree, &copy, GIT_ARGUMENTS("write-tree"), err)))
        return false;
    if (strcmp(content, out->tree) == 0)
        return true;
    if (!update_files(tree, &copy, GIT_ARGUMENTS("ls-files", "--others", "--exclude-standard"),
                      add_if_source, "--add", err))
        return false;
    content = git_line(tree, &copy, GIT_ARGUMENTS("write-tree"), err);
    *out = (struct revision){content, NULL, "uncommitted changes", "uncommitted changes"};
    return content != NULL;
}

bool revisions_of_range(const struct git_tree *tree, const char *range, struct revision out[2],
                        struct error *err)
{
    if (!range)
        return revision_of_checkout(tree, &out[1], err) &&
               revision_resolve(tree, out[1].commit ? "HEAD^" : "HEAD", &out[0], err);
    const char *dots = strstr(range, "..");
    if (!dots)
        return revision_resolve(tree, range, &out[1], err) &&
               revision_resolve(tree, arena_printf(tree->arena, "%s^", out[1].commit ?: range),
                                &out[0], err);
    const bool parted = dots[2] == '.';
    const char *before = arena_printf(tree->arena, "%.*s", (int)(dots - range), range);
    const char *after = dots + 2 + parted;
    if (!revision_resolve(tree, *before ? before : "HEAD", &out[0], err) ||
        !revision_resolve(tree, *after ? after : "HEAD", &out[1], err))
        return false;
    if (!parted)
        return true;
    const char *base = git_line(
        tree, NULL, GIT_ARGUMENTS("merge-base", out[0].commit ?: "", out[1].commit ?: ""), err);
    return base ? revision_resolve(tree, base, &out[0], err)
                : fail(err, STATUS_USAGE, "the two sides of %s have no common ancestor", range);
}

bool revisions_between(const struct git_tree *tree, const struct revision ends[2],
                       struct revisions *out, struct error *err)
{
    struct revision step = ends[1];
    struct revisions backwards = {0};
    while (!step.commit || !ends[0].commit || strcmp(step.commit, ends[0].commit) != 0) {
        *LIST_ADD(tree->arena, &backwards) = step;
        const char *parent = step.commit ? hash_of(tree, step.commit, "^") : "HEAD";
        if (!parent || backwards.count > MAX_COMMITS)
            return fail(err, STATUS_USAGE, "%s is not among the %d first parents before %s",
                        ends[0].label, MAX_COMMITS, ends[1].label);
        if (!revision_resolve(tree, parent, &step, err))
            return false;
    }
    *LIST_ADD(tree->arena, out) = ends[0];
    while (backwards.count)
        *LIST_ADD(tree->arena, out) = backwards.items[--backwards.count];
    return true;
}
