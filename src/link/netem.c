/*
 * The engine in the kernel. Each direction has up to three qdiscs, one below the other: netem for
 * delay and impairments, TBF for the rate, and the queue's discipline. netem's own rate and limit
 * would not do: the limit counts packets in flight, and a new rate misses those already queued.
 * TBF lets a packet go at the start of its turn, so on a slow link a second netem, one hop further
 * on, holds it until its last bit. A thread runs only to follow schedules.
 */
#include "base/clock.h"
#include "base/json.h"
#include "link/namespace.h"
#include "link/ops.h"
#include "link/qdisc.h"
#include "link/thread.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* TBF forgets whatever time its timer is late by beyond its bucket, so the bucket allows this. */
#define REAL_LATENESS_NS (500 * NS_PER_US)
#define COUNTED_LATENESS_NS (200 * NS_PER_US)
/* Packets that take less than this to send are within the error of that bucket anyway. */
#define LEAST_SERIALIZATION_NS COUNTED_LATENESS_NS
#define MOST_HEADERS_BYTES 134

struct chain {
    const struct link_spec *link;
    struct qdisc loss; /* the same as `delay`, unless it loses_apart */
    struct qdisc delay, shaper, discipline, serializer;
    struct link_state state;
    uint32_t largest_bytes; /* of a packet, as the shaper counts it */
    bool loses, dropped;    /* by plan, ever; for any reason, so far */
    uint64_t loss_drops;
    int64_t serialize_from_ns; /* after a rise in rate; or NEVER */
};

struct netem {
    struct link_options options;
    struct chain *chains;
    size_t chain_count;
    bool seeded; /* this kernel takes a seed */

    struct timely_thread thread;
    sem_t wake;
    _Atomic int64_t origin_ns;
    atomic_bool stopping, failed;
    struct error failure; /* the thread's, once `failed` */
};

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

static bool set_rate(const struct netem *netem, const struct chain *chain, uint64_t rate_bps,
                     struct error *err)
{
    const int64_t late_ns = netem->options.counted_clock ? COUNTED_LATENESS_NS : REAL_LATENESS_NS;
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

static bool build_chain(struct netem *netem, struct chain *chain, const struct link_site *site,
                        const uint64_t *seed, struct error *err)
{
    const struct link_spec *link = chain->link;
    const bool shaped = schedule_is_shaped(link);
    const bool apart = shapes_apart(link);
    const struct device *hop = &site->hops[loses_apart(link)];
    /* A plain direction of a link gets an idle netem, which counts its packets as on the wire. */
    const bool delayed = needs_netem(link) || !shaped;
    if (delayed) {
        chain->loss = qdisc_place(site->hops[0], NULL);
        chain->delay = qdisc_place(*hop, NULL);
        if (!set_impairments(chain, seed, err))
            return false;
    }
    if (!shaped)
        return true;
    chain->shaper = qdisc_place(hop[apart], delayed && !apart ? &chain->delay : NULL);
    if (needs_serializer(link))
        chain->serializer = qdisc_place(hop[apart + 1], NULL);
    if (!set_serializer(chain, link->rate_bps, err) || !set_rate(netem, chain, link->rate_bps, err))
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
static bool change_rate(const struct netem *netem, struct chain *chain, uint64_t old_bps,
                        int64_t time_ns, struct error *err)
{
    const uint64_t rate_bps = chain->state.rate_bps;
    const bool rises = rate_bps > old_bps;
    chain->serialize_from_ns =
        rises ? time_ns + (int64_t)(16e9 * chain->largest_bytes / (double)old_bps) : NEVER;
    return set_serializer(chain, rises ? 0 : rate_bps, err) &&
           set_rate(netem, chain, rate_bps, err);
}

static bool follow_schedule(struct netem *netem, uint32_t index, int64_t time_ns, struct error *err)
{
    struct chain *chain = &netem->chains[index];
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
    const uint64_t seed = link_seed(&netem->options, index) + (uint64_t)was.until_ns;
    if ((now->delay_ns != was.delay_ns || now->loss != was.loss) &&
        !set_impairments(chain, netem->seeded ? &seed : NULL, err))
        return false;
    return now->rate_bps == was.rate_bps || change_rate(netem, chain, was.rate_bps, time_ns, err);
}

static void *schedule_main(void *context)
{
    struct netem *netem = context;
    timely_thread_hasten("schedule");
    sem_wait(&netem->wake);
    while (!netem->stopping) {
        const int64_t time_ns = clock_now_ns() - netem->origin_ns;
        int64_t next_ns = NEVER;
        for (uint32_t i = 0; i < netem->chain_count && !netem->failed; i++) {
            if (!follow_schedule(netem, i, time_ns, &netem->failure)) {
                error_prefix(&netem->failure, "link %s", netem->chains[i].link->name);
                netem->failed = true;
            }
            next_ns = MIN(next_ns, netem->chains[i].state.until_ns);
            next_ns = MIN(next_ns, netem->chains[i].serialize_from_ns);
        }
        if (next_ns == NEVER || netem->failed) {
            sem_wait(&netem->wake);
        } else {
            const struct timespec until = clock_timespec(netem->origin_ns + next_ns);
            sem_clockwait(&netem->wake, CLOCK_MONOTONIC, &until);
        }
    }
    return NULL;
}

static void netem_free(void *engine)
{
    struct netem *netem = engine;
    netem->stopping = true;
    sem_post(&netem->wake);
    timely_thread_join(&netem->thread);
    sem_destroy(&netem->wake);
    free(netem->chains);
    free(netem);
}

static bool build_chains(struct netem *netem, const struct case_spec *spec,
                         const struct link_site *sites, struct error *err)
{
    AUTO(namespace) *scratch = namespace_create(err);
    if (!scratch)
        return false;
    netem->seeded = qdisc_probe_seed(scratch->netlink);
    const uint32_t most_segments = link_offload_segments(spec);
    bool scheduled = false;
    for (uint32_t i = 0; i < spec->link_count; i++) {
        const struct link_spec *link = &spec->links[i];
        const uint64_t seed = link_seed(&netem->options, i);
        netem->chains[i] = (struct chain){
            .link = link,
            .state = schedule_state(link, -1),
            .largest_bytes = largest_packet_bytes(link, most_segments),
            .serialize_from_ns = NEVER,
            .loses = ever_loses(link),
        };
        if (sites[i].exit.index &&
            !build_chain(netem, &netem->chains[i], &sites[i], netem->seeded ? &seed : NULL, err))
            return fail_in(err, "link %s", link->name);
        scheduled |= link->step_count > 0;
    }
    return !scheduled || timely_thread_start(&netem->thread, schedule_main, netem, err);
}

static void *netem_create(const struct case_spec *spec, const struct link_options *options,
                          const struct link_site *sites, struct error *err)
{
    struct netem *netem = xcalloc(1, sizeof *netem);
    netem->options = *options;
    netem->chain_count = spec->link_count;
    netem->chains = xcalloc(spec->link_count, sizeof *netem->chains);
    sem_init(&netem->wake, 0, 0);
    if (build_chains(netem, spec, sites, err))
        return netem;
    netem_free(netem);
    return NULL;
}

static void netem_start(void *engine, int64_t origin_ns)
{
    struct netem *netem = engine;
    netem->origin_ns = origin_ns;
    sem_post(&netem->wake);
}

/* netem counts the drops below it as its own. Any between our two readings make it seem less. */
static uint64_t own_drops(const struct chain *chain, const struct qdisc_stats *netem,
                          const struct qdisc_stats *shaper)
{
    const uint64_t below =
        chain->shaper.device.index == chain->loss.device.index ? shaper->drops : 0;
    return netem->drops - MIN(netem->drops, below);
}

static bool netem_stats(void *engine, uint32_t link, struct link_stats *out, struct error *err)
{
    struct chain *chain = &((struct netem *)engine)->chains[link];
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

/* What a chain's first netem has dropped itself. */
static bool read_own_drops(const struct chain *chain, uint64_t *drops, struct error *err)
{
    struct qdisc_stats netem;
    struct qdisc_stats shaper;
    if (!qdisc_read_stats(&chain->loss, &netem, err) ||
        !qdisc_read_stats(&chain->shaper, &shaper, err))
        return false;
    *drops = own_drops(chain, &netem, &shaper);
    return true;
}

static bool netem_health(void *engine, struct link_health *out, struct error *err)
{
    const struct netem *netem = engine;
    *out = (struct link_health){.busy_ns = timely_thread_cpu_ns(&netem->thread)};
    for (size_t i = 0; i < netem->chain_count; i++) {
        uint64_t drops = 0;
        if (!netem->chains[i].loses && !read_own_drops(&netem->chains[i], &drops, err))
            return false;
        out->unplanned_drops += drops;
    }
    if (!netem->failed)
        return true;
    *err = netem->failure;
    return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the ops table fixes the type */
static int64_t netem_cpu_ns(const void *engine, int64_t *node_ns)
{
    (void)node_ns;
    return timely_thread_cpu_ns(&((const struct netem *)engine)->thread);
}

static void note_if(bool applies, json_t *notes, const char *text)
{
    json_auto_t *note = json_text(text);
    if (applies)
        json_append_once(notes, note);
}

static void netem_add_notes(const void *engine, json_t *notes)
{
    const struct netem *netem = engine;
    for (size_t i = 0; i < netem->chain_count; i++) {
        const struct chain *chain = &netem->chains[i];
        const struct link_spec *link = chain->link;
        AUTO_FREE char *defaults = xasprintf(
            "%s ran with the kernel's defaults, not the link's `queue` and `ecn`", link->qdisc);
        note_if(chain->discipline.device.index && !qdisc_takes_settings(link->qdisc), notes,
                defaults);
        note_if(link_uses_chance(link) && !netem->seeded && !netem->options.counted_clock, notes,
                "netem takes no seed before Linux 6.6, so this run's random effects cannot be "
                "repeated; those of --engine relay can");
        note_if(link->offload && chain->dropped, notes,
                "netem counts the drop of an offloaded packet as one, whatever its segments");
    }
}

static const char *missing_feature(const struct link_spec *link)
{
    if (link->trace_count)
        return "replay a trace";
    if (link->drop_count)
        return "drop packets by number";
    if (link->policer_rate_bps)
        return "police a rate";
    if (link->jitter_ns > INT32_MAX)
        return "vary the delay by more than 2.1 s";
    return link->queue_bytes > INT32_MAX ? "queue 2 GiB or more" : NULL;
}

static bool netem_can_run(const struct case_spec *spec, struct netlink *scratch, struct error *err)
{
    if (!qdisc_probe(scratch, "netem", err) || !qdisc_probe(scratch, "tbf", err))
        return false;
    for (const struct link_spec *link = spec->links; link < spec->links + spec->link_count;
         link++) {
        const char *missing = missing_feature(link);
        if (missing)
            return fail(err, STATUS_UNSUPPORTED, "netem cannot %s, as link %s asks", missing,
                        link->name);
        if (strcmp(link->qdisc, "fifo") != 0 && !qdisc_probe(scratch, link->qdisc, err))
            return false;
    }
    return true;
}

const struct link_engine_ops netem_ops = {
    .name = "netem",
    .in_kernel = true,
    .can_run = netem_can_run,
    .create = netem_create,
    .free = netem_free,
    .start = netem_start,
    .stats = netem_stats,
    .health = netem_health,
    .cpu_ns = netem_cpu_ns,
    .add_notes = netem_add_notes,
};
