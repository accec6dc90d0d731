/*
 * zlib undoes gzip, and libarchive the rest. libarchive's own gzip filter checks no CRC, and of a
 * file that is cut off it drops the last 64 KiB, which may be all.
 */
#include "capture/read/input.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

/* Small enough to stay in the processor's cache between the read and the parse. */
#define BUFFER_BYTES (128 * 1024)

static const struct compression {
    const char *magic, *name;
    int (*support)(struct archive *);
} compressions[] = {
    {"\xfd\x37zXZ", "xz", archive_read_support_filter_xz},
    {"\x28\xb5\x2f\xfd", "zstd", archive_read_support_filter_zstd},
    {"\x50\x2a\x4d\x18", "zstd", archive_read_support_filter_zstd}, /* pzstd's skippable frame */
    {"\x04\x22\x4d\x18", "lz4", archive_read_support_filter_lz4},
    {"\x02\x21\x4c\x18", "lz4", archive_read_support_filter_lz4}, /* the legacy format */
    {"BZh", "bzip2", archive_read_support_filter_bzip2},
};

/* The first damage is the cause of any other. */
#define NOTE_DAMAGE(input, ...) \
    ((input)->damage[0] ? 0 : snprintf((input)->damage, sizeof((input)->damage), __VA_ARGS__))

static size_t read_file(struct input *input, void *into, size_t room)
{
    const int got = gzread(input->file, into, MIN(room, BUFFER_BYTES)), cause = errno;
    if (got > 0)
        return got;
    int code;
    gzerror(input->file, &code);
    if (code == Z_ERRNO)
        NOTE_DAMAGE(input, "reading failed: %s", strerror(cause));
    else if (code != Z_OK)
        NOTE_DAMAGE(input, "the gzip stream is %s", code == Z_BUF_ERROR ? "cut off" : "damaged");
    input->at_end = true;
    return 0;
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    struct input *input = context;
    const size_t held = input->packed_bytes;
    input->packed_bytes = 0;
    *block = input->packed;
    return held ?: read_file(input, input->packed, BUFFER_BYTES);
}

static size_t note_archive_damage(struct input *input)
{
    NOTE_DAMAGE(input, "the %s stream is %s", input->compression,
                input->at_end ? "cut off" : "damaged");
    return 0;
}

/* Block by block, since an archive_read_data that fails gives none of its bytes. */
static size_t read_archive(struct input *input, void *into, size_t room)
{
    if (!input->block_bytes) {
        const int status = archive_read_data_block(input->archive, (const void **)&input->block,
                                                   &input->block_bytes, &(la_int64_t){0});
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF ? 0 : note_archive_damage(input);
    }
    const size_t got = MIN(room, input->block_bytes);
    memcpy(into, input->block, got);
    input->block += got;
    input->block_bytes -= got;
    return got;
}

static bool open_archive(struct input *input, const struct compression *kind, struct error *err)
{
    input->archive = xcheck(archive_read_new());
    input->compression = kind->name;
    /* Anything less says that it would run an external program. */
    if (kind->support(input->archive) != ARCHIVE_OK)
        return fail(err, STATUS_UNSUPPORTED,
                    "this machine's libarchive lacks %s; unpack the file into a pipe", kind->name);
    archive_read_support_format_raw(input->archive);
    input->packed = input->buffer;
    input->packed_bytes = input->end;
    input->buffer = xmalloc(BUFFER_BYTES);
    input->end = 0;
    if (archive_read_open(input->archive, input, NULL, feed_archive, NULL) != ARCHIVE_OK ||
        archive_read_next_header(input->archive, &(struct archive_entry *){NULL}) != ARCHIVE_OK)
        note_archive_damage(input);
    return true;
}

struct input *input_open(const char *path, struct error *err)
{
    const int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_null_errno(err, STATUS_USAGE, "cannot open it");
    AUTO(input) *input = xmalloc(sizeof(*input));
    *input = (struct input){xmalloc(BUFFER_BYTES), BUFFER_BYTES, .file = xcheck(gzdopen(fd, "rb"))};
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (input_starts_with(input, compressions[i].magic))
            return open_archive(input, &compressions[i], err) ? TAKE(input) : NULL;
    return TAKE(input);
}

void input_free(struct input *input)
{
    archive_read_free(input->archive);
    gzclose(input->file);
    free(input->packed);
    free(input->buffer);
    free(input);
}

size_t input_fill(struct input *input, size_t bytes)
{
    memmove(input->buffer, input->buffer + input->start, input->end - input->start);
    input->end -= input->start;
    input->start = 0;
    for (size_t got = 1; got && input->end < bytes && !input->damage[0]; input->end += got) {
        /* It grows with what has arrived, so a damaged length cannot claim memory. */
        if (input->end == input->capacity) {
            const size_t capacity = MIN(2 * input->capacity, bytes + BUFFER_BYTES);
            uint8_t *larger = realloc(input->buffer, capacity);
            if (!larger) {
                NOTE_DAMAGE(input, "it is larger than the limit of the memory here");
                break;
            }
            input->buffer = larger;
            input->capacity = capacity;
        }
        got = (input->archive ? read_archive : read_file)(input, input->buffer + input->end,
                                                          input->capacity - input->end);
    }
    return input->end;
}
