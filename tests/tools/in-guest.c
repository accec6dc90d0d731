/*
 * in-guest [-p PROGRAM]... [-f FILE]... [-m MODULE]... [-a KERNEL_ARGUMENTS] KERNEL COMMAND
 *
 * Boots KERNEL on the counted clock and runs the bash COMMAND in it as root, in /tmp. Each PROGRAM
 * of this machine (a name or a path) goes to /usr/bin with its libraries, each FILE to /tmp, and
 * each MODULE of the kernel is loaded. Bash is the only other program there. The command's output
 * and errors both come out on standard output, and its exit status is passed on; ours is 125.
 */
#include "base/clock.h"
#include "base/file.h"
#include "vm/initramfs.h"
#include "vm/vm.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPTIONS "p:f:m:a:"
#define EXIT_OWN_FAILURE 125

static bool add_file(struct initramfs *initramfs, const char *source, struct error *err)
{
    const char *slash = strrchr(source, '/');
    AUTO_FREE char *path = xasprintf("/tmp/%s", slash ? slash + 1 : source);
    AUTO_BLOB file = {0};
    return blob_read_file(&file, source, err) &&
           initramfs_add_file(initramfs, path, file.data, file.length, err);
}

static bool add_basics(struct initramfs *initramfs, const char *command, struct error *err)
{
    static const char shell[] = "#!/usr/bin/bash\nexec /usr/bin/bash \"$@\"\n";
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *init_path = xasprintf("%s/in-guest-init", self ? dirname(self) : ".");
    AUTO_BLOB init = {0};
    return blob_read_file(&init, init_path, err) &&
           initramfs_add_program(initramfs, "/init", init.data, init.length, err) &&
           initramfs_add_installed(initramfs, "bash", err) &&
           initramfs_add_file(initramfs, "/bin/sh", shell, strlen(shell), err) &&
           initramfs_add_file(initramfs, "/command", command, strlen(command), err);
}

static bool apply_options(int argc, char **argv, struct initramfs *initramfs, struct kernel *kernel,
                          struct vm_options *options, struct error *err)
{
    AUTO_FREE char *modules = xstrdup("");
    for (int option; (option = getopt(argc - 2, argv, OPTIONS)) != -1;) {
        if (option == '?')
            return fail(err, STATUS_USAGE, "see the head of tests/tools/in-guest.c for the usage");
        if (option == 'a')
            options->machine.append = optarg;
        if (option == 'm') {
            AUTO_FREE char *before = modules;
            modules = xasprintf("%s %s", before, optarg);
        }
        if ((option == 'p' && !initramfs_add_installed(initramfs, optarg, err)) ||
            (option == 'f' && !add_file(initramfs, optarg, err)))
            return false;
    }
    return initramfs_add_modules(initramfs, kernel, modules, err);
}

static bool run(int argc, char **argv, int *wait_status, struct error *err)
{
    if (argc < 3)
        return fail(err, STATUS_USAGE, "a kernel and a command are needed");
    struct qemu qemu;
    AUTO(arena) *arena = arena_new();
    struct kernel *kernel = kernel_open(arena, argv[argc - 2], &guest_arch.image, NULL, 0, err);
    if (!kernel)
        return false;
    AUTO(initramfs) *initramfs = initramfs_new(err);
    AUTO_BLOB archive = {0};
    struct vm_options options = {
        .qemu = &qemu,
        .image = &kernel->image,
        .initramfs = &archive,
        .machine = {QEMU_COUNTED, .cpu_speed_hz = 1000000000, .seed = 1, .memory_bytes = 1 << 30},
        .longest_silence_ns = 60 * NS_PER_S,
    };
    if (!initramfs || !qemu_find(&qemu, true, err) || !add_basics(initramfs, argv[argc - 1], err) ||
        !apply_options(argc, argv, initramfs, kernel, &options, err) ||
        !initramfs_finish(initramfs, &archive, err))
        return false;
    AUTO(vm) *vm = vm_start(&options, err);
    if (!vm)
        return false;
    char text[65536];
    for (ssize_t got; (got = read(vm_output(vm), text, sizeof text)) > 0;)
        write_all(STDOUT_FILENO, text, (size_t)got);
    return vm_finish(vm, wait_status, err);
}

int main(int argc, char **argv)
{
    struct error err;
    int status = 0;
    if (run(argc, argv, &status, &err))
        return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    fprintf(stderr, "in-guest: %s\n", err.text);
    return EXIT_OWN_FAILURE;
}
