#include "kernel/unpack.h"

#include <archive.h>
#include <zlib.h>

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

void archive_reader_free_at(struct archive **reader)
{
    archive_read_free(*reader);
}

uint32_t checksum_of(uint32_t so_far, const void *data, size_t length)
{
    return (uint32_t)crc32_z(so_far, data, length);
}
