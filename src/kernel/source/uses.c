/* A changed macro or constant has no code of its own. The lines that use it have changed with it.
 */
#include "kernel/source/patch.h"

#include "base/map.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* Macros made of macros are followed so far. */
#define MAX_DEPTH 3
#define MAX_NAMES 200

struct use_search {
    const struct git_tree *tree;
    const char *revision, *config;
    enum when when;
    struct patch *patch;
    struct map *known; /* the names that have been searched for, and the lines that are in */
    struct texts names, paths;
    const char *path; /* that is being read */
    struct source_reader reader;
};

static struct patch_file *current_file(const struct use_search *search)
{
    LIST_EACH (file, search->patch)
        if (texts_equal(file->paths[search->when], search->path))
            return file;
    struct patch_file *file = LIST_ADD(search->tree->arena, search->patch);
    *file = (struct patch_file){{search->path, search->path}};
    return file;
}

static bool is_new_line(struct use_search *search, const char *path, int number)
{
    AUTO_FREE char *key = xasprintf("%s:%d", path, number);
    return map_add(&search->known, key);
}

static void add_if_use(void *context, char *text)
{
    struct use_search *search = context;
    const struct source_line line = source_read_line(&search->reader, text);
    LIST_EACH (name, &search->names)
        if (line.checksum && source_mentions(text, *name) &&
            is_new_line(search, search->path, line.number))
            *LIST_ADD(search->tree->arena, &current_file(search)->lines[search->when]) =
                (struct patch_line){line, line.number, .replaced = true, .is_use = true};
}

/* From "TREE:FILE". */
static void add_path(void *context, char *found)
{
    struct use_search *search = context;
    texts_addf(search->tree->arena, &search->paths, "%s", found + strlen(search->revision) + 1);
}

/* A header's names are looked for in networking only: the whole tree would take too long. */
static bool follow_file(struct use_search *search, struct patch_file file, struct error *err)
{
    struct arena *arena = search->tree->arena;
    const char *own = file.paths[search->when];
    AUTO_FREE char *patterns = NULL;
    search->names.count = search->paths.count = 0;
    LIST_EACH (line, &file.lines[search->when]) {
        const char *name = line->source.defines;
        AUTO_FREE char *key = xasprintf("%s %s", own, name ?: "");
        if (name && !line->source.excluded && search->names.count < MAX_NAMES &&
            map_add(&search->known, key)) {
            *LIST_ADD(arena, &search->names) = name;
            text_append(&patterns, "\n", "%s", name);
        }
    }
    if (patterns &&
        !git_visit(search->tree, NULL,
                   GIT_ARGUMENTS("grep", "--no-color", "--text", "-lwF", "-e", patterns,
                                 search->revision, "--", arena_printf(arena, ":(literal)%s", own),
                                 text_ends_with(own, ".h") ? "net/*.[ch]" : NULL, "include/net",
                                 "include/linux/tcp.h", "include/linux/skbuff.h"),
                   add_path, search, err))
        return false;
    LIST_EACH (path, &search->paths) {
        search->path = *path;
        search->reader = (struct source_reader){arena, search->config};
        const char *blob = arena_printf(arena, "%s:%s", search->revision, *path);
        if (!git_visit(search->tree, NULL, GIT_ARGUMENTS("cat-file", "blob", blob), add_if_use,
                       search, err))
            return false;
    }
    return true;
}

static int by_number(const void *left, const void *right)
{
    const struct patch_line *a = left;
    const struct patch_line *b = right;
    return a->source.number - b->source.number;
}

bool patch_add_uses(const struct git_tree *tree, const char *revision, const char *config,
                    enum when when, struct patch *patch, struct error *err)
{
    struct use_search search = {tree, revision, config, when, patch};
    LIST_EACH (file, patch)
        LIST_EACH (line, &file->lines[when])
            is_new_line(&search, file->paths[when], line->source.number);
    bool well = true;
    for (int depth = 0; depth < MAX_DEPTH; depth++)
        for (size_t i = 0, files = patch->count; well && i < files; i++)
            well = follow_file(&search, patch->items[i], err);
    map_free(search.known);
    LIST_EACH (file, patch)
        if (file->lines[when].count)
            qsort(file->lines[when].items, file->lines[when].count, sizeof(struct patch_line),
                  by_number);
    return well;
}
