#include "vm/process.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 127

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

/* The parent may have threads, so this makes system calls only. */
static void become(const char *const *argv, int output, const int *shared, pid_t parent)
{
    sigset_t none;
    sigemptyset(&none);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent || setpgid(0, 0) < 0 ||
        sigprocmask(SIG_SETMASK, &none, NULL) < 0 ||
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0 ||
        dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        return;
    for (; *shared >= 0; shared++)
        fcntl(*shared, F_SETFD, 0);
    execv(argv[0], (char *const *)argv);
    static const char complaint[] = "it cannot be executed\n";
    write_all(STDERR_FILENO, complaint, sizeof complaint - 1);
}

pid_t process_start(const char *const *argv, int output, const int *shared, struct error *err)
{
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid == 0) {
        become(argv, output, shared, parent);
        _exit(EXIT_CANNOT_RUN);
    }
    if (pid < 0)
        error_set_errno(err, STATUS_UNSUPPORTED, "cannot start %s", argv[0]);
    return pid;
}

static int reap(pid_t pid)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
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

int process_end(pid_t pid)
{
    process_kill(pid);
    return reap(pid);
}

bool process_output(const char *const *argv, const int *shared, struct blob *output,
                    struct error *err)
{
    AUTO_CLOSE int file = nameless_file(NULL, 0, err);
    const pid_t pid = file < 0 ? -1 : process_start(argv, file, shared, err);
    if (pid < 0)
        return false;
    const int status = reap(pid);
    if (!blob_read_file(output, descriptor_path(file).text, err))
        return false;
    return status == 0 || fail(err, STATUS_UNSUPPORTED, "%s failed: %.*s", argv[0],
                               (int)strcspn(output->data, "\n"), output->data);
}
