/*
 * A network namespace, and requests to its rtnetlink. libnl builds those for links, addresses,
 * routes and neighbours, and libmnl the rest. All are sent from here, since libnl would lose the
 * kernel's errno and extended ACK.
 */
#pragma once

#include "base/blob.h"
#include "base/memory.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <pthread.h>

#define LOOPBACK_INDEX 1

struct nl_msg;

/* Threads may share it, wherever they are themselves. */
struct netns {
    int fd;
    struct mnl_socket *socket;
    pthread_mutex_t lock;
    uint32_t sequence;
};

struct device {
    struct netns *netns;
    int index;
};

/* The calling thread's. */
struct netns *netns_current(struct error *err);
/* An anonymous one, which lasts while anything holds it. The calling thread stays where it is. */
struct netns *netns_create(struct error *err);
void netns_free(struct netns *netns);
DEFINE_AUTO(netns)

/* Moves the calling thread there. */
bool netns_enter(const struct netns *netns, struct error *err);

/* Room for the largest request, a qdisc with a table of delays. */
struct netlink_request {
    _Alignas(struct nlmsghdr) char bytes[12 * 1024];
};

/* Starts a request whose fixed part is a copy of `header`. */
struct nlmsghdr *netlink_begin(struct netlink_request *request, uint16_t type, uint16_t flags,
                               const void *header, size_t header_size);

/*
 * Sends a query and appends the messages that answer it to `replies`; or a change, if that is NULL.
 * Fails with STATUS_UNSUPPORTED and leaves the kernel's code in errno.
 */
bool netlink_talk(struct netns *netns, struct nlmsghdr *message, struct blob *replies,
                  struct error *err);
/* The same for a message of libnl's, which it frees. */
bool netlink_send(struct netns *netns, struct nl_msg *message, struct blob *replies,
                  struct error *err);

/* The attribute of that type, or NULL: in a message, or `offset` bytes into a nest or NULL. */
const struct nlattr *netlink_find(const struct nlmsghdr *message, size_t header_size,
                                  uint16_t type);
const struct nlattr *netlink_find_nested(const struct nlattr *nest, size_t offset, uint16_t type);

/* Copies a payload, and zeroes what a short or NULL attribute leaves of `out`. */
void netlink_copy(const struct nlattr *attribute, void *out, size_t size);
