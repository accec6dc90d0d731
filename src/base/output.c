/*
 * The data goes to a file that has no name, which the kernel removes however we die. Committing
 * links it in under a hidden name, or copies it where the file system cannot link, and renames
 * that.
 */
#include "base/output.h"

#include "base/blob.h"
#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_descriptor(const struct stat *file, int fd)
{
    struct stat open_file;
    return fstat(fd, &open_file) == 0 && same_file(file, &open_file);
}

static bool is_null_device(const struct stat *file)
{
    struct stat null;
    return stat("/dev/null", &null) == 0 && S_ISCHR(file->st_mode) && file->st_rdev == null.st_rdev;
}

static id_t id_from_sudo(const char *variable)
{
    const char *text = getenv(variable);
    if (geteuid() != 0 || !text || !*text || text[strspn(text, "0123456789")])
        return (id_t)-1;
    return (id_t)strtoul(text, NULL, 10);
}

/* Some file systems have no owners or modes; the data matters more, so failures are let pass. */
static void give_to_caller(int fd)
{
    (void)!fchown(fd, id_from_sudo("SUDO_UID"), id_from_sudo("SUDO_GID"));
}

static void set_access(const struct output *output, int fd)
{
    if (output->exists) {
        (void)!fchown(fd, output->target.st_uid, output->target.st_gid);
        fchmod(fd, output->target.st_mode & ACCESSPERMS);
    }
    give_to_caller(fd);
}

static char *folder_of(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return xstrdup(dirname(copy));
}

static bool make_folder(const char *path, struct error *err)
{
    if (access(path, F_OK) == 0)
        return true;
    AUTO_FREE char *above = folder_of(path);
    if (strcmp(above, path) != 0 && !make_folder(above, err))
        return false;
    if (mkdir(path, 0777) != 0)
        return errno == EEXIST || fail_errno(err, STATUS_USAGE, "%s: cannot make the folder", path);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    give_to_caller(fd);
    return true;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *at = xstrdup(path);
    char target[PATH_MAX];
    for (int hops = 0; hops < MAXSYMLINKS; hops++) {
        const int length = (int)readlink(at, target, sizeof target);
        if (length <= 0)
            break;
        AUTO_FREE char *folder = folder_of(at);
        free(at);
        at = target[0] == '/' ? xasprintf("%.*s", length, target)
                              : xasprintf("%s/%.*s", folder, length, target);
    }
    return at;
}

static char *hidden_name(void)
{
    return xasprintf(".tcpbench-%d-%" PRId64, getpid(), clock_read_ns(CLOCK_REALTIME));
}

static int create(const struct output *output, const char *name)
{
    return openat(output->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static bool open_nameless(struct output *output)
{
    AUTO_FREE char *path = output->fresh ? xstrdup(output->path) : follow_links(output->path);
    AUTO_FREE char *folder = folder_of(path);
    const char *slash = strrchr(path, '/');
    output->name = xstrdup(slash ? slash + 1 : path);
    if (!*output->name) {
        errno = slash ? EISDIR : ENOENT;
        return false;
    }
    output->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (output->folder < 0 ||
        (output->exists ? access(path, W_OK) : fstat(output->folder, &output->target)) != 0)
        return false;
    output->fd = openat(output->folder, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    if (output->fd >= 0)
        return true;
    AUTO_FREE char *hidden = hidden_name();
    output->fd = create(output, hidden);
    return output->fd >= 0 && unlinkat(output->folder, hidden, 0) == 0;
}

static bool share_descriptor(struct output *output, int fd)
{
    output->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    output->exists = true;
    return output->fd >= 0 && fstat(output->fd, &output->target) == 0;
}

static bool open_target(struct output *output)
{
    const char *path = output->path;
    if (output->fresh)
        return open_nameless(output);
    if (strcmp(path, "-") == 0)
        return share_descriptor(output, STDOUT_FILENO);
    output->exists = stat(path, &output->target) == 0;
    if (!output->exists)
        return errno == ENOENT && open_nameless(output);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (is_descriptor(&output->target, fd))
            return share_descriptor(output, fd);
    if (S_ISREG(output->target.st_mode) && strstr(path, "/dev/fd/") != path &&
        strstr(path, "/proc/") != path)
        return open_nameless(output);
    output->fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    return output->fd >= 0;
}

/* stdio remembers that a write failed, but not why. */
static ssize_t write_and_note(void *cookie, const char *data, size_t length)
{
    struct output *output = cookie;
    if (!output->write_errno && !write_all(output->fd, data, length))
        output->write_errno = errno;
    errno = output->write_errno;
    return output->write_errno ? 0 : (ssize_t)length;
}

struct output *output_open(const char *path, bool fresh, struct error *err)
{
    AUTO_FREE char *folder = folder_of(path);
    if (fresh && !make_folder(folder, err))
        return NULL;
    AUTO(output) *output = xcalloc(1, sizeof *output);
    *output = (struct output){.path = xstrdup(path), .folder = -1, .fd = -1, .fresh = fresh};
    if (!open_target(output))
        return fail_null_errno(err, STATUS_USAGE, "%s: cannot write", *path ? path : "\"\"");
    output->stream =
        xcheck(fopencookie(output, "w", (cookie_io_functions_t){.write = write_and_note}));
    return TAKE(output);
}

bool output_is_stdout(const struct output *output)
{
    return strcmp(output->path, "-") == 0 ||
           (is_descriptor(&output->target, STDOUT_FILENO) && !is_null_device(&output->target));
}

bool output_collides(const struct output *output, const struct output *other)
{
    if (output_is_stdout(output) && output_is_stdout(other))
        return true;
    if (!same_file(&output->target, &other->target) || is_null_device(&output->target))
        return false;
    return output->exists || strcmp(output->name, other->name) == 0;
}

bool output_is_taken(const struct output *output)
{
    return output->name && output->exists && !output->fresh && output->target.st_size > 0;
}

bool output_replaces(const struct output *output, const char *input)
{
    if (!S_ISREG(output->target.st_mode))
        return false;
    if (strcmp(input, "-") == 0)
        return is_descriptor(&output->target, STDIN_FILENO);
    struct stat file;
    return stat(input, &file) == 0 && same_file(&output->target, &file);
}

static bool copy_as(const struct output *output, const char *name)
{
    AUTO_CLOSE int copy = create(output, name);
    if (copy < 0)
        return false;
    set_access(output, copy);
    ssize_t sent;
    for (off_t at = 0; (sent = sendfile(copy, output->fd, &at, INT_MAX / 2)) > 0;)
        continue;
    return sent == 0 && fsync(copy) == 0;
}

/* Takes the first free one of a.json, a-2.json and so on, by making an empty file of that name. */
static bool claim_name(struct output *output)
{
    AUTO_FREE char *wanted = xstrdup(output->path);
    const char *extension = strrchr(basename(wanted), '.') ?: "";
    const int stem_length = (int)(strlen(wanted) - strlen(extension));
    for (unsigned number = 2;; number++) {
        AUTO_CLOSE int claim = create(output, output->name);
        if (claim >= 0 || errno != EEXIST)
            return claim >= 0;
        free(output->path);
        free(output->name);
        output->path = xasprintf("%.*s-%u%s", stem_length, wanted, number, extension);
        output->name = xstrdup(basename(output->path));
    }
}

static bool publish(struct output *output)
{
    set_access(output, output->fd);
    if (fsync(output->fd) != 0)
        return false;
    AUTO_FREE char *hidden = hidden_name();
    const int folder = output->folder;
    const bool linked =
        linkat(AT_FDCWD, descriptor_path(output->fd).text, folder, hidden, AT_SYMLINK_FOLLOW) == 0;
    if ((linked || copy_as(output, hidden)) && (!output->fresh || claim_name(output)) &&
        renameat(folder, hidden, folder, output->name) == 0)
        return true;
    const int code = errno;
    unlinkat(folder, hidden, 0);
    errno = code;
    return false;
}

bool output_commit(struct output *output, struct error *err)
{
    fflush(output->stream);
    errno = output->write_errno;
    if (!output->write_errno && (!output->name || publish(output)))
        return true;
    return fail_errno(err, STATUS_USAGE, "%s: cannot write",
                      strcmp(output->path, "-") == 0 ? "standard output" : output->path);
}

void output_free(struct output *output)
{
    output->write_errno = ECANCELED;
    if (output->stream)
        fclose(output->stream);
    close_at(&output->fd);
    close_at(&output->folder);
    free(output->name);
    free(output->path);
    free(output);
}
