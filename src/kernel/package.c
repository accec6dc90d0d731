/*
 * A kernel from Debian packages. One may hold it all. Debian's 7.x has linux-binary (the image),
 * linux-modules, linux-base (the configuration) and an empty linux-image; Ubuntu has linux-image,
 * linux-modules and linux-modules-extra. The parts are found beside the one that is named, by what
 * their control files say, so their files may have any names that end in ".deb".
 */
#include "kernel/kernel.h"

#include "kernel/deb.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct package {
    const char *path;
    struct deb_control control;
};

struct packages {
    struct package *items;
    size_t count, capacity;
};

static bool matches(const char *pattern, const char *path)
{
    return fnmatch(pattern, path, 0) == 0;
}

/* Hardware drivers and file systems are most of a package, and a guest has no use for them. */
static bool is_useful_module(const char *path)
{
    if (!matches("*lib/modules/*.ko", path) && !matches("*lib/modules/*.ko.*", path))
        return false;
    if (matches("*/kernel/drivers/*", path))
        return matches("*/drivers/net/*", path) && !matches("*/drivers/net/*/*", path);
    return !matches("*/kernel/sound/*", path) && !matches("*/kernel/fs/*", path);
}

/* Where a file of the package belongs, or NULL. */
static struct blob *place_for(void *context, const char *path)
{
    struct kernel *kernel = context;
    if (is_useful_module(path))
        return &kernel_list_module(kernel, path)->file;
    if (matches("*boot/vmlinuz-*", path) || matches("*lib/modules/*/vmlinuz", path))
        return kernel->image.length ? NULL : &kernel->image;
    if (matches("*boot/config-*", path) || matches("*lib/modules/*/config", path))
        return kernel->config.length ? NULL : &kernel->config;
    return NULL;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* The release that a package of this name is a part of, or "". The caller frees. */
static char *release_of(const char *name)
{
    static const char *const prefixes[] = {
        "linux-image-",   "linux-image-unsigned-", "linux-binary-", "linux-binary-unsigned-",
        "linux-modules-", "linux-modules-extra-",  "linux-base-"};
    if (matches("*-dbg", name) || matches("*-dbgsym", name))
        return xstrdup("");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *rest = after(name, prefixes[i]);
        const size_t suffix = matches("*-unsigned", name) ? strlen("-unsigned") : 0;
        if (rest && isdigit((unsigned char)*rest))
            return xasprintf("%.*s", (int)(strlen(rest) - suffix), rest);
    }
    return xstrdup("");
}

/* Ubuntu adds "+1" to the version of an image that it has signed again. */
static size_t build_length(const char *version)
{
    const char *plus = strrchr(version, '+');
    const bool signed_again =
        plus && !strchr(version, '~') && !plus[1 + strspn(plus + 1, "0123456789")];
    return signed_again ? (size_t)(plus - version) : strlen(version);
}

static bool same_kernel(const struct deb_control *a, const struct deb_control *b)
{
    AUTO_FREE char *ours = release_of(a->package);
    AUTO_FREE char *theirs = release_of(b->package);
    return *ours && strcmp(ours, theirs) == 0 && strcmp(a->architecture, b->architecture) == 0 &&
           build_length(a->version) == build_length(b->version) &&
           strncmp(a->version, b->version, build_length(a->version)) == 0;
}

static int is_deb(const struct dirent *entry)
{
    return matches("*.deb", entry->d_name);
}

/* The parts of any kernel in `folder`. Whatever else lies there is none of our business. */
static struct packages list_packages(struct arena *arena, const char *folder)
{
    struct packages found = {0};
    AUTO_FREE struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_deb, alphasort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        const char *path = arena_printf(arena, "%s/%s", folder, entry->d_name);
        struct stat status;
        struct deb_control control;
        struct error ignored;
        if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
            !deb_read_control(path, &control, &ignored))
            continue;
        AUTO_FREE char *release = release_of(control.package);
        if (*release)
            *LIST_ADD(arena, &found) = (struct package){path, control};
    }
    return found;
}

static bool read_siblings(struct kernel *kernel, const char *path, const struct deb_control *named,
                          struct error *err)
{
    AUTO_FREE char *copy = xstrdup(path);
    const struct packages beside = list_packages(kernel->arena, dirname(copy));
    LIST_EACH (one, &beside)
        if (same_kernel(named, &one->control) &&
            strcmp(named->package, one->control.package) != 0 &&
            !deb_read_files(one->path, place_for, kernel, err))
            return fail_in(err, "%s", one->path);
    return true;
}

static bool fail_without_image(const struct deb_control *named, struct error *err)
{
    const char *image = strstr(named->depends, "linux-image-");
    if (image)
        return fail(err, STATUS_USAGE,
                    "the package holds no kernel, and only depends on %.*s; download and give that",
                    (int)strcspn(image, " ,"), image);
    return fail(err, STATUS_USAGE,
                "the package holds no vmlinuz; give a linux-image package that has a release in "
                "its name");
}

static bool check_whole(const struct kernel *kernel, const struct deb_control *named,
                        struct error *err)
{
    AUTO_FREE char *release = release_of(named->package);
    if (!*release)
        return kernel->image.length > 0 || fail_without_image(named, err);
    AUTO_FREE char *base = xasprintf("linux-base-%s", release);
    const bool has_base = strstr(named->depends, base) || strcmp(named->package, base) == 0;
    const bool lacks_image = !kernel->image.length;
    /* A kernel in one package may well have no modules. */
    const bool lacks_modules =
        !kernel_find_module(kernel, "veth") &&
        (kernel_has_as_module(kernel, "CONFIG_VETH") ||
         (!kernel->modules.count && (has_base || strstr(named->depends, "linux-modules-"))));
    AUTO_FREE char *image = xasprintf("linux-%s-%s", has_base ? "binary" : "image", release);
    AUTO_FREE char *modules = xasprintf("linux-modules-%s", release);
    return !(lacks_image || lacks_modules) ||
           fail(err, STATUS_USAGE,
                "the package is only a part of the kernel; download %s%s%s (version %s) into the "
                "same folder",
                lacks_image ? image : "", lacks_image && lacks_modules ? " and " : "",
                lacks_modules ? modules : "", named->version);
}

bool kernel_read_packages(struct kernel *kernel, const char *path, struct error *err)
{
    struct deb_control named;
    if (!deb_read_control(path, &named, err) || !deb_read_files(path, place_for, kernel, err))
        return false;
    if (kernel->image.length && kernel->modules.count)
        return true;
    return read_siblings(kernel, path, &named, err) && check_whole(kernel, &named, err);
}

const char *kernel_find_package(const struct kernel *kernel, const char *folder, struct error *err)
{
    const struct packages found = list_packages(kernel->arena, folder);
    if (!found.count)
        return fail_null(
            err, STATUS_USAGE,
            "%s: a directory with neither %s nor a kernel's packages; build the kernel first",
            folder, kernel->format->path_in_tree + 1);
    for (size_t i = 1; i < found.count; i++) {
        if (!same_kernel(&found.items[0].control, &found.items[i].control))
            return fail_null(err, STATUS_USAGE,
                             "%s: holds more than one kernel, as in %s and %s; name a package",
                             folder, found.items[0].path, found.items[i].path);
    }
    return found.items[0].path;
}
