#include "topo/address.h"

#include "base/clock.h"
#include "topo/device.h"
#include "topo/network.h"

#include <netinet/in.h>
#include <netlink/route/addr.h>
#include <netlink/route/neighbour.h>
#include <netlink/route/route.h>
#include <string.h>

#define IPV4_NETWORK UINT32_C(0xc6120000) /* 198.18.0.0/15, for benchmarks (RFC 2544) */
#define IPV4_PREFIX_BITS 15
#define IPV4_GATEWAY UINT32_C(0xc613fffe)
#define IPV6_PREFIX_BITS 64
#define TIMEOUT_NS (10 * NS_PER_S)

/* Node 0 is 198.18.0.1 and fd74:6370::1. EVERY_NODE wraps round to the network's own address. */
static struct in_addr node_ipv4(uint32_t node)
{
    return (struct in_addr){htonl(IPV4_NETWORK + node + 1)};
}

static struct in6_addr node_ipv6(uint32_t node)
{
    return (struct in6_addr){.s6_addr32 = {htonl(0xfd746370), 0, 0, htonl(node + 1)}};
}

socklen_t network_address(uint32_t node, int family, uint16_t port, struct sockaddr_storage *out)
{
    const struct sockaddr_in four = {AF_INET, htons(port), node_ipv4(node)};
    const struct sockaddr_in6 six = {AF_INET6, htons(port), .sin6_addr = node_ipv6(node)};
    const socklen_t length = family == AF_INET ? sizeof four : sizeof six;
    *out = (struct sockaddr_storage){0};
    memcpy(out, family == AF_INET ? (const void *)&four : &six, length);
    return length;
}

bool network_is_address_of(int family, const void *address, uint32_t node)
{
    const struct in_addr four = node_ipv4(node);
    const struct in6_addr six = node_ipv6(node);
    return family == AF_INET ? memcmp(address, &four, sizeof four) == 0
                             : memcmp(address, &six, sizeof six) == 0;
}

static void nl_addr_free(struct nl_addr *address)
{
    nl_addr_put(address);
}
DEFINE_AUTO(nl_addr)

static struct nl_addr *in_family(int family, struct in_addr four, struct in6_addr six)
{
    return xcheck(family == AF_INET ? nl_addr_build(family, &four, sizeof four)
                                    : nl_addr_build(family, &six, sizeof six));
}

static struct nl_addr *node_prefix(int family, uint32_t node)
{
    struct nl_addr *prefix = in_family(family, node_ipv4(node), node_ipv6(node));
    if (node == EVERY_NODE)
        nl_addr_set_prefixlen(prefix, family == AF_INET ? IPV4_PREFIX_BITS : IPV6_PREFIX_BITS);
    return prefix;
}

static struct nl_addr *gateway_address(int family)
{
    return in_family(family, (struct in_addr){htonl(IPV4_GATEWAY)},
                     (struct in6_addr){.s6_addr = {0xfe, 0x80, [15] = 1}});
}

bool address_assign(struct device device, int family, uint32_t node, struct error *err)
{
    AUTO(nl_addr) *local = node_prefix(family, node);
    struct rtnl_addr *address = xcheck(rtnl_addr_alloc());
    rtnl_addr_set_ifindex(address, device.index);
    rtnl_addr_set_local(address, local);
    rtnl_addr_set_flags(address, family == AF_INET6 ? IFA_F_NODAD : 0);
    struct nl_msg *message = NULL;
    rtnl_addr_build_add_request(address, 0, &message);
    rtnl_addr_put(address);
    return netlink_send(device.netns, message, NULL, err) || fail_in(err, "cannot add an address");
}

static struct rtnl_route *route_to(int family, uint32_t node)
{
    AUTO(nl_addr) *destination = node_prefix(family, node);
    struct rtnl_route *route = xcheck(rtnl_route_alloc());
    rtnl_route_set_dst(route, destination);
    rtnl_route_set_scope(route, RT_SCOPE_UNIVERSE);
    return route;
}

bool address_await(struct netns *netns, uint32_t node, struct error *err)
{
    for (const int64_t deadline_ns = clock_now_ns() + TIMEOUT_NS; clock_now_ns() < deadline_ns;) {
        struct rtnl_route *route = route_to(AF_INET6, node);
        struct nl_msg *message = xcheck(nlmsg_alloc_simple(RTM_GETROUTE, 0));
        rtnl_route_build_msg(message, route);
        rtnl_route_put(route);
        AUTO_BLOB reply = {0};
        if (netlink_send(netns, message, &reply, err) &&
            ((const struct rtmsg *)nlmsg_data((void *)reply.data))->rtm_type == RTN_LOCAL)
            return true;
        clock_sleep_until(clock_now_ns() + 100 * NS_PER_US);
    }
    return fail(err, STATUS_UNSUPPORTED, "an IPv6 address did not take effect");
}

/* A permanent entry, since the machine's limit on the others covers all its namespaces together. */
static bool add_neighbour(struct device device, struct nl_addr *address, int side,
                          struct error *err)
{
    AUTO(nl_addr) *mac = device_side_mac(side);
    struct rtnl_neigh *neighbour = xcheck(rtnl_neigh_alloc());
    rtnl_neigh_set_ifindex(neighbour, device.index);
    rtnl_neigh_set_dst(neighbour, address);
    rtnl_neigh_set_lladdr(neighbour, mac);
    rtnl_neigh_set_state(neighbour, NUD_PERMANENT);
    struct nl_msg *message = NULL;
    rtnl_neigh_build_add_request(neighbour, NLM_F_CREATE | NLM_F_REPLACE, &message);
    rtnl_neigh_put(neighbour);
    return netlink_send(device.netns, message, NULL, err) || fail_in(err, "cannot add a neighbour");
}

bool address_add_gateway(struct device device, int family, int side, struct error *err)
{
    AUTO(nl_addr) *gateway = gateway_address(family);
    return add_neighbour(device, gateway, side, err);
}

void address_add_neighbours(struct device device, int family, uint32_t count)
{
    struct error ignored;
    for (uint32_t node = 0; node < count; node++) {
        AUTO(nl_addr) *address = node_prefix(family, node);
        if (!add_neighbour(device, address, 0, &ignored))
            return;
    }
}

/* libnl's own route metrics are all numbers, and a congestion control goes by its name. */
static void put_metrics(struct nl_msg *message, struct route_metrics metrics)
{
    struct nlattr *nest = nla_nest_start(message, RTA_METRICS);
    if (metrics.initcwnd)
        nla_put_u32(message, RTAX_INITCWND, metrics.initcwnd);
    if (metrics.initrwnd)
        nla_put_u32(message, RTAX_INITRWND, metrics.initrwnd);
    if (metrics.cc)
        nla_put_string(message, RTAX_CC_ALGO, metrics.cc);
    nla_nest_end(message, nest); /* which drops it, if empty */
}

bool address_add_route(struct device device, int family, uint32_t to, struct route_metrics metrics,
                       struct error *err)
{
    AUTO(nl_addr) *gateway = gateway_address(family);
    struct rtnl_nexthop *hop = xcheck(rtnl_route_nh_alloc());
    rtnl_route_nh_set_ifindex(hop, device.index);
    rtnl_route_nh_set_gateway(hop, gateway);
    struct rtnl_route *route = route_to(family, to);
    rtnl_route_add_nexthop(route, hop);
    rtnl_route_set_flags(route, family == AF_INET ? RTNH_F_ONLINK : 0);
    struct nl_msg *message = NULL;
    if (rtnl_route_build_add_request(route, NLM_F_EXCL, &message) == 0)
        put_metrics(message, metrics);
    rtnl_route_put(route);
    return netlink_send(device.netns, message, NULL, err) || fail_in(err, "cannot add a route");
}
