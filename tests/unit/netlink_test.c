/* These only ask, and so may use the machine's own namespace. */
#include "unit.h"

#include "topo/device.h"

#include <errno.h>
#include <netlink/route/link.h>

static void refuse_reply(const struct nlmsghdr *reply, void *context)
{
    (void)context;
    ck_abort_msg("a reply of type %d", reply->nlmsg_type);
}

START_TEST(a_request_of_libnl_fails_with_the_kernels_reason)
{
    struct error err;
    struct netlink *netlink = netlink_open(&err);
    ck_assert(!device_await((struct device){netlink, INT32_MAX}, &err));
    ck_assert_int_eq(errno, ENODEV);
    assert_contains(err.text, "No such device");

    struct nl_msg *message = NULL;
    rtnl_link_build_get_request(LOOPBACK_INDEX, NULL, &message);
    nla_put_u8(message, IFLA_MTU, 1);
    ck_assert(!netlink_send(netlink, message, refuse_reply, NULL, &err));
    assert_contains(err.text, "the kernel says \"Attribute failed policy validation\"");
    netlink_free(netlink);
}

UNIT_SUITE("netlink")
{
    tcase_add_test(tests, a_request_of_libnl_fails_with_the_kernels_reason);
}
