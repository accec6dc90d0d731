#include "kernel/tree/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define IN_USE_S 600
#define ABANDONED_S (7 * 86400)

bool cache_make_folder(const char *path, struct error *err)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *part = xasprintf("%.*s", (int)(end - path), path);
        if (mkdir(part, 0777) < 0 && errno != EEXIST)
            return fail_errno(err, STATUS_UNSUPPORTED,
                              "cannot make the cache (XDG_CACHE_HOME chooses another place): %s",
                              part);
    }
    return true;
}

const char *cache_open(struct arena *arena, struct error *err)
{
    const char *chosen = getenv("XDG_CACHE_HOME") ?: "";
    const char *path = *chosen == '/'
                           ? arena_printf(arena, "%s/tcpbench", chosen)
                           : arena_printf(arena, "%s/.cache/tcpbench", getenv("HOME") ?: "");
    if (!cache_make_folder(path, err))
        return NULL;
    path = arena_adopt(arena, realpath(path, NULL)) ?: path;
    if (strpbrk(path, " :"))
        return fail_null(err, STATUS_UNSUPPORTED,
                         "Linux cannot be built in %s, which has a space or a colon in it; set "
                         "XDG_CACHE_HOME to another place",
                         path);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void cache_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

struct cache_entry {
    const char *path;
    time_t used;
};

static int latest_first(const void *left, const void *right)
{
    const struct cache_entry *a = left;
    const struct cache_entry *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

static void remove_old(const char *folder, const char *prefix, size_t kept, time_t least_age_s)
{
    AUTO(arena) *arena = arena_new();
    LIST_OF(struct cache_entry) entries = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *path = arena_printf(arena, "%s/%s", folder, entry->d_name);
        struct stat status;
        if (*entry->d_name != '.' && strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
            lstat(path, &status) == 0)
            *LIST_ADD(arena, &entries) = (struct cache_entry){path, status.st_mtime};
    }
    closedir(listing);
    if (entries.count > kept)
        qsort(entries.items, entries.count, sizeof *entries.items, latest_first);
    for (size_t i = kept; i < entries.count; i++) {
        AUTO_CLOSE int lock = open(entries.items[i].path, O_RDONLY | O_CLOEXEC);
        if (time(NULL) - entries.items[i].used > least_age_s && flock(lock, LOCK_EX | LOCK_NB) == 0)
            cache_remove(entries.items[i].path);
    }
}

void cache_keep_recent(const char *path, const char *prefix, size_t count)
{
    AUTO_FREE char *folder = xasprintf("%.*s", (int)(basename(path) - path), path);
    utimensat(AT_FDCWD, path, NULL, 0);
    remove_old(folder, prefix, count, IN_USE_S);
}

const char *cache_scratch(struct arena *arena, const char *cache, struct error *err)
{
    remove_old(cache, "scratch.", 0, ABANDONED_S);
    return mkdtemp(arena_adopt(arena, xasprintf("%s/scratch.XXXXXX", cache)))
               ?: fail_null_errno(err, STATUS_UNSUPPORTED, "cannot write in %s", cache);
}
