#include "bench/tcpinfo.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>

#define INFINITE_SSTHRESH 0x7fffffff
#define NEEDS_DIAG "sampling another program's sockets needs CONFIG_INET_DIAG"

/* The kernel's struct tcp_info up to Linux 5.4. The C library's ends at total_retrans. */
struct kernel_tcp_info {
    uint8_t state, ca_state, retransmits, probes, backoff, options, window_scales, flags;
    uint32_t rto, ato, snd_mss, rcv_mss;
    uint32_t unacked, sacked, lost, retrans, fackets;
    uint32_t last_data_sent, last_ack_sent, last_data_recv, last_ack_recv;
    uint32_t pmtu, rcv_ssthresh, rtt, rttvar, snd_ssthresh, snd_cwnd, advmss, reordering;
    uint32_t rcv_rtt, rcv_space, total_retrans;
    uint64_t pacing_rate, max_pacing_rate, bytes_acked, bytes_received;
    uint32_t segs_out, segs_in, notsent_bytes, min_rtt, data_segs_in, data_segs_out;
    uint64_t delivery_rate, busy_time, rwnd_limited, sndbuf_limited;
    uint32_t delivered, delivered_ce;
    uint64_t bytes_sent, bytes_retrans;
    uint32_t dsack_dups, reord_seen, rcv_ooopack, snd_wnd;
};
_Static_assert(sizeof(struct kernel_tcp_info) == 232, "the kernel's layout");

bool tcpinfo_check(struct error *err)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct kernel_tcp_info info;
    socklen_t length = sizeof info;
    if (fd < 0 || getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &length) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot read a socket's TCP_INFO");
    return length == sizeof info ||
           fail(err, STATUS_UNSUPPORTED,
                "this kernel's TCP_INFO lacks the peer's window; use Linux 5.4 or later");
}

static enum socket_phase phase_of(uint8_t state)
{
    if (state == TCP_SYN_SENT || state == TCP_SYN_RECV)
        return SOCKET_CONNECTING;
    return state == TCP_ESTABLISHED || state == TCP_CLOSE_WAIT ? SOCKET_OPEN : SOCKET_CLOSING;
}

static bool has_received_fin(uint8_t state)
{
    return state == TCP_CLOSE_WAIT || state == TCP_LAST_ACK || state == TCP_CLOSING;
}

static uint64_t bits_of(uint64_t bytes_per_s)
{
    return bytes_per_s >= UINT64_MAX / 8 || bytes_per_s == UINT32_MAX ? 0 : 8 * bytes_per_s;
}

/* These three each add their part to `out`, and honour the length that the kernel gave. */
static void decode_info(const void *tcp_info, size_t length, struct socket_sample *out)
{
    struct kernel_tcp_info info = {0};
    memcpy(&info, tcp_info, MIN(length, sizeof info));

    out->phase = phase_of(info.state);
    out->totals = (struct socket_totals){
        .segments_in = info.segs_in,
        .data_segments_out = info.data_segs_out,
        .retransmits = info.total_retrans,
        .spurious_retransmits = MIN(info.dsack_dups, info.total_retrans),
        .output_bytes = info.bytes_sent,
        .retransmitted_bytes = info.bytes_retrans,
        .busy_ns = info.busy_time * NS_PER_US,
        .rwnd_limited_ns = info.rwnd_limited * NS_PER_US,
        .sndbuf_limited_ns = info.sndbuf_limited * NS_PER_US,
    };
    out->sent_bytes = info.bytes_sent - info.bytes_retrans;
    out->in_flight_bytes = out->sent_bytes - MIN(out->sent_bytes, info.bytes_acked);
    out->in_flight_segments = info.unacked;
    out->unsent_bytes = info.notsent_bytes;
    out->received_fin = has_received_fin(info.state);
    out->received_bytes = info.bytes_received - (info.bytes_received && out->received_fin);
    out->mss_bytes = info.snd_mss;
    out->timestamps = info.options & TCPI_OPT_TIMESTAMPS;
    out->sack = info.options & TCPI_OPT_SACK;
    out->delivered_segments = info.delivered;
    out->cwnd_bytes = (uint64_t)info.snd_cwnd * info.snd_mss;
    out->ssthresh_bytes =
        info.snd_ssthresh >= INFINITE_SSTHRESH ? 0 : (uint64_t)info.snd_ssthresh * info.snd_mss;
    out->peer_window_bytes = info.snd_wnd;
    out->recovering = info.ca_state >= TCP_CA_Recovery;
    out->pacing_rate_bps = bits_of(info.pacing_rate);
    out->pacing_limit_bps = bits_of(info.max_pacing_rate);
    out->rtt_ns = info.rtt * NS_PER_US;
    out->rtt_min_ns = info.min_rtt == UINT32_MAX ? 0 : info.min_rtt * NS_PER_US;
    out->since_data_sent_ns = info.last_data_sent * NS_PER_MS;
    out->since_data_received_ns = info.last_data_recv * NS_PER_MS;
}

static void decode_memory(const void *meminfo, size_t length, struct socket_sample *out)
{
    uint32_t memory[SK_MEMINFO_VARS] = {0};
    memcpy(memory, meminfo, MIN(length, sizeof memory));
    out->sndbuf_bytes = memory[SK_MEMINFO_SNDBUF];
    out->sndbuf_used_bytes = memory[SK_MEMINFO_WMEM_QUEUED];
    out->rcvbuf_bytes = memory[SK_MEMINFO_RCVBUF];
    out->memory_bytes = (uint64_t)memory[SK_MEMINFO_RMEM_ALLOC] + memory[SK_MEMINFO_WMEM_QUEUED] +
                        (uint64_t)MAX((int32_t)memory[SK_MEMINFO_FWD_ALLOC], 0);
}

static void decode_bbr(const void *bbr_info, size_t length, struct socket_sample *out)
{
    struct tcp_bbr_info info;
    if (length < sizeof info)
        return;
    memcpy(&info, bbr_info, sizeof info);
    out->bbr = true;
    out->bbr_bandwidth_bps = 8 * ((uint64_t)info.bbr_bw_hi << 32 | info.bbr_bw_lo);
    out->bbr_min_rtt_ns = info.bbr_min_rtt == UINT32_MAX ? 0 : info.bbr_min_rtt * NS_PER_US;
    out->bbr_pacing_gain = info.bbr_pacing_gain / 256.0;
}

struct socket_sample tcpinfo_read(int fd, bool bbr)
{
    struct socket_sample sample = {0};
    struct kernel_tcp_info info;
    socklen_t length = sizeof info;
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &length) < 0)
        return sample;
    decode_info(&info, length, &sample);

    uint32_t memory[SK_MEMINFO_VARS] = {0};
    length = sizeof memory;
    if (getsockopt(fd, SOL_SOCKET, SO_MEMINFO, memory, &length) == 0)
        decode_memory(memory, length, &sample);

    int unread = 0;
    if (memory[SK_MEMINFO_RMEM_ALLOC] && ioctl(fd, SIOCINQ, &unread) == 0)
        sample.unread_bytes = MIN((uint64_t)unread, sample.received_bytes);

    union tcp_cc_info control;
    length = sizeof control;
    if (bbr && getsockopt(fd, IPPROTO_TCP, TCP_CC_INFO, &control, &length) == 0)
        decode_bbr(&control, length, &sample);
    return sample;
}

bool tcpinfo_open_diag(int *diag, struct error *err)
{
    *diag = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    return *diag >= 0 || fail_errno(err, STATUS_UNSUPPORTED, NEEDS_DIAG);
}

static void put_address(const union address *from, uint32_t to[4])
{
    if (from->any.sa_family == AF_INET)
        to[0] = from->v4.sin_addr.s_addr;
    else
        memcpy(to, &from->v6.sin6_addr, sizeof from->v6.sin6_addr);
}

static int take_attribute(const struct nlattr *attribute, void *sample)
{
    const void *payload = mnl_attr_get_payload(attribute);
    const size_t length = mnl_attr_get_payload_len(attribute);
    if (mnl_attr_get_type(attribute) == INET_DIAG_INFO)
        decode_info(payload, length, sample);
    else if (mnl_attr_get_type(attribute) == INET_DIAG_SKMEMINFO)
        decode_memory(payload, length, sample);
    else if (mnl_attr_get_type(attribute) == INET_DIAG_BBRINFO)
        decode_bbr(payload, length, sample);
    return MNL_CB_OK;
}

bool tcpinfo_look_up(int diag, const union address *local, const union address *remote,
                     struct socket_sample *out, bool *listening, struct error *err)
{
    _Alignas(struct nlmsghdr) char buffer[2048];
    struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);
    message->nlmsg_type = SOCK_DIAG_BY_FAMILY;
    message->nlmsg_flags = NLM_F_REQUEST;
    struct inet_diag_req_v2 *request = mnl_nlmsg_put_extra_header(message, sizeof *request);
    *request = (struct inet_diag_req_v2){
        .sdiag_family = (uint8_t)local->any.sa_family,
        .sdiag_protocol = IPPROTO_TCP,
        /* BBR answers to Vegas's bit, as its own does not fit the field. */
        .idiag_ext = 1 << (INET_DIAG_INFO - 1) | 1 << (INET_DIAG_SKMEMINFO - 1) |
                     1 << (INET_DIAG_VEGASINFO - 1),
        .idiag_states = UINT32_MAX,
        .id.idiag_sport = local->v4.sin_port,
        .id.idiag_dport = remote->v4.sin_port,
        .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE},
    };
    put_address(local, request->id.idiag_src);
    put_address(remote, request->id.idiag_dst);

    *out = (struct socket_sample){0};
    *listening = false;
    if (send(diag, message, message->nlmsg_len, 0) < 0 || recv(diag, buffer, sizeof buffer, 0) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, NEEDS_DIAG);
    if (message->nlmsg_type == NLMSG_ERROR) {
        errno = -((const struct nlmsgerr *)mnl_nlmsg_get_payload(message))->error;
        return errno == ENOENT || fail_errno(err, STATUS_UNSUPPORTED, NEEDS_DIAG);
    }

    const struct inet_diag_msg *found = mnl_nlmsg_get_payload(message);
    *listening = found->idiag_state == TCP_LISTEN;
    if (!*listening) {
        mnl_attr_parse(message, sizeof *found, take_attribute, out);
        out->unread_bytes = MIN(found->idiag_rqueue, out->received_bytes);
    }
    return true;
}
