#include "link/chain.h"

#include "base/clock.h"

#include <string.h>

/* TBF forgets whatever time its timer is late by beyond its bucket, so the bucket allows this. */
#define REAL_LATENESS_NS (500 * NS_PER_US)
#define COUNTED_LATENESS_NS (200 * NS_PER_US)
/* Packets that take less than this to send are within the error of that bucket anyway. */
#define LEAST_SERIALIZATION_NS COUNTED_LATENESS_NS
#define MOST_HEADERS_BYTES 134

static bool ever_loses(const struct link_spec *link)
{
    bool loses = link->loss > 0 || link->burst_loss.enter > 0;
    for (size_t i = 0; i < link->step_count; i++)
        loses |= link->steps[i].loss > 0;
    return loses;
}

static bool needs_netem(const struct link_spec *link)
{
    return link->delay_ns || link->jitter_ns || link->slot_ns || link->step_count ||
           ever_loses(link) || link->reorder + link->duplicate + link->corrupt > 0;
}

/* Within one netem a duplicate makes up for a loss, so the loss must come a hop earlier. */
static bool loses_apart(const struct link_spec *link)
{
    return link->duplicate > 0 && ever_loses(link);
}

/*
 * netem lets a reordered packet skip the qdisc below it. Before Linux 6.13 it also miscounts what
 * a discipline there drops by itself, until it thinks that it is full and drops everything. In
 * both cases the shaper must be a hop further on.
 */
static bool shapes_apart(const struct link_spec *link)
{
    return (link->reorder > 0 || strcmp(link->qdisc, "fifo") != 0) && schedule_is_shaped(link);
}

static bool needs_serializer(const struct link_spec *link)
{
    const double bytes = link->offload ? OFFLOAD_BYTES : link->mtu + ETHERNET_HEADER_BYTES;
    const uint64_t rate_bps = schedule_least_rate_bps(link);
    return rate_bps && 8e9 * bytes / (double)rate_bps > LEAST_SERIALIZATION_NS;
}

uint32_t netem_hop_count(const struct link_spec *link)
{
    return 1 + loses_apart(link) + shapes_apart(link) + needs_serializer(link);
}

/* Each change of rate refills TBF's bucket, and that much would stand in a serializer no faster. */
static bool set_serializer(const struct chain *chain, uint64_t rate_bps, struct error *err)
{
    return !chain->serializer.device.index ||
           qdisc_set_serializer(&chain->serializer,
                                rate_bps + (chain->link->step_count ? rate_bps / 100 : 0), err);
}

static bool set_impairments(const struct chain *chain, const uint64_t *seed, struct error *err)
{
    if (!loses_apart(chain->link))
        return qdisc_set_netem(&chain->delay, chain->link, &chain->state, seed, err);
    struct link_spec rest = *chain->link;
    rest.burst_loss = (struct burst_loss){0};
    const uint64_t other_seed = seed ? ~*seed : 0;
    return qdisc_set_netem(&chain->loss, &(struct link_spec){.burst_loss = chain->link->burst_loss},
                           &(struct link_state){.loss = chain->state.loss}, seed, err) &&
           qdisc_set_netem(&chain->delay, &rest,
                           &(struct link_state){.delay_ns = chain->state.delay_ns},
                           seed ? &other_seed : NULL, err);
}

static bool set_rate(const struct chain *chain, uint64_t rate_bps, struct error *err)
{
    const int64_t late_ns = chain->counted_clock ? COUNTED_LATENESS_NS : REAL_LATENESS_NS;
    const double spare_bytes = rate_bps * seconds_of(late_ns) / 8;
    return qdisc_set_tbf(&chain->shaper, chain->link, rate_bps,
                         chain->largest_bytes + (uint32_t)spare_bytes, err);
}

/* The bucket must hold a whole packet, or TBF cuts it up and miscounts its drops. */
static uint32_t largest_packet_bytes(const struct link_spec *link, uint32_t most_segments)
{
    const uint32_t frame_bytes = link->mtu + ETHERNET_HEADER_BYTES;
    if (!link->offload)
        return frame_bytes;
    const uint32_t segments = OFFLOAD_BYTES / MAX((int)frame_bytes - MOST_HEADERS_BYTES, 1) + 1;
    return MIN(segments, most_segments) * frame_bytes;
}

bool chain_build(struct chain *chain, const struct link_site *site, uint32_t most_segments,
                 struct error *err)
{
    const struct link_spec *link = chain->link;
    chain->state = schedule_state(link, -1);
    chain->largest_bytes = largest_packet_bytes(link, most_segments);
    chain->serialize_from_ns = NEVER;
    chain->loses = ever_loses(link);
    if (!site->exit.index)
        return true;
    const bool shaped = schedule_is_shaped(link);
    const bool apart = shapes_apart(link);
    const struct device *hop = &site->hops[loses_apart(link)];
    /* A plain direction of a link gets an idle netem, which counts its packets as on the wire. */
    const bool delayed = needs_netem(link) || !shaped;
    if (delayed) {
        chain->loss = qdisc_place(site->hops[0], NULL);
        chain->delay = qdisc_place(*hop, NULL);
        if (!set_impairments(chain, chain->seeded ? &chain->seed : NULL, err))
            return false;
    }
    if (!shaped)
        return true;
    chain->shaper = qdisc_place(hop[apart], delayed && !apart ? &chain->delay : NULL);
    if (needs_serializer(link))
        chain->serializer = qdisc_place(hop[apart + 1], NULL);
    if (!set_serializer(chain, link->rate_bps, err) || !set_rate(chain, link->rate_bps, err))
        return false;
    if (!strcmp(link->qdisc, "fifo"))
        return true;
    chain->discipline = qdisc_place(hop[apart], &chain->shaper);
    return qdisc_add_discipline(&chain->discipline, link, err);
}

/*
 * What the serializer holds keeps its old time. After a rise, all that TBF passed meanwhile would
 * queue behind it for good, so the serializer holds no more until that has gone.
 */
static bool change_rate(struct chain *chain, uint64_t old_bps, int64_t time_ns, struct error *err)
{
    const uint64_t rate_bps = chain->state.rate_bps;
    const bool rises = rate_bps > old_bps;
    chain->serialize_from_ns =
        rises ? time_ns + (int64_t)(16e9 * chain->largest_bytes / (double)old_bps) : NEVER;
    return set_serializer(chain, rises ? 0 : rate_bps, err) && set_rate(chain, rate_bps, err);
}

bool chain_follow_schedule(struct chain *chain, int64_t time_ns, struct error *err)
{
    const struct link_state was = chain->state;
    const struct link_state *now = &chain->state;
    if (time_ns >= chain->serialize_from_ns) {
        chain->serialize_from_ns = NEVER;
        if (!set_serializer(chain, was.rate_bps, err))
            return false;
    }
    if (time_ns < was.until_ns)
        return true;
    chain->state = schedule_state(chain->link, time_ns);
    /* Each change reseeds netem, and the same seed would repeat the same losses. */
    const uint64_t seed = chain->seed + (uint64_t)was.until_ns;
    if ((now->delay_ns != was.delay_ns || now->loss != was.loss) &&
        !set_impairments(chain, chain->seeded ? &seed : NULL, err))
        return false;
    return now->rate_bps == was.rate_bps || change_rate(chain, was.rate_bps, time_ns, err);
}

int64_t chain_next_change_ns(const struct chain *chain)
{
    return MIN(chain->state.until_ns, chain->serialize_from_ns);
}

/* netem counts the drops below it as its own. Any between our two readings make it seem less. */
static uint64_t own_drops(const struct chain *chain, const struct qdisc_stats *netem,
                          const struct qdisc_stats *shaper)
{
    const uint64_t below =
        chain->shaper.device.index == chain->loss.device.index ? shaper->drops : 0;
    return netem->drops - MIN(netem->drops, below);
}

bool chain_read_stats(struct chain *chain, struct link_stats *out, struct error *err)
{
    const bool shaped = chain->shaper.device.index;
    struct qdisc_stats delay = {0};
    struct qdisc_stats loss = {0};
    struct qdisc_stats shaper;
    struct qdisc_stats discipline;
    if ((chain->loses && !qdisc_read_stats(&chain->loss, &loss, err)) ||
        (!shaped && !qdisc_read_stats(&chain->delay, &delay, err)) ||
        !qdisc_read_stats(&chain->shaper, &shaper, err) ||
        !qdisc_read_stats(&chain->discipline, &discipline, err))
        return false;
    chain->loss_drops = MAX(chain->loss_drops, own_drops(chain, &loss, &shaper));
    chain->dropped = loss.drops || shaper.drops;
    *out = (struct link_stats){
        .packets = shaped ? shaper.packets : delay.packets,
        .bytes = shaped ? shaper.bytes : delay.bytes,
        .queue_drops = shaper.drops,
        .loss_drops = chain->loss_drops,
        .ecn_marks = discipline.ecn_marks,
        .backlog_bytes = shaper.backlog_bytes,
    };
    return true;
}

bool chain_add_unplanned_drops(const struct chain *chain, uint64_t *drops, struct error *err)
{
    if (chain->loses)
        return true;
    struct qdisc_stats netem;
    struct qdisc_stats shaper;
    if (!qdisc_read_stats(&chain->loss, &netem, err) ||
        !qdisc_read_stats(&chain->shaper, &shaper, err))
        return false;
    *drops += own_drops(chain, &netem, &shaper);
    return true;
}
