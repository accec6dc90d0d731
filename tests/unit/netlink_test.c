/* These only ask, and so may use the machine's own namespace. */
#include "unit.h"

#include "topo/device.h"

#include <errno.h>
#include <netlink/route/link.h>

START_TEST(a_request_of_libnl_fails_with_the_kernels_reason)
{
    struct error err;
    AUTO(netns) *netns = netns_current(&err);
    ck_assert(!device_await((struct device){netns, INT32_MAX}, &err));
    ck_assert_int_eq(errno, ENODEV);
    assert_contains(err.text, "No such device");

    struct nl_msg *message = NULL;
    rtnl_link_build_get_request(LOOPBACK_INDEX, NULL, &message);
    nla_put_u8(message, IFLA_MTU, 1);
    AUTO_BLOB reply = {0};
    ck_assert(!netlink_send(netns, message, &reply, &err));
    ck_assert_uint_eq(reply.length, 0);
    assert_contains(err.text, "the kernel says \"Attribute failed policy validation\"");
}

UNIT_SUITE("netlink")
{
    tcase_add_test(tests, a_request_of_libnl_fails_with_the_kernels_reason);
}
