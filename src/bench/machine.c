#include "bench/machine.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Two builds of one release differ in this. NULL where the kernel does not show it. */
static char *build_id(void)
{
    size_t length = 0;
    AUTO_FREE char *notes = file_read("/sys/kernel/notes", 1 << 20, &length, &(struct error){0});
    for (size_t at = 0; notes && at + sizeof(Elf64_Nhdr) <= length;) {
        Elf64_Nhdr note;
        memcpy(&note, notes + at, sizeof note);
        const char *name = notes + at + sizeof note;
        const size_t body_at = at + sizeof note + roundup((size_t)note.n_namesz, 4);
        at = body_at + roundup((size_t)note.n_descsz, 4);
        if (at > length || note.n_type != NT_GNU_BUILD_ID || strcmp(name, ELF_NOTE_GNU) != 0)
            continue;
        char *hex = xcalloc(2 * (size_t)note.n_descsz + 1, 1);
        for (size_t i = 0; i < note.n_descsz; i++)
            snprintf(hex + 2 * i, 3, "%02x", (unsigned char)notes[body_at + i]);
        return hex;
    }
    return NULL;
}

static char *cpu_model(void)
{
    AUTO_FREE char *info = file_read("/proc/cpuinfo", 16 << 20, NULL, &(struct error){0});
    const char *line = info ? strstr(info, "model name") : NULL;
    const char *value = line ? strstr(line, ": ") : NULL;
    return value ? xasprintf("%.*s", (int)strcspn(value + 2, "\n"), value + 2) : NULL;
}

void machine_describe(struct arena *arena, struct environment *environment)
{
    struct utsname system = {0};
    uname(&system);
    environment->kernel = arena_strdup(arena, system.release);
    environment->kernel_build_id = arena_adopt(arena, build_id());
    environment->cpu_model = arena_adopt(arena, cpu_model());
    environment->cpus = get_nprocs();
}

char *machine_read_counters(struct error *err)
{
    AUTO_FREE char *standard = file_read("/proc/thread-self/net/snmp", 1 << 20, NULL, err);
    AUTO_FREE char *extended =
        standard ? file_read("/proc/thread-self/net/netstat", 1 << 20, NULL, err) : NULL;
    if (extended)
        return xasprintf("%s%s", standard, extended);
    err->status = STATUS_UNSUPPORTED;
    return NULL;
}

bool machine_sends_dsack(void)
{
    AUTO_FREE char *value = file_read("/proc/sys/net/ipv4/tcp_dsack", 16, NULL, &(struct error){0});
    return value && *value != '0';
}

int64_t machine_busy_ns(void)
{
    enum {
        IDLE = 3,
        IO_WAIT = 4,
        COLUMNS = 8
    };
    AUTO_FREE char *text = file_read("/proc/stat", 16 << 20, NULL, &(struct error){0});
    char *at = text ? text + strcspn(text, " ") : NULL;
    int64_t ticks = 0;
    for (int column = 0; at && column < COLUMNS; column++) {
        const int64_t value = strtoll(at, &at, 10);
        ticks += column == IDLE || column == IO_WAIT ? 0 : value;
    }
    return ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

int64_t machine_thread_run_delay_ns(pid_t tid)
{
    AUTO_FREE char *path = xasprintf("/proc/self/task/%d/schedstat", tid);
    AUTO_FREE char *text = file_read(path, 256, NULL, &(struct error){0});
    return text ? strtoll(text + strcspn(text, " "), NULL, 10) : 0;
}
