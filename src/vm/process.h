/* Programs that we start on the host. None outlives the thread that started it. */
#pragma once

#include "base/blob.h"

#include <sys/types.h>

/* Where `name` is, by PATH and then the sbin directories; or NULL. The caller frees. */
char *process_find_program(const char *name);

/*
 * Starts the program at the path argv[0], out of reach of the terminal's signals. Its standard
 * output and error go to `output`, and it inherits the descriptors in `shared`, which -1 ends.
 */
pid_t process_start(const char *const *argv, int output, const int *shared, struct error *err);

/* Kills it and its children, and does not wait. */
void process_kill(pid_t pid);
bool process_is_stopped(pid_t pid);

/* Kills it if need be, and returns its wait status. */
int process_end(pid_t pid);

/* Runs it to its end, and fails with what it printed unless it succeeds. */
bool process_output(const char *const *argv, const int *shared, struct blob *output,
                    struct error *err);
