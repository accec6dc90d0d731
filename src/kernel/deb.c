#include "kernel/deb.h"

#include "base/memory.h"
#include "kernel/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <string.h>

#define BLOCK_BYTES 65536

static bool read_member(const char *path, const char *prefix, struct blob *out, struct error *err)
{
    AUTO_READER *members = archive_read_new();
    archive_read_support_format_ar(members);
    struct archive_entry *entry;
    if (archive_read_open_filename(members, path, BLOCK_BYTES) == ARCHIVE_OK)
        while (!out->length && archive_read_next_header(members, &entry) == ARCHIVE_OK)
            if (strncmp(archive_entry_pathname(entry) ?: "", prefix, strlen(prefix)) == 0 &&
                !blob_read_entry(out, members, err))
                return false;
    return out->length > 0 || fail(err, STATUS_USAGE, "not a Debian package: it has no %s", prefix);
}

static bool read_tar(const char *path, const char *member,
                     struct blob *(*place)(void *context, const char *name), void *context,
                     struct error *err)
{
    AUTO_BLOB data = {0};
    if (!read_member(path, member, &data, err))
        return false;
    AUTO_READER *tar = archive_read_new();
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
        if (file && !blob_read_entry(file, tar, err))
            return false;
    }
    return fail(err, STATUS_USAGE, "the package is damaged (%s)",
                archive_error_string(tar) ?: "no reason given");
}

bool deb_read_files(const char *path, struct blob *(*place)(void *context, const char *name),
                    void *context, struct error *err)
{
    return read_tar(path, "data.tar", place, context, err);
}

static struct blob *place_control(void *text, const char *name)
{
    return strcmp(basename(name), "control") == 0 ? text : NULL;
}

static void copy_field(const char *text, const char *name, char *out, size_t size)
{
    AUTO_FREE char *start = xasprintf("\n%s:", name);
    const char *found = strcasestr(text, start);
    const char *value = found ? found + strlen(start) : "";
    value += strspn(value, " \t");
    snprintf(out, size, "%.*s", (int)strcspn(value, "\n"), value);
}

bool deb_read_control(const char *path, struct deb_control *out, struct error *err)
{
    AUTO_BLOB text = {0};
    blob_append(&text, "\n", 1);
    if (!read_tar(path, "control.tar", place_control, &text, err))
        return false;
    copy_field(text.data, "Package", out->package, sizeof out->package);
    copy_field(text.data, "Version", out->version, sizeof out->version);
    copy_field(text.data, "Architecture", out->architecture, sizeof out->architecture);
    copy_field(text.data, "Depends", out->depends, sizeof out->depends);
    return true;
}
