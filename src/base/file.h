/* Whole files and whole writes. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/*
 * Reads all of `path` ("-" is standard input) and adds a NUL. Refuses more than `limit` bytes.
 * `length` may be NULL. The caller frees. Failures are STATUS_USAGE and name the path.
 */
char *file_read(const char *path, size_t limit, size_t *length, struct error *err);

#define FILE_START_BYTES 8192

struct file_bounds {
    size_t file_bytes;   /* of a regular file */
    size_t stream_bytes; /* of a pipe or a device, which may never end */
    /* Sees the first FILE_START_BYTES, if there are so many, before more is read. May be NULL. */
    bool (*admits_start)(const char *data, size_t length, struct error *err);
};

/* As file_read. */
char *file_read_within(const char *path, const struct file_bounds *bounds, size_t *length,
                       struct error *err);

/* Writes `text` to a file that exists, such as one under /proc. False with errno set. */
bool file_write_text(const char *path, const char *text);

/* Writes everything, through short writes and signals. False with errno set. */
bool write_all(int fd, const void *data, size_t length);
