/* The engine in the kernel: a stack of qdiscs for each direction, and a thread for schedules. */
#include "base/clock.h"
#include "link/qdisc_stack.h"
#include "link/rt_thread.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct netem {
    struct rt_thread thread;
    sem_t wake;
    _Atomic int64_t origin_ns;
    atomic_bool stopping, failed;
    struct error failure; /* the thread's, once `failed` */

    size_t stack_count;
    struct qdisc_stack stacks[];
};

static void *schedule_main(void *context)
{
    struct netem *netem = context;
    rt_thread_raise_priority("schedule");
    sem_wait(&netem->wake);
    while (!netem->stopping) {
        const int64_t time_ns = clock_now_ns() - netem->origin_ns;
        int64_t next_ns = NEVER;
        for (uint32_t i = 0; i < netem->stack_count && !netem->failed; i++) {
            if (!qdisc_stack_follow_schedule(&netem->stacks[i], time_ns, &netem->failure)) {
                error_prefix(&netem->failure, "link %s", netem->stacks[i].link->name);
                netem->failed = true;
            }
            next_ns = MIN(next_ns, qdisc_stack_next_change_ns(&netem->stacks[i]));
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
    rt_thread_join(&netem->thread);
    sem_destroy(&netem->wake);
    free(netem);
}

static bool build_stacks(struct netem *netem, const struct case_spec *spec,
                         const struct link_options *options, const struct link_site *sites,
                         struct error *err)
{
    AUTO(netns) *scratch = netns_create(err);
    if (!scratch)
        return false;
    const bool seeded = qdisc_probe_seed(scratch);
    const uint32_t max_segments = link_offload_segments(spec);
    bool scheduled = false;
    for (uint32_t i = 0; i < spec->link_count; i++) {
        const struct link_spec *link = &spec->links[i];
        netem->stacks[i] = (struct qdisc_stack){.link = link,
                                                .seed = link_seed(options, i),
                                                .seeded = seeded,
                                                .counted_clock = options->counted_clock};
        if (!qdisc_stack_build(&netem->stacks[i], &sites[i], max_segments, err))
            return fail_in(err, "link %s", link->name);
        scheduled |= link->step_count > 0;
    }
    return !scheduled || rt_thread_start(&netem->thread, schedule_main, netem, err);
}

static void *netem_create(const struct case_spec *spec, const struct link_options *options,
                          const struct link_site *sites, struct error *err)
{
    struct netem *netem = xcalloc(1, sizeof *netem + spec->link_count * sizeof *netem->stacks);
    netem->stack_count = spec->link_count;
    sem_init(&netem->wake, 0, 0);
    if (build_stacks(netem, spec, options, sites, err))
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

static bool netem_stats(void *engine, uint32_t link, struct link_stats *out, struct error *err)
{
    return qdisc_stack_read_stats(&((struct netem *)engine)->stacks[link], out, err);
}

static bool netem_health(void *engine, struct link_health *out, struct error *err)
{
    const struct netem *netem = engine;
    out->busy_ns = rt_thread_cpu_ns(&netem->thread);
    for (size_t i = 0; i < netem->stack_count; i++)
        if (!qdisc_stack_add_unplanned_drops(&netem->stacks[i], &out->unplanned_drops, err))
            return false;
    if (!netem->failed)
        return true;
    *err = netem->failure;
    return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the ops table fixes the type */
static int64_t netem_cpu_ns(const void *engine, int64_t *node_ns)
{
    (void)node_ns;
    return rt_thread_cpu_ns(&((const struct netem *)engine)->thread);
}

static void note_if(bool applies, struct blob *notes, const char *line)
{
    if (applies && !(notes->data && strstr(notes->data, line)))
        blob_append(notes, line, strlen(line));
}

static void netem_add_notes(const void *engine, struct blob *notes)
{
    const struct netem *netem = engine;
    for (size_t i = 0; i < netem->stack_count; i++) {
        const struct qdisc_stack *stack = &netem->stacks[i];
        const struct link_spec *link = stack->link;
        AUTO_FREE char *defaults = xasprintf(
            "%s ran with the kernel's defaults, not the link's `queue` and `ecn`\n", link->qdisc);
        note_if(stack->discipline.device.index && !qdisc_takes_settings(link->qdisc), notes,
                defaults);
        note_if(link_is_random(link) && !stack->seeded && !stack->counted_clock, notes,
                "netem takes no seed before Linux 6.6, so this run's random effects cannot be "
                "repeated; those of --engine relay can\n");
        note_if(link->offload && stack->dropped, notes,
                "netem counts the drop of an offloaded packet as one, whatever its segments\n");
    }
}

static const char *missing_feature(const struct link_spec *link)
{
    if (link->trace_count)
        return "replay a trace";
    if (link->drops.count)
        return "drop packets by number";
    if (link->late.count)
        return "delay packets by number";
    if (link->black_hole_bytes)
        return "drop packets by size";
    if (link->ack_filter)
        return "thin out ACKs";
    if (link->policer_rate_bps)
        return "police a rate";
    if (link->jitter_ns > INT32_MAX)
        return "vary the delay by more than 2.1 s";
    return link->queue_bytes > INT32_MAX ? "queue 2 GiB or more" : NULL;
}

static bool netem_can_run(const struct case_spec *spec, struct netns *scratch, struct error *err)
{
    if (!tc_probe(scratch, "netem", err) || !tc_probe(scratch, "tbf", err))
        return false;
    for (const struct link_spec *link = spec->links; link < spec->links + spec->link_count;
         link++) {
        const char *missing = missing_feature(link);
        if (missing)
            return fail(err, STATUS_UNSUPPORTED, "netem cannot %s, as link %s asks", missing,
                        link->name);
        if (strcmp(link->qdisc, "fifo") != 0 && !tc_probe(scratch, link->qdisc, err))
            return false;
    }
    return true;
}

const struct link_engine_ops netem_ops = {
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
