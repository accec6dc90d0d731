/*
 * The QEMU plugin. It counts how often each block of guest code runs, and holds the guest at each
 * of its marks until the host has answered. Its arguments are two descriptors: "counts=N" for the
 * shared struct counts and "marks=N" for a socket to the host.
 *
 * Distributions ship no header for plugins, so the few calls used are declared here. Version 7 of
 * the interface (QEMU 11.1) changed the translation callback, and QEMU checks the version before
 * it calls the plugin, so this is built twice: with PLUGIN_API_7 and without.
 */
#include "vm/arch.h"
#include "vm/mailbox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define INLINE_ADD_U64 0
#define PAGE_BYTES 4096
#define LONGEST_INSTRUCTION_BYTES 15
#define CALLBACK_NO_REGISTERS 0

struct qemu_plugin_tb;
struct qemu_plugin_insn;
struct CPUState;

#ifdef PLUGIN_API_7
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*callback)(struct qemu_plugin_tb *, void *),
                                           void *argument);
#else
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*callback)(uint64_t, struct qemu_plugin_tb *));
#endif
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block,
                                          void (*callback)(unsigned, void *), int flags,
                                          void *argument);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *instruction,
                                            void (*callback)(unsigned, void *), int flags,
                                            void *argument);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *instruction);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *instruction);
/* Not of the plugin interface, but exported by a QEMU that is built with modules. See on_halt. */
struct CPUState *qemu_get_cpu(int index) __attribute__((weak));
void icount_update(struct CPUState *cpu) __attribute__((weak));
/* QEMU 9.0 dropped this call, and with it version 1 of the interface. */
void qemu_plugin_register_vcpu_tb_exec_inline(struct qemu_plugin_tb *block, int operation,
                                              void *counter, uint64_t amount) __attribute__((weak));

EXPORTED int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);
EXPORTED int qemu_plugin_version;

/* Not every translation callback carries a context. Both are set once, before the guest starts. */
static struct counts *counts;
static int marks_fd;

static void *as_argument(uint64_t number)
{
    return (void *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

static void on_mark(unsigned cpu, void *mark)
{
    (void)cpu;
    char byte = (char)(uintptr_t)mark;
    if (TEMP_FAILURE_RETRY(write(marks_fd, &byte, 1)) != 1 ||
        TEMP_FAILURE_RETRY(read(marks_fd, &byte, 1)) != 1)
        _exit(EXIT_FAILURE);
}

/*
 * QEMU marks the CPU as halted a moment before it adds the last instructions to the clock. Should
 * its other thread skip the idle time in that moment, it skips some nanoseconds too many, and the
 * run is no longer the same as its repeat. So the clock is brought up to date first.
 */
static void on_halt(unsigned cpu, void *unused)
{
    (void)unused;
    icount_update(qemu_get_cpu((int)cpu));
}

static void add_to_user_space(unsigned cpu, void *instructions)
{
    (void)cpu;
    counts->user_instructions += (uintptr_t)instructions;
}

static void add_one(unsigned cpu, void *counter)
{
    (void)cpu;
    ++*(uint64_t *)counter;
}

/* Where the executions of some kernel code are counted. The host notices when the table is full. */
static uint64_t *new_counter(uint64_t address, uint64_t instructions)
{
    struct block_count *count = &counts->blocks[counts->block_count++ % COUNTS_MAX_BLOCKS];
    *count = (struct block_count){address, instructions};
    return &count->executions;
}

static void count_block(struct qemu_plugin_tb *block, uint64_t address, uint64_t instructions)
{
    const bool in_kernel = address >> 63;
    uint64_t *counter = in_kernel ? new_counter(address, instructions) : &counts->user_instructions;
    if (qemu_plugin_register_vcpu_tb_exec_inline)
        qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD_U64, counter,
                                                 in_kernel ? 1 : instructions);
    else if (in_kernel)
        qemu_plugin_register_vcpu_tb_exec_cb(block, add_one, CALLBACK_NO_REGISTERS, counter);
    else
        qemu_plugin_register_vcpu_tb_exec_cb(block, add_to_user_space, CALLBACK_NO_REGISTERS,
                                             as_argument(instructions));
}

static void count_instruction(struct qemu_plugin_insn *instruction, uint64_t address)
{
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, add_one, CALLBACK_NO_REGISTERS,
                                           address >> 63 ? new_counter(address, 1)
                                                         : &counts->user_instructions);
}

static void instrument(struct qemu_plugin_tb *block)
{
    const uint64_t address = qemu_plugin_tb_vaddr(block);
    if (address - MARK_ADDRESS < MARK_COUNT) {
        qemu_plugin_register_vcpu_tb_exec_cb(block, on_mark, CALLBACK_NO_REGISTERS,
                                             as_argument(address - MARK_ADDRESS));
        return;
    }
    const size_t length = qemu_plugin_tb_n_insns(block);
    struct qemu_plugin_insn *last = qemu_plugin_tb_get_insn(block, length - 1);
    const uint8_t *last_code = qemu_plugin_insn_haddr(last);
    if (last_code && *last_code == ARCH_HALT_OPCODE && counts->syncs_clock)
        qemu_plugin_register_vcpu_tb_exec_cb(block, on_halt, CALLBACK_NO_REGISTERS, NULL);

    /* QEMU lists an instruction that crosses into the next page, yet runs it in the next block. */
    const uint64_t last_address = qemu_plugin_insn_vaddr(last);
    const bool may_cross =
        length > 1 && last_address % PAGE_BYTES > PAGE_BYTES - LONGEST_INSTRUCTION_BYTES;
    count_block(block, address, length - may_cross);
    if (may_cross)
        count_instruction(last, last_address);
}

#ifdef PLUGIN_API_7
int qemu_plugin_version = 7;

static void on_translation(struct qemu_plugin_tb *block, void *unused)
{
    (void)unused;
    instrument(block);
}

static void watch_translations(uint64_t id)
{
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation, NULL);
}
#else
__attribute__((constructor)) static void choose_version(void)
{
    qemu_plugin_version = qemu_plugin_register_vcpu_tb_exec_inline ? 1 : 2;
}

static void on_translation(uint64_t id, struct qemu_plugin_tb *block)
{
    (void)id;
    instrument(block);
}

static void watch_translations(uint64_t id)
{
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
}
#endif

static int descriptor_named(const char *prefix, int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        if (strncmp(argv[i], prefix, strlen(prefix)) == 0)
            return (int)strtol(argv[i] + strlen(prefix), NULL, 10);
    return -1;
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
    (void)info;
    marks_fd = descriptor_named("marks=", argc, argv);
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED,
                  descriptor_named("counts=", argc, argv), 0);
    if (marks_fd < 0 || counts == MAP_FAILED)
        return -1;
    counts->syncs_clock = icount_update && qemu_get_cpu;
    watch_translations(id);
    return 0;
}
