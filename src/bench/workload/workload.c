#include "bench/workload/workload.h"

#include "base/clock.h"

/* For the two machines' clocks to disagree by. */
#define STOP_MARGIN_NS (250 * NS_PER_MS)

const struct workload *workload_of(const struct flow *flow)
{
#define ADDRESS(type, word, ...) [type] = &workload_##word,
    static const struct workload *const workloads[FLOW_TYPE_COUNT] = {WORKLOADS(ADDRESS)};
    return workloads[flow->spec->type];
}

static void stop_flow(struct task *task)
{
    task->flow->stopped = true;
    task_end_siblings(task);
    if (workload_of(task->flow)->stop)
        workload_of(task->flow)->stop(task->flow);
    task_end(task);
}

void workload_schedule(struct worker *sender, struct flow *flow)
{
    task_sleep_until(task_create(sender, flow, SIDE_SENDER, workload_of(flow)->start),
                     flow->origin_ns + flow->spec->start_ns);
    if (flow->spec->stop_ns != NEVER)
        task_sleep_until(task_create(sender, flow, SIDE_SENDER, stop_flow),
                         flow->origin_ns + flow->spec->stop_ns);
}

static void expect_stop(struct task *task)
{
    task->flow->stop_expected = true;
    task_end(task);
}

void workload_expect_stop(struct worker *receiver, struct flow *flow)
{
    if (flow->spec->stop_ns != NEVER)
        task_sleep_until(task_create(receiver, flow, SIDE_RECEIVER, expect_stop),
                         flow->origin_ns + flow->spec->stop_ns - STOP_MARGIN_NS);
}
