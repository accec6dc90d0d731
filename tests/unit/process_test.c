#include "unit.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

static void assert_childless(void)
{
    ck_assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static const char *refuse(const void *context)
{
    errno = EPERM;
    return context;
}

START_TEST(a_failure_to_start_gives_its_cause_and_leaves_no_child)
{
    static const struct {
        const char *program, *refusal, *text;
        int exit_code;
    } cases[] = {
        {"no-such-program", NULL, "cannot run no-such-program: No such file", EXIT_NOT_FOUND},
        {"/dev/null", NULL, "cannot run /dev/null: Permission denied", EXIT_CANNOT_RUN},
        {"true", "cannot prepare", "cannot prepare for true: Operation not permitted", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct process_spec spec = {.argv = ARGV(cases[i].program),
                                          .prepare = cases[i].refusal ? refuse : NULL,
                                          .context = cases[i].refusal};
        struct error err;
        int exit_code = 0;
        ck_assert_int_eq(process_spawn(&spec, &exit_code, &err), -1);
        assert_contains(err.text, cases[i].text);
        ck_assert_int_eq(exit_code, cases[i].exit_code);
        assert_childless();
    }
}

START_TEST(a_child_has_the_shared_descriptors_and_no_blocked_signal)
{
    struct error err;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    AUTO_FREE char *mask =
        process_output(ARGV("/bin/grep", "SigBlk", "/proc/self/status"), NULL, &err);
    ck_assert_str_eq(mask, "SigBlk:\t0000000000000000\n");

    ck_assert(dup3(STDERR_FILENO, 50, O_CLOEXEC) == 50 && dup3(50, 51, O_CLOEXEC) == 51);
    AUTO_FREE char *fds = process_output(ARGV("/bin/ls", "/proc/self/fd"), (int[]){50, -1}, &err);
    ck_assert(strstr(fds, "\n50\n") && !strstr(fds, "\n51\n"));

    ck_assert_ptr_null(process_output(ARGV("/bin/sh", "-c", "echo why >&2; exit 1"), NULL, &err));
    ck_assert_str_eq(err.text, "/bin/sh failed: why");
}

static void *spawn_sleep(void *pid)
{
    struct error err;
    *(pid_t *)pid = process_spawn(&(struct process_spec){ARGV("sleep", "100")}, NULL, &err);
    return NULL;
}

START_TEST(a_child_dies_with_its_thread_or_at_the_end_of_a_wait)
{
    pid_t pid;
    pthread_t thread;
    ck_assert(pthread_create(&thread, NULL, spawn_sleep, &pid) == 0);
    pthread_join(thread, NULL);
    ck_assert_int_eq(WTERMSIG(process_wait_for(pid, 60 * NS_PER_S)), SIGKILL);

    spawn_sleep(&pid);
    ck_assert_int_gt(pid, 0);
    ck_assert_int_eq(process_wait_for(pid, 5 * NS_PER_MS), 0);
    assert_childless();
}

UNIT_SUITE("process")
{
    tcase_add_test(tests, a_failure_to_start_gives_its_cause_and_leaves_no_child);
    tcase_add_test(tests, a_child_has_the_shared_descriptors_and_no_blocked_signal);
    tcase_add_test(tests, a_child_dies_with_its_thread_or_at_the_end_of_a_wait);
}
