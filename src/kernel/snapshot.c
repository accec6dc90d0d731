#include "kernel/snapshot.h"

#include <stdlib.h>
#include <string.h>

static void append(struct module_list *list, struct module *module)
{
    list->items = grow_array(list->items, list->count, &list->capacity, sizeof(struct module *));
    list->items[list->count++] = module;
}

static struct module *find(const struct module_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i]->name, name) == 0)
            return list->items[i];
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
           kernel_find_module(snapshot->kernel, "veth") || find(&snapshot->modules, "veth") ||
           fail(err, STATUS_UNSUPPORTED,
                "%s: the kernel has CONFIG_VETH=m, but veth.ko was not found; build its "
                "modules, or install or unpack those of %s",
                snapshot->name, snapshot->kernel->release);
}

struct kernel_snapshot *kernel_snapshot_take(const char *name, const struct image_format *format,
                                             const char *const *files, size_t file_count,
                                             struct error *err)
{
    AUTO(kernel_snapshot) *snapshot = xcalloc(1, sizeof *snapshot);
    *snapshot =
        (struct kernel_snapshot){name, kernel_open(name, format, err), .file_count = file_count};
    if (!snapshot->kernel || !check_config(snapshot, format->console_option, err))
        return NULL;
    for (size_t i = 0; i < file_count; i++) {
        AUTO(module) *module = module_read(files[i], NULL, err);
        if (!module || !module_check_release(module, files[i], snapshot->kernel->release, err))
            return NULL;
        append(&snapshot->modules, TAKE(module));
    }
    return check_veth(snapshot, err) ? TAKE(snapshot) : NULL;
}

void kernel_snapshot_free(struct kernel_snapshot *snapshot)
{
    if (snapshot->kernel)
        kernel_free(snapshot->kernel);
    for (size_t i = 0; i < snapshot->modules.count; i++)
        module_free(snapshot->modules.items[i]);
    for (size_t i = 0; i < snapshot->symbols_count; i++)
        symbols_free(snapshot->symbols[i]);
    free(snapshot->modules.items);
    free(snapshot->load_order.items);
    free(snapshot->symbols);
    free(snapshot);
}

static bool list_named(struct kernel_snapshot *snapshot, const char *names, struct error *err);

static bool list_module(struct kernel_snapshot *snapshot, struct module *module, struct error *err)
{
    if (module->visited)
        return true;
    module->visited = true;
    if (!list_named(snapshot, module->depends ?: "", err))
        return false;
    append(&snapshot->load_order, module);
    return true;
}

static bool list_named(struct kernel_snapshot *snapshot, const char *names, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(names);
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, ", "));) {
        const struct kernel_module *own = kernel_find_module(snapshot->kernel, name);
        struct module *module = find(&snapshot->modules, own ? own->name : name);
        if (!module && own) {
            if (!(module = module_read(own->path, &own->file, err)))
                return false;
            append(&snapshot->modules, module);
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
    for (size_t i = 0; i < snapshot->symbols_count; i++)
        if (strcmp(snapshot->symbols[i]->kallsyms, text) == 0)
            return snapshot->symbols[i];
    snapshot->symbols =
        xreallocarray(snapshot->symbols, snapshot->symbols_count + 1, sizeof(struct symbols *));
    return snapshot->symbols[snapshot->symbols_count++] = symbols_parse(text);
}
