/* A changed macro or constant has no code of its own. The lines that use it have changed with it.
 */
#include "kernel/source/patch.h"

#include "base/map.h"
#include "base/text.h"
#include "kernel/unpack.h"

#include <stdlib.h>
#include <string.h>

/* Macros made of macros are followed so far. */
#define MAX_DEPTH 3
#define MAX_NAMES 200

struct use_search {
    struct arena *arena;
    struct patch *patch;
    enum when when;
    struct map *known; /* the names that have been searched for, and each use as "FILE:LINE" */
};

static struct patch_file *file_at(const struct use_search *search, const char *path)
{
    LIST_EACH (file, search->patch)
        if (texts_equal(file->paths[search->when], path))
            return file;
    path = arena_strdup(search->arena, path);
    struct patch_file *file = LIST_ADD(search->arena, search->patch);
    *file = (struct patch_file){{path, path}};
    return file;
}

/* From "TREE:FILE:LINE:TEXT". */
static void add_use(void *context, char *found)
{
    struct use_search *search = context;
    strsep(&found, ":");
    const char *path = strsep(&found, ":");
    const char *number = strsep(&found, ":");
    if (!found)
        return;
    AUTO_FREE char *key = xasprintf("%s:%s", path, number);
    if (!map_add(&search->known, key))
        return;
    struct preprocessor alone = {search->arena};
    preprocessor_take(&alone, found);
    const int line = (int)strtol(number, NULL, 10);
    *LIST_ADD(search->arena, &file_at(search, path)->lines[search->when]) =
        (struct patch_line){line,
                            line,
                            checksum_of(0, found, strlen(found)) | 1,
                            .replaced = true,
                            .is_use = true,
                            .defines = alone.defines};
}

/* Of a header's names, the uses in networking: the whole tree would take too long to search. */
static bool search_file(const struct git_tree *tree, const char *revision,
                        struct use_search *search, size_t index, struct error *err)
{
    const struct patch_file *file = &search->patch->items[index];
    const char *path = file->paths[search->when];
    AUTO_FREE char *names = NULL;
    size_t count = 0;
    LIST_EACH (line, &file->lines[search->when]) {
        AUTO_FREE char *key = xasprintf("%s %s", path, line->defines ?: "");
        if (line->defines && !line->excluded && count < MAX_NAMES && map_add(&search->known, key)) {
            text_append(&names, "\n", "%s", line->defines);
            count++;
        }
    }
    if (!names)
        return true;
    const char *own = arena_printf(search->arena, ":(literal)%s", path);
    const bool shared = text_ends_with(path, ".h");
    return git_visit(tree, NULL,
                     GIT_ARGUMENTS("grep", "--no-color", "--no-column", "--text", "-nwF", "-e",
                                   names, revision, "--", own, shared ? "net/*.[ch]" : NULL,
                                   "include/net", "include/linux/tcp.h", "include/linux/skbuff.h"),
                     add_use, search, err);
}

static int by_number(const void *left, const void *right)
{
    return ((const struct patch_line *)left)->number - ((const struct patch_line *)right)->number;
}

bool patch_add_uses(const struct git_tree *tree, const char *revision, enum when when,
                    struct patch *patch, struct error *err)
{
    struct use_search search = {tree->arena, patch, when};
    LIST_EACH (file, patch) {
        LIST_EACH (line, &file->lines[when]) {
            AUTO_FREE char *key = xasprintf("%s:%d", file->paths[when], line->number);
            map_add(&search.known, key);
        }
    }
    bool well = true;
    for (int depth = 0; depth < MAX_DEPTH; depth++)
        for (size_t i = 0, files = patch->count; well && i < files; i++)
            well = search_file(tree, revision, &search, i, err);
    map_free(search.known);
    LIST_EACH (file, patch)
        if (file->lines[when].count)
            qsort(file->lines[when].items, file->lines[when].count, sizeof(struct patch_line),
                  by_number);
    return well;
}
