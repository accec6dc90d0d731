/* The inside of a vm, for vm.c, vm_finish.c and probe.c. */
#pragma once

#include "vm/console.h"
#include "vm/counts.h"
#include "vm/inbox.h"
#include "vm/placement.h"
#include "vm/vm.h"
#include "vm/watchdog.h"

#include <pthread.h>

struct vm {
    struct qemu program;
    pid_t qemu;
    clockid_t qemu_clock;
    int memory, console_pipe, marks, log;
    int output[2]; /* the caller's end, and the thread's */
    size_t memory_bytes;
    struct counts *counts; /* NULL on the real clock */
    pthread_t thread;
    bool thread_running;

    /* The thread's own, until it is joined. */
    struct console console;
    struct watchdog watchdog;
    struct placement placement;
    struct inbox *inbox;
    struct blob kallsyms;
    uint64_t user_instructions_before;
    bool heard, exited, qemu_failed;
    int wait_status;
    struct error failure;

    pthread_mutex_t profiles_lock;
    struct block_profile *profiles;
    size_t profile_count, profiles_taken;
};

void vm_join_thread(struct vm *vm);
