/* Requests to traffic control, for any kind of qdisc. */
#pragma once

#include "link/netns.h"

#include <linux/pkt_sched.h>

struct qdisc {
    struct device device; /* index 0 when there is no such qdisc */
    uint32_t handle, parent;
};

/* A qdisc's place: at the device's root when `above` is NULL, or else below that one. */
struct qdisc tc_place(struct device device, const struct qdisc *above);

/* Starts a request to make the qdisc, or to change it in place and keep its packets. */
struct nlmsghdr *tc_begin(struct netlink_request *request, const struct qdisc *qdisc,
                          const char *kind);

/* Part of an option that the kernel must give back as it was sent. Type 0 is the fixed part. */
struct tc_readback {
    const char *name;
    uint16_t type;
    size_t offset, size;
};

/*
 * Sends that request and reads the settings back, since a kernel ignores what it lacks. The options
 * start with `fixed_bytes` that are no attribute.
 */
bool tc_set(const struct qdisc *qdisc, struct nlmsghdr *message, size_t fixed_bytes,
            const struct tc_readback *readbacks, size_t count, struct error *err);
/* With the kernel's defaults. */
bool tc_add(const struct qdisc *qdisc, const char *kind, struct error *err);

/* The kernel's message about the qdisc, and the attribute of that type in such a one, or NULL. */
bool tc_get(const struct qdisc *qdisc, struct blob *reply, struct error *err);
const struct nlattr *tc_find(const void *message, uint16_t type);

/* Whether the kernel has a kind; tried on the loopback of a spare namespace. */
bool tc_probe(struct netns *scratch, const char *kind, struct error *err);

/* Runs a direct-action BPF program on all the device's packets, with `class_id` as tc_classid. */
bool tc_attach_classifier(struct device device, int program_fd, uint16_t class_id,
                          struct error *err);
