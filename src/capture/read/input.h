/* A file or pipe, compressed or not, read through one buffer with look-ahead. */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

struct input {
    uint8_t *buffer;
    size_t capacity, start, end;
    uint64_t offset;  /* of buffer[start] in the uncompressed content */
    char damage[160]; /* why reading ended early; empty if it did not */
    struct gzFile_s *file;
    bool at_end; /* of the file */

    struct archive *archive; /* NULL unless libarchive decompresses it */
    const char *compression;
    uint8_t *packed;      /* libarchive's input */
    const uint8_t *block; /* what is left of its latest output */
    size_t packed_bytes, block_bytes;
};

/* "-" is standard input. */
struct input *input_open(const char *path, struct error *err);
void input_free(struct input *input);
DEFINE_AUTO(input)

/* Tries to buffer `bytes`, and returns how many are buffered. */
size_t input_fill(struct input *input, size_t bytes);

/* The next `bytes`, valid until the next call; NULL if the input ends before them. */
static inline const uint8_t *input_peek(struct input *input, size_t bytes)
{
    if (input->end - input->start < bytes && input_fill(input, bytes) < bytes)
        return NULL;
    return input->buffer + input->start;
}

static inline bool input_starts_with(struct input *input, const char *magic)
{
    const uint8_t *start = input_peek(input, strlen(magic));
    return start && memcmp(start, magic, strlen(magic)) == 0;
}

/* Passes bytes that were peeked at. */
static inline void input_skip(struct input *input, size_t bytes)
{
    input->start += bytes;
    input->offset += bytes;
}

static inline uint16_t load_u16(const uint8_t *at, bool big_endian)
{
    uint16_t value;
    memcpy(&value, at, sizeof(value));
    return big_endian ? be16toh(value) : le16toh(value);
}

static inline uint32_t load_u32(const uint8_t *at, bool big_endian)
{
    uint32_t value;
    memcpy(&value, at, sizeof(value));
    return big_endian ? be32toh(value) : le32toh(value);
}
