/*
 * record SCENARIO ENGINE [KERNEL]: runs each case once, on the counted clock if there is a kernel,
 * and appends its recording to a file of the case's name in the current folder.
 */
#include "base/file.h"
#include "cli/measuring.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static bool save(void *context, const struct job *job, const void *data, size_t length,
                 struct error *err)
{
    const struct scenario *scenario = context;
    const char *name = scenario->cases[job->case_index].name;
    AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    return (fd >= 0 && write_all(fd, data, length)) || fail_errno(err, STATUS_USAGE, "%s", name);
}

static bool record(const char *const *arguments, struct error *err)
{
    struct measure_options options = {.engine = arguments[1]};
    AUTO(arena) *arena = arena_new();
    if (arguments[2])
        *LIST_ADD(arena, &options.kernels) = arguments[2];
    const struct scenario_list *scenarios = measuring_load(arena, arguments, 1, &options, err);
    if (!scenarios)
        return false;
    AUTO(runner) *runner = measuring_runner((struct plan_options){scenarios}, &options, err);
    if (!runner)
        return false;
    runner->repeat_checked = true; /* or the first case might be run twice */
    runner->on_recording = save;
    runner->context = scenarios->items[0];
    return runner_run_round(runner, err);
}

int main(int argc, char **argv)
{
    struct error err = {STATUS_USAGE, "usage: record SCENARIO ENGINE [KERNEL]"};
    if ((argc == 3 || argc == 4) && record((const char *const *)argv + 1, &err))
        return EXIT_SUCCESS;
    fprintf(stderr, "record: %s\n", err.text);
    return err.status;
}
