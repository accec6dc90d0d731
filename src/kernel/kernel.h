/* A kernel to boot: its image, and the modules and configuration that came with it. */
#pragma once

#include "base/arena.h"
#include "base/blob.h"

/* What an architecture's boot images are like. */
struct image_format {
    const char *path_in_tree;   /* from the slash on */
    const char *console_option; /* the CONFIG_ option of the guest's console */
    /* The version string within an image. Refuses any other file. */
    const char *(*find_version)(const struct blob *image, struct error *err);
};

struct kernel_module {
    const char *name; /* with underscores for dashes, as the kernel has it */
    const char *path; /* NULL when it came in a package */
    struct blob file; /* from a package, perhaps compressed */
};

struct kernel {
    struct arena *arena;
    const struct image_format *format;
    char release[128];
    struct blob image;
    struct blob config; /* empty when unknown */
    LIST_OF(struct kernel_module) modules;
};

/*
 * `name` is a bzImage or vmlinuz, a build tree, a Debian package, a folder of them, or an installed
 * release. The image is read at once. Failures are STATUS_USAGE.
 */
struct kernel *kernel_open(struct arena *arena, const char *name, const struct image_format *format,
                           struct error *err);

/* NULL when there is none: it may be built in. */
const struct kernel_module *kernel_find_module(const struct kernel *kernel, const char *name);

/* Whether the configuration is known and has `option` ("CONFIG_VETH") neither y nor m. */
bool kernel_lacks(const struct kernel *kernel, const char *option);
bool kernel_has_as_module(const struct kernel *kernel, const char *option);

/* For the readers of each form: lists the module that `file_name` names, and returns its row. */
struct kernel_module *kernel_list_module(struct kernel *kernel, const char *file_name);
/* Fills `kernel` from a .deb, and from those beside it that hold the rest of the same kernel. */
bool kernel_read_packages(struct kernel *kernel, const char *path, struct error *err);
/* The path of a package of the one kernel in `folder`. */
const char *kernel_find_package(const struct kernel *kernel, const char *folder, struct error *err);
