/* A loadable module, in memory. */
#pragma once

#include "base/arena.h"
#include "base/blob.h"

struct module {
    const char *name, *depends, *version_magic; /* from its .modinfo; `depends` may be NULL */
    struct blob code;
    uint32_t file_checksum; /* of the file, as it was read */
    bool visited;           /* by the walk of dependencies in snapshot.c */
};

/* From the file at `path`, or without a path from `packed`. Either may be compressed. */
struct module *module_read(struct arena *arena, const char *path, const struct blob *packed,
                           struct error *err);

/* Refuses one that a kernel of this release would not load. */
bool module_check_release(const struct module *module, const char *path, const char *release,
                          struct error *err);
