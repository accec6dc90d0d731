#include "link/rt_thread.h"

#include "base/clock.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_LEAD_NS (200 * NS_PER_US)
#define LEAD_STEP_NS 500

/* The first version of the kernel's struct sched_attr, which older C libraries lack. */
struct sched_attr_v0 {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
};

bool rt_thread_start(struct rt_thread *thread, void *(*main)(void *), void *context,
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

void rt_thread_raise_priority(const char *name)
{
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_TIMERSLACK, 1);
    const struct sched_attr_v0 real_time = {sizeof real_time, SCHED_FIFO, .priority = 1};
    if (syscall(SYS_sched_setattr, 0, &real_time, 0) == 0)
        return;
    /* From Linux 6.12, anyone may ask for short slices, which lets a thread preempt on waking. */
    const struct sched_attr_v0 short_slices = {sizeof short_slices, SCHED_OTHER,
                                               .nice = getpriority(PRIO_PROCESS, 0),
                                               .runtime_ns = 100 * NS_PER_US};
    syscall(SYS_sched_setattr, 0, &short_slices, 0);
}

void rt_thread_join(struct rt_thread *thread)
{
    if (thread->running)
        pthread_join(thread->id, NULL);
    thread->running = false;
}

int64_t rt_thread_cpu_ns(const struct rt_thread *thread)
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

struct spin_timer spin_timer_create(bool counted_clock)
{
    return (struct spin_timer){.may_spin = !counted_clock && !thread_has_one_cpu(),
                               .lead_ns = MAX_LEAD_NS / 2};
}

void spin_timer_sleep(struct spin_timer *timer, int64_t now_ns, int64_t until_ns)
{
    /* Spinning gets 5% of the time at most. A busy link's CPU wakes quickly anyway. */
    if (!timer->may_spin || until_ns - now_ns < timer->lead_ns ||
        until_ns - timer->last_spin_ns < 20 * timer->lead_ns) {
        clock_sleep_until(until_ns);
        return;
    }
    timer->last_spin_ns = until_ns;
    clock_sleep_until(until_ns - timer->lead_ns);
    /* These steps balance where one wake-up in 20 is later than the lead. */
    timer->lead_ns += clock_now_ns() > until_ns ? 19 * LEAD_STEP_NS : -LEAD_STEP_NS;
    timer->lead_ns = MIN(MAX(timer->lead_ns, 0), MAX_LEAD_NS);
    while (clock_now_ns() < until_ns)
        continue;
}
