#include "base/clock.h"
#include "base/format.h"
#include "bench/workload/workload.h"

#include <errno.h>
#include <limits.h>
#include <linux/net_tstamp.h>
#include <netinet/tcp.h>
#include <string.h>

#define DEFERRED_S 10
#define TIMESTAMPING                                                                      \
    (SOF_TIMESTAMPING_SOFTWARE | SOF_TIMESTAMPING_RX_SOFTWARE | SOF_TIMESTAMPING_TX_ACK | \
     SOF_TIMESTAMPING_OPT_TSONLY | SOF_TIMESTAMPING_OPT_STATS)

struct buffer_kind {
    const char *key, *limit;
    int option, forced_option;
};

static const struct buffer_kind sndbuf = {"sndbuf", "wmem", SO_SNDBUF, SO_SNDBUFFORCE};
static const struct buffer_kind rcvbuf = {"rcvbuf", "rmem", SO_RCVBUF, SO_RCVBUFFORCE};

/* The kernel cuts a size to its limit without a word, which is slower than setting none. */
static bool set_buffer(int fd, const struct buffer_kind *kind, uint64_t bytes, bool may_force,
                       struct error *err)
{
    const int wanted = (int)MIN(bytes, INT_MAX / 2);
    int granted = 0;
    socklen_t length = sizeof granted;
    if (!bytes)
        return true;
    if (!may_force || setsockopt(fd, SOL_SOCKET, kind->forced_option, &wanted, sizeof wanted) < 0)
        setsockopt(fd, SOL_SOCKET, kind->option, &wanted, sizeof wanted);
    if (getsockopt(fd, SOL_SOCKET, kind->option, &granted, &length) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot read %s back", kind->key);
    if ((uint64_t)granted >= 2 * bytes)
        return true;
    return fail(err, STATUS_UNSUPPORTED,
                "%s is %s, but this machine's net.core.%s_max allows only %s; leave %s unset and "
                "raise net.ipv4.tcp_%s in the scenario's sysctl, %sor raise that limit",
                kind->key, format_bytes((double)bytes).text, kind->limit,
                format_bytes(granted / 2.0).text, kind->key, kind->limit,
                may_force ? "run as root, " : "");
}

bool sockopt_check_plain_buffers(uint64_t bytes, struct error *err)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return set_buffer(fd, &sndbuf, bytes, false, err) && set_buffer(fd, &rcvbuf, bytes, false, err);
}

bool sockopt_set_tcp(int fd, int option, int value)
{
    return setsockopt(fd, IPPROTO_TCP, option, &value, sizeof value) == 0;
}

void sockopt_renew_quickack(int fd, const struct end_spec *end)
{
    if (end->quickack != TOGGLE_UNSET)
        sockopt_set_tcp(fd, TCP_QUICKACK, end->quickack == TOGGLE_ON);
}

static bool set_plain_options(int fd, const struct flow *flow, enum side side, struct error *err)
{
    const struct end_spec *end = flow->ends[side].spec;
    const bool fastopen = flow->spec->fastopen;
    const struct {
        const char *key;
        int level, option;
        uint64_t value;
    } options[] = {
        {"nodelay", IPPROTO_TCP, TCP_NODELAY, end->nodelay || flow->spec->window_bytes},
        {"cork", IPPROTO_TCP, TCP_CORK, end->cork},
        {"notsent_lowat", IPPROTO_TCP, TCP_NOTSENT_LOWAT, end->notsent_lowat_bytes},
        {"mss", IPPROTO_TCP, TCP_MAXSEG, end->mss_bytes},
        {"zerocopy", SOL_SOCKET, SO_ZEROCOPY, end->zerocopy},
        {"rcvlowat", SOL_SOCKET, SO_RCVLOWAT, end->rcvlowat_bytes},
        {"window_clamp", IPPROTO_TCP, TCP_WINDOW_CLAMP, end->window_clamp_bytes},
        {"keepalive", IPPROTO_TCP, TCP_KEEPIDLE, end->keepalive_ns / NS_PER_S},
        {"keepalive", IPPROTO_TCP, TCP_KEEPINTVL, end->keepalive_ns / NS_PER_S},
        {"keepalive", SOL_SOCKET, SO_KEEPALIVE, end->keepalive_ns > 0},
        {"user_timeout", IPPROTO_TCP, TCP_USER_TIMEOUT, end->user_timeout_ns / NS_PER_MS},
        {"timestamping", SOL_SOCKET, SO_TIMESTAMPING, end->timestamping ? TIMESTAMPING : 0},
        {"defer_accept", IPPROTO_TCP, TCP_DEFER_ACCEPT, end->defer_accept ? DEFERRED_S : 0},
        {"fastopen", IPPROTO_TCP, TCP_FASTOPEN_CONNECT, fastopen && side == SIDE_SENDER},
        {"fastopen", IPPROTO_TCP, TCP_FASTOPEN, fastopen && side == SIDE_RECEIVER ? SOMAXCONN : 0},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const int value = (int)MIN(options[i].value, INT_MAX);
        if (value && setsockopt(fd, options[i].level, options[i].option, &value, sizeof value) < 0)
            return fail_errno(err, STATUS_UNSUPPORTED, "the kernel refuses %s", options[i].key);
    }
    const unsigned long pacing = end->pacing_rate_bps / 8;
    if (pacing && setsockopt(fd, SOL_SOCKET, SO_MAX_PACING_RATE, &pacing, sizeof pacing) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "the kernel refuses pacing_rate");
    sockopt_renew_quickack(fd, end);
    return true;
}

static bool set_cc(int fd, const char *name, struct error *err)
{
    if (setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, (socklen_t)strlen(name)) == 0)
        return true;
    if (errno == EPERM)
        return fail(err, STATUS_UNSUPPORTED,
                    "the congestion control \"%s\" is not open to this user; set the flow's cc to "
                    "one in net.ipv4.tcp_allowed_congestion_control, or add it there",
                    name);
    return fail_errno(err, STATUS_UNSUPPORTED, "cannot use the congestion control \"%s\"", name);
}

int sockopt_socket(const struct flow *flow, enum side side, struct error *err)
{
    const struct flow_end *end = &flow->ends[side];
    AUTO_CLOSE int fd =
        socket(end->address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        error_set_errno(err, STATUS_UNSUPPORTED, "cannot open a socket");
    else if (set_cc(fd, flow_cc(flow->spec, side), err) &&
             set_buffer(fd, &sndbuf, end->spec->sndbuf_bytes, true, err) &&
             set_buffer(fd, &rcvbuf, end->spec->rcvbuf_bytes, true, err) &&
             set_plain_options(fd, flow, side, err))
        return TAKE_FD(fd);
    error_prefix(err, side == SIDE_SENDER ? "sender" : "receiver");
    return -1;
}

bool sockopt_check_end(const struct flow *flow, enum side side, struct error *err)
{
    AUTO_CLOSE int fd = sockopt_socket(flow, side, err);
    return fd >= 0;
}
