/*
 * A kernel under test, read once. Whatever then happens to its tree or its modules, every boot is
 * of the same bytes.
 */
#pragma once

#include "kernel/kernel.h"
#include "kernel/modules.h"
#include "kernel/symbols.h"

struct kernel_snapshot {
    const char *name; /* as the user gave it */
    struct kernel *kernel;
    LIST_OF(struct module *) modules; /* all that have been read, starting with the given files */
    size_t file_count;
    LIST_OF(const struct module *) load_order; /* see kernel_snapshot_read_modules */
    LIST_OF(const struct symbols *) symbols;   /* for each set of modules that it has booted with */
};

/*
 * `name` is as for kernel_open, and borrowed. `files` are modules from elsewhere, in any order,
 * which stand in for the kernel's own. Refuses a kernel that no guest could run on.
 */
struct kernel_snapshot *kernel_snapshot_take(struct arena *arena, const char *name,
                                             const struct image_format *format,
                                             const char *const *files, size_t file_count,
                                             struct error *err);

/*
 * Sets load_order to the given files and the modules in `names` (parted by spaces), each after
 * those that it depends on. Reads only those that it has not yet. A name without a module may be
 * built in, and is no fault.
 */
bool kernel_snapshot_read_modules(struct kernel_snapshot *snapshot, const char *names,
                                  struct error *err);

/* From a running guest's /proc/kallsyms. Boots with the same text share them. */
const struct symbols *kernel_snapshot_symbols(struct kernel_snapshot *snapshot,
                                              const struct blob *kallsyms);
