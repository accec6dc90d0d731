/* What the files that read a kernel share. */
#pragma once

#include "kernel/kernel.h"

/* Whether the configuration is known and has `option` ("CONFIG_VETH") as m. */
bool kernel_has_as_module(const struct kernel *kernel, const char *option);

/* Lists the module of its own that `file_name` names, and returns its row. */
struct module *kernel_list_module(struct kernel *kernel, const char *file_name);
/* Reads one from elsewhere. Refuses one that this kernel would not load. */
bool kernel_give_module(struct kernel *kernel, const char *path, struct error *err);
/* NULL when there is none: it may be built in. */
struct module *kernel_find_module(const struct kernel *kernel, const char *name);

/* Fills `kernel` from a .deb, and from those beside it that hold the rest of the same kernel. */
bool kernel_read_packages(struct kernel *kernel, const char *path, struct error *err);
/* The path of a package of the one kernel in `folder`. */
const char *kernel_find_package(const struct kernel *kernel, const char *folder, struct error *err);
