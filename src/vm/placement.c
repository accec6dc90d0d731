#include "vm/vm_parts.h"

#include "base/clock.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>

#define REVIEW_PERIOD_NS (150 * NS_PER_MS)
#define CONTENT_SHARE 0.75

/* One of the CPUs that we may use ourselves. */
static bool pick_cpu(struct random *random, cpu_set_t *out)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return false;
    uint64_t skip = random_next(random) % (uint64_t)CPU_COUNT(&allowed);
    CPU_ZERO(out);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && skip-- == 0)
            CPU_SET(cpu, out);
    return true;
}

/* Threads that QEMU starts later inherit both settings. Where one is refused, it is only slower. */
static void move(struct placement *placement)
{
    cpu_set_t chosen;
    AUTO_FREE char *path = xasprintf("/proc/%d/task", placement->qemu);
    DIR *threads = pick_cpu(&placement->random, &chosen) ? opendir(path) : NULL;
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread <= 0)
            continue;
        sched_setaffinity(thread, sizeof chosen, &chosen);
        if (sched_getscheduler(thread) == SCHED_OTHER)
            sched_setscheduler(thread, SCHED_BATCH, &(struct sched_param){0});
    }
    closedir(threads);
}

struct placement placement_start(pid_t qemu)
{
    const int64_t now_ns = clock_now_ns();
    struct placement placement = {qemu, random_stream((uint64_t)now_ns, 0), now_ns};
    move(&placement);
    return placement;
}

void placement_review(struct placement *placement, int64_t wall_ns, int64_t cpu_ns)
{
    const int64_t span_ns = wall_ns - placement->wall_ns;
    if (span_ns < REVIEW_PERIOD_NS)
        return;
    if ((double)(cpu_ns - placement->cpu_ns) < CONTENT_SHARE * (double)span_ns)
        move(placement);
    placement->wall_ns = wall_ns;
    placement->cpu_ns = cpu_ns;
}
