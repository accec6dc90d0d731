#include "kernel/snapshot.h"

#include <string.h>

static struct module *find(const struct kernel_snapshot *snapshot, const char *name)
{
    LIST_EACH (module, &snapshot->modules)
        if (strcmp((*module)->name, name) == 0)
            return *module;
    return NULL;
}

/* Without these the guest could not say what it lacks. It checks the rest itself. */
static bool check_config(const struct kernel_snapshot *snapshot, const char *console_option,
                         struct error *err)
{
    const char *const essentials[] = {"CONFIG_BLK_DEV_INITRD", "CONFIG_BINFMT_ELF", "CONFIG_PRINTK",
                                      console_option,          "CONFIG_FUTEX",      "CONFIG_VETH"};
    for (size_t i = 0; i < COUNT_OF(essentials); i++)
        if (kernel_lacks(snapshot->kernel, essentials[i]))
            return fail(err, STATUS_UNSUPPORTED,
                        "%s: the kernel lacks %s; build it with kernel/required.config merged in",
                        snapshot->name, essentials[i]);
    return true;
}

static bool check_veth(const struct kernel_snapshot *snapshot, struct error *err)
{
    return !kernel_has_as_module(snapshot->kernel, "CONFIG_VETH") ||
           kernel_find_module(snapshot->kernel, "veth") || find(snapshot, "veth") ||
           fail(err, STATUS_UNSUPPORTED,
                "%s: the kernel has CONFIG_VETH=m, but veth.ko was not found; build its "
                "modules, or install or unpack those of %s",
                snapshot->name, snapshot->kernel->release);
}

struct kernel_snapshot *kernel_snapshot_take(struct arena *arena, const char *name,
                                             const struct image_format *format,
                                             const char *const *files, size_t file_count,
                                             struct error *err)
{
    struct kernel_snapshot *snapshot = arena_alloc(arena, 1, sizeof *snapshot);
    *snapshot = (struct kernel_snapshot){name, kernel_open(arena, name, format, err),
                                         .file_count = file_count};
    if (!snapshot->kernel || !check_config(snapshot, format->console_option, err))
        return NULL;
    for (size_t i = 0; i < file_count; i++) {
        struct module *module = module_read(arena, files[i], NULL, err);
        if (!module || !module_check_release(module, files[i], snapshot->kernel->release, err))
            return NULL;
        *LIST_ADD(arena, &snapshot->modules) = module;
    }
    return check_veth(snapshot, err) ? snapshot : NULL;
}

static bool list_named(struct kernel_snapshot *snapshot, const char *names, struct error *err);

static bool list_module(struct kernel_snapshot *snapshot, struct module *module, struct error *err)
{
    if (module->visited)
        return true;
    module->visited = true;
    if (!list_named(snapshot, module->depends ?: "", err))
        return false;
    *LIST_ADD(snapshot->kernel->arena, &snapshot->load_order) = module;
    return true;
}

static bool list_named(struct kernel_snapshot *snapshot, const char *names, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(names);
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, ", "));) {
        const struct kernel_module *own = kernel_find_module(snapshot->kernel, name);
        struct module *module = find(snapshot, own ? own->name : name);
        if (!module && own) {
            if (!(module = module_read(snapshot->kernel->arena, own->path, &own->file, err)))
                return false;
            *LIST_ADD(snapshot->kernel->arena, &snapshot->modules) = module;
        }
        if (module && !list_module(snapshot, module, err))
            return false;
    }
    return true;
}

bool kernel_snapshot_read_modules(struct kernel_snapshot *snapshot, const char *names,
                                  struct error *err)
{
    snapshot->load_order.count = 0;
    for (size_t i = 0; i < snapshot->modules.count; i++)
        snapshot->modules.items[i]->visited = false;
    for (size_t i = 0; i < snapshot->file_count; i++)
        if (!list_module(snapshot, snapshot->modules.items[i], err))
            return false;
    return list_named(snapshot, names, err);
}

const struct symbols *kernel_snapshot_symbols(struct kernel_snapshot *snapshot,
                                              const struct blob *kallsyms)
{
    const char *text = kallsyms->data ?: "";
    LIST_EACH (known, &snapshot->symbols)
        if (strcmp((*known)->kallsyms, text) == 0)
            return *known;
    struct arena *arena = snapshot->kernel->arena;
    return *LIST_ADD(arena, &snapshot->symbols) = symbols_parse(arena, text);
}
