/* A real-time thread, where the machine allows one. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

struct rt_thread {
    pthread_t id;
    bool running;
};

/* It takes no signals. Its `main` should call rt_thread_raise_priority first. */
bool rt_thread_start(struct rt_thread *thread, void *(*main)(void *), void *context,
                     struct error *err);
/* Names the calling thread, and gives it exact timers and the most priority that it may have. */
void rt_thread_raise_priority(const char *name);
/* These two do nothing for a thread that never started. */
void rt_thread_join(struct rt_thread *thread);
int64_t rt_thread_cpu_ns(const struct rt_thread *thread);

bool thread_has_one_cpu(void);

/* Wakes a thread on time, by waking it as early as the machine tends to be late and spinning. */
struct spin_timer {
    bool may_spin;
    int64_t lead_ns, last_spin_ns;
};

/* It never spins on the counted clock, or with one CPU, where that would hold up the hosts. */
struct spin_timer spin_timer_create(bool counted_clock);
void spin_timer_sleep(struct spin_timer *timer, int64_t now_ns, int64_t until_ns);
