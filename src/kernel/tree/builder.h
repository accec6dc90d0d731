/*
 * Builds revisions of a git tree in the user's cache:
 *
 *     tcpbench/series-6.12/{source,index,objects}  one build, so that each is incremental
 *     tcpbench/series-6.12/kernels/TREE-RECIPE     what it made of one revision, for kernel_open
 */
#pragma once

#include "kernel/tree/revisions.h"

struct build_progress {
    const struct revision *revision;
    size_t steps;     /* that kbuild has made; 0 before it begins */
    const char *text; /* the latest, or what is being waited for; NULL at the end */
};

struct builder {
    struct arena *arena;
    struct git_tree *tree;
    const char *cache;
    const char *fragment; /* the user's lines of configuration */
    const char *image_path;
    uint32_t recipe; /* a checksum of the configuration, the script and the toolchain */
    void (*on_progress)(const struct build_progress *progress); /* the caller's; may be NULL */
};

/* `fragments` are files of configuration. `image_path` is as in struct image_format. */
struct builder *builder_open(const char *directory, const char *const *fragments,
                             size_t fragment_count, const char *image_path, struct error *err);
void builder_free(struct builder *builder);
DEFINE_AUTO(builder)

/* The kernel's folder. A failed build is STATUS_UNSUPPORTED, with the compiler's words. */
const char *builder_build(struct builder *builder, const struct revision *revision,
                          struct error *err);

/* The lines of the fragments that a kernel's configuration lacks, parted by commas; or NULL. */
const char *builder_ignored_options(const struct builder *builder, const char *kernel);
/* The text of such a kernel's .config, or NULL. */
const char *builder_config(const struct builder *builder, const char *kernel);
/* The path as it is, unless it would lie in the user's checkout: then under the cache. */
const char *builder_result_path(const struct builder *builder, const char *relative);
