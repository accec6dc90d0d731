/* Traffic control. Every setting is read back, since a kernel ignores what it lacks. */
#pragma once

#include "link/netlink.h"
#include "link/schedule.h"

#include <linux/pkt_sched.h>

struct qdisc {
    struct device device; /* index 0 when there is no such qdisc */
    uint32_t handle, parent;
};

struct qdisc_stats {
    uint64_t packets, bytes, drops, backlog_bytes, ecn_marks;
};

/* A qdisc's place: at the device's root when `above` is NULL, or else below that one. */
struct qdisc qdisc_place(struct device device, const struct qdisc *above);

/* These three make the qdisc, or change it in place and keep its packets. */
bool qdisc_set_netem(const struct qdisc *qdisc, const struct link_spec *link,
                     const struct link_state *state, const uint64_t *seed, struct error *err);
/* A netem that only holds each packet for as long as it takes to send; 0 holds none. */
bool qdisc_set_serializer(const struct qdisc *qdisc, uint64_t rate_bps, struct error *err);
bool qdisc_set_tbf(const struct qdisc *qdisc, const struct link_spec *link, uint64_t rate_bps,
                   uint32_t burst_bytes, struct error *err);

/* The link's own discipline, with its queue size and ECN where the kind takes them. */
bool qdisc_add_discipline(const struct qdisc *qdisc, const struct link_spec *link,
                          struct error *err);
bool qdisc_takes_settings(const char *kind);
/* Any kind, with the kernel's defaults. */
bool qdisc_add(const struct qdisc *qdisc, const char *kind, struct error *err);

bool qdisc_read_stats(const struct qdisc *qdisc, struct qdisc_stats *out, struct error *err);

/* Whether the kernel has a kind, and whether its netem takes a seed; tried on a spare loopback. */
bool qdisc_probe(struct netlink *scratch, const char *kind, struct error *err);
bool qdisc_probe_seed(struct netlink *scratch);

/* Runs a direct-action BPF program on all the device's packets, with `class_id` as tc_classid. */
bool qdisc_attach_classifier(struct device device, int program_fd, uint16_t class_id,
                             struct error *err);
