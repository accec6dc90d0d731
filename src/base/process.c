#include "base/process.h"

#include "base/blob.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_PROCESS "cannot start a process (see ulimit -u, and the cgroup's pids.max)"
#define CHILD_STACK_BYTES (64 << 10)
#define MAX_OUTPUT_BYTES (16 << 20)
#define POLL_NS (2 * NS_PER_MS)

struct spawn_context {
    const struct process_spec *spec;
    pid_t parent;
    int report; /* a pipe for a spawn_failure, which a successful exec closes */
};

struct spawn_failure {
    const char *step; /* NULL for the exec */
    int number;
};

/* The parent may have died before the signal was asked for. */
static bool die_with(pid_t parent)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
}

static bool redirect(int source, int target)
{
    if (source == PROCESS_INHERIT)
        return true;
    const int flags = (target == STDIN_FILENO ? O_RDONLY : O_WRONLY) | O_CLOEXEC;
    const int fd = source == PROCESS_DEV_NULL ? open("/dev/null", flags) : source;
    return fd >= 0 && dup2(fd, target) >= 0 && fcntl(target, F_SETFD, 0) == 0;
}

static const char *set_up(const struct spawn_context *child)
{
    const struct process_spec *spec = child->spec;
    if (!spec->outlives_thread && !die_with(child->parent))
        return "cannot ask for a parent-death signal";
    if ((spec->group == PROCESS_OWN_GROUP && setpgid(0, 0) < 0) ||
        (spec->group == PROCESS_OWN_SESSION && setsid() < 0))
        return "cannot leave the process group";
    if (!redirect(spec->input, STDIN_FILENO) || !redirect(spec->output, STDOUT_FILENO) ||
        !redirect(spec->errors, STDERR_FILENO))
        return "cannot redirect a standard descriptor";
    for (const int *fd = spec->shared; fd && *fd >= 0; fd++)
        fcntl(*fd, F_SETFD, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, spec->blocked ?: &none, NULL);
    return spec->prepare ? spec->prepare(spec->context) : NULL;
}

static int run_child(void *argument)
{
    const struct spawn_context *child = argument;
    char *const *argv = (char *const *)child->spec->argv;
    struct spawn_failure failure = {.step = set_up(child)};
    if (!failure.step && child->spec->path)
        execv(child->spec->path, argv);
    else if (!failure.step)
        execvp(argv[0], argv);
    failure.number = errno;
    write_all(child->report, &failure, sizeof failure);
    return EXIT_FAILURE;
}

/*
 * After a fork() each of our threads faults on its next write to any page, which would delay an
 * emulated link in the middle of a run. So the child borrows our memory, as with vfork(), unless it
 * runs the caller's code. tcpbench has no signal handler that could run there.
 */
static pid_t start_child(struct spawn_context *child)
{
    if (child->spec->prepare) {
        const pid_t pid = fork();
        if (pid == 0)
            _exit(run_child(child));
        return pid;
    }
    AUTO_FREE char *stack = xmalloc(CHILD_STACK_BYTES);
    return clone(run_child, stack + CHILD_STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD, child);
}

pid_t process_spawn(const struct process_spec *spec, int *exit_code, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        error_set_errno(err, STATUS_UNSUPPORTED, "cannot make a pipe to start %s", spec->argv[0]);
        return -1;
    }
    AUTO_CLOSE int reader = ends[0];
    const pid_t pid = start_child(&(struct spawn_context){spec, getpid(), ends[1]});
    close_at(&ends[1]);
    if (pid < 0) {
        error_set_errno(err, STATUS_UNSUPPORTED, NO_PROCESS);
        return -1;
    }
    struct spawn_failure failure;
    if (TEMP_FAILURE_RETRY(read(reader, &failure, sizeof failure)) != sizeof failure)
        return pid;
    process_wait(pid);
    errno = failure.number;
    if (failure.step) {
        error_set_errno(err, STATUS_UNSUPPORTED, "%s for %s", failure.step, spec->argv[0]);
        return -1;
    }
    error_set_errno(err, STATUS_UNSUPPORTED, "cannot run %s", spec->argv[0]);
    if (exit_code)
        *exit_code = failure.number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return -1;
}

pid_t process_fork(bool outlives_thread, struct error *err)
{
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid < 0)
        error_set_errno(err, STATUS_UNSUPPORTED, NO_PROCESS);
    if (pid == 0 && !outlives_thread && !die_with(parent))
        _exit(EXIT_FAILURE);
    return pid;
}

char *process_output(const char *const *argv, const int *shared, struct error *err)
{
    AUTO_CLOSE int file = nameless_file(NULL, 0, err);
    const struct process_spec spec = {argv, argv[0], PROCESS_DEV_NULL, file,
                                      file, shared,  PROCESS_OWN_GROUP};
    const pid_t pid = file < 0 ? -1 : process_spawn(&spec, NULL, err);
    if (pid < 0)
        return NULL;
    const int status = process_wait(pid);
    AUTO_FREE char *text = file_read(descriptor_path(file).text, MAX_OUTPUT_BYTES, NULL, err);
    if (!text || status == 0)
        return TAKE(text);
    return fail_null(err, STATUS_UNSUPPORTED, "%s failed: %.*s", argv[0], (int)strcspn(text, "\n"),
                     text);
}

char *process_find_program(const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? xstrdup(name) : NULL;
    AUTO_FREE char *directories =
        xasprintf("%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin");
    char *rest = directories;
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        AUTO_FREE char *path = xasprintf("%s/%s", *directory ? directory : ".", name);
        if (access(path, X_OK) == 0)
            return TAKE(path);
    }
    return NULL;
}

void process_kill(pid_t pid)
{
    kill(pid, SIGKILL);
    kill(-pid, SIGKILL); /* it may be a script, with the real program as its child */
}

bool process_is_stopped(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid;
}

int process_wait(pid_t pid)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

int process_end(pid_t pid)
{
    process_kill(pid);
    return process_wait(pid);
}

int process_wait_for(pid_t pid, int64_t timeout_ns)
{
    for (const int64_t limit_ns = clock_now_ns() + timeout_ns; clock_now_ns() < limit_ns;) {
        int status;
        if (waitpid(pid, &status, WNOHANG) == pid)
            return status;
        clock_sleep_until(clock_now_ns() + POLL_NS);
    }
    process_end(pid);
    return 0;
}
