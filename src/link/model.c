#include "link/model.h"

#include "base/clock.h"
#include "link/impairment.h"
#include "link/queue.h"
#include "link/schedule.h"

/* How long an arrival at a busy bottleneck may go unrecorded in the statistics. */
#define STALE_NS NS_PER_MS

/* The ways across the delay. On each, packets stay in order. */
enum lane {
    LANE_USUAL,
    LANE_EARLY,
    LANE_LATE,
    LANE_COUNT,
};

struct link_model {
    const struct link_spec *link;
    struct packet_pool *pool;
    struct link_stats stats;
    int64_t origin_ns;

    /* Each end sees time rise steadily, so each keeps its own place in the schedule. */
    struct link_state entry_state, exit_state; /* their until_ns are instants */

    struct impairment *impairment;
    int64_t last_arrival_ns, last_due_ns, last_late_ns;
    struct packet_list lanes[LANE_COUNT];

    struct queue *queue;    /* NULL when unshaped */
    struct packet *leaving; /* out of the queue, and being sent */
    int64_t free_ns;        /* when the bottleneck can next start on a packet */
    uint64_t free_fraction; /* of a nanosecond, in units of 1 / rate_bps */
    uint64_t opportunity;   /* the trace's first that is not used up */
    uint32_t opportunity_used_bytes;
};

struct link_model *link_model_create(struct arena *arena, const struct link_spec *link,
                                     uint64_t seed, struct packet_pool *pool)
{
    struct link_model *model = arena_alloc(arena, 1, sizeof *model);
    model->link = link;
    model->pool = pool;
    model->origin_ns = NEVER;
    model->entry_state = schedule_state(link, -1);
    model->entry_state.until_ns = NEVER;
    model->exit_state = model->entry_state;
    model->impairment = impairment_create(arena, link, seed, &model->stats);
    if (link_spec_is_shaped(link))
        model->queue = queue_create(arena, link, seed, pool, &model->stats);
    return model;
}

void link_model_start(struct link_model *model, int64_t origin_ns)
{
    model->origin_ns = model->entry_state.until_ns = model->exit_state.until_ns = origin_ns;
}

static void follow_schedule(const struct link_model *model, struct link_state *state,
                            int64_t now_ns)
{
    if (now_ns < state->until_ns)
        return;
    *state = schedule_state(model->link, now_ns - model->origin_ns);
    if (state->until_ns != NEVER)
        state->until_ns += model->origin_ns;
}

static void delay_packet(struct link_model *model, struct packet *packet, int64_t arrival_ns)
{
    impairment_corrupt(model->impairment, packet);
    if (impairment_delays(model->impairment)) {
        packet->time_ns = model->last_late_ns = MAX(
            arrival_ns + model->entry_state.delay_ns + model->link->late_ns, model->last_late_ns);
        packet_push(&model->lanes[LANE_LATE], packet);
        return;
    }
    if (impairment_reorders(model->impairment)) {
        packet->time_ns = arrival_ns;
        packet_push(&model->lanes[LANE_EARLY], packet);
        return;
    }
    const int64_t delay_ns = model->entry_state.delay_ns + impairment_jitter_ns(model->impairment);
    int64_t due_ns = MAX(arrival_ns + MAX(delay_ns, 0), model->last_due_ns);
    if (model->link->slot_ns)
        due_ns = howmany(due_ns, model->link->slot_ns) * model->link->slot_ns;
    packet->time_ns = model->last_due_ns = due_ns;
    packet_push(&model->lanes[LANE_USUAL], packet);
}

bool link_model_accept(struct link_model *model, struct packet *packet, int64_t arrival_ns)
{
    arrival_ns = model->last_arrival_ns = MAX(arrival_ns, model->last_arrival_ns);
    follow_schedule(model, &model->entry_state, arrival_ns);
    if (impairment_drops(model->impairment, packet, arrival_ns, model->entry_state.loss)) {
        packet_release(model->pool, packet);
        return true;
    }
    const bool twice = impairment_duplicates(model->impairment);
    struct packet *copy =
        twice ? packet_create(model->pool, &packet->offload, packet->frame, packet->length) : NULL;
    delay_packet(model, packet, arrival_ns);
    if (copy)
        delay_packet(model, copy, arrival_ns);
    return copy || !twice;
}

static int64_t head_ns(const struct packet_list *list)
{
    return list->head ? list->head->time_ns : NEVER;
}

static enum lane next_lane(const struct link_model *model)
{
    enum lane next = LANE_USUAL;
    for (enum lane lane = next + 1; lane < LANE_COUNT; lane++)
        if (head_ns(&model->lanes[lane]) < head_ns(&model->lanes[next]))
            next = lane;
    return next;
}

static int64_t next_arrival_ns(const struct link_model *model)
{
    return head_ns(&model->lanes[next_lane(model)]);
}

static struct packet *pop_arrival(struct link_model *model)
{
    return packet_pop(&model->lanes[next_lane(model)]);
}

static int64_t next_turn_ns(const struct link_model *model)
{
    return model->leaving || model->stats.backlog_bytes ? model->free_ns : NEVER;
}

/* As in mahimahi: a packet leaves with its last byte, and an opportunity that finds none is lost.
 */
static void serve_by_trace(struct link_model *model, const struct packet *packet)
{
    const struct link_spec *link = model->link;
    const int64_t time_ns = model->free_ns - model->origin_ns;
    if (schedule_opportunity_ns(link, model->opportunity) < time_ns) {
        model->opportunity = schedule_opportunities_before(link, time_ns);
        model->opportunity_used_bytes = 0;
    }
    const uint32_t bytes = model->opportunity_used_bytes + packet->wire_bytes -
                           packet->segments * ETHERNET_HEADER_BYTES;
    const uint64_t last = model->opportunity + (MAX(bytes, 1) - 1) / TRACE_OPPORTUNITY_BYTES;
    model->free_ns = model->origin_ns + schedule_opportunity_ns(link, last);
    model->opportunity += bytes / TRACE_OPPORTUNITY_BYTES;
    model->opportunity_used_bytes = bytes % TRACE_OPPORTUNITY_BYTES;
}

static void serve_by_rate(struct link_model *model, const struct packet *packet)
{
    if (model->free_ns >= model->exit_state.until_ns)
        model->free_fraction = 0;
    follow_schedule(model, &model->exit_state, model->free_ns);
    const uint64_t rate_bps = model->exit_state.rate_bps;
    if (!rate_bps)
        return;
    const uint64_t work = packet->wire_bytes * UINT64_C(8) * NS_PER_S + model->free_fraction;
    model->free_ns += (int64_t)(work / rate_bps);
    model->free_fraction = work % rate_bps;
}

static struct packet *count_as_sent(struct link_model *model, struct packet *packet)
{
    model->stats.packets += packet->segments;
    model->stats.bytes += packet->wire_bytes;
    return packet;
}

/* The bottleneck's turn at free_ns: it finishes one packet, and returns that, or starts on one. */
static struct packet *take_turn(struct link_model *model)
{
    if (model->leaving)
        return TAKE(model->leaving);
    struct packet *packet = model->leaving = queue_take(model->queue, model->free_ns);
    if (!packet)
        return NULL;
    if (model->link->trace_count && model->free_ns >= model->origin_ns)
        serve_by_trace(model, packet);
    else
        serve_by_rate(model, packet);
    /* As it leaves the backlog, so that it is always in one or the other */
    count_as_sent(model, packet);
    packet->time_ns = model->free_ns;
    return NULL;
}

struct packet *link_model_take(struct link_model *model, int64_t now_ns)
{
    struct packet *packet = NULL;
    while (!packet) {
        const int64_t arrival_ns = next_arrival_ns(model);
        const int64_t turn_ns = next_turn_ns(model);
        if (MIN(arrival_ns, turn_ns) > now_ns)
            return NULL;
        if (turn_ns <= arrival_ns) {
            packet = take_turn(model);
        } else if (model->queue) {
            model->free_ns = MAX(model->free_ns, arrival_ns);
            queue_add(model->queue, pop_arrival(model));
        } else {
            packet = count_as_sent(model, pop_arrival(model));
        }
    }
    return packet;
}

/* When the next arrival would leave an idle bottleneck, so that it takes one wake-up and not two.
 */
static int64_t soonest_exit_ns(const struct link_model *model)
{
    const struct packet *packet = model->lanes[next_lane(model)].head;
    const struct link_state *state = &model->exit_state;
    const int64_t start_ns = MAX(packet->time_ns, model->free_ns);
    if (!state->rate_bps || start_ns >= state->until_ns ||
        packet->wire_bytes > model->link->queue_bytes)
        return start_ns;
    return start_ns + (int64_t)(packet->wire_bytes * UINT64_C(8) * NS_PER_S / state->rate_bps);
}

int64_t link_model_next_ns(const struct link_model *model)
{
    const int64_t arrival_ns = next_arrival_ns(model);
    const int64_t turn_ns = next_turn_ns(model);
    if (arrival_ns == NEVER)
        return turn_ns;
    return MIN(arrival_ns + STALE_NS, turn_ns == NEVER ? soonest_exit_ns(model) : turn_ns);
}

const struct link_stats *link_model_stats(const struct link_model *model)
{
    return &model->stats;
}
