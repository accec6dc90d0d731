#include "link/tc.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/pkt_cls.h>
#include <string.h>
#include <unistd.h>

struct qdisc tc_place(struct device device, const struct qdisc *above)
{
    const uint32_t major = 1 << 16;
    if (!above)
        return (struct qdisc){device, major, TC_H_ROOT};
    return (struct qdisc){device, above->handle + major, above->handle | 1};
}

static struct nlmsghdr *begin(struct netlink_request *request, const struct qdisc *qdisc,
                              uint16_t type, uint16_t flags)
{
    const struct tcmsg header = {
        .tcm_ifindex = qdisc->device.index,
        .tcm_handle = qdisc->handle,
        .tcm_parent = qdisc->parent,
    };
    return netlink_begin(request, type, flags, &header, sizeof header);
}

struct nlmsghdr *tc_begin(struct netlink_request *request, const struct qdisc *qdisc,
                          const char *kind)
{
    struct nlmsghdr *message = begin(request, qdisc, RTM_NEWQDISC, NLM_F_CREATE | NLM_F_REPLACE);
    mnl_attr_put_strz(message, TCA_KIND, kind);
    return message;
}

const struct nlattr *tc_find(const void *message, uint16_t type)
{
    return netlink_find(message, sizeof(struct tcmsg), type);
}

bool tc_get(const struct qdisc *qdisc, struct blob *reply, struct error *err)
{
    struct netlink_request request;
    struct nlmsghdr *message = begin(&request, qdisc, RTM_GETQDISC, NLM_F_ECHO);
    return netlink_talk(qdisc->device.netns, message, reply, err) ||
           fail_in(err, "cannot read a qdisc");
}

/* EOPNOTSUPP is from a kernel without any qdiscs, but also from a kind that the device cannot have.
 */
static bool explain_refusal(const char *kind, struct error *err)
{
    const int code = errno;
    AUTO_FREE char *option = xstrdup(kind);
    for (char *letter = option; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    if (code == ENOENT || (code == EOPNOTSUPP && access("/proc/net/psched", F_OK) != 0))
        error_set(err, STATUS_UNSUPPORTED,
                  "this kernel has no qdisc %s (load sch_%s, build with CONFIG_NET_SCH_%s, or boot "
                  "another kernel with --kernel)",
                  kind, kind, option);
    else
        error_prefix(err, "cannot set the qdisc %s", kind);
    errno = code;
    return false;
}

static void read_option(const void *message, size_t fixed_bytes, uint16_t type, char out[static 64])
{
    const struct nlattr *options = tc_find(message, TCA_OPTIONS);
    netlink_copy(type ? netlink_find_nested(options, fixed_bytes, type) : options, out, 64);
}

bool tc_set(const struct qdisc *qdisc, struct nlmsghdr *message, size_t fixed_bytes,
            const struct tc_readback *readbacks, size_t count, struct error *err)
{
    const char *kind = mnl_attr_get_str(tc_find(message, TCA_KIND));
    if (!netlink_talk(qdisc->device.netns, message, NULL, err))
        return explain_refusal(kind, err);
    AUTO_BLOB reply = {0};
    if (count && !tc_get(qdisc, &reply, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct tc_readback *readback = &readbacks[i];
        char sent[64];
        char kept[64];
        read_option(message, fixed_bytes, readback->type, sent);
        read_option(reply.data, fixed_bytes, readback->type, kept);
        if (memcmp(sent + readback->offset, kept + readback->offset, readback->size) != 0)
            return fail(err, STATUS_UNSUPPORTED,
                        "this kernel's %s did not keep the %s it was given", kind, readback->name);
    }
    return true;
}

bool tc_add(const struct qdisc *qdisc, const char *kind, struct error *err)
{
    struct netlink_request request;
    return tc_set(qdisc, tc_begin(&request, qdisc, kind), 0, NULL, 0, err);
}

bool tc_probe(struct netns *scratch, const char *kind, struct error *err)
{
    /* With no handle, each probe takes the place of the one before. */
    const struct qdisc place = {{scratch, LOOPBACK_INDEX}, 0, TC_H_ROOT};
    /* A kind that objects to having no settings is there. */
    return tc_add(&place, kind, err) || errno == EINVAL;
}

static bool add_filter(struct device device, uint32_t hook, int program_fd, uint16_t class_id,
                       struct error *err)
{
    const struct tcmsg header = {
        .tcm_ifindex = device.index,
        .tcm_parent = TC_H_MAKE(TC_H_CLSACT, hook),
        .tcm_info = htons(ETH_P_ALL),
    };
    struct netlink_request request;
    struct nlmsghdr *message =
        netlink_begin(&request, RTM_NEWTFILTER, NLM_F_CREATE, &header, sizeof header);
    mnl_attr_put_strz(message, TCA_KIND, "bpf");
    struct nlattr *options = mnl_attr_nest_start(message, TCA_OPTIONS);
    mnl_attr_put_u32(message, TCA_BPF_FD, program_fd);
    mnl_attr_put_u32(message, TCA_BPF_CLASSID, class_id);
    mnl_attr_put_u32(message, TCA_BPF_FLAGS, TCA_BPF_FLAG_ACT_DIRECT);
    mnl_attr_nest_end(message, options);
    return netlink_talk(device.netns, message, NULL, err);
}

bool tc_attach_classifier(struct device device, int program_fd, uint16_t class_id,
                          struct error *err)
{
    const struct qdisc hooks = {device, TC_H_MAKE(TC_H_CLSACT, 0), TC_H_CLSACT};
    struct netlink_request request;
    return (netlink_talk(device.netns, tc_begin(&request, &hooks, "clsact"), NULL, err) &&
            add_filter(device, TC_H_MIN_INGRESS, program_fd, class_id, err) &&
            add_filter(device, TC_H_MIN_EGRESS, program_fd, class_id, err)) ||
           fail_in(err,
                   "cannot attach a BPF classifier (CONFIG_NET_SCH_INGRESS, CONFIG_NET_CLS_BPF)");
}
