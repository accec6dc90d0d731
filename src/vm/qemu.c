#include "vm/qemu.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/memory.h"
#include "base/process.h"
#include "kernel/unpack.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

EMBED_FILE(counter_plugin, BUILD_DIR "/counter-plugin.so");
EMBED_FILE(counter_plugin_7, BUILD_DIR "/counter-plugin-7.so");

#define FASTEST_HZ UINT64_C(1000000000)
#define MAX_SHIFT 3
#define MAX_KERNEL_LINE 2047

/*
 * x86-64-v2, and a source of random numbers that -seed governs. It has no fast string moves, with
 * which the kernel would copy in steps of one byte, each counted as an instruction.
 */
#define CPU_V2 "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand"
/*
 * The guest runs this machine's libraries, which may be built for v3. QEMU has AVX from 7.2, and
 * lets the kernel turn XSAVE on only if the CPU has XSAVEOPT too.
 */
#define CPU_V3 CPU_V2 ",+xsave,+xsaveopt,+avx,+avx2,+fma,+f16c,+bmi1,+bmi2,+abm,+movbe"
#define COUNTED_BOARD "acpi=off,hpet=off"

/* Warnings reach the console, a panic ends QEMU, init finds its libraries, and no time is lost. */
/* Without trust in the CPU, the first read of /dev/urandom spins for a second to gather entropy. */
#define COMMON_KERNEL_LINE                                                                \
    "console=ttyS0 loglevel=5 panic=-1 oops=panic reboot=t nokaslr LD_LIBRARY_PATH=/lib " \
    "cryptomgr.notests edd=off i8042.nokbd i8042.noaux random.trust_cpu=on"

/*
 * Calibrating clocks takes many seconds of the host's time, and the answers are known: the TSC
 * counts nanoseconds. The APIC's timer cannot be told its rate, so the PIT serves. Clearing every
 * page would drown the stack's own cost.
 */
#define COUNTED_KERNEL_LINE                                                                \
    "nolapic lpj=4000000 tsc_early_khz=1000000 tsc=reliable no_timer_check io_delay=none " \
    "init_on_alloc=0 pci=off"

/* An instruction takes 2^shift ns. -1 if no shift gives that speed. */
static int shift_for(uint64_t cpu_speed_hz)
{
    for (int shift = 0; shift <= MAX_SHIFT; shift++)
        if (cpu_speed_hz == FASTEST_HZ >> shift)
            return shift;
    return -1;
}

bool qemu_check_speed(uint64_t cpu_speed_hz, struct error *err)
{
    return shift_for(cpu_speed_hz) >= 0 ||
           fail(err, STATUS_USAGE, "--cpu-speed must be 1GHz, 500MHz, 250MHz or 125MHz");
}

/* An emulated CPU on the real clock has the host's TSC, and is too jerky to calibrate it itself. */
static uint64_t host_tsc_khz(void)
{
#ifdef __x86_64__
    int64_t instants_ns[2] = {0};
    uint64_t cycles[2] = {0};
    for (int end = 0; end < 2; end++) {
        clock_sleep_until(clock_now_ns() + end * (100 * NS_PER_MS));
        int64_t narrowest_ns = NEVER;
        for (int attempt = 0; attempt < 10; attempt++) {
            const int64_t before_ns = clock_now_ns();
            const uint64_t reading = __builtin_ia32_rdtsc();
            const int64_t width_ns = clock_now_ns() - before_ns;
            if (width_ns < narrowest_ns) {
                narrowest_ns = width_ns;
                instants_ns[end] = before_ns;
                cycles[end] = reading;
            }
        }
    }
    return (cycles[1] - cycles[0]) * NS_PER_MS / (uint64_t)(instants_ns[1] - instants_ns[0]);
#else
    return 0;
#endif
}

static char *kernel_line(const struct qemu_machine *machine)
{
    const char *append = machine->append ?: "";
    if (machine->mode == QEMU_EMULATED)
        return xasprintf(COMMON_KERNEL_LINE " tsc_early_khz=%" PRIu64
                                            " tsc=reliable no_timer_check %s",
                         host_tsc_khz(), append);
    return xasprintf(COMMON_KERNEL_LINE " %s %s",
                     machine->mode == QEMU_COUNTED ? COUNTED_KERNEL_LINE : "", append);
}

struct arguments {
    const char *items[48];
    size_t count;
};

static void arguments_clear(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        free_at(&arguments->items[i]);
}

static void add(struct arguments *arguments, const char *word)
{
    arguments->items[arguments->count++] = xstrdup(word);
}

#define ADD_OPTION(arguments, option, ...) \
    (add(arguments, option), (arguments)->items[(arguments)->count++] = xasprintf(__VA_ARGS__))

static const char *emulated_cpu(const struct qemu *qemu)
{
    return qemu_is_at_least(qemu, 7, 2) ? CPU_V3 : CPU_V2;
}

static void add_processor(struct arguments *arguments, const struct qemu *qemu,
                          const struct qemu_machine *machine)
{
    if (machine->mode == QEMU_KVM) {
        ADD_OPTION(arguments, "-accel", "kvm");
        ADD_OPTION(arguments, "-cpu", "host");
        ADD_OPTION(arguments, "-smp", "%ld", MIN(sysconf(_SC_NPROCESSORS_ONLN), 4));
    } else {
        ADD_OPTION(arguments, "-accel", "tcg");
        ADD_OPTION(arguments, "-cpu", "%s", emulated_cpu(qemu));
    }
    if (machine->mode == QEMU_COUNTED) {
        ADD_OPTION(arguments, "-machine", COUNTED_BOARD);
        ADD_OPTION(arguments, "-icount", "shift=%d,sleep=off", shift_for(machine->cpu_speed_hz));
        ADD_OPTION(arguments, "-rtc", "base=2020-01-01,clock=vm");
        ADD_OPTION(arguments, "-seed", "%" PRIu64, machine->seed);
    }
}

uint32_t qemu_plugin_checksum(void)
{
    return checksum_of(
        checksum_of(0, counter_plugin, (size_t)(counter_plugin_end - counter_plugin)),
        counter_plugin_7, (size_t)(counter_plugin_7_end - counter_plugin_7));
}

uint32_t qemu_machine_checksum(void)
{
    static const char settings[] = CPU_V3 COUNTED_BOARD COMMON_KERNEL_LINE COUNTED_KERNEL_LINE;
    return checksum_of(0, settings, sizeof settings);
}

static int plugin_file(const struct qemu *qemu, struct error *err)
{
    if (qemu_is_at_least(qemu, 11, 1))
        return nameless_file(counter_plugin_7, (size_t)(counter_plugin_7_end - counter_plugin_7),
                             err);
    return nameless_file(counter_plugin, (size_t)(counter_plugin_end - counter_plugin), err);
}

pid_t qemu_start(const struct qemu *qemu, const struct qemu_machine *machine,
                 const struct qemu_files *files, struct error *err)
{
    AUTO_FREE char *line = kernel_line(machine);
    if (strlen(line) > MAX_KERNEL_LINE) {
        error_set(err, STATUS_USAGE, "--append and module_params are %zu bytes too long",
                  strlen(line) - MAX_KERNEL_LINE);
        return -1;
    }
    AUTO_CLOSE int plugin = plugin_file(qemu, err);
    if (plugin < 0)
        return -1;

    __attribute__((cleanup(arguments_clear))) struct arguments arguments = {0};
    add(&arguments, qemu->path);
    add(&arguments, "-nodefaults");
    add(&arguments, "-no-user-config");
    add(&arguments, "-no-reboot");
    ADD_OPTION(&arguments, "-display", "none");
    ADD_OPTION(&arguments, "-machine", "pc,memory-backend=ram,smm=off,vmport=off");
    ADD_OPTION(&arguments, "-object",
               "memory-backend-file,id=ram,share=on,mem-path=%s,size=%" PRIu64,
               descriptor_path(files->memory).text, machine->memory_bytes);
    ADD_OPTION(&arguments, "-m", "%" PRIu64 "M", machine->memory_bytes >> 20);
    add_processor(&arguments, qemu, machine);
    if (machine->mode == QEMU_COUNTED)
        ADD_OPTION(&arguments, "-plugin", "%s,counts=%d,marks=%d", descriptor_path(plugin).text,
                   files->counts, files->marks);
    ADD_OPTION(&arguments, "-serial", "file:%s", descriptor_path(files->console).text);
    ADD_OPTION(&arguments, "-kernel", "%s", descriptor_path(files->image).text);
    ADD_OPTION(&arguments, "-initrd", "%s", descriptor_path(files->initramfs).text);
    ADD_OPTION(&arguments, "-append", "%s", line);

    const int shared[] = {files->image, files->initramfs, files->memory, files->console,
                          plugin,       files->counts,    files->marks,  -1};
    const struct process_spec spec = {
        .argv = arguments.items,
        .path = qemu->path,
        .input = PROCESS_DEV_NULL,
        .output = files->log,
        .errors = files->log,
        .shared = shared,
        .group = PROCESS_OWN_GROUP,
    };
    return process_spawn(&spec, NULL, err);
}
