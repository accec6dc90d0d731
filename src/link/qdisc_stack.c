#include "link/qdisc_stack.h"

#include "base/clock.h"

#include <string.h>

/* TBF forgets whatever time its timer is late by beyond its bucket, so the bucket allows this. */
#define REAL_LATENESS_NS (500 * NS_PER_US)
#define COUNTED_LATENESS_NS (200 * NS_PER_US)
/* Packets that take less than this to send are within the error of that bucket anyway. */
#define MIN_SERIALIZATION_NS COUNTED_LATENESS_NS
#define MAX_HEADER_BYTES 134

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
static bool loses_separately(const struct link_spec *link)
{
    return link->duplicate > 0 && ever_loses(link);
}

/*
 * netem lets a reordered packet skip the qdisc below it. Before Linux 6.13 it also miscounts what
 * a discipline there drops by itself, until it thinks that it is full and drops everything. In
 * both cases the shaper must be a hop further on.
 */
static bool shapes_separately(const struct link_spec *link)
{
    return (link->reorder > 0 || strcmp(link->qdisc, "fifo") != 0) && link_spec_is_shaped(link);
}

static bool needs_serializer(const struct link_spec *link)
{
    const double bytes = link->offload ? OFFLOAD_BYTES : link->mtu + ETHERNET_HEADER_BYTES;
    const uint64_t rate_bps = schedule_min_rate_bps(link);
    return rate_bps && 8e9 * bytes / (double)rate_bps > MIN_SERIALIZATION_NS;
}

uint32_t netem_hop_count(const struct link_spec *link)
{
    return 1 + loses_separately(link) + shapes_separately(link) + needs_serializer(link);
}

/* Each change of rate refills TBF's bucket, and that much would stand in a serializer no faster. */
static bool set_serializer(const struct qdisc_stack *stack, uint64_t rate_bps, struct error *err)
{
    return !stack->serializer.device.index ||
           qdisc_set_serializer(&stack->serializer,
                                rate_bps + (stack->link->step_count ? rate_bps / 100 : 0), err);
}

static bool set_impairments(const struct qdisc_stack *stack, const uint64_t *seed,
                            struct error *err)
{
    if (!loses_separately(stack->link))
        return qdisc_set_netem(&stack->delay, stack->link, &stack->state, seed, err);
    struct link_spec rest = *stack->link;
    rest.burst_loss = (struct burst_loss){0};
    const uint64_t other_seed = seed ? ~*seed : 0;
    return qdisc_set_netem(&stack->loss, &(struct link_spec){.burst_loss = stack->link->burst_loss},
                           &(struct link_state){.loss = stack->state.loss}, seed, err) &&
           qdisc_set_netem(&stack->delay, &rest,
                           &(struct link_state){.delay_ns = stack->state.delay_ns},
                           seed ? &other_seed : NULL, err);
}

static bool set_rate(const struct qdisc_stack *stack, uint64_t rate_bps, struct error *err)
{
    const int64_t late_ns = stack->counted_clock ? COUNTED_LATENESS_NS : REAL_LATENESS_NS;
    const double spare_bytes = rate_bps * seconds_of(late_ns) / 8;
    return qdisc_set_tbf(&stack->shaper, stack->link, rate_bps,
                         stack->largest_bytes + (uint32_t)spare_bytes, err);
}

/* The bucket must hold a whole packet, or TBF cuts it up and miscounts its drops. */
static uint32_t largest_packet_bytes(const struct link_spec *link, uint32_t max_segments)
{
    const uint32_t frame_bytes = link->mtu + ETHERNET_HEADER_BYTES;
    if (!link->offload)
        return frame_bytes;
    const uint32_t segments = OFFLOAD_BYTES / MAX((int)frame_bytes - MAX_HEADER_BYTES, 1) + 1;
    return MIN(segments, max_segments) * frame_bytes;
}

bool qdisc_stack_build(struct qdisc_stack *stack, const struct link_site *site,
                       uint32_t max_segments, struct error *err)
{
    const struct link_spec *link = stack->link;
    stack->state = schedule_state(link, -1);
    stack->largest_bytes = largest_packet_bytes(link, max_segments);
    stack->serialize_from_ns = NEVER;
    stack->loses = ever_loses(link);
    if (!site->exit.index)
        return true;
    const bool shaped = link_spec_is_shaped(link);
    const bool separate = shapes_separately(link);
    const struct device *hop = &site->hops[loses_separately(link)];
    /* A plain direction of a link gets an idle netem, which counts its packets as on the wire. */
    const bool delayed = needs_netem(link) || !shaped;
    if (delayed) {
        stack->loss = tc_place(site->hops[0], NULL);
        stack->delay = tc_place(*hop, NULL);
        if (!set_impairments(stack, stack->seeded ? &stack->seed : NULL, err))
            return false;
    }
    if (!shaped)
        return true;
    stack->shaper = tc_place(hop[separate], delayed && !separate ? &stack->delay : NULL);
    if (needs_serializer(link))
        stack->serializer = tc_place(hop[separate + 1], NULL);
    if (!set_serializer(stack, link->rate_bps, err) || !set_rate(stack, link->rate_bps, err))
        return false;
    if (!strcmp(link->qdisc, "fifo"))
        return true;
    stack->discipline = tc_place(hop[separate], &stack->shaper);
    return qdisc_add_discipline(&stack->discipline, link, err);
}

/*
 * What the serializer holds keeps its old time. After a rise, all that TBF passed meanwhile would
 * queue behind it for good, so the serializer holds no more until that has gone.
 */
static bool change_rate(struct qdisc_stack *stack, uint64_t old_bps, int64_t time_ns,
                        struct error *err)
{
    const uint64_t rate_bps = stack->state.rate_bps;
    const bool rises = rate_bps > old_bps;
    stack->serialize_from_ns =
        rises ? time_ns + (int64_t)(16e9 * stack->largest_bytes / (double)old_bps) : NEVER;
    return set_serializer(stack, rises ? 0 : rate_bps, err) && set_rate(stack, rate_bps, err);
}

bool qdisc_stack_follow_schedule(struct qdisc_stack *stack, int64_t time_ns, struct error *err)
{
    const struct link_state was = stack->state;
    const struct link_state *now = &stack->state;
    if (time_ns >= stack->serialize_from_ns) {
        stack->serialize_from_ns = NEVER;
        if (!set_serializer(stack, was.rate_bps, err))
            return false;
    }
    if (time_ns < was.until_ns)
        return true;
    stack->state = schedule_state(stack->link, time_ns);
    /* Each change reseeds netem, and the same seed would repeat the same losses. */
    const uint64_t seed = stack->seed + (uint64_t)was.until_ns;
    if ((now->delay_ns != was.delay_ns || now->loss != was.loss) &&
        !set_impairments(stack, stack->seeded ? &seed : NULL, err))
        return false;
    return now->rate_bps == was.rate_bps || change_rate(stack, was.rate_bps, time_ns, err);
}

int64_t qdisc_stack_next_change_ns(const struct qdisc_stack *stack)
{
    return MIN(stack->state.until_ns, stack->serialize_from_ns);
}

/* netem counts the drops below it as its own. Any between our two readings make it seem less. */
static uint64_t own_drops(const struct qdisc_stack *stack, const struct qdisc_stats *netem,
                          const struct qdisc_stats *shaper)
{
    const uint64_t below =
        stack->shaper.device.index == stack->loss.device.index ? shaper->drops : 0;
    return netem->drops - MIN(netem->drops, below);
}

bool qdisc_stack_read_stats(struct qdisc_stack *stack, struct link_stats *out, struct error *err)
{
    const bool shaped = stack->shaper.device.index;
    struct qdisc_stats delay = {0};
    struct qdisc_stats loss = {0};
    struct qdisc_stats shaper;
    struct qdisc_stats discipline;
    if ((stack->loses && !qdisc_read_stats(&stack->loss, &loss, err)) ||
        (!shaped && !qdisc_read_stats(&stack->delay, &delay, err)) ||
        !qdisc_read_stats(&stack->shaper, &shaper, err) ||
        !qdisc_read_stats(&stack->discipline, &discipline, err))
        return false;
    stack->loss_drops = MAX(stack->loss_drops, own_drops(stack, &loss, &shaper));
    stack->dropped = loss.drops || shaper.drops;
    *out = (struct link_stats){
        .packets = shaped ? shaper.packets : delay.packets,
        .bytes = shaped ? shaper.bytes : delay.bytes,
        .queue_drops = shaper.drops,
        .loss_drops = stack->loss_drops,
        .ecn_marks = discipline.ecn_marks,
        .backlog_bytes = shaper.backlog_bytes,
    };
    return true;
}

bool qdisc_stack_add_unplanned_drops(const struct qdisc_stack *stack, uint64_t *drops,
                                     struct error *err)
{
    if (stack->loses)
        return true;
    struct qdisc_stats netem;
    struct qdisc_stats shaper;
    if (!qdisc_read_stats(&stack->loss, &netem, err) ||
        !qdisc_read_stats(&stack->shaper, &shaper, err))
        return false;
    *drops += own_drops(stack, &netem, &shaper);
    return true;
}
