#include "link/thread.h"

#include "base/clock.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_LEAD_NS (200 * NS_PER_US)
#define LEAD_STEP_NS 500

/* The first version of the kernel's struct sched_attr, which older C libraries lack. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
};

bool timely_thread_start(struct timely_thread *thread, void *(*main)(void *), void *context,
                         struct error *err)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(&thread->id, NULL, main, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    thread->running = code == 0;
    errno = code;
    return thread->running ||
           fail_errno(err, STATUS_UNSUPPORTED,
                      "cannot start a thread (see ulimit -u, and the cgroup's pids.max)");
}

void timely_thread_hasten(const char *name)
{
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_TIMERSLACK, 1);
    const struct scheduling real_time = {sizeof real_time, SCHED_FIFO, .priority = 1};
    if (syscall(SYS_sched_setattr, 0, &real_time, 0) == 0)
        return;
    /* From Linux 6.12, anyone may ask for short slices, which lets a thread preempt on waking. */
    const struct scheduling short_slices = {sizeof short_slices, SCHED_OTHER,
                                            .nice = getpriority(PRIO_PROCESS, 0),
                                            .runtime_ns = 100 * NS_PER_US};
    syscall(SYS_sched_setattr, 0, &short_slices, 0);
}

void timely_thread_join(struct timely_thread *thread)
{
    if (thread->running)
        pthread_join(thread->id, NULL);
    thread->running = false;
}

int64_t timely_thread_cpu_ns(const struct timely_thread *thread)
{
    clockid_t clock;
    if (!thread->running || pthread_getcpuclockid(thread->id, &clock) != 0)
        return 0;
    return clock_read_ns(clock);
}

bool thread_has_one_cpu(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1;
}

struct alarm alarm_create(bool counted_clock)
{
    return (struct alarm){.may_spin = !counted_clock && !thread_has_one_cpu(),
                          .lead_ns = LONGEST_LEAD_NS / 2};
}

void alarm_sleep(struct alarm *alarm, int64_t now_ns, int64_t until_ns)
{
    /* Spinning gets 5% of the time at most. A busy link's CPU wakes quickly anyway. */
    if (!alarm->may_spin || until_ns - now_ns < alarm->lead_ns ||
        until_ns - alarm->last_spin_ns < 20 * alarm->lead_ns) {
        clock_sleep_until(until_ns);
        return;
    }
    alarm->last_spin_ns = until_ns;
    clock_sleep_until(until_ns - alarm->lead_ns);
    /* These steps balance where one wake-up in 20 is later than the lead. */
    alarm->lead_ns += clock_now_ns() > until_ns ? 19 * LEAD_STEP_NS : -LEAD_STEP_NS;
    alarm->lead_ns = MIN(MAX(alarm->lead_ns, 0), LONGEST_LEAD_NS);
    while (clock_now_ns() < until_ns)
        continue;
}
