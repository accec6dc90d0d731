/*
 * A fixed workload of a few microseconds, timed now and then by a thread that has just done a
 * host's work. Its time says how fast that CPU was at that moment: clock speed, a busy sibling
 * thread and cold caches all show in it. It makes no system call, so the kernel under test does
 * not.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* One host's timings. Zeroed but for the period, it is ready. Any thread may use it. */
struct reference {
    int64_t period_ns;
    atomic_bool enabled;
    _Atomic int64_t due_ns, least_ns;
    _Atomic int64_t total_ns, count;
    char apart[64]; /* from the next host's, which another CPU writes */
};

/* Times the workload if it is enabled and due. */
void reference_sample(struct reference *reference);

/* Times are comparable only between programs that give the same text. */
const char *reference_version(void);
