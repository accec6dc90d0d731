/*
 * Requests to rtnetlink. libnl builds those for links, addresses, routes and neighbours, and libmnl
 * the rest. All are sent from here, since libnl would lose the kernel's errno and extended ACK.
 */
#pragma once

#include "base/memory.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#define LOOPBACK_INDEX 1

struct netlink;
struct nl_msg;

/* A device, and the way to the namespace that holds it. */
struct device {
    struct netlink *netlink;
    int index;
};

/* Room for the largest request, a qdisc with a table of delays. */
struct netlink_request {
    _Alignas(struct nlmsghdr) char bytes[12 * 1024];
};

typedef void netlink_reader(const struct nlmsghdr *reply, void *context);

/* It stays with the calling thread's network namespace. Threads may share it. */
struct netlink *netlink_open(struct error *err);
void netlink_free(struct netlink *netlink);
/* Also good for ioctls on the devices of that namespace. */
int netlink_fd(const struct netlink *netlink);

/* Starts a request whose fixed part is a copy of `header`. */
struct nlmsghdr *netlink_begin(struct netlink_request *request, uint16_t type, uint16_t flags,
                               const void *header, size_t header_size);

/* Both fail with STATUS_UNSUPPORTED and leave the kernel's code in errno. */
bool netlink_change(struct netlink *netlink, struct nlmsghdr *message, struct error *err);
bool netlink_query(struct netlink *netlink, struct nlmsghdr *message, netlink_reader *reader,
                   void *context, struct error *err);

/* The same for a message of libnl's, which it frees. Without a reader it is a change. */
bool netlink_send(struct netlink *netlink, struct nl_msg *message, netlink_reader *reader,
                  void *context, struct error *err);

/* The attribute of that type, or NULL: in a message, or `offset` bytes into a nest or NULL. */
const struct nlattr *netlink_find(const struct nlmsghdr *message, size_t header_size,
                                  uint16_t type);
const struct nlattr *netlink_find_nested(const struct nlattr *nest, size_t offset, uint16_t type);

/* Copies a payload, and zeroes what a short or NULL attribute leaves of `out`. */
void netlink_copy(const struct nlattr *attribute, void *out, size_t size);
