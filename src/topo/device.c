#include "topo/device.h"

#include "base/clock.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netlink/route/link/veth.h>
#include <stdio.h>
#include <sys/ioctl.h>

#define TIMEOUT_NS (10 * NS_PER_S)

struct nl_addr *device_side_mac(int side)
{
    return xcheck(nl_addr_build(AF_LLC, (uint8_t[]){0x02, 0, 0, 0, 0, side + 1}, 6));
}

static void describe_end(struct rtnl_link *link, const struct veth_end *end)
{
    char name[IFNAMSIZ];
    snprintf(name, sizeof name, "eth%u", end->number);
    struct nl_addr *mac = device_side_mac(end->side);
    rtnl_link_set_ifindex(link, end->device.index);
    rtnl_link_set_name(link, name);
    rtnl_link_set_addr(link, mac);
    nl_addr_put(mac);
    rtnl_link_set_mtu(link, end->mtu);
    rtnl_link_set_flags(link, IFF_NOARP);
    rtnl_link_unset_flags(link, IFF_MULTICAST);
    /* Left alone, veth makes a queue for each CPU and then waits to take all but one away. */
    rtnl_link_set_num_tx_queues(link, 1);
    rtnl_link_set_num_rx_queues(link, 1);
}

bool device_add_veth(const struct veth_end ends[static 2], struct error *err)
{
    struct rtnl_link *link = xcheck(rtnl_link_veth_alloc());
    struct rtnl_link *peer = rtnl_link_veth_get_peer(link);
    describe_end(link, &ends[0]);
    describe_end(peer, &ends[1]);
    rtnl_link_set_ns_fd(peer, ends[1].device.netns->fd);
    struct nl_msg *message = NULL;
    rtnl_link_build_add_request(link, NLM_F_CREATE | NLM_F_EXCL, &message);
    rtnl_link_put(peer);
    rtnl_link_put(link);
    if (netlink_send(ends[0].device.netns, message, NULL, err))
        return true;
    if (errno == EOPNOTSUPP)
        return fail(err, STATUS_UNSUPPORTED,
                    "this kernel has no veth; load the module, or build with CONFIG_VETH");
    return fail_in(err, "cannot make a veth pair");
}

bool device_bring_up(struct device device, uint32_t gso_max_segs, struct error *err)
{
    struct rtnl_link *link = xcheck(rtnl_link_alloc());
    rtnl_link_set_ifindex(link, device.index);
    rtnl_link_set_flags(link, IFF_UP);
    struct nl_msg *message = NULL;
    if (rtnl_link_build_change_request(link, link, 0, &message) == 0 && gso_max_segs)
        nla_put_u32(message, IFLA_GSO_MAX_SEGS, gso_max_segs); /* libnl has no setter */
    rtnl_link_put(link);
    return netlink_send(device.netns, message, NULL, err) ||
           fail_in(err, "cannot bring a device up");
}

bool device_await(struct device device, struct error *err)
{
    for (const int64_t deadline_ns = clock_now_ns() + TIMEOUT_NS; clock_now_ns() < deadline_ns;) {
        struct nl_msg *message = NULL;
        rtnl_link_build_get_request(device.index, NULL, &message);
        AUTO_BLOB reply = {0};
        if (!netlink_send(device.netns, message, &reply, err))
            return fail_in(err, "cannot read a device's state");
        if (((const struct ifinfomsg *)nlmsg_data((void *)reply.data))->ifi_flags & IFF_RUNNING)
            return true;
        clock_sleep_until(clock_now_ns() + 100 * NS_PER_US);
    }
    return fail(err, STATUS_UNSUPPORTED, "a veth device did not come up");
}

bool device_set_offload(struct device device, uint32_t command, bool on, struct error *err)
{
    const int fd = mnl_socket_get_fd(device.netns->socket);
    struct ifreq request = {.ifr_ifindex = device.index};
    struct ethtool_value setting = {command, on};
    const bool named = ioctl(fd, SIOCGIFNAME, &request) == 0;
    request.ifr_data = (void *)&setting;
    return (named && ioctl(fd, SIOCETHTOOL, &request) == 0) ||
           fail_errno(err, STATUS_UNSUPPORTED, "cannot turn %s %s",
                      command == ETHTOOL_STSO ? "TSO" : "GRO", on ? "on" : "off");
}

/* libnl lacks RTM_GETSTATS, and a whole link is slow to dump. */
bool device_add_totals(struct device device, struct device_totals *totals, struct error *err)
{
    const struct if_stats_msg header = {
        .ifindex = device.index,
        .filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64),
    };
    struct netlink_request request;
    struct nlmsghdr *message = netlink_begin(&request, RTM_GETSTATS, device.index ? 0 : NLM_F_DUMP,
                                             &header, sizeof header);
    AUTO_BLOB replies = {0};
    if (!netlink_talk(device.netns, message, &replies, err))
        return fail_in(err, "cannot read a device's counters");
    int left = (int)replies.length;
    for (const struct nlmsghdr *reply = (void *)replies.data; mnl_nlmsg_ok(reply, left);
         reply = mnl_nlmsg_next(reply, &left)) {
        const int index = ((const struct if_stats_msg *)mnl_nlmsg_get_payload(reply))->ifindex;
        struct rtnl_link_stats64 stats;
        netlink_copy(netlink_find(reply, sizeof header, IFLA_STATS_LINK_64), &stats, sizeof stats);
        if (index < totals->first_index)
            continue;
        totals->highest_index = MAX(totals->highest_index, index);
        totals->packets += stats.tx_packets;
        totals->bytes += stats.tx_bytes;
        totals->drops += stats.tx_dropped;
    }
    return true;
}
