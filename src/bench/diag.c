#include "bench/diag.h"

#include "bench/tcpinfo.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#define REMEDY "sampling another program's sockets needs CONFIG_INET_DIAG"

struct diag {
    struct mnl_socket *socket;
};

struct diag *diag_open(struct error *err)
{
    AUTO(diag) *diag = xcalloc(1, sizeof *diag);
    diag->socket = mnl_socket_open2(NETLINK_SOCK_DIAG, SOCK_CLOEXEC);
    if (diag->socket)
        return TAKE(diag);
    return fail_null_errno(err, STATUS_UNSUPPORTED, REMEDY);
}

void diag_free(struct diag *diag)
{
    if (diag->socket)
        mnl_socket_close(diag->socket);
    free(diag);
}

static void put_endpoint(const struct sockaddr_storage *from, uint32_t address[4], uint16_t *port)
{
    if (from->ss_family == AF_INET) {
        const struct sockaddr_in *v4 = (const struct sockaddr_in *)from;
        address[0] = v4->sin_addr.s_addr;
        *port = v4->sin_port;
    } else {
        const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)from;
        memcpy(address, &v6->sin6_addr, sizeof v6->sin6_addr);
        *port = v6->sin6_port;
    }
}

static int take_attribute(const struct nlattr *attribute, void *sample)
{
    const void *payload = mnl_attr_get_payload(attribute);
    const size_t length = mnl_attr_get_payload_len(attribute);
    if (mnl_attr_get_type(attribute) == INET_DIAG_INFO)
        tcpinfo_decode(payload, length, sample);
    else if (mnl_attr_get_type(attribute) == INET_DIAG_SKMEMINFO)
        tcpinfo_decode_memory(payload, length, sample);
    else if (mnl_attr_get_type(attribute) == INET_DIAG_BBRINFO)
        tcpinfo_decode_bbr(payload, length, sample);
    return MNL_CB_OK;
}

bool diag_sample(struct diag *diag, const struct sockaddr_storage *local,
                 const struct sockaddr_storage *remote, struct socket_sample *out, bool *listening,
                 struct error *err)
{
    _Alignas(struct nlmsghdr) char buffer[2048];
    struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);
    message->nlmsg_type = SOCK_DIAG_BY_FAMILY;
    message->nlmsg_flags = NLM_F_REQUEST;
    struct inet_diag_req_v2 *request = mnl_nlmsg_put_extra_header(message, sizeof *request);
    *request = (struct inet_diag_req_v2){
        .sdiag_family = (uint8_t)local->ss_family,
        .sdiag_protocol = IPPROTO_TCP,
        /* BBR answers to Vegas's bit, as its own does not fit the field. */
        .idiag_ext = 1 << (INET_DIAG_INFO - 1) | 1 << (INET_DIAG_SKMEMINFO - 1) |
                     1 << (INET_DIAG_VEGASINFO - 1),
        .idiag_states = UINT32_MAX,
        .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE},
    };
    put_endpoint(local, request->id.idiag_src, &request->id.idiag_sport);
    put_endpoint(remote, request->id.idiag_dst, &request->id.idiag_dport);

    *out = (struct socket_sample){0};
    *listening = false;
    if (mnl_socket_sendto(diag->socket, message, message->nlmsg_len) < 0 ||
        mnl_socket_recvfrom(diag->socket, buffer, sizeof buffer) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, REMEDY);
    if (message->nlmsg_type == NLMSG_ERROR) {
        errno = -((const struct nlmsgerr *)mnl_nlmsg_get_payload(message))->error;
        return errno == ENOENT || fail_errno(err, STATUS_UNSUPPORTED, REMEDY);
    }

    const struct inet_diag_msg *found = mnl_nlmsg_get_payload(message);
    *listening = found->idiag_state == TCP_LISTEN;
    if (!*listening) {
        mnl_attr_parse(message, sizeof *found, take_attribute, out);
        out->unread_bytes = MIN(found->idiag_rqueue, out->received_bytes);
    }
    return true;
}
