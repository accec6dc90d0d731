#include "link/engine.h"

#include "base/random.h"
#include "link/ops.h"
#include "link/qdisc.h"

const struct link_engine_ops *link_engine_ops(enum link_engine engine)
{
    return engine == ENGINE_NETEM ? &netem_ops : &relay_ops;
}

bool link_is_plain(const struct link_spec *link)
{
    return !link_spec_is_shaped(link) && !link_is_random(link) && !link->delay_ns &&
           !link->slot_ns && !link->step_count && !link->drops.count && !link->late.count &&
           !link->policer_rate_bps && !link->black_hole_bytes && link->loss == 0;
}

bool link_is_random(const struct link_spec *link)
{
    bool uses = (link->loss > 0 && link->loss < 1) || link->jitter_ns ||
                link->burst_loss.enter + link->reorder + link->duplicate + link->corrupt > 0;
    for (size_t i = 0; i < link->step_count; i++)
        uses |= link->steps[i].loss > 0 && link->steps[i].loss < 1;
    return uses;
}

uint32_t link_offload_segments(const struct case_spec *spec)
{
    uint64_t segments = UINT16_MAX;
    for (const struct link_spec *link = spec->links; link < spec->links + spec->link_count;
         link++) {
        const uint64_t pair_bytes = 2 * (link->mtu + ETHERNET_HEADER_BYTES);
        if (link->offload && link_spec_is_shaped(link))
            segments = MIN(segments, link->queue_bytes / pair_bytes);
        if (link->offload && link->policer_rate_bps)
            segments = MIN(segments, link->policer_burst_bytes / pair_bytes);
    }
    return MAX(segments, 1);
}

uint64_t link_seed(const struct link_options *options, uint32_t link)
{
    return random_stream(options->seed, UINT64_C(0x6c696e6b) << 32 | link).state;
}

/* What does not depend on the engine. */
static bool kernel_can_run(const struct case_spec *spec, struct netns *scratch, struct error *err)
{
    for (const struct node_spec *node = spec->nodes; node < spec->nodes + spec->node_count; node++)
        if (*node->qdisc && !spec->optional && !tc_probe(scratch, node->qdisc, err))
            return fail_in(err, "host %s", node->name);
    for (const struct link_spec *link = spec->links; link < spec->links + spec->link_count; link++)
        if (link->corrupt > 0 && link->offload)
            return fail(err, STATUS_UNSUPPORTED,
                        "link %s: neither engine can corrupt offloaded packets at the rate asked "
                        "for; turn `offload` off",
                        link->name);
    return true;
}

static bool can_run_all(bool (*can_run)(const struct case_spec *, struct netns *, struct error *),
                        const struct case_spec *const *specs, size_t count, struct netns *scratch,
                        struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!can_run(specs[i], scratch, err))
            return false;
    return true;
}

static bool any_is_random(const struct case_spec *const *specs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t link = 0; link < specs[i]->link_count; link++)
            if (link_is_random(&specs[i]->links[link]))
                return true;
    return false;
}

bool link_choose_engine(const struct case_spec *const *specs, size_t count,
                        struct link_options *options, struct error *err)
{
    const enum link_engine asked = options->engine;
    AUTO(netns) *scratch = netns_create(err);
    if (!scratch || !can_run_all(kernel_can_run, specs, count, scratch, err))
        return false;
    struct error netem;
    struct error relay;
    const bool netem_can =
        asked != ENGINE_RELAY && can_run_all(netem_ops.can_run, specs, count, scratch, &netem);
    const bool relay_can = can_run_all(relay_ops.can_run, specs, count, scratch, &relay);
    if (asked == ENGINE_RELAY && !relay_can)
        return fail(err, STATUS_UNSUPPORTED,
                    "%s; use --engine netem, with --kernel if this kernel lacks netem", relay.text);
    if (asked == ENGINE_NETEM && !netem_can && relay_can)
        return fail(err, STATUS_UNSUPPORTED, "%s; --engine relay can run this", netem.text);
    if (!netem_can && !relay_can)
        return fail(err, STATUS_UNSUPPORTED, "neither engine can run this: %s; and %s", relay.text,
                    netem.text);
    const bool unseeded = netem_can && !options->counted_clock && any_is_random(specs, count) &&
                          !qdisc_probe_seed(scratch);
    const bool relay_is_better = asked == ENGINE_AUTO && relay_can && unseeded;
    options->engine = netem_can && !relay_is_better ? ENGINE_NETEM : ENGINE_RELAY;
    return true;
}
