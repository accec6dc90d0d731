#include "base/blob.h"

#include "base/file.h"
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void blob_append(struct blob *blob, const void *data, size_t length)
{
    if (blob->length + length >= blob->capacity) {
        blob->capacity = MAX(2 * blob->capacity, blob->length + length + 1);
        blob->data = xreallocarray(blob->data, blob->capacity, 1);
    }
    memcpy(blob->data + blob->length, data, length);
    blob->length += length;
    blob->data[blob->length] = '\0';
}

void blob_clear(struct blob *blob)
{
    free(blob->data);
    *blob = (struct blob){0};
}

bool blob_read_file(struct blob *blob, const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return fail_errno(err, STATUS_USAGE, "%s: cannot read", path);
    if (!S_ISREG(status.st_mode))
        return fail(err, STATUS_USAGE, "%s: not a regular file", path);
    blob->data = file_read(path, MAX_BLOB_BYTES, &blob->length, err);
    blob->capacity = blob->length;
    return blob->data != NULL;
}

int nameless_file(const void *data, size_t length, struct error *err)
{
    AUTO_CLOSE int fd = memfd_create("tcpbench", MFD_CLOEXEC);
    if (fd >= 0 && (data ? write_all(fd, data, length) : ftruncate(fd, (off_t)length) == 0))
        return TAKE_FD(fd);
    error_set_errno(err, STATUS_UNSUPPORTED, "cannot make a file of %zu bytes in memory", length);
    return -1;
}

struct descriptor_path descriptor_path(int fd)
{
    struct descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}
