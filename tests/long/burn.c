/* For LD_PRELOAD: makes send() and recv() spend $SEND_NS and $RECV_NS more on each KiB. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

static ssize_t (*next_send)(int, const void *, size_t, int);
static ssize_t (*next_recv)(int, void *, size_t, int);
static int64_t send_ns, recv_ns;

__attribute__((constructor)) static void set_up(void)
{
    next_send = dlsym(RTLD_NEXT, "send");
    next_recv = dlsym(RTLD_NEXT, "recv");
    send_ns = strtoll(getenv("SEND_NS") ?: "0", NULL, 10);
    recv_ns = strtoll(getenv("RECV_NS") ?: "0", NULL, 10);
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static ssize_t burn(ssize_t bytes, int64_t ns_per_kib)
{
    for (const int64_t end_ns = now_ns() + bytes * ns_per_kib / 1024; now_ns() < end_ns;)
        continue;
    return bytes;
}

ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    return burn(next_send(fd, buf, n, flags), send_ns);
}

ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    return burn(next_recv(fd, buf, n, flags), recv_ns);
}
