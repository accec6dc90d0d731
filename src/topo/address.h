/*
 * Addresses and routes. A node has one address of each family, on all its devices. Every route
 * leads to a gateway that exists only as a fixed neighbour: whatever is at the device's other end.
 */
#pragma once

#include "link/netns.h"

#define EVERY_NODE UINT32_MAX

bool address_assign(struct device device, int family, uint32_t node, struct error *err);
/* An IPv6 address takes effect some time after it is assigned. */
bool address_await(struct netns *netns, uint32_t node, struct error *err);

/* Frames that the device sends are addressed to `side`. */
bool address_add_gateway(struct device device, int family, int side, struct error *err);

/* What a route gives the connections that take it. Zero and NULL leave the kernel's own. */
struct route_metrics {
    uint32_t initcwnd, initrwnd;
    const char *cc;
};

/* To a node or to EVERY_NODE. */
bool address_add_route(struct device device, int family, uint32_t to, struct route_metrics metrics,
                       struct error *err);
/* For nodes that need not exist, as far as the kernel takes them. */
void address_add_neighbours(struct device device, int family, uint32_t count);
