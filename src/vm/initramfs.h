/* A guest's whole file system, made in memory. Paths in it are absolute. */
#pragma once

#include "kernel/kernel.h"

struct initramfs_path {
    const char *path;
    bool is_file;
    uint32_t checksum;
};

struct initramfs {
    struct arena *arena;
    struct archive *archive;
    int fd;
    LIST_OF(struct initramfs_path) written;
};

/* It starts with the mount points and the devices that any program expects. */
struct initramfs *initramfs_new(struct error *err);
void initramfs_free(struct initramfs *initramfs);
DEFINE_AUTO(initramfs)

/* The first file at a path stands. */
bool initramfs_add_file(struct initramfs *initramfs, const char *path, const void *data,
                        size_t length, struct error *err);
/* Adds a program of this machine's, with the loader and the shared libraries that it needs. */
bool initramfs_add_program(struct initramfs *initramfs, const char *path, const void *data,
                           size_t length, struct error *err);
/* The same for one that is installed here; it goes to /usr/bin. */
bool initramfs_add_installed(struct initramfs *initramfs, const char *name, struct error *err);
/* Adds what kernel_read_modules lists, for the guest to load at its start. */
bool initramfs_add_modules(struct initramfs *initramfs, struct kernel *kernel, const char *names,
                           struct error *err);

/* Ends the archive, and reads it into an empty blob. */
bool initramfs_finish(struct initramfs *initramfs, struct blob *out, struct error *err);
