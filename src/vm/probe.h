/* Trials that tell what QEMU can do on this machine. */
#pragma once

#include "vm/vm.h"

/*
 * Boots a stub in place of a kernel, so that whatever fails is QEMU's: its options, its firmware
 * or, on the counted clock, the plugin. `syncs_clock` is as vm_syncs_clock.
 */
bool probe_qemu(const struct qemu *qemu, enum qemu_mode mode, bool *syncs_clock, struct error *err);

/* Whether the kernel gets as far as init. A /dev/kvm that opens does not prove that it will. */
bool probe_kvm(const struct vm_options *options);
