/* The modules that a guest loads at its start, each after those that it depends on. */
#pragma once

#include "kernel/kernel.h"
#include "vm/initramfs.h"

struct module_set;

/* Borrows `kernel`. */
struct module_set *module_set_new(const struct kernel *kernel);
void module_set_free(struct module_set *set);
DEFINE_AUTO(module_set)

/* Adds one of the kernel's own. A name that it has no module for may be built in, and is no fault.
 */
bool module_set_add(struct module_set *set, const char *name, struct error *err);
/* Adds files from elsewhere, in any order. They stand in for the kernel's own, so add them first.
 */
bool module_set_add_files(struct module_set *set, const char *const *paths, size_t count,
                          struct error *err);
/* Of the file that was `index` among those, as it was read. */
uint32_t module_set_file_checksum(const struct module_set *set, size_t index);
bool module_set_has(const struct module_set *set, const char *name);

bool module_set_write(const struct module_set *set, struct initramfs *initramfs, struct error *err);
