#include "base/file.h"

#include "base/format.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file of /proc has a size of 0, whatever it holds. */
static size_t known_size(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
}

static bool refuse_size(size_t limit, struct error *err)
{
    return fail(err, STATUS_USAGE, "larger than the limit of %s", format_bytes((double)limit).text);
}

/* Leaves *data for the caller to free, whatever the result. */
static bool read_all(int fd, const struct file_bounds *bounds, char **data, size_t *used,
                     struct error *err)
{
    const size_t size = known_size(fd);
    const size_t limit = size ? bounds->file_bytes : bounds->stream_bytes;
    if (size > limit)
        return refuse_size(limit, err);
    for (size_t room = 0;;) {
        if (*used > limit)
            return refuse_size(limit, err);
        if (*used == FILE_START_BYTES && bounds->admits_start &&
            !bounds->admits_start(*data, *used, err))
            return false;
        if (*used == room) {
            /* One byte beyond the size or the limit shows whether that is the end. */
            room = !room ? FILE_START_BYTES : size >= room ? size + 1 : MIN(2 * room, limit + 1);
            char *larger = realloc(*data, room + 1);
            if (!larger)
                return fail(err, STATUS_USAGE, "larger than the limit of the memory here");
            *data = larger;
        }
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, *data + *used, room - *used));
        if (got < 0)
            return fail_errno(err, STATUS_USAGE, "cannot read");
        *used += (size_t)got;
        (*data)[*used] = '\0';
        if (got == 0)
            return true;
    }
}

char *file_read_within(const char *path, const struct file_bounds *bounds, size_t *length,
                       struct error *err)
{
    const bool piped = strcmp(path, "-") == 0;
    AUTO_CLOSE int fd =
        piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *data = NULL;
    size_t used = 0;
    if (fd < 0)
        return fail_null_errno(err, STATUS_USAGE, "%s: cannot read", path);
    if (!read_all(fd, bounds, &data, &used, err))
        return fail_null_in(err, "%s", piped ? "standard input" : path);
    if (length)
        *length = used;
    return TAKE(data);
}

char *file_read(const char *path, size_t limit, size_t *length, struct error *err)
{
    return file_read_within(path, &(struct file_bounds){limit, limit}, length, err);
}

bool file_write_text(const char *path, const char *text)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write_all(fd, text, strlen(text));
}

bool write_all(int fd, const void *data, size_t length)
{
    for (const char *at = data; length > 0;) {
        const ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, at, length));
        if (wrote < 0)
            return false;
        at += wrote;
        length -= (size_t)wrote;
    }
    return true;
}
