/* Reads Debian packages: ar archives that hold two compressed tar archives. */
#pragma once

#include "base/blob.h"

/* Fields of a package's control file; "" where it has none. */
struct deb_control {
    char package[256], version[128], architecture[32], depends[1024];
};

bool deb_read_control(const char *path, struct deb_control *out, struct error *err);

/* Reads each regular file of the package into the blob that `place` gives, unless that is NULL. */
bool deb_read_files(const char *path, struct blob *(*place)(void *context, const char *name),
                    void *context, struct error *err);
