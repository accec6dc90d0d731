/* Making, tuning and reading network devices. */
#pragma once

#include "link/netns.h"

/* A link has two sides, 0 and 1, and a frame on it is addressed to one of them or to neither. */
#define SIDE_NEITHER 2

struct veth_end {
    struct device device; /* its index is free in its namespace, and not the peer's */
    uint32_t number;      /* it is named eth<number> */
    int side;             /* whose address it takes */
    uint32_t mtu;
};

/* The caller puts it. */
struct nl_addr *device_side_mac(int side);

/* Both ends do without ARP and multicast, and so are silent. They are left down. */
bool device_add_veth(const struct veth_end ends[static 2], struct error *err);
/* A `gso_max_segs` of 0 leaves the device's own. */
bool device_bring_up(struct device device, uint32_t gso_max_segs, struct error *err);
/* The kernel attaches a device's queue some time after it has come up, and drops until then. */
bool device_await(struct device device, struct error *err);

/* `command` is ETHTOOL_STSO or ETHTOOL_SGRO. */
bool device_set_offload(struct device device, uint32_t command, bool on, struct error *err);

/* What the devices from first_index on have sent, and have failed to pass to their peers. */
struct device_totals {
    int first_index, highest_index;
    uint64_t packets, bytes, drops;
};

/* Adds a device, or for index 0 all those of its namespace. */
bool device_add_totals(struct device device, struct device_totals *totals, struct error *err);
