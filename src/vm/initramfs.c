#include "vm/initramfs.h"

#include "base/process.h"
#include "kernel/unpack.h"
#include "vm/mailbox.h"

#include <archive.h>
#include <archive_entry.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

/* The loader would pick variants for this machine's CPU, which may need more than the guest's. */
#if __GLIBC_PREREQ(2, 33)
#define PORTABLE_LIBRARIES "--glibc-hwcaps-mask", "none",
#else
#define PORTABLE_LIBRARIES
#endif

struct archive_node {
    const char *path;
    mode_t type;
    unsigned major, minor;
};

static const struct archive_node standard_nodes[] = {
    {"/proc", AE_IFDIR},
    {"/sys", AE_IFDIR},
    {"/tmp", AE_IFDIR},
    {"/run", AE_IFDIR},
    {"/etc", AE_IFDIR},
    {"/dev/console", AE_IFCHR, 5, 1},
    {"/dev/null", AE_IFCHR, 1, 3},
    {"/dev/zero", AE_IFCHR, 1, 5},
    {"/dev/random", AE_IFCHR, 1, 8},
    {"/dev/urandom", AE_IFCHR, 1, 9},
};

static bool fail_writing(struct initramfs *initramfs, struct error *err)
{
    return fail(err, STATUS_UNSUPPORTED, "cannot make the initramfs: %s",
                archive_error_string(initramfs->archive) ?: "no reason given");
}

static bool add_node(struct initramfs *initramfs, const struct archive_node *node, const void *data,
                     size_t length, struct error *err)
{
    if (!*node->path)
        return true;
    LIST_EACH (earlier, &initramfs->written)
        if (strcmp(earlier->path, node->path) == 0)
            return true;
    *LIST_ADD(initramfs->arena, &initramfs->written) =
        (struct initramfs_path){arena_strdup(initramfs->arena, node->path), node->type == AE_IFREG,
                                checksum_of(0, data, length)};
    AUTO_FREE char *parent =
        xasprintf("%.*s", (int)(strrchr(node->path, '/') - node->path), node->path);
    if (!add_node(initramfs, &(struct archive_node){parent, AE_IFDIR}, NULL, 0, err))
        return false;

    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, node->path + 1);
    archive_entry_set_mode(entry, node->type | 0755);
    archive_entry_set_nlink(entry, 1);
    archive_entry_set_rdev(entry, makedev(node->major, node->minor));
    archive_entry_set_size(entry, (la_int64_t)length);
    const bool written =
        archive_write_header(initramfs->archive, entry) == ARCHIVE_OK &&
        (!length || archive_write_data(initramfs->archive, data, length) == (la_ssize_t)length);
    archive_entry_free(entry);
    return written || fail_writing(initramfs, err);
}

struct initramfs *initramfs_new(struct error *err)
{
    const int fd = nameless_file(NULL, 0, err);
    if (fd < 0)
        return NULL;
    AUTO(initramfs) *initramfs = xmalloc(sizeof *initramfs);
    *initramfs = (struct initramfs){arena_new(), archive_write_new(), fd};
    bool begun = (archive_write_set_format_cpio_newc(initramfs->archive) == ARCHIVE_OK &&
                  archive_write_open_fd(initramfs->archive, fd) == ARCHIVE_OK) ||
                 fail_writing(initramfs, err);
    for (size_t i = 0; begun && i < COUNT_OF(standard_nodes); i++)
        begun = add_node(initramfs, &standard_nodes[i], NULL, 0, err);
    return begun ? TAKE(initramfs) : NULL;
}

void initramfs_free(struct initramfs *initramfs)
{
    archive_write_free(initramfs->archive);
    arena_free(initramfs->arena);
    close_at(&initramfs->fd);
    free(initramfs);
}

bool initramfs_add_file(struct initramfs *initramfs, const char *path, const void *data,
                        size_t length, struct error *err)
{
    return add_node(initramfs, &(struct archive_node){path, AE_IFREG}, data, length, err);
}

static bool copy_in(struct initramfs *initramfs, const char *path, const char *source,
                    struct error *err)
{
    AUTO_BLOB file = {0};
    return blob_read_file(&file, source, err) &&
           initramfs_add_file(initramfs, path, file.data, file.length, err);
}

/* The path of a program's dynamic loader, within `data`; NULL if it has none. */
static const char *loader_of(const char *data, size_t length)
{
    Elf64_Ehdr header;
    if (length < sizeof header || memcmp(data, ELFMAG, SELFMAG) != 0)
        return NULL;
    memcpy(&header, data, sizeof header);
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        const size_t at = header.e_phoff + i * sizeof segment;
        if (at > length - sizeof segment)
            break;
        memcpy(&segment, data + at, sizeof segment);
        if (segment.p_type == PT_INTERP && segment.p_offset < length &&
            data[segment.p_offset] == '/' &&
            memchr(data + segment.p_offset, '\0', length - segment.p_offset))
            return data + segment.p_offset;
    }
    return NULL;
}

/* `listing` has lines like "\tlibc.so.6 => /lib/libc.so.6 (0x7f00)". The guest looks in /lib. */
static bool add_libraries(struct initramfs *initramfs, char *listing, struct error *err)
{
    for (char *line; (line = strsep(&listing, "\n"));) {
        char *arrow = strstr(line, " => /");
        char *address = strrchr(line, ' ');
        if (!arrow || address <= arrow + strlen(" => "))
            continue;
        *arrow = *address = '\0';
        AUTO_FREE char *path = xasprintf("/lib/%s", basename(line + strspn(line, "\t ")));
        if (!copy_in(initramfs, path, arrow + strlen(" => "), err))
            return false;
    }
    return true;
}

bool initramfs_add_program(struct initramfs *initramfs, const char *path, const void *data,
                           size_t length, struct error *err)
{
    const char *loader = loader_of(data, length);
    if (!initramfs_add_file(initramfs, path, data, length, err))
        return false;
    if (!loader)
        return true;
    AUTO_CLOSE int program = nameless_file(data, length, err);
    const struct descriptor_path program_path = descriptor_path(program);
    const char *const argv[] = {loader, PORTABLE_LIBRARIES "--list", program_path.text, NULL};
    AUTO_FREE char *listing = program < 0 ? NULL : process_output(argv, (int[]){program, -1}, err);
    return (listing && copy_in(initramfs, loader, loader, err) &&
            add_libraries(initramfs, listing, err)) ||
           fail_in(err, "the libraries of the guest's %s", path);
}

bool initramfs_add_installed(struct initramfs *initramfs, const char *name, struct error *err)
{
    AUTO_FREE char *source = process_find_program(name);
    if (!source)
        return fail(err, STATUS_UNSUPPORTED,
                    "the guest needs this machine's %s, which is not in PATH; install it", name);
    AUTO_FREE char *path = xasprintf("/usr/bin/%s", basename(name));
    AUTO_BLOB program = {0};
    return blob_read_file(&program, source, err) &&
           initramfs_add_program(initramfs, path, program.data, program.length, err);
}

bool initramfs_add_modules(struct initramfs *initramfs, struct kernel *kernel, const char *names,
                           struct error *err)
{
    bool added = kernel_read_modules(kernel, names, err);
    for (size_t i = 0; added && i < kernel->load_order.count; i++) {
        const struct module *module = kernel->load_order.items[i];
        AUTO_FREE char *path = xasprintf(GUEST_MODULE_DIRECTORY "/%03zu-%s", i + 1, module->name);
        added = initramfs_add_file(initramfs, path, module->code.data, module->code.length, err);
    }
    return added;
}

bool initramfs_finish(struct initramfs *initramfs, struct blob *out, struct error *err)
{
    if (archive_write_close(initramfs->archive) != ARCHIVE_OK)
        return fail_writing(initramfs, err);
    return blob_read_file(out, descriptor_path(initramfs->fd).text, err);
}
