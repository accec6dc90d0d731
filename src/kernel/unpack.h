/* Compressed files and archives, read into memory, and the checksums of files. */
#pragma once

#include "base/blob.h"

#include <stdint.h>

struct archive;

/* Appends the data of the archive's current entry. */
bool blob_read_entry(struct blob *blob, struct archive *archive, struct error *err);
/* Appends `packed`, undoing any compression. */
bool blob_unpack(struct blob *blob, const struct blob *packed, struct error *err);

void archive_reader_free_at(struct archive **reader);
#define AUTO_READER __attribute__((cleanup(archive_reader_free_at))) struct archive

/* CRC-32, continued from `so_far`, which is 0 at first. It tells versions apart, not forgeries. */
uint32_t checksum_of(uint32_t so_far, const void *data, size_t length);
