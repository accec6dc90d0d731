/*
 * All that a session's guests boot from, read once. Whatever then happens to the kernel's tree, the
 * modules or this machine's libraries, every boot is of the same bytes. The kernel's symbols come
 * from the running guest.
 */
#pragma once

#include "kernel/kernel.h"
#include "run/transport.h"

struct snapshot {
    struct kernel *kernel; /* for its image */
    struct blob archive;   /* the programs, libraries and modules, as an initramfs */
    json_t *instrument;
    json_t *module_files; /* the name and checksum of each --module */
};

struct snapshot *snapshot_take(const struct guest_options *options, const struct scenario *scenario,
                               struct error *err);
void snapshot_free(struct snapshot *snapshot);
DEFINE_AUTO(snapshot)

/* The initramfs of one boot, which serves `request`. The caller closes it. */
int snapshot_initramfs(const struct snapshot *snapshot, const json_t *request, struct error *err);
