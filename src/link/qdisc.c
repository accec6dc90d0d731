#include "link/qdisc.h"

#include "link/jitter.h"

#include <linux/gen_stats.h>
#include <math.h>
#include <string.h>

#define NETEM_ATTRIBUTE_SEED 14 /* TCA_NETEM_PRNG_SEED, from Linux 6.6 */
#define UNLIMITED_BYTES_PER_S (UINT64_C(1) << 50)
#define FIELD(type, member) offsetof(struct type, member), sizeof((struct type *)0)->member

/* The disciplines whose queue size and ECN we can set, and where each counts its marks. */
static const struct discipline {
    const char *kind;
    uint16_t limit_attribute, ecn_attribute;
    size_t marks_offset;
} disciplines[] = {
    {"codel", TCA_CODEL_LIMIT, TCA_CODEL_ECN, offsetof(struct tc_codel_xstats, ecn_mark)},
    {"fq_codel", TCA_FQ_CODEL_LIMIT, TCA_FQ_CODEL_ECN,
     offsetof(struct tc_fq_codel_xstats, qdisc_stats.ecn_mark)},
    {"pie", TCA_PIE_LIMIT, TCA_PIE_ECN, offsetof(struct tc_pie_xstats, ecn_mark)},
    {"fq_pie", TCA_FQ_PIE_LIMIT, TCA_FQ_PIE_ECN, offsetof(struct tc_fq_pie_xstats, ecn_mark)},
};

static const struct discipline *find_discipline(const char *kind)
{
    for (size_t i = 0; i < COUNT_OF(disciplines); i++)
        if (!strcmp(disciplines[i].kind, kind))
            return &disciplines[i];
    return NULL;
}

static bool is_named_fifo(const char *kind)
{
    return !strcmp(kind, "bfifo") || !strcmp(kind, "pfifo") || !strcmp(kind, "pfifo_head_drop");
}

bool qdisc_takes_settings(const char *kind)
{
    return find_discipline(kind) || is_named_fifo(kind);
}

static uint32_t scale_probability(double probability)
{
    return (uint32_t)llround(probability * UINT32_MAX);
}

/* netem has one model of loss at a time, so random loss is folded into both states. */
static void put_burst_loss(struct nlmsghdr *message, const struct burst_loss *burst, double loss)
{
    const struct tc_netem_gemodel model = {
        .p = scale_probability(burst->enter),
        .r = scale_probability(burst->leave),
        .h = scale_probability((1 - burst->loss_bad) * (1 - loss)),
        .k1 = scale_probability(1 - (1 - burst->loss_good) * (1 - loss)),
    };
    struct nlattr *nest = mnl_attr_nest_start(message, TCA_NETEM_LOSS);
    mnl_attr_put(message, NETEM_LOSS_GE, sizeof model, &model);
    mnl_attr_nest_end(message, nest);
}

static uint64_t bytes_per_s_of(uint64_t rate_bps)
{
    return rate_bps ? (rate_bps + 4) / 8 : UNLIMITED_BYTES_PER_S;
}

static void put_netem_rate(struct nlmsghdr *message, uint64_t rate_bps)
{
    const uint64_t bytes_per_s = bytes_per_s_of(rate_bps);
    const struct tc_netem_rate rate = {.rate = MIN(bytes_per_s, UINT32_MAX)};
    mnl_attr_put(message, TCA_NETEM_RATE, sizeof rate, &rate);
    if (bytes_per_s >= UINT32_MAX)
        mnl_attr_put_u64(message, TCA_NETEM_RATE64, bytes_per_s);
}

static void put_timing(struct nlmsghdr *message, const struct link_spec *link, int64_t delay_ns)
{
    mnl_attr_put_u64(message, TCA_NETEM_LATENCY64, delay_ns);
    mnl_attr_put_u64(message, TCA_NETEM_JITTER64, link->jitter_ns);
    if (link->jitter_ns) {
        struct jitter_table table;
        jitter_fill(&table, link->jitter_distribution);
        mnl_attr_put(message, TCA_NETEM_DELAY_DIST, sizeof table, &table);
    }
    /* Only with a rate of its own does netem keep packets in order when their delays differ. */
    if (link->jitter_ns || link->step_count)
        put_netem_rate(message, 0);
    if (link->slot_ns) {
        const struct tc_netem_slot slot = {.min_delay = link->slot_ns, .max_delay = link->slot_ns};
        mnl_attr_put(message, TCA_NETEM_SLOT, sizeof slot, &slot);
    }
}

bool qdisc_set_netem(const struct qdisc *qdisc, const struct link_spec *link,
                     const struct link_state *state, const uint64_t *seed, struct error *err)
{
    static const struct tc_readback readbacks[] = {
        {"limit", 0, FIELD(tc_netem_qopt, limit)},
        {"loss", 0, FIELD(tc_netem_qopt, loss)},
        {"duplication", 0, FIELD(tc_netem_qopt, duplicate)},
        {"delay", TCA_NETEM_LATENCY64, 0, sizeof(int64_t)},
        {"jitter", TCA_NETEM_JITTER64, 0, sizeof(int64_t)},
        {"rate", TCA_NETEM_RATE64, 0, sizeof(uint64_t)},
        {"reordering", TCA_NETEM_REORDER, FIELD(tc_netem_reorder, probability)},
        {"corruption", TCA_NETEM_CORRUPT, FIELD(tc_netem_corrupt, probability)},
        {"slot", TCA_NETEM_SLOT, FIELD(tc_netem_slot, max_delay)},
        {"burst loss", TCA_NETEM_LOSS, 0, MNL_ATTR_HDRLEN + sizeof(struct tc_netem_gemodel)},
        {"seed", NETEM_ATTRIBUTE_SEED, 0, sizeof(uint64_t)},
    };
    const struct tc_netem_qopt fixed = {
        .limit = INT32_MAX, /* it counts packets in flight, so it cannot serve as the queue */
        .loss = scale_probability(state->loss),
        .gap = link->reorder > 0,
        .duplicate = scale_probability(link->duplicate),
    };
    const struct tc_netem_reorder reorder = {scale_probability(link->reorder)};
    const struct tc_netem_corrupt corrupt = {scale_probability(link->corrupt)};
    struct netlink_request request;
    struct nlmsghdr *message = tc_begin(&request, qdisc, "netem");
    struct nlattr *options = mnl_nlmsg_get_payload_tail(message);
    mnl_attr_put(message, TCA_OPTIONS, sizeof fixed, &fixed);
    mnl_attr_put(message, TCA_NETEM_REORDER, sizeof reorder, &reorder);
    mnl_attr_put(message, TCA_NETEM_CORRUPT, sizeof corrupt, &corrupt);
    put_timing(message, link, state->delay_ns);
    if (link->burst_loss.enter > 0)
        put_burst_loss(message, &link->burst_loss, state->loss);
    if (seed)
        mnl_attr_put_u64(message, NETEM_ATTRIBUTE_SEED, *seed);
    mnl_attr_nest_end(message, options);
    return tc_set(qdisc, message, sizeof fixed, readbacks, COUNT_OF(readbacks) - !seed, err);
}

bool qdisc_set_serializer(const struct qdisc *qdisc, uint64_t rate_bps, struct error *err)
{
    static const struct tc_readback readback = {"rate", TCA_NETEM_RATE, FIELD(tc_netem_rate, rate)};
    const struct tc_netem_qopt fixed = {.limit = INT32_MAX};
    struct netlink_request request;
    struct nlmsghdr *message = tc_begin(&request, qdisc, "netem");
    struct nlattr *options = mnl_nlmsg_get_payload_tail(message);
    mnl_attr_put(message, TCA_OPTIONS, sizeof fixed, &fixed);
    put_netem_rate(message, rate_bps);
    mnl_attr_nest_end(message, options);
    return tc_set(qdisc, message, sizeof fixed, &readback, 1, err);
}

static uint32_t queue_packets(const struct link_spec *link)
{
    return MAX(link->queue_bytes / (link->mtu + ETHERNET_HEADER_BYTES), 1);
}

/* In the unit of the kernel's fifo of that kind. */
static uint32_t fifo_limit(const struct link_spec *link)
{
    return is_named_fifo(link->qdisc) && *link->qdisc == 'p' ? queue_packets(link)
                                                             : link->queue_bytes;
}

/* TBF hands its limit to a fifo below it, whenever it is changed. */
bool qdisc_set_tbf(const struct qdisc *qdisc, const struct link_spec *link, uint64_t rate_bps,
                   uint32_t burst_bytes, struct error *err)
{
    static const struct tc_readback readbacks[] = {
        {"rate", TCA_TBF_PARMS, FIELD(tc_tbf_qopt, rate.rate)},
        {"rate", TCA_TBF_RATE64, 0, sizeof(uint64_t)},
        {"limit", TCA_TBF_PARMS, FIELD(tc_tbf_qopt, limit)},
    };
    const uint64_t bytes_per_s = bytes_per_s_of(rate_bps);
    const struct tc_tbf_qopt settings = {
        .rate = {.rate = MIN(bytes_per_s, UINT32_MAX), .linklayer = TC_LINKLAYER_ETHERNET},
        .peakrate = {.linklayer = TC_LINKLAYER_ETHERNET},
        .limit = fifo_limit(link),
    };
    struct netlink_request request;
    struct nlmsghdr *message = tc_begin(&request, qdisc, "tbf");
    struct nlattr *options = mnl_attr_nest_start(message, TCA_OPTIONS);
    mnl_attr_put(message, TCA_TBF_PARMS, sizeof settings, &settings);
    mnl_attr_put_u32(message, TCA_TBF_BURST, burst_bytes);
    if (bytes_per_s > UINT32_MAX)
        mnl_attr_put_u64(message, TCA_TBF_RATE64, bytes_per_s);
    mnl_attr_nest_end(message, options);
    return tc_set(qdisc, message, 0, readbacks, COUNT_OF(readbacks), err);
}

static bool add_fifo(const struct qdisc *qdisc, const struct link_spec *link, struct error *err)
{
    static const struct tc_readback readback = {"limit", 0, FIELD(tc_fifo_qopt, limit)};
    struct netlink_request request;
    struct nlmsghdr *message = tc_begin(&request, qdisc, link->qdisc);
    mnl_attr_put_u32(message, TCA_OPTIONS, fifo_limit(link));
    return tc_set(qdisc, message, sizeof(struct tc_fifo_qopt), &readback, 1, err);
}

bool qdisc_add_discipline(const struct qdisc *qdisc, const struct link_spec *link,
                          struct error *err)
{
    const struct discipline *discipline = find_discipline(link->qdisc);
    if (!discipline)
        return is_named_fifo(link->qdisc) ? add_fifo(qdisc, link, err)
                                          : tc_add(qdisc, link->qdisc, err);
    const struct tc_readback readbacks[] = {
        {"limit", discipline->limit_attribute, 0, sizeof(uint32_t)},
        {"ECN setting", discipline->ecn_attribute, 0, sizeof(uint32_t)},
    };
    struct netlink_request request;
    struct nlmsghdr *message = tc_begin(&request, qdisc, link->qdisc);
    struct nlattr *options = mnl_attr_nest_start(message, TCA_OPTIONS);
    mnl_attr_put_u32(message, discipline->limit_attribute, queue_packets(link));
    mnl_attr_put_u32(message, discipline->ecn_attribute, link->ecn);
    mnl_attr_nest_end(message, options);
    return tc_set(qdisc, message, 0, readbacks, COUNT_OF(readbacks), err);
}

static uint64_t read_marks(const char *kind, const struct nlattr *own)
{
    const struct discipline *discipline = find_discipline(kind);
    uint32_t words[32];
    uint64_t marks = 0;
    if (discipline) {
        netlink_copy(own, words, sizeof words);
        marks = words[discipline->marks_offset / sizeof *words];
    } else if (!strcmp(kind, "cake")) {
        const struct nlattr *tins = netlink_find_nested(own, 0, TCA_CAKE_STATS_TIN_STATS);
        for (uint16_t tin = 1; tin <= TC_CAKE_MAX_TINS; tin++) {
            netlink_copy(netlink_find_nested(netlink_find_nested(tins, 0, tin), 0,
                                             TCA_CAKE_TIN_STATS_ECN_MARKED_PACKETS),
                         words, sizeof *words);
            marks += *words;
        }
    }
    return marks;
}

bool qdisc_read_stats(const struct qdisc *qdisc, struct qdisc_stats *out, struct error *err)
{
    *out = (struct qdisc_stats){0};
    AUTO_BLOB reply = {0};
    if (!qdisc->device.index)
        return true;
    if (!tc_get(qdisc, &reply, err))
        return false;
    const struct nlattr *all = tc_find(reply.data, TCA_STATS2);
    const struct nlattr *own = netlink_find_nested(all, 0, TCA_STATS_APP);
    struct gnet_stats_basic basic;
    struct gnet_stats_queue queue;
    uint64_t many_packets;
    netlink_copy(netlink_find_nested(all, 0, TCA_STATS_BASIC), &basic, sizeof basic);
    netlink_copy(netlink_find_nested(all, 0, TCA_STATS_QUEUE), &queue, sizeof queue);
    netlink_copy(netlink_find_nested(all, 0, TCA_STATS_PKT64), &many_packets, sizeof many_packets);
    *out = (struct qdisc_stats){
        .packets = MAX(many_packets, basic.packets),
        .bytes = basic.bytes,
        .drops = queue.drops,
        .backlog_bytes = queue.backlog,
        .ecn_marks = own ? read_marks(mnl_attr_get_str(tc_find(reply.data, TCA_KIND)), own) : 0,
    };
    return true;
}

bool qdisc_probe_seed(struct netns *scratch)
{
    const struct qdisc place = {{scratch, LOOPBACK_INDEX}, 0, TC_H_ROOT};
    struct error ignored;
    return qdisc_set_netem(&place, &(struct link_spec){0}, &(struct link_state){0}, &(uint64_t){1},
                           &ignored);
}
