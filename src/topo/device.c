#include "topo/device.h"

#include "base/clock.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <linux/veth.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#define PATIENCE_NS (10 * NS_PER_S)

void device_side_address(int side, uint8_t address[static 6])
{
    memcpy(address, (uint8_t[]){0x02, 0, 0, 0, 0, side + 1}, 6);
}

static struct ifinfomsg end_header(const struct veth_end *end)
{
    return (struct ifinfomsg){
        .ifi_index = end->index,
        .ifi_flags = IFF_NOARP,
        .ifi_change = IFF_NOARP | IFF_MULTICAST,
    };
}

static void put_end(struct nlmsghdr *message, const struct veth_end *end, uint32_t mtu)
{
    char name[IFNAMSIZ];
    snprintf(name, sizeof name, "eth%u", end->number);
    uint8_t address[6];
    device_side_address(end->side, address);
    mnl_attr_put_strz(message, IFLA_IFNAME, name);
    mnl_attr_put(message, IFLA_ADDRESS, sizeof address, address);
    mnl_attr_put_u32(message, IFLA_MTU, mtu);
    mnl_attr_put_u32(message, IFLA_GSO_MAX_SEGS, end->max_segments);
    /* Left alone, veth makes a queue for each CPU and then waits to take all but one away. */
    mnl_attr_put_u32(message, IFLA_NUM_TX_QUEUES, 1);
    mnl_attr_put_u32(message, IFLA_NUM_RX_QUEUES, 1);
}

bool device_add_veth(const struct veth_end ends[static 2], uint32_t mtu, struct error *err)
{
    const struct ifinfomsg near = end_header(&ends[0]);
    const struct ifinfomsg far = end_header(&ends[1]);
    struct netlink_request request;
    struct nlmsghdr *message =
        netlink_begin(&request, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, &near, sizeof near);
    put_end(message, &ends[0], mtu);
    struct nlattr *info = mnl_attr_nest_start(message, IFLA_LINKINFO);
    mnl_attr_put_strz(message, IFLA_INFO_KIND, "veth");
    struct nlattr *data = mnl_attr_nest_start(message, IFLA_INFO_DATA);
    struct nlattr *peer = mnl_nlmsg_get_payload_tail(message);
    mnl_attr_put(message, VETH_INFO_PEER, sizeof far, &far);
    put_end(message, &ends[1], mtu);
    mnl_attr_put_u32(message, IFLA_NET_NS_FD, ends[1].space->fd);
    mnl_attr_nest_end(message, peer);
    mnl_attr_nest_end(message, data);
    mnl_attr_nest_end(message, info);
    if (netlink_change(ends[0].space->netlink, message, err))
        return true;
    if (errno == EOPNOTSUPP)
        return fail(err, STATUS_UNSUPPORTED,
                    "this kernel has no veth; load the module, or build with CONFIG_VETH");
    return fail_in(err, "cannot make a veth pair");
}

bool device_bring_up(struct device device, struct error *err)
{
    const struct ifinfomsg header = {
        .ifi_index = device.index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    struct netlink_request request;
    return netlink_change(device.netlink,
                          netlink_begin(&request, RTM_SETLINK, 0, &header, sizeof header), err) ||
           fail_in(err, "cannot bring a device up");
}

struct device_state {
    struct ifreq named;
    bool running;
};

static void read_state(const struct nlmsghdr *reply, void *context)
{
    struct device_state *state = context;
    const struct ifinfomsg *header = mnl_nlmsg_get_payload(reply);
    state->running = header->ifi_flags & IFF_RUNNING;
    netlink_copy(netlink_find(reply, sizeof *header, IFLA_IFNAME), state->named.ifr_name, IFNAMSIZ);
}

static bool query_state(struct device device, struct device_state *state, struct error *err)
{
    const struct ifinfomsg header = {.ifi_index = device.index};
    struct netlink_request request;
    return netlink_query(device.netlink,
                         netlink_begin(&request, RTM_GETLINK, 0, &header, sizeof header),
                         read_state, state, err) ||
           fail_in(err, "cannot read a device's state");
}

bool device_await(struct device device, struct error *err)
{
    for (const int64_t deadline_ns = clock_now_ns() + PATIENCE_NS; clock_now_ns() < deadline_ns;) {
        struct device_state state = {0};
        if (!query_state(device, &state, err))
            return false;
        if (state.running)
            return true;
        clock_sleep_until(clock_now_ns() + 100 * NS_PER_US);
    }
    return fail(err, STATUS_UNSUPPORTED, "a veth device did not come up");
}

bool device_set_offload(struct device device, uint32_t command, bool on, struct error *err)
{
    struct device_state state = {0};
    struct ethtool_value setting = {command, on};
    if (!query_state(device, &state, err))
        return false;
    state.named.ifr_data = (void *)&setting;
    return ioctl(netlink_fd(device.netlink), SIOCETHTOOL, &state.named) == 0 ||
           fail_errno(err, STATUS_UNSUPPORTED, "cannot turn %s %s",
                      command == ETHTOOL_STSO ? "TSO" : "GRO", on ? "on" : "off");
}

static void read_stats(const struct nlmsghdr *reply, void *context)
{
    netlink_copy(netlink_find(reply, sizeof(struct if_stats_msg), IFLA_STATS_LINK_64), context,
                 sizeof(struct rtnl_link_stats64));
}

struct drop_count {
    int first_index;
    uint64_t drops;
};

static void add_drops(const struct nlmsghdr *reply, void *context)
{
    struct drop_count *count = context;
    const struct if_stats_msg *header = mnl_nlmsg_get_payload(reply);
    struct rtnl_link_stats64 stats;
    read_stats(reply, &stats);
    if ((int)header->ifindex >= count->first_index)
        count->drops += stats.tx_dropped;
}

/* Index 0 is every device. */
static bool query_stats(struct device device, netlink_reader *reader, void *context,
                        struct error *err)
{
    const struct if_stats_msg header = {
        .ifindex = device.index,
        .filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64),
    };
    struct netlink_request request;
    struct nlmsghdr *message = netlink_begin(&request, RTM_GETSTATS, device.index ? 0 : NLM_F_DUMP,
                                             &header, sizeof header);
    return netlink_query(device.netlink, message, reader, context, err) ||
           fail_in(err, "cannot read a device's counters");
}

bool device_read_stats(struct device device, struct rtnl_link_stats64 *out, struct error *err)
{
    return query_stats(device, read_stats, out, err);
}

bool device_add_drops(const struct namespace *space, int first_index, uint64_t *drops,
                      struct error *err)
{
    struct drop_count count = {first_index};
    const bool counted = query_stats((struct device){space->netlink, 0}, add_drops, &count, err);
    *drops += count.drops;
    return counted;
}

static void raise_to_index(const struct nlmsghdr *reply, void *context)
{
    const struct if_stats_msg *header = mnl_nlmsg_get_payload(reply);
    int *highest = context;
    *highest = MAX(*highest, (int)header->ifindex);
}

bool device_highest_index(const struct namespace *space, int *out, struct error *err)
{
    *out = 0;
    return query_stats((struct device){space->netlink, 0}, raise_to_index, out, err);
}
