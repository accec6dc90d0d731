# shellcheck shell=bash
# shellcheck disable=SC2016
# load: tolerant
# QEMUs that fail or fall short. What is QEMU's fault is never laid on the kernel.

# shellcheck source=tests/guests.sh
source "$ROOT/tests/guests.sh"

# qemu_is_blamed EXIT TEXT...
qemu_is_blamed() {
    local text
    exits "$1" tcpbench run brief.json --kernel "$(stock_kernel)" -o report.json
    shift
    for text; do contains stderr "$text"; done
    grep -q '^tcpbench: QEMU' stderr || fail "$(cat stderr)"
    if grep -E 'the kernel|CONFIG_|vmlinuz' stderr; then fail "the kernel is blamed"; fi
}

doctor_says_no() {
    exits 0 tcpbench doctor --quick
    grep -qE '^no +QEMU' stdout || fail "$(cat stdout)"
    contains stdout "$1"
}

test_a_refusal_comes_in_qemus_words() {
    fake_qemu <<<'set -- "$@" -no-such-option'
    qemu_is_blamed 3 "-no-such-option: invalid option"
    fake_qemu <<<'set -- "$@" -bios missing.bin'
    qemu_is_blamed 3 missing.bin
    fake_qemu <<<'set -- "$@" -object memory-backend-ram,id=more,size=64G; ulimit -v 8000000'
    qemu_is_blamed 3 "Cannot allocate memory"
    fake_qemu <<<'echo "gone home"; exit 0'
    qemu_is_blamed 3 "cannot boot any kernel" "gone home"
}

test_a_refused_plugin_fails_a_run_and_the_doctor() {
    fake_qemu <<'END'
plugin=$(option -plugin "$@")
sed s/qemu_plugin_version/qemu_plugin_verzion/ "${plugin%%,*}" >plugin.so
set -- "${@/#"$plugin"/./plugin.so}"
END
    qemu_is_blamed 3 "Could not load plugin"
    doctor_says_no "Could not load plugin"
    exits 3 tcpbench doctor --quick --kernel "$(stock_kernel)"
}

test_the_doctor_notices_a_plugin_that_never_ran() {
    fake_qemu <<'END'
plugin=$(option -plugin "$@")
set -- "${@/#"$plugin"/unplugged}"
set -- "${@/#-plugin/-name}"
END
    doctor_says_no "does not run the plugin"
}

test_an_old_or_broken_qemu_is_named() {
    fake_qemu </dev/null
    printf '#!/bin/sh\necho "QEMU emulator version 5.2.0"\n' >bin/qemu-system-x86_64
    qemu_is_blamed 3 5.2.0 "too old"
    printf '#!/bin/sh\necho "libfoo.so: cannot open" >&2\nexit 127\n' >bin/qemu-system-x86_64
    qemu_is_blamed 3 "libfoo.so: cannot open"
}

# QEMU catches SIGTERM and exits 0, just as when a kernel resets the machine.
test_a_killed_qemu_is_no_crash_of_the_kernel() {
    fake_qemu <<<'(sleep 1; kill -KILL $$) >/dev/null &'
    qemu_is_blamed 4 "ended by a signal (Killed)"
    fake_qemu <<'END'
set -- "$@" -S
(until (( 0x$(awk '/^SigCgt/ { print $2 }' /proc/$$/status) >> 14 & 1 )) &&
       [[ $(readlink /proc/$$/exe) != */bash ]]; do sleep 0.1; done; kill -TERM $$) &
END
    qemu_is_blamed 4 "ended by a signal" "terminating on signal 15"
}

# The plugin is made to ask for a name that no QEMU has. Each boot also runs the shell code $1.
without_icount_update() {
    fake_qemu <<END
plugin=\$(option -plugin "\$@")
sed s/icount_update/icount_absent/ "\${plugin%%,*}" >plugin.so
set -- "\${@/#"\${plugin%%,*}",/./plugin.so,}"
$1
END
}

test_runs_that_do_not_repeat_are_told_of() {
    # shellcheck disable=SC2016
    without_icount_update 'set -- "${@/#shift=0/shift=$(($(wc -l <boots) - 1))}"'
    exits 0 tcpbench run brief.json --kernel "$(stock_kernel)" -o report.json
    contains stdout "do not repeat exactly"
    holds report.json '.cases[0] | (.runs | length == 1), any(.notes[]; contains("icount_update"))'
    exits 0 tcpbench doctor --quick
    grep -qE '^no +exact repeats' stdout
}

# Stands for a userland built for that CPU: a library whose one instruction runs in the guest's init.
run_with_instruction() {
    cc -shared -fPIC -o libone.so -x c - <<END
#include <unistd.h>
__attribute__((constructor)) static void one(void) { if (getpid() == 1) __asm__("$2"); }
END
    LD_LIBRARY_PATH=$PWD LD_PRELOAD=libone.so exits "$1" "$TCPBENCH" run brief.json \
        --kernel "$(stock_kernel)" --append LD_PRELOAD=libone.so -o report.json
}

test_a_userland_for_x86_64_v3_runs() {
    [[ $(qemu-system-x86_64 --version) != *'version '@(6.|7.[01].)* ]] || skip "QEMU has AVX from 7.2"
    run_with_instruction 0 'vpaddd %ymm0, %ymm0, %ymm0; vfmadd132pd %ymm0, %ymm0, %ymm0; shlx %eax, %eax, %eax'
    holds report.json '.environment.instrument | has("libone.so")'
}

test_a_userland_for_a_later_cpu_is_named_as_the_cause() {
    run_with_instruction 3 'vpaddd %zmm0, %zmm0, %zmm0'
    contains stderr "emulates x86-64-v"
    if grep 'did not boot' stderr; then fail "the kernel is blamed"; fi
}

test_the_doctor_boots_a_kernel_that_it_is_given() {
    exits 0 tcpbench doctor --quick --kernel "$(stock_kernel)"
    grep -qE "^yes +guest +Linux $(stock_release | sed 's/[.+]/\\&/g') " stdout || fail "$(cat stdout)"
    exits 2 tcpbench doctor --quick --kernel brief.json
    grep -qE '^no +guest .*not an x86 bzImage' stdout
}
