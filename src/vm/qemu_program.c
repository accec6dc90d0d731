/* QEMU as a program: which one is installed, and what it means when it ends. */
#include "vm/qemu.h"

#include "base/memory.h"
#include "base/process.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define BANNER "QEMU emulator version "
#define LOG_BYTES 1000
/* QEMU numbers its work towards X.(Y+1) from X.Y.50 up. */
#define FIRST_DEVELOPMENT_MICRO 50

bool qemu_is_at_least(const struct qemu *qemu, long major, long minor)
{
    long parts[3] = {0};
    const char *at = qemu->version;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *end;
        parts[i] = strtol(at, &end, 10);
        at = end + (*end == '.');
    }
    if (parts[0] != major)
        return parts[0] > major;
    return parts[1] >= minor - (parts[2] >= FIRST_DEVELOPMENT_MICRO);
}

bool qemu_find(struct qemu *out, bool counted_clock, struct error *err)
{
    if (!guest_arch.is_native)
        return fail(err, STATUS_UNSUPPORTED, "--kernel needs an %s machine", guest_arch.name);
    AUTO_FREE char *path = process_find_program(guest_arch.qemu_program);
    if (!path)
        return fail(err, STATUS_UNSUPPORTED, "%s is not in PATH; install QEMU (apt-get install %s)",
                    guest_arch.qemu_program, guest_arch.qemu_package);
    snprintf(out->path, sizeof out->path, "%s", path);
    AUTO_FREE char *output =
        process_output((const char *const[]){path, "--version", NULL}, NULL, err);
    if (!output)
        return fail_in(err, "QEMU does not start");
    const char *banner = strstr(output, BANNER);
    if (!banner || sscanf(banner, BANNER "%31[0-9.]", out->version) != 1)
        return fail(err, STATUS_UNSUPPORTED,
                    "%s does not give its version, but says \"%.*s\"; reinstall QEMU", path,
                    (int)MIN(strcspn(output, "\n"), 200), output);
    return !counted_clock || qemu_is_at_least(out, 6, 2) ||
           fail(err, STATUS_UNSUPPORTED,
                "QEMU %s (%s) is too old for the counted clock; install 6.2 or later", out->version,
                path);
}

/* QEMU's last words are the ones that matter. */
static void read_log(int log, char text[LOG_BYTES + 1])
{
    const ssize_t got = pread(log, text, LOG_BYTES, MAX(lseek(log, 0, SEEK_END) - LOG_BYTES, 0));
    text[MAX(got, 0)] = '\0';
}

bool qemu_quote(int log, struct error *err)
{
    char text[LOG_BYTES + 1];
    read_log(log, text);
    const char *heading = "\nQEMU said:";
    char *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const size_t used = strlen(err->text);
        if (*line) {
            snprintf(err->text + used, sizeof err->text - used, "%s\n  %s", heading, line);
            heading = "";
        }
    }
    return false;
}

bool qemu_check_exit(const struct qemu *qemu, int wait_status, int log, struct error *err)
{
    char text[LOG_BYTES + 1];
    read_log(log, text);
    if (WIFSIGNALED(wait_status)) {
        const int number = WTERMSIG(wait_status);
        error_set(err, STATUS_INVALID, "QEMU was ended by a signal (%s)%s", strsignal(number),
                  number == SIGKILL || number == SIGBUS ? "; is this machine short of memory?"
                                                        : "");
    } else if (WEXITSTATUS(wait_status) != 0) {
        error_set(err, STATUS_UNSUPPORTED, "QEMU %s (%s) failed with exit code %d", qemu->version,
                  qemu->path, WEXITSTATUS(wait_status));
    } else if (strstr(text, "terminating on signal")) { /* one that it catches, and then exits 0 */
        error_set(err, STATUS_INVALID, "QEMU was ended by a signal");
    } else {
        return true;
    }
    return qemu_quote(log, err);
}
