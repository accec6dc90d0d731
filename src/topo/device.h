/* Making, tuning and reading network devices. */
#pragma once

#include "link/namespace.h"

#include <linux/if_link.h>

/* A link has two sides, 0 and 1, and a frame on it is addressed to one of them or to neither. */
#define SIDE_NEITHER 2

struct veth_end {
    const struct namespace *netns;
    int index; /* free in that namespace, and not the peer's. It is named eth<number>. */
    uint32_t number;
    int side; /* whose address it takes */
};

/* The caller puts it. */
struct nl_addr *device_side_mac(int side);

/* Among the devices that the namespace holds. */
bool device_highest_index(const struct namespace *netns, int *out, struct error *err);

/* Both ends do without ARP and multicast, and so are silent. They are left down. */
bool device_add_veth(const struct veth_end ends[static 2], uint32_t mtu, struct error *err);
/* A `gso_max_segs` of 0 leaves the device's own. */
bool device_bring_up(struct device device, uint32_t gso_max_segs, struct error *err);
/* The kernel attaches a device's queue some time after it has come up, and drops until then. */
bool device_await(struct device device, struct error *err);

/* `command` is ETHTOOL_STSO or ETHTOOL_SGRO. */
bool device_set_offload(struct device device, uint32_t command, bool on, struct error *err);

bool device_read_stats(struct device device, struct rtnl_link_stats64 *out, struct error *err);
/* Adds what the namespace's devices from `first_index` on failed to pass to their peers. */
bool device_add_drops(const struct namespace *netns, int first_index, uint64_t *drops,
                      struct error *err);
