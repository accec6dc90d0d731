#include "kernel/unpack.h"

#include "base/memory.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <zlib.h>

#define BLOCK_BYTES 65536

/* For AUTO(archive). */
static void archive_free_at(struct archive **reader)
{
    archive_read_free(*reader);
}

static bool fail_reading(struct archive *archive, struct error *err)
{
    return fail(err, STATUS_USAGE, "damaged or cut short (%s)",
                archive_error_string(archive) ?: "no reason given");
}

/* Appends the data of the archive's current entry. */
static bool read_entry(struct blob *blob, struct archive *archive, struct error *err)
{
    char chunk[BLOCK_BYTES];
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
    AUTO(archive) *reader = archive_read_new();
    struct archive_entry *entry;
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_raw(reader);
    if (archive_read_open_memory(reader, packed->data, packed->length) != ARCHIVE_OK ||
        archive_read_next_header(reader, &entry) != ARCHIVE_OK)
        return fail_reading(reader, err);
    return read_entry(blob, reader, err);
}

static bool read_member(const char *path, const char *prefix, struct blob *out, struct error *err)
{
    AUTO(archive) *members = archive_read_new();
    archive_read_support_format_ar(members);
    struct archive_entry *entry;
    if (archive_read_open_filename(members, path, BLOCK_BYTES) == ARCHIVE_OK)
        while (!out->length && archive_read_next_header(members, &entry) == ARCHIVE_OK)
            if (strncmp(archive_entry_pathname(entry) ?: "", prefix, strlen(prefix)) == 0 &&
                !read_entry(out, members, err))
                return false;
    return out->length > 0 || fail(err, STATUS_USAGE, "not a Debian package: it has no %s", prefix);
}

bool deb_read(const char *path, const char *member,
              struct blob *(*place)(void *context, const char *name), void *context,
              struct error *err)
{
    AUTO_BLOB data = {0};
    if (!read_member(path, member, &data, err))
        return false;
    AUTO(archive) *tar = archive_read_new();
    archive_read_support_filter_all(tar);
    archive_read_support_format_tar(tar);
    struct archive_entry *entry;
    int state = archive_read_open_memory(tar, data.data, data.length);
    while (state >= ARCHIVE_WARN &&
           (state = archive_read_next_header(tar, &entry)) >= ARCHIVE_WARN) {
        if (state == ARCHIVE_EOF)
            return true;
        const char *name = archive_entry_pathname(entry);
        struct blob *file =
            name && archive_entry_filetype(entry) == AE_IFREG ? place(context, name) : NULL;
        if (file && !read_entry(file, tar, err))
            return false;
    }
    return fail(err, STATUS_USAGE, "the package is damaged (%s)",
                archive_error_string(tar) ?: "no reason given");
}

uint32_t checksum_of(uint32_t so_far, const void *data, size_t length)
{
    return (uint32_t)crc32_z(so_far, data, length);
}
