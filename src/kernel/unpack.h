/* Compressed files and archives, read into memory, and the checksums of files. */
#pragma once

#include "base/blob.h"

/* Appends `packed`, undoing any compression. */
bool blob_unpack(struct blob *blob, const struct blob *packed, struct error *err);

/*
 * A Debian package is an ar archive with the members "control.tar" and "data.tar", compressed.
 * Reads each regular file of one into the blob that `place` gives, unless that is NULL.
 */
bool deb_read(const char *path, const char *member,
              struct blob *(*place)(void *context, const char *name), void *context,
              struct error *err);

/* CRC-32, continued from `so_far`, which is 0 at first. It tells versions apart, not forgeries. */
uint32_t checksum_of(uint32_t so_far, const void *data, size_t length);
