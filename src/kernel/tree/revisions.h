/* Which states of a git tree to compare. */
#pragma once

#include "kernel/tree/git.h"

struct revision {
    const char *tree;    /* the hash of its content */
    const char *commit;  /* NULL for uncommitted changes, or a bare tree */
    const char *subject; /* or what stands in for one */
    const char *label;   /* for a reader: the short hash and the subject */
};

DEFINE_LIST(revisions, struct revision);

/* Anything that git resolves to a commit or a tree. Refuses what is not the source of Linux. */
bool revision_resolve(const struct git_tree *tree, const char *name, struct revision *out,
                      struct error *err);

/*
 * The checkout as it is: HEAD, unless tracked files differ from it. Then untracked source files
 * count too. Alone they could not be part of a build, and so are no change.
 */
bool revision_of_checkout(const struct git_tree *tree, struct revision *out, struct error *err);

/*
 * `range` is BEFORE..AFTER, where a side left out is HEAD; BEFORE...AFTER, from where they parted;
 * or one commit, against its parent. NULL sets the checkout against the commit before it.
 */
bool revisions_of_range(const struct git_tree *tree, const char *range, struct revision out[2],
                        struct error *err);

/* The first of the two, and then each commit on the way to the second, by first parents. */
bool revisions_between(const struct git_tree *tree, const struct revision ends[2],
                       struct revisions *out, struct error *err);
