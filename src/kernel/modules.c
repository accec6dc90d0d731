#include "kernel/modules.h"

#include "kernel/unpack.h"

#include <libkmod.h>
#include <string.h>

static const char *field_of(struct arena *arena, struct kmod_list *fields, const char *key)
{
    for (struct kmod_list *at = fields; at; at = kmod_list_next(fields, at))
        if (strcmp(kmod_module_info_get_key(at), key) == 0)
            return arena_strdup(arena, kmod_module_info_get_value(at));
    return NULL;
}

static bool read_fields(struct arena *arena, struct module *module, struct error *err)
{
    AUTO_CLOSE int file = nameless_file(module->code.data, module->code.length, err);
    if (file < 0)
        return false;
    struct kmod_ctx *context = kmod_new("/", (const char *const[]){NULL});
    struct kmod_module *parsed = NULL;
    struct kmod_list *fields = NULL;
    if (context && kmod_module_new_from_path(context, descriptor_path(file).text, &parsed) == 0)
        kmod_module_get_info(parsed, &fields);
    module->name = field_of(arena, fields, "name");
    module->depends = field_of(arena, fields, "depends");
    module->version_magic = field_of(arena, fields, "vermagic");
    kmod_module_info_free_list(fields);
    kmod_module_unref(parsed);
    kmod_unref(context);
    return (module->name && module->version_magic && !strchr(module->name, '/')) ||
           fail(err, STATUS_USAGE, "not a kernel module");
}

struct module *module_read(struct arena *arena, const char *path, const struct blob *packed,
                           struct error *err)
{
    AUTO_BLOB file = {0};
    if (path && !blob_read_file(&file, path, err))
        return NULL;
    struct module *module = arena_alloc(arena, 1, sizeof *module);
    module->file_checksum = checksum_of(0, file.data, file.length);
    const bool unpacked = blob_unpack(&module->code, path ? &file : packed, err);
    arena_adopt(arena, module->code.data);
    if (unpacked && read_fields(arena, module, err))
        return module;
    error_prefix(err, "%s", path ?: "a module in the package");
    return NULL;
}

/* With CONFIG_MODVERSIONS the kernel goes by its symbols' checksums, not by the release. */
bool module_check_release(const struct module *module, const char *path, const char *release,
                          struct error *err)
{
    const char *magic = module->version_magic;
    AUTO_FREE char *built_for = xasprintf("%.*s", (int)strcspn(magic, " "), magic);
    return strcmp(built_for, release) == 0 || strstr(magic, " modversions") ||
           fail(err, STATUS_USAGE, "%s: built for Linux %s, but the kernel is %s; rebuild it", path,
                built_for, release);
}
