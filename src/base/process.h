/* The one way to start a process. A child is killed when the thread that started it ends. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

/* As in a shell. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* In place of a descriptor. */
#define PROCESS_INHERIT 0
#define PROCESS_DEV_NULL (-1)

enum process_group {
    PROCESS_OUR_GROUP, /* it gets the terminal's signals, and can ask for a password */
    PROCESS_OWN_GROUP,
    PROCESS_OWN_SESSION,
};

/* A program to start, in the calling thread's namespaces. All but `argv` may be left zero. */
struct process_spec {
    const char *const *argv;
    const char *path; /* or else argv[0] is run as a shell would run it */
    int input, output, errors;
    const int *shared; /* more descriptors that it inherits; -1 ends them */
    enum process_group group;
    const sigset_t *blocked; /* or else no signal is */
    bool outlives_thread;    /* for a sandbox, whose PID namespace ends it */
    /*
     * Runs last in the child, where another thread's locks may be held for ever. Returns NULL, or
     * a string literal that says what failed, with errno set.
     */
    const char *(*prepare)(const void *context);
    const void *context;
};

/*
 * Returns its pid once the program has been executed. Otherwise -1, with no child left: if it was
 * the exec that failed, *exit_code (which may be NULL) becomes a shell's.
 */
pid_t process_spawn(const struct process_spec *spec, int *exit_code, struct error *err);

/* As fork(). With `outlives_thread` the child has no parent-death signal. */
pid_t process_fork(bool outlives_thread, struct error *err);

/* Runs the program at argv[0] and returns what it printed, or fails with that. The caller frees. */
char *process_output(const char *const *argv, const int *shared, struct error *err);

/* Where `name` is, by PATH and then the sbin directories; or NULL. The caller frees. */
char *process_find_program(const char *name);

/* Kills it and the group that it leads, and does not wait. */
void process_kill(pid_t pid);
bool process_is_stopped(pid_t pid);

/* These reap it and return its wait status. */
int process_wait(pid_t pid);
/* Kills it first. */
int process_end(pid_t pid);
/* Kills it if it has not ended in time, and then returns 0. */
int process_wait_for(pid_t pid, int64_t timeout_ns);
