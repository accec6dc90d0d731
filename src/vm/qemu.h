/* QEMU and its command line: the machine that a guest sees. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct qemu {
    char path[4096];
    char version[32];
};

enum qemu_mode {
    QEMU_COUNTED,  /* emulated, and each instruction takes a fixed time */
    QEMU_EMULATED, /* on the real clock */
    QEMU_KVM,
};

struct qemu_machine {
    enum qemu_mode mode;
    uint64_t cpu_speed_hz; /* counted: one that qemu_check_speed takes */
    uint64_t seed;         /* of all that is random in the guest, when counted */
    uint64_t memory_bytes; /* whole mebibytes */
    const char *append;    /* more of the kernel's command line, or NULL */
};

struct qemu_files {
    int image, initramfs;
    int memory;        /* of memory_bytes */
    int console;       /* a pipe */
    int log;           /* a file, for what QEMU itself prints */
    int counts, marks; /* for the plugin, when counted */
};

/* Both fail with STATUS_UNSUPPORTED and the remedy. */
bool qemu_find(struct qemu *out, struct error *err);
bool qemu_check_version(const struct qemu *qemu, enum qemu_mode mode, struct error *err);
/* A development version counts as the release that it leads to. */
bool qemu_is_at_least(const struct qemu *qemu, long major, long minor);
bool qemu_check_speed(uint64_t cpu_speed_hz, struct error *err);

pid_t qemu_start(const struct qemu *qemu, const struct qemu_machine *machine,
                 const struct qemu_files *files, struct error *err);

/* Fails, in QEMU's own words, unless it ended because the guest reset the machine. */
bool qemu_check_exit(const struct qemu *qemu, int wait_status, int log, struct error *err);
/* Appends what QEMU printed, if anything, to an error that is set. Returns false. */
bool qemu_quote(int log, struct error *err);

/* Of the plugin, and of the fixed settings of the emulated machine and its kernel. */
uint32_t qemu_plugin_checksum(void);
uint32_t qemu_machine_checksum(void);
