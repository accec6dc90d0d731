#include "guest/memory.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define CGROUPS "/sys/fs/cgroup"
#define CGROUP CGROUPS "/tcpbench"
/* kfree_rcu keeps its batches for up to five seconds. */
#define DRAIN_NS (6 * NS_PER_S)
/* An orphan holds its namespace, and gives up within about two minutes. */
#define MOST_ORPHAN_S 300

/* TCP's usual share of memory is a tenth, but this machine is for TCP alone. */
static bool set_tcp_mem(int file, const struct write_list *sizes, struct error *err)
{
    struct sysinfo system = {0};
    sysinfo(&system);
    uint64_t pages[3];
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        pages[i] =
            (sizes->count ? sizes->bytes[i] : system.totalram * system.mem_unit / 8 * (6 + i)) /
            PAGE_BYTES;
    AUTO_FREE char *text =
        xasprintf("%" PRIu64 " %" PRIu64 " %" PRIu64, pages[0], pages[1], pages[2]);
    return pwrite(file, text, strlen(text), 0) > 0 ||
           fail_errno(err, STATUS_UNSUPPORTED, "cannot set net.ipv4.tcp_mem in the guest");
}

int memory_open_tcp_mem(void)
{
    return open("/proc/sys/net/ipv4/tcp_mem", O_WRONLY | O_CLOEXEC);
}

/* The group stays, since one that is removed lingers, and would look like a leak. */
static bool set_cgroup(uint64_t bytes, struct error *err)
{
    if (!bytes) {
        file_write_text(CGROUPS "/cgroup.procs", "0");
        return true;
    }
    AUTO_FREE char *limit = xasprintf("%" PRIu64, bytes);
    if (mkdir(CGROUP, 0755) < 0 && errno != EEXIST &&
        mount("none", CGROUPS, "cgroup2", 0, NULL) == 0)
        mkdir(CGROUP, 0755);
    return (file_write_text(CGROUPS "/cgroup.subtree_control", "+memory") &&
            file_write_text(CGROUP "/memory.max", limit) &&
            file_write_text(CGROUP "/cgroup.procs", "0")) ||
           fail(err, STATUS_UNSUPPORTED,
                "guest.memory_cgroup: the kernel lacks CONFIG_MEMCG; build it with "
                "kernel/required.config merged in");
}

bool memory_apply_limits(int tcp_mem, const struct case_spec *spec, struct error *err)
{
    return set_tcp_mem(tcp_mem, &spec->tcp_mem, err) && set_cgroup(spec->memory_cgroup_bytes, err);
}

static char *read_proc(const char *path)
{
    return file_read(path, 1 << 20, NULL, &(struct error){0});
}

/* Of the numbers that follow `label`, wherever it stands. */
static int64_t sum_after(const char *text, const char *label)
{
    int64_t sum = 0;
    while (text && (text = strstr(text, label)))
        sum += strtoll(text += strlen(label), NULL, 10);
    return sum;
}

static void await_orphans(void)
{
    for (int waited_s = 0; waited_s < MOST_ORPHAN_S; waited_s++) {
        AUTO_FREE char *sockets = read_proc("/proc/thread-self/net/sockstat");
        if (!sum_after(sockets, " orphan "))
            return;
        clock_sleep_until(clock_now_ns() + NS_PER_S);
    }
}

/* SLUB counts the free objects that a CPU keeps at hand as in use, until it is told to shrink. */
static void shrink_slabs(void)
{
    __attribute__((cleanup(globfree))) glob_t caches = {0};
    glob("/sys/kernel/slab/*", GLOB_NOSORT, NULL, &caches);
    for (size_t i = 0; i < caches.gl_pathc; i++) {
        struct stat status;
        AUTO_FREE char *path = xasprintf("%s/shrink", caches.gl_pathv[i]);
        if (lstat(caches.gl_pathv[i], &status) == 0 && !S_ISLNK(status.st_mode))
            file_write_text(path, "1");
    }
}

/* Neither the names in /proc and /sys that we have just looked up, nor kworkers, which come and go.
 */
static bool is_beside_the_point(const char *line)
{
    static const char *const caches[] = {"dentry",      "inode_cache",  "proc_inode",
                                         "task_struct", "signal_cache", "sighand_cache"};
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        if (strncmp(line, caches[i], strlen(caches[i])) == 0)
            return true;
    return false;
}

/* After two lines of headings: "NAME OBJECTS_IN_USE OBJECTS OBJECT_BYTES ...". */
static int64_t bytes_of_objects(char *slabinfo)
{
    int64_t bytes = 0;
    for (char *line; (line = strsep(&slabinfo, "\n"));) {
        if (is_beside_the_point(line))
            continue;
        char *at = line + strcspn(line, " ");
        const int64_t in_use = strtoll(at, &at, 10);
        strtoll(at, &at, 10);
        bytes += in_use * strtoll(at, NULL, 10);
    }
    return bytes;
}

static int64_t bytes_of_pages(void)
{
    static const char *const accounted[] = {
        "nr_free_pages ", "nr_slab_reclaimable ", "nr_slab_unreclaimable ",
        "nr_anon_pages ", "nr_file_pages ",       "nr_page_table_pages ",
        " count:"};
    file_write_text("/proc/sys/vm/stat_refresh", "1");
    AUTO_FREE char *zones = read_proc("/proc/zoneinfo");
    int64_t pages = sum_after(zones, " managed ");
    for (size_t i = 0; i < COUNT_OF(accounted); i++)
        pages -= sum_after(zones, accounted[i]);
    return pages * PAGE_BYTES - sum_after(zones, "nr_kernel_stack ") * 1024;
}

bool memory_held_by_kernel(int64_t *bytes)
{
    if (access("/proc/slabinfo", R_OK) < 0)
        return false;
    await_orphans();
    file_write_text("/proc/sys/vm/drop_caches", "3");
    clock_sleep_until(clock_now_ns() + DRAIN_NS);
    shrink_slabs();
    AUTO_FREE char *slabinfo = read_proc("/proc/slabinfo");
    *bytes = bytes_of_objects(slabinfo) + bytes_of_pages();
    return slabinfo != NULL;
}
