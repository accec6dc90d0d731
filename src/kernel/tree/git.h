/*
 * A user's git tree of Linux, which is only read. Whatever git must write goes to an index and an
 * object store of our own, with the user's objects as alternates.
 */
#pragma once

#include "base/arena.h"
#include "base/blob.h"

struct git_tree {
    struct arena *arena;
    const char *top;     /* of the checkout */
    const char *git_dir; /* absolute, like the rest */
    const char *objects, *index;
    const char *scratch; /* our own objects, and the index from which they are made */
};

/* `directory` is the checkout, or any folder of it. `scratch` is an empty folder. */
struct git_tree *git_tree_open(struct arena *arena, const char *directory, const char *scratch,
                               struct error *err);

/* An index of our own, and the folder that it describes. */
struct git_checkout {
    const char *index, *folder;
};

typedef void line_visitor(void *context, char *line);

/*
 * Runs git with the arguments, which end with NULL, and visits each line that it prints. Without a
 * checkout it sees no index at all. A failure is STATUS_USAGE, in git's words.
 */
bool git_visit(const struct git_tree *tree, const struct git_checkout *checkout,
               const char *const *arguments, line_visitor *visit, void *context, struct error *err);
/* The same, but returns the first line, or "". */
const char *git_line(const struct git_tree *tree, const struct git_checkout *checkout,
                     const char *const *arguments, struct error *err);

#define GIT_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Visits the lines of a descriptor to its end, without their newlines, and closes it. */
void lines_visit(int fd, line_visitor *visit, void *context);
