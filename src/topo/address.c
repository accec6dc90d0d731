#include "topo/address.h"

#include "base/clock.h"
#include "topo/device.h"
#include "topo/network.h"

#include <netinet/in.h>
#include <string.h>

#define IPV4_NETWORK UINT32_C(0xc6120000) /* 198.18.0.0/15, for benchmarks (RFC 2544) */
#define IPV4_PREFIX_BITS 15
#define IPV4_GATEWAY UINT32_C(0xc613fffe)
#define IPV6_PREFIX_BITS 64
#define PATIENCE_NS (10 * NS_PER_S)

struct address {
    uint8_t bytes[16];
    uint8_t size;
};

static struct address ending_in(struct address address, uint32_t value)
{
    const uint32_t last = htonl(value);
    memcpy(address.bytes + address.size - sizeof last, &last, sizeof last);
    return address;
}

/* Node 0 is 198.18.0.1 and fd74:6370::1. EVERY_NODE wraps round to the network's own address. */
static struct address node_address(int family, uint32_t node)
{
    if (family == AF_INET)
        return ending_in((struct address){.size = 4}, IPV4_NETWORK + node + 1);
    return ending_in((struct address){{0xfd, 0x74, 0x63, 0x70}, 16}, node + 1);
}

static struct address gateway_address(int family)
{
    if (family == AF_INET)
        return ending_in((struct address){.size = 4}, IPV4_GATEWAY);
    return ending_in((struct address){{0xfe, 0x80}, 16}, 1);
}

static void put_address(struct nlmsghdr *message, uint16_t type, struct address address)
{
    mnl_attr_put(message, type, address.size, address.bytes);
}

socklen_t network_address(uint32_t node, int family, uint16_t port, struct sockaddr_storage *out)
{
    const struct address address = node_address(family, node);
    *out = (struct sockaddr_storage){.ss_family = family};
    if (family == AF_INET) {
        struct sockaddr_in *four = (void *)out;
        four->sin_port = htons(port);
        memcpy(&four->sin_addr, address.bytes, sizeof four->sin_addr);
        return sizeof *four;
    }
    struct sockaddr_in6 *six = (void *)out;
    six->sin6_port = htons(port);
    memcpy(&six->sin6_addr, address.bytes, sizeof six->sin6_addr);
    return sizeof *six;
}

bool address_assign(struct device device, int family, uint32_t node, struct error *err)
{
    const struct address address = node_address(family, node);
    const struct ifaddrmsg header = {
        .ifa_family = family,
        .ifa_prefixlen = 8 * address.size,
        .ifa_flags = family == AF_INET6 ? IFA_F_NODAD : 0,
        .ifa_index = device.index,
    };
    struct netlink_request request;
    struct nlmsghdr *message =
        netlink_begin(&request, RTM_NEWADDR, NLM_F_CREATE, &header, sizeof header);
    put_address(message, IFA_LOCAL, address);
    return netlink_change(device.netlink, message, err) || fail_in(err, "cannot add an address");
}

static void read_is_local(const struct nlmsghdr *reply, void *context)
{
    *(bool *)context = ((const struct rtmsg *)mnl_nlmsg_get_payload(reply))->rtm_type == RTN_LOCAL;
}

bool address_await(struct netlink *netlink, uint32_t node, struct error *err)
{
    const struct rtmsg header = {.rtm_family = AF_INET6, .rtm_dst_len = 128};
    struct netlink_request request;
    struct nlmsghdr *message = netlink_begin(&request, RTM_GETROUTE, 0, &header, sizeof header);
    put_address(message, RTA_DST, node_address(AF_INET6, node));
    for (const int64_t deadline_ns = clock_now_ns() + PATIENCE_NS; clock_now_ns() < deadline_ns;) {
        bool local = false;
        if (netlink_query(netlink, message, read_is_local, &local, err) && local)
            return true;
        clock_sleep_until(clock_now_ns() + 100 * NS_PER_US);
    }
    return fail(err, STATUS_UNSUPPORTED, "an IPv6 address did not take effect");
}

/* A permanent entry, since the machine's limit on the others covers all its namespaces together. */
bool address_add_gateway(struct device device, int family, int side, struct error *err)
{
    const struct ndmsg header = {
        .ndm_family = family, .ndm_ifindex = device.index, .ndm_state = NUD_PERMANENT};
    uint8_t hardware[6];
    device_side_address(side, hardware);
    struct netlink_request request;
    struct nlmsghdr *message =
        netlink_begin(&request, RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE, &header, sizeof header);
    put_address(message, NDA_DST, gateway_address(family));
    mnl_attr_put(message, NDA_LLADDR, sizeof hardware, hardware);
    return netlink_change(device.netlink, message, err) || fail_in(err, "cannot add a neighbour");
}

static void put_metrics(struct nlmsghdr *message, struct route_metrics metrics)
{
    struct nlattr *nest = mnl_attr_nest_start(message, RTA_METRICS);
    if (metrics.initcwnd)
        mnl_attr_put_u32(message, RTAX_INITCWND, metrics.initcwnd);
    if (metrics.initrwnd)
        mnl_attr_put_u32(message, RTAX_INITRWND, metrics.initrwnd);
    if (metrics.cc)
        mnl_attr_put_strz(message, RTAX_CC_ALGO, metrics.cc);
    mnl_attr_nest_end(message, nest);
}

bool address_add_route(struct device device, int family, uint32_t to, struct route_metrics metrics,
                       struct error *err)
{
    const struct address destination = node_address(family, to);
    const uint8_t network_bits = family == AF_INET ? IPV4_PREFIX_BITS : IPV6_PREFIX_BITS;
    const struct rtmsg header = {
        .rtm_family = family,
        .rtm_dst_len = to == EVERY_NODE ? network_bits : 8 * destination.size,
        .rtm_table = RT_TABLE_MAIN,
        .rtm_protocol = RTPROT_STATIC,
        .rtm_type = RTN_UNICAST,
        .rtm_flags = family == AF_INET ? RTNH_F_ONLINK : 0,
    };
    struct netlink_request request;
    struct nlmsghdr *message =
        netlink_begin(&request, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_EXCL, &header, sizeof header);
    put_address(message, RTA_DST, destination);
    put_address(message, RTA_GATEWAY, gateway_address(family));
    mnl_attr_put_u32(message, RTA_OIF, device.index);
    if (metrics.initcwnd || metrics.initrwnd || metrics.cc)
        put_metrics(message, metrics);
    return netlink_change(device.netlink, message, err) || fail_in(err, "cannot add a route");
}
