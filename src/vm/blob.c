#include "vm/blob.h"

#include "base/file.h"
#include "base/memory.h"

#include <archive.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MAX_BLOB_BYTES ((size_t)1 << 30)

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

static bool fail_reading(struct archive *archive, struct error *err)
{
    return fail(err, STATUS_USAGE, "damaged or cut short (%s)",
                archive_error_string(archive) ?: "no reason given");
}

bool blob_read_entry(struct blob *blob, struct archive *archive, struct error *err)
{
    char chunk[65536];
    la_ssize_t got;
    while ((got = archive_read_data(archive, chunk, sizeof chunk)) > 0) {
        if (blob->length > MAX_BLOB_BYTES)
            return fail(err, STATUS_USAGE, "holds a file of more than 1 GiB");
        blob_append(blob, chunk, (size_t)got);
    }
    return got == 0 || fail_reading(archive, err);
}

bool blob_unpack(struct blob *blob, const struct blob *packed, struct error *err)
{
    AUTO_READER *reader = archive_read_new();
    struct archive_entry *entry;
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_raw(reader);
    if (archive_read_open_memory(reader, packed->data, packed->length) != ARCHIVE_OK ||
        archive_read_next_header(reader, &entry) != ARCHIVE_OK)
        return fail_reading(reader, err);
    return blob_read_entry(blob, reader, err);
}

uint32_t checksum_of(uint32_t so_far, const void *data, size_t length)
{
    return (uint32_t)crc32_z(so_far, data, length);
}

void archive_reader_free_at(struct archive **reader)
{
    archive_read_free(*reader);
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
