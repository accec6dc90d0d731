#include "kernel/modules.h"

#include "kernel/unpack.h"
#include "vm/mailbox.h"

#include <libkmod.h>
#include <stdlib.h>
#include <string.h>

struct module {
    char *name, *depends, *version_magic;
    struct blob code;
    uint32_t file_checksum;
    size_t position; /* in the order of loading, from 1; 0 until it has one */
    bool visited;
};

struct module_set {
    const struct kernel *kernel;
    struct module *modules;
    size_t count, capacity, placed;
};

struct module_set *module_set_new(const struct kernel *kernel)
{
    struct module_set *set = xcalloc(1, sizeof *set);
    set->kernel = kernel;
    return set;
}

void module_set_free(struct module_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        free(set->modules[i].name);
        free(set->modules[i].depends);
        free(set->modules[i].version_magic);
        blob_clear(&set->modules[i].code);
    }
    free(set->modules);
    free(set);
}

static void keep_field(struct module *module, const char *key, const char *value)
{
    char **field = strcmp(key, "name") == 0       ? &module->name
                   : strcmp(key, "depends") == 0  ? &module->depends
                   : strcmp(key, "vermagic") == 0 ? &module->version_magic
                                                  : NULL;
    if (field && !*field)
        *field = xstrdup(value);
}

static bool read_fields(struct module *module, struct error *err)
{
    AUTO_CLOSE int file = nameless_file(module->code.data, module->code.length, err);
    if (file < 0)
        return false;
    struct kmod_ctx *context = kmod_new("/", (const char *const[]){NULL});
    struct kmod_module *parsed = NULL;
    struct kmod_list *fields = NULL;
    if (context && kmod_module_new_from_path(context, descriptor_path(file).text, &parsed) == 0)
        kmod_module_get_info(parsed, &fields);
    for (struct kmod_list *at = fields; at; at = kmod_list_next(fields, at))
        keep_field(module, kmod_module_info_get_key(at), kmod_module_info_get_value(at));
    kmod_module_info_free_list(fields);
    kmod_module_unref(parsed);
    kmod_unref(context);
    return (module->name && module->version_magic && !strchr(module->name, '/')) ||
           fail(err, STATUS_USAGE, "not a kernel module");
}

/* Appends the module in the file at `path`, or without a path the one in `packed`. */
static bool append(struct module_set *set, const char *path, const struct blob *packed,
                   struct error *err)
{
    AUTO_BLOB file = {0};
    if (path && !blob_read_file(&file, path, err))
        return false;
    set->modules = grow_array(set->modules, set->count, &set->capacity, sizeof *set->modules);
    struct module *module = &set->modules[set->count++];
    *module = (struct module){.file_checksum = checksum_of(0, file.data, file.length)};
    return (blob_unpack(&module->code, path ? &file : packed, err) && read_fields(module, err)) ||
           fail_in(err, "%s", path ?: "a module in the package");
}

static bool place(struct module_set *set, size_t index, struct error *err)
{
    if (set->modules[index].visited)
        return true;
    set->modules[index].visited = true;
    AUTO_FREE char *depends = xstrdup(set->modules[index].depends ?: "");
    char *rest = depends;
    for (const char *name; (name = strsep(&rest, ","));)
        if (!module_set_add(set, name, err))
            return false;
    set->modules[index].position = ++set->placed;
    return true;
}

bool module_set_add(struct module_set *set, const char *name, struct error *err)
{
    const struct kernel_module *own = kernel_find_module(set->kernel, name);
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->modules[i].name, own ? own->name : name) == 0)
            return place(set, i, err);
    return !own || (append(set, own->path, &own->file, err) && place(set, set->count - 1, err));
}

/* With CONFIG_MODVERSIONS the kernel goes by its symbols' checksums, not by the release. */
static bool check_release(const struct module_set *set, const char *path, struct error *err)
{
    const char *magic = set->modules[set->count - 1].version_magic;
    AUTO_FREE char *release = xasprintf("%.*s", (int)strcspn(magic, " "), magic);
    return strcmp(release, set->kernel->release) == 0 || strstr(magic, " modversions") ||
           fail(err, STATUS_USAGE, "%s: built for Linux %s, but the kernel is %s; rebuild it", path,
                release, set->kernel->release);
}

bool module_set_add_files(struct module_set *set, const char *const *paths, size_t count,
                          struct error *err)
{
    const size_t first = set->count;
    for (size_t i = 0; i < count; i++)
        if (!append(set, paths[i], NULL, err) || !check_release(set, paths[i], err))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!place(set, first + i, err))
            return false;
    return true;
}

uint32_t module_set_file_checksum(const struct module_set *set, size_t index)
{
    return set->modules[index].file_checksum;
}

bool module_set_has(const struct module_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->modules[i].name, name) == 0)
            return true;
    return false;
}

bool module_set_write(const struct module_set *set, struct initramfs *initramfs, struct error *err)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct module *module = &set->modules[i];
        AUTO_FREE char *path =
            xasprintf(GUEST_MODULE_DIRECTORY "/%03zu-%s", module->position, module->name);
        if (!initramfs_add_file(initramfs, path, module->code.data, module->code.length, err))
            return false;
    }
    return true;
}
