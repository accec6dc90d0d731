#include "link/netns.h"

#include <errno.h>
#include <fcntl.h>
#include <netlink/msg.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REPLY_BYTES (32 * 1024)

struct netns *netns_current(struct error *err)
{
    AUTO_CLOSE int fd = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_null_errno(err, STATUS_UNSUPPORTED, "cannot open a network namespace");
    struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
    if (!socket)
        return fail_null_errno(err, STATUS_UNSUPPORTED, "cannot open a netlink socket");
    int on = 1;
    mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof on);
    mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof on);
    struct netns *netns = xmalloc(sizeof *netns);
    *netns = (struct netns){TAKE_FD(fd), socket, PTHREAD_MUTEX_INITIALIZER};
    return netns;
}

struct netns *netns_create(struct error *err)
{
    AUTO(netns) *home = netns_current(err);
    if (!home)
        return NULL;
    if (unshare(CLONE_NEWNET) != 0)
        return fail_null_errno(err, STATUS_UNSUPPORTED, "cannot make a network namespace%s",
                               errno == ENOSPC ? " (raise the sysctl user.max_net_namespaces)"
                                               : "");
    AUTO(netns) *netns = netns_current(err);
    return netns_enter(home, err) ? TAKE(netns) : NULL;
}

void netns_free(struct netns *netns)
{
    mnl_socket_close(netns->socket);
    close(netns->fd);
    free(netns);
}

bool netns_enter(const struct netns *netns, struct error *err)
{
    return setns(netns->fd, CLONE_NEWNET) == 0 ||
           fail_errno(err, STATUS_UNSUPPORTED, "cannot enter a network namespace");
}

struct nlmsghdr *netlink_begin(struct netlink_request *request, uint16_t type, uint16_t flags,
                               const void *header, size_t header_size)
{
    struct nlmsghdr *message = mnl_nlmsg_put_header(request->bytes);
    message->nlmsg_type = type;
    message->nlmsg_flags = flags;
    memcpy(mnl_nlmsg_put_extra_header(message, header_size), header, header_size);
    return message;
}

static const struct nlattr *find_between(const char *start, const char *end, uint16_t type)
{
    for (const struct nlattr *attribute = (const void *)start;
         mnl_attr_ok(attribute, (int)(end - (const char *)attribute));
         attribute = mnl_attr_next(attribute))
        if (mnl_attr_get_type(attribute) == type)
            return attribute;
    return NULL;
}

const struct nlattr *netlink_find(const struct nlmsghdr *message, size_t header_size, uint16_t type)
{
    return find_between(mnl_nlmsg_get_payload_offset(message, header_size),
                        mnl_nlmsg_get_payload_tail(message), type);
}

const struct nlattr *netlink_find_nested(const struct nlattr *nest, size_t offset, uint16_t type)
{
    if (!nest)
        return NULL;
    const char *payload = mnl_attr_get_payload(nest);
    return find_between(payload + MNL_ALIGN(offset), payload + mnl_attr_get_payload_len(nest),
                        type);
}

void netlink_copy(const struct nlattr *attribute, void *out, size_t size)
{
    memset(out, 0, size);
    if (attribute)
        memcpy(out, mnl_attr_get_payload(attribute),
               MIN(size, mnl_attr_get_payload_len(attribute)));
}

/* NLMSG_ERROR and NLMSG_DONE both start with a code, and may carry the kernel's reason. */
static bool read_verdict(const struct nlmsghdr *reply, struct error *err)
{
    const int code = -*(const int *)mnl_nlmsg_get_payload(reply);
    if (code == 0)
        return true;
    const size_t header = reply->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof code;
    const struct nlattr *reason =
        reply->nlmsg_flags & NLM_F_ACK_TLVS ? netlink_find(reply, header, NLMSGERR_ATTR_MSG) : NULL;
    if (reason)
        error_set(err, STATUS_UNSUPPORTED, "the kernel says \"%s\"", mnl_attr_get_str(reason));
    else
        error_set(err, STATUS_UNSUPPORTED, "%s", strerror(code));
    errno = code;
    return false;
}

static bool exchange(struct netns *netns, struct nlmsghdr *message, struct blob *replies,
                     struct error *err)
{
    message->nlmsg_seq = ++netns->sequence;
    if (mnl_socket_sendto(netns->socket, message, message->nlmsg_len) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot write to netlink");
    for (;;) {
        _Alignas(struct nlmsghdr) char buffer[REPLY_BYTES];
        int left = TEMP_FAILURE_RETRY(mnl_socket_recvfrom(netns->socket, buffer, sizeof buffer));
        if (left < 0)
            return fail_errno(err, STATUS_UNSUPPORTED, "cannot read from netlink");
        for (const struct nlmsghdr *reply = (const void *)buffer; mnl_nlmsg_ok(reply, left);
             reply = mnl_nlmsg_next(reply, &left)) {
            if (reply->nlmsg_seq != message->nlmsg_seq)
                continue;
            if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE)
                return read_verdict(reply, err);
            if (!replies)
                continue;
            blob_append(replies, reply, MNL_ALIGN(reply->nlmsg_len));
            if (!(reply->nlmsg_flags & NLM_F_MULTI))
                return true;
        }
    }
}

bool netlink_talk(struct netns *netns, struct nlmsghdr *message, struct blob *replies,
                  struct error *err)
{
    message->nlmsg_flags |= NLM_F_REQUEST | (replies ? 0 : NLM_F_ACK);
    pthread_mutex_lock(&netns->lock);
    const bool done = exchange(netns, message, replies, err);
    pthread_mutex_unlock(&netns->lock);
    return done;
}

bool netlink_send(struct netns *netns, struct nl_msg *message, struct blob *replies,
                  struct error *err)
{
    if (!message)
        return fail(err, STATUS_UNSUPPORTED, "libnl cannot build the request");
    const bool done = netlink_talk(netns, nlmsg_hdr(message), replies, err);
    nlmsg_free(message);
    return done;
}
