#include "capture/read/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

/* Small enough to stay in the processor's cache between the read and the parse. */
#define BUFFER_BYTES (128 * 1024)

struct input *input_open(const char *path, struct error *err)
{
    const int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_set_errno(err, STATUS_USAGE, "cannot open it");
        return NULL;
    }
    struct input *input = xcalloc(1, sizeof(*input));
    input->file = gzdopen(fd, "rb");
    if (!input->file)
        abort();
    input->capacity = BUFFER_BYTES;
    input->buffer = xcalloc(input->capacity, 1);
    return input;
}

void input_free(struct input *input)
{
    gzclose(input->file);
    free(input->buffer);
    free(input);
}

static void note_damage(struct input *input)
{
    const int cause = errno;
    int code;
    gzerror(input->file, &code);
    if (code == Z_ERRNO)
        snprintf(input->damage, sizeof(input->damage), "reading failed: %s", strerror(cause));
    else if (code != Z_OK)
        snprintf(input->damage, sizeof(input->damage), "the gzip stream is %s",
                 code == Z_BUF_ERROR ? "cut off" : "damaged");
}

size_t input_fill(struct input *input, size_t bytes)
{
    memmove(input->buffer, input->buffer + input->start, input->end - input->start);
    input->end -= input->start;
    input->start = 0;
    while (input->end < bytes && !input->damage[0]) {
        /* It grows with what has arrived, so a damaged length cannot claim memory. */
        if (input->end == input->capacity) {
            const size_t capacity = MIN(2 * input->capacity, bytes + BUFFER_BYTES);
            uint8_t *larger = realloc(input->buffer, capacity);
            if (!larger) {
                snprintf(input->damage, sizeof(input->damage),
                         "it is larger than the limit of the memory here");
                break;
            }
            input->buffer = larger;
            input->capacity = capacity;
        }
        const int got = gzread(input->file, input->buffer + input->end,
                               MIN(input->capacity - input->end, BUFFER_BYTES));
        if (got <= 0) {
            note_damage(input);
            break;
        }
        input->end += got;
    }
    return input->end;
}
