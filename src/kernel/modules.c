#include "kernel/modules.h"

#include "kernel/unpack.h"

#include <libkmod.h>
#include <stdlib.h>
#include <string.h>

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

struct module *module_read(const char *path, const struct blob *packed, struct error *err)
{
    AUTO_BLOB file = {0};
    if (path && !blob_read_file(&file, path, err))
        return NULL;
    AUTO(module) *module = xcalloc(1, sizeof *module);
    module->file_checksum = checksum_of(0, file.data, file.length);
    if (blob_unpack(&module->code, path ? &file : packed, err) && read_fields(module, err))
        return TAKE(module);
    error_prefix(err, "%s", path ?: "a module in the package");
    return NULL;
}

void module_free(struct module *module)
{
    free(module->name);
    free(module->depends);
    free(module->version_magic);
    blob_clear(&module->code);
    free(module);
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
