#include "vm/probe.h"

#include "base/clock.h"
#include "base/process.h"
#include "vm/mailbox.h"
#include "vm/vm_parts.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define KVM_BOOT_LIMIT_NS (6 * NS_PER_S)
#define STUB_BOOT_LIMIT_NS (10 * NS_PER_S)
#define STUB_BYTES 4096
#define STUB_MEMORY_BYTES (64 << 20)

/* From the kernel's "The Linux/x86 Boot Protocol". */
#define SETUP_AT 0x200
#define CODE_AT 0x280

/* A boot image whose 16-bit setup code says on the serial port that it is up, and resets. */
static void make_stub(struct blob *image)
{
    static const uint8_t header[] = {
        0xeb,          CODE_AT - SETUP_AT - 2, /* jmp */
        'H',           'd',
        'r',           'S',
        0x02,          0x02, /* the protocol's version 2.02 */
        [0x11] = 0x01,       /* loadflags: load the rest high, as for a bzImage */
    };
    static const uint8_t choose_port[] = {0xba, 0xf8, 0x03};       /* mov $0x3f8, %dx */
    static const uint8_t reset[] = {0xb0, 0xfe, 0xe6, 0x64, 0xf4}; /* 0xfe to port 0x64; hlt */
    static const uint8_t zeros[STUB_BYTES];
    blob_append(image, zeros, SETUP_AT);
    blob_append(image, header, sizeof header);
    blob_append(image, zeros, CODE_AT - image->length);
    blob_append(image, choose_port, sizeof choose_port);
    for (const char *letter = MAILBOX_READY_LINE "\n"; *letter; letter++) {
        const uint8_t print[] = {0xb0, (uint8_t)*letter, 0xee}; /* mov $letter, %al; out */
        blob_append(image, print, sizeof print);
    }
    blob_append(image, reset, sizeof reset);
    blob_append(image, zeros, STUB_BYTES - image->length);
}

bool probe_qemu(const struct qemu *qemu, enum qemu_mode mode, bool *syncs_clock, struct error *err)
{
    AUTO(kernel) *stub = xcalloc(1, sizeof *stub);
    make_stub(&stub->image);
    AUTO_CLOSE int initramfs = nameless_file(NULL, STUB_BYTES, err);
    const struct vm_options options = {
        .qemu = qemu,
        .kernel = stub,
        .initramfs = initramfs,
        .machine = {mode, .cpu_speed_hz = NS_PER_S, .memory_bytes = STUB_MEMORY_BYTES},
        .boot_limit_ns = STUB_BOOT_LIMIT_NS,
    };
    AUTO(vm) *vm = initramfs < 0 ? NULL : vm_start(&options, err);
    if (!vm)
        return false;
    int status;
    struct error end;
    vm_finish(vm, &status, &end);
    *syncs_clock = vm_syncs_clock(vm);
    if (vm_end_of(vm) == VM_QEMU_FAILED) {
        *err = end;
        return false;
    }
    if (vm_end_of(vm) == VM_BOOTED)
        return true;
    error_set(err, STATUS_UNSUPPORTED,
              "QEMU %s (%s) cannot boot any kernel; are its firmware files installed?",
              qemu->version, qemu->path);
    return qemu_quote(vm->log, err);
}

bool probe_kvm(const struct vm_options *options)
{
    struct vm_options trial = *options;
    trial.machine.mode = QEMU_KVM;
    trial.boot_limit_ns = KVM_BOOT_LIMIT_NS;
    struct error ignored;
    AUTO(vm) *vm = vm_start(&trial, &ignored);
    if (!vm)
        return false;
    struct pollfd output = {vm_output(vm), POLLIN};
    TEMP_FAILURE_RETRY(poll(&output, 1, -1));
    process_kill(vm->qemu);
    close_at(&vm->output[0]);
    vm_join_thread(vm);
    return vm->console.guest_up;
}
