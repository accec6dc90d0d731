/* Bytes in memory, and the nameless files through which QEMU and libraries get at them. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define MAX_BLOB_BYTES ((size_t)1 << 30)

/* A zeroed struct is empty. Once it holds anything, a NUL follows the data. */
struct blob {
    char *data;
    size_t length, capacity;
};

void blob_append(struct blob *blob, const void *data, size_t length);
void blob_clear(struct blob *blob);
#define AUTO_BLOB __attribute__((cleanup(blob_clear))) struct blob

/* Reads a regular file into an empty blob. Failures are STATUS_USAGE. */
bool blob_read_file(struct blob *blob, const char *path, struct error *err);

/* A file of `length` bytes that vanishes with its last descriptor. NULL `data` gives zeros. */
int nameless_file(const void *data, size_t length, struct error *err);

struct descriptor_path {
    char text[32];
};

/* The name by which this process, or a child that inherits `fd`, opens it again. */
struct descriptor_path descriptor_path(int fd);
