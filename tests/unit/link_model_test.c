/* The relay's link model on a fake clock. */
#include "base/clock.h"
#include "link/jitter.h"
#include "link/model.h"
#include "link/schedule.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>

#define MS NS_PER_MS
#define FRAME 1514
#define RATE_1_PER_MS (FRAME * 8 * 1000) /* a full frame takes a millisecond */
#define MOST_PACKETS 120000
#define PORT_AT 34
#define NUMBER_AT 60

struct departed {
    uint32_t number;
    int64_t time_ns;
    uint8_t port, tos;
};

struct rig {
    struct link_spec link;
    struct arena *arena;
    struct packet_pool *pool;
    struct link_model *model;
    uint32_t sent;
    uint8_t tos;
    size_t count;
    struct departed out[MOST_PACKETS];
};

static struct rig *rig_create(struct link_spec link, uint64_t seed)
{
    struct rig *rig = xcalloc(1, sizeof *rig);
    rig->link = link;
    rig->link.mtu = 1500;
    rig->link.queue_bytes = link.queue_bytes ?: 1000 * FRAME;
    if (!*link.qdisc)
        strcpy(rig->link.qdisc, "fifo");
    rig->arena = arena_new();
    rig->pool = packet_pool_create(rig->arena, SIZE_MAX);
    rig->model = link_model_create(rig->arena, &rig->link, seed, rig->pool);
    link_model_start(rig->model, 0);
    return rig;
}

static void rig_free(struct rig *rig)
{
    arena_free(rig->arena);
    free(rig);
}
DEFINE_AUTO(rig)

#define RIG(name, ...) AUTO(rig) *name = rig_create((struct link_spec){__VA_ARGS__}, 1)

/* A UDP packet over IPv4, numbered from 1. */
static void offer_from(struct rig *rig, int64_t at_ns, uint32_t length, uint8_t port)
{
    uint8_t frame[FRAME] = {[12] = 0x08, [14] = 0x45, [15] = rig->tos, [23] = 17, [PORT_AT] = port};
    rig->sent++;
    memcpy(frame + NUMBER_AT, &rig->sent, sizeof rig->sent);
    link_model_accept(rig->model,
                      packet_create(rig->pool, &(struct virtio_net_hdr){0}, frame, length), at_ns);
}

static void collect(struct rig *rig, int64_t now_ns)
{
    for (struct packet *packet; (packet = link_model_take(rig->model, now_ns));) {
        if (rig->count == MOST_PACKETS || packet->time_ns > now_ns)
            ck_abort_msg("too many packets, or one from the future");
        struct departed *out = &rig->out[rig->count++];
        *out = (struct departed){0, packet->time_ns, packet->frame[PORT_AT], packet->frame[15]};
        memcpy(&out->number, packet->frame + NUMBER_AT, sizeof out->number);
        packet_release(rig->pool, packet);
    }
}

/* Offers `count` frames evenly from time 0, and collects all that ever come out. */
static const struct link_stats *stream(struct rig *rig, int count, int64_t spacing_ns,
                                       uint32_t length)
{
    for (int i = 0; i < count; i++) {
        offer_from(rig, i * spacing_ns, length, 0);
        collect(rig, i * spacing_ns);
    }
    collect(rig, NEVER - 1);
    return link_model_stats(rig->model);
}

static void assert_same_departures(const struct rig *a, const struct rig *b)
{
    ck_assert_uint_eq(a->count, b->count);
    for (size_t i = 0; i < a->count; i++)
        if (a->out[i].number != b->out[i].number || a->out[i].time_ns != b->out[i].time_ns)
            ck_abort_msg("departure %zu differs", i);
}

static size_t count_overtaken(const struct rig *rig)
{
    size_t overtaken = 0;
    for (size_t i = 1; i < rig->count; i++)
        overtaken += rig->out[i].number < rig->out[i - 1].number;
    return overtaken;
}

static void assert_binomial(double seen, double trials, double chance)
{
    ck_assert_double_eq_tol(seen, trials * chance, 4 * sqrt(trials * chance * (1 - chance)));
}

START_TEST(a_packet_arrives_after_its_last_bit)
{
    RIG(rig, .rate_bps = 100000, .delay_ns = 10 * MS);
    offer_from(rig, 0, FRAME, 0);
    collect(rig, 10 * MS);
    ck_assert_int_eq(link_model_next_ns(rig->model), 10 * MS + FRAME * 80 * NS_PER_US);
    offer_from(rig, 1000 * MS, 64, 0);
    collect(rig, 2000 * MS);
    ck_assert_int_eq(rig->out[0].time_ns, 10 * MS + FRAME * 80 * NS_PER_US);
    ck_assert_int_eq(rig->out[1].time_ns, 1010 * MS + 64 * 80 * NS_PER_US);
    ck_assert_int_eq(link_model_next_ns(rig->model), NEVER);
}

START_TEST(a_lone_packet_takes_one_wake_up)
{
    RIG(rig, .rate_bps = 10 * RATE_1_PER_MS, .delay_ns = 10 * MS);
    stream(rig, 1, 0, FRAME);
    offer_from(rig, 20 * MS, FRAME, 0);
    ck_assert_int_eq(link_model_next_ns(rig->model), 30 * MS + MS / 10);
    collect(rig, 30 * MS + MS / 10);
    ck_assert_uint_eq(rig->count, 2);
}

START_TEST(fractions_of_a_nanosecond_add_up)
{
    RIG(rig, .rate_bps = 70000000000);
    stream(rig, 7001, 0, 66);
    ck_assert_int_eq(rig->out[6999].time_ns, 66 * 800);
}

START_TEST(the_queue_counts_waiting_bytes_and_not_those_in_flight)
{
    RIG(burst, .rate_bps = RATE_1_PER_MS, .delay_ns = 500 * MS, .queue_bytes = 20 * FRAME);
    const struct link_stats *stats = stream(burst, 100, 0, FRAME);
    ck_assert_uint_eq(stats->packets, 21);
    ck_assert_uint_eq(stats->bytes, 21 * FRAME);
    ck_assert_uint_eq(stats->queue_drops, 79);
    ck_assert_int_eq(burst->out[20].time_ns, 521 * MS);

    RIG(paced, .rate_bps = RATE_1_PER_MS, .delay_ns = 500 * MS, .queue_bytes = 20 * FRAME);
    ck_assert_uint_eq(stream(paced, 20000, MS / 10, 100)->queue_drops, 0);
}

START_TEST(a_late_caller_sees_the_same_link)
{
    const struct link_spec link = {.rate_bps = RATE_1_PER_MS,
                                   .delay_ns = 5 * MS,
                                   .loss = 0.01,
                                   .jitter_ns = MS,
                                   .qdisc = "codel",
                                   .queue_bytes = 50 * FRAME};
    AUTO(rig) *prompt = rig_create(link, 1);
    AUTO(rig) *late = rig_create(link, 1);
    ck_assert_uint_gt(stream(prompt, 5000, MS / 2, FRAME)->queue_drops, 2000);
    for (int i = 0; i < 5000; i++)
        offer_from(late, i * MS / 2, FRAME, 0);
    collect(late, NEVER - 1);
    assert_same_departures(prompt, late);
}

START_TEST(a_caller_that_follows_next_ns_is_never_late)
{
    RIG(rig, .rate_bps = RATE_1_PER_MS / 7, .delay_ns = 5 * MS, .jitter_ns = 2 * MS);
    for (int i = 0; i < 200; i++)
        offer_from(rig, i * 6 * MS + i / 50 * 500 * MS, FRAME, 0);
    for (int64_t now_ns; (now_ns = link_model_next_ns(rig->model)) != NEVER;) {
        const size_t before = rig->count;
        collect(rig, now_ns);
        ck_assert(rig->count == before || rig->out[before].time_ns == now_ns);
    }
    ck_assert_uint_eq(rig->count, 200);
}

START_TEST(loss_is_seeded_and_keeps_its_fraction)
{
    RIG(rig, .loss = 0.001);
    assert_binomial(stream(rig, 100000, MS, 64)->loss_drops, 100000, 0.001);
    RIG(again, .loss = 0.001);
    stream(again, 100000, MS, 64);
    assert_same_departures(rig, again);
    AUTO(rig) *other = rig_create(rig->link, 2);
    stream(other, 100000, MS, 64);
    ck_assert_uint_ne(rig->out[5000].number + 1000 * rig->count,
                      other->out[5000].number + 1000 * other->count);
}

START_TEST(other_impairments_leave_the_losses_alone)
{
    RIG(plain, .loss = 0.05);
    RIG(mixed, .loss = 0.05, .delay_ns = 5 * MS, .jitter_ns = MS, .duplicate = 0.1);
    stream(plain, 5000, MS, 64);
    stream(mixed, 5000, MS, 64);
    size_t distinct = 0;
    for (size_t i = 0; i < mixed->count; i++)
        if (i == 0 || mixed->out[i].number != mixed->out[i - 1].number)
            ck_assert_uint_eq(mixed->out[i].number, plain->out[distinct++].number);
    ck_assert_uint_eq(distinct, plain->count);
    assert_binomial(mixed->count - distinct, distinct, 0.1);
}

START_TEST(listed_packets_are_dropped)
{
    struct packet_range ranges[] = {{1, 9, 3}, {2, 2, 1}, {4, 5, 1}};
    RIG(rig, .drops = {.items = ranges, .count = COUNT_OF(ranges)});
    ck_assert_uint_eq(stream(rig, 10, MS, 64)->loss_drops, 5);
    const uint32_t kept[] = {3, 6, 8, 9, 10};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        ck_assert_uint_eq(rig->out[i].number, kept[i]);
}

START_TEST(listed_packets_come_late)
{
    RIG(rig, .late = {.items = &(struct packet_range){2, 3, 1}, .count = 1}, .late_ns = 5 * MS / 2);
    ck_assert_uint_eq(stream(rig, 6, MS, 64)->loss_drops, 0);
    const uint32_t order[] = {1, 4, 2, 5, 3, 6};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        ck_assert_uint_eq(rig->out[i].number, order[i]);
    ck_assert_int_eq(rig->out[2].time_ns, 7 * MS / 2);
}

START_TEST(bursts_have_their_rate_and_length)
{
    RIG(rig, .burst_loss = {.enter = 0.02, .leave = 0.2, .loss_bad = 1});
    const double lost = stream(rig, 100000, MS, 64)->loss_drops;
    double bursts = 0;
    for (size_t i = 1; i < rig->count; i++)
        bursts += rig->out[i].number != rig->out[i - 1].number + 1;
    assert_binomial(bursts, rig->count, 0.02);
    ck_assert_double_eq_tol(lost / bursts, 5, 4 * sqrt(20 / bursts));
}

START_TEST(jitter_has_its_mean_and_deviation_and_keeps_order)
{
    const double deviation = _i == JITTER_UNIFORM ? 1 / sqrt(3) : 1;
    RIG(sparse, .delay_ns = 20 * MS, .jitter_ns = MS, .jitter_distribution = _i);
    stream(sparse, 40000, 100 * MS, 64);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < sparse->count; i++) {
        const int64_t delay_ns = sparse->out[i].time_ns - (int64_t)i * 100 * MS;
        if (delay_ns < schedule_min_delay_ns(&sparse->link))
            ck_abort_msg("a packet beat the least delay");
        sum += delay_ns / 1e6 - 20;
        squares += pow(delay_ns / 1e6 - 20, 2);
    }
    ck_assert_double_eq_tol(sum / 40000, 0, 0.02);
    ck_assert_double_eq_tol(sqrt(squares / 40000), deviation, 0.03);

    AUTO(rig) *dense = rig_create(sparse->link, 1);
    stream(dense, 5000, MS / 100, 64);
    ck_assert_uint_eq(count_overtaken(dense), 0);
}

START_TEST(jitter_tables_have_their_shapes)
{
    struct jitter_table table;
    jitter_fill(&table, JITTER_NORMAL);
    ck_assert_double_eq_tol(table.values[(int)(0.975 * JITTER_VALUES)], 1.96 * JITTER_SCALE, 30);
    jitter_fill(&table, JITTER_PARETO);
    ck_assert_int_lt(table.values[JITTER_VALUES / 2], -JITTER_SCALE / 4);
    ck_assert_int_gt(table.values[0], -JITTER_SCALE);
    ck_assert_int_eq(table.values[JITTER_VALUES - 1], INT16_MAX);
}

START_TEST(reordered_packets_skip_the_delay_but_not_the_rate)
{
    RIG(rig, .rate_bps = RATE_1_PER_MS, .delay_ns = 10 * MS, .reorder = 0.02);
    stream(rig, 20000, MS, FRAME);
    ck_assert_uint_eq(rig->count, 20000);
    assert_binomial(count_overtaken(rig), 20000, 0.02);
    for (size_t i = 1; i < rig->count; i++)
        if (rig->out[i].time_ns - rig->out[i - 1].time_ns < MS)
            ck_abort_msg("packet %zu left too soon", i);
}

START_TEST(slots_deliver_together)
{
    RIG(rig, .delay_ns = MS, .slot_ns = 4 * MS);
    stream(rig, 8, MS, 64);
    ck_assert(rig->out[0].time_ns == 4 * MS && rig->out[3].time_ns == 4 * MS);
    ck_assert(rig->out[4].time_ns == 8 * MS && rig->out[7].time_ns == 8 * MS);
}

START_TEST(a_policer_passes_its_burst_and_then_its_rate)
{
    RIG(rig, .policer_rate_bps = RATE_1_PER_MS, .policer_burst_bytes = 10 * FRAME + 1);
    const struct link_stats *stats = stream(rig, 4001, MS / 4, FRAME);
    ck_assert_uint_eq(stats->packets, 1010);
    ck_assert_uint_eq(stats->policer_drops, 2991);
    ck_assert_int_eq(rig->out[1009].time_ns, 1000 * MS);
}

START_TEST(a_new_rate_applies_to_packets_already_queued)
{
    struct link_step steps[] = {{10 * MS, 10 * RATE_1_PER_MS}};
    RIG(rig, .rate_bps = RATE_1_PER_MS, .steps = steps, .step_count = 1);
    stream(rig, 111, 0, FRAME);
    ck_assert_uint_eq(rig->count, 111);
    ck_assert_int_eq(rig->out[109].time_ns, 20 * MS);
    ck_assert_double_eq_tol(schedule_capacity_bytes(&rig->link, -MS, 19 * MS, 0), 101 * FRAME,
                            1e-3);
}

START_TEST(a_schedule_repeats_and_loses_only_in_its_outage)
{
    struct link_step steps[] = {{40 * MS, RATE_1_PER_MS, 2 * MS, 1}, {50 * MS, RATE_1_PER_MS, MS}};
    RIG(rig, .rate_bps = RATE_1_PER_MS, .delay_ns = 30 * MS, .steps = steps, .step_count = 2,
        .step_period_ns = 100 * MS);
    ck_assert_uint_eq(stream(rig, 300, MS, 64)->loss_drops, 30);
    ck_assert_uint_eq(count_overtaken(rig), 0);
    ck_assert_double_eq_tol(rig->out[89].time_ns, 100 * MS + 64.0 * MS / FRAME, 2);
    ck_assert_double_eq_tol(rig->out[90].time_ns, 130 * MS + 64.0 * MS / FRAME, 2);
    ck_assert_double_eq_tol(schedule_capacity_bytes(&rig->link, 0, 245 * MS, 0), 220 * FRAME, 1e-3);
    ck_assert_double_eq(schedule_capacity_bytes(&rig->link, 40 * MS, 50 * MS, FRAME), FRAME);
    ck_assert_int_eq(schedule_state(&rig->link, -1).delay_ns, 30 * MS);
}

START_TEST(a_trace_is_replayed_as_mahimahi_does)
{
    uint32_t trace_ms[] = {2, 2, 5, 10};
    RIG(rig, .trace_ms = trace_ms, .trace_count = 4);
    static const struct {
        int64_t in_ms, ip_bytes, out_ms;
    } packets[] = {
        {0, 1500, 2},  {0, 1000, 2},  {0, 1000, 5}, /* shares a chance, and spans two */
        {6, 100, 10},                               /* the rest of the one at 5 was lost */
        {7, 1400, 10}, {7, 1500, 12}, {33, 50, 35}, {40, 1500, 40},
    };
    for (size_t i = 0; i < COUNT_OF(packets); i++)
        offer_from(rig, packets[i].in_ms * MS, packets[i].ip_bytes + ETHERNET_HEADER_BYTES, 0);
    collect(rig, NEVER - 1);
    for (size_t i = 0; i < COUNT_OF(packets); i++)
        ck_assert_int_eq(rig->out[i].time_ns, packets[i].out_ms * MS);
    ck_assert_double_eq(schedule_capacity_bytes(&rig->link, 0, 23 * MS, 0), 10 * FRAME);
}

/* At twice the rate, packet n has waited n / 2 ms when its turn comes, so 5 ms is reached at 10 ms.
 */
START_TEST(codel_signals_by_its_control_law)
{
    RIG(rig, .rate_bps = RATE_1_PER_MS, .qdisc = "codel", .ecn = true);
    rig->tos = 2 * _i;
    const struct link_stats *stats = stream(rig, 1000, MS / 2, FRAME);
    double due_ms = 110;
    int signals = 0;
    for (size_t i = 1; i < rig->count; i++) {
        if (_i ? rig->out[i].tos != 3 : rig->out[i].number == rig->out[i - 1].number + 1)
            continue;
        ck_assert_int_eq(rig->out[i].time_ns, (ceil(due_ms) + 1) * MS);
        due_ms += 100 / sqrt(++signals);
    }
    ck_assert_int_gt(signals, 20);
    ck_assert_uint_eq(_i ? stats->ecn_marks : stats->queue_drops, signals);
    ck_assert_uint_eq(_i ? stats->queue_drops : stats->ecn_marks, 0);
}

START_TEST(fq_codel_shares_by_bytes_and_serves_sparse_flows_first)
{
    RIG(rig, .rate_bps = RATE_1_PER_MS, .qdisc = "fq_codel", .queue_bytes = 100 * FRAME);
    for (int64_t now_ns = 0; now_ns < 4000 * MS; now_ns += MS / 4) {
        offer_from(rig, now_ns, FRAME, 1);
        offer_from(rig, now_ns, FRAME / 4, 2);
        if (now_ns % (100 * MS) == 50 * MS)
            offer_from(rig, now_ns, 64, 3);
        collect(rig, now_ns);
        ck_assert(link_model_stats(rig->model)->backlog_bytes <= 100 * FRAME);
    }
    double counts[4] = {0};
    for (size_t i = 0; i < rig->count; i++) {
        counts[rig->out[i].port]++;
        if (rig->out[i].port == 3)
            ck_assert_int_le(rig->out[i].time_ns % (100 * MS), 51 * MS + 64 * MS / FRAME + 1);
    }
    ck_assert_double_eq(counts[3], 40);
    ck_assert_double_eq_tol(counts[2] / counts[1], 4, 0.04);
    ck_assert_double_eq_tol(counts[1], 2000, 10);
}

UNIT_SUITE("link_model")
{
    tcase_add_test(tests, a_packet_arrives_after_its_last_bit);
    tcase_add_test(tests, a_lone_packet_takes_one_wake_up);
    tcase_add_test(tests, fractions_of_a_nanosecond_add_up);
    tcase_add_test(tests, the_queue_counts_waiting_bytes_and_not_those_in_flight);
    tcase_add_test(tests, a_late_caller_sees_the_same_link);
    tcase_add_test(tests, a_caller_that_follows_next_ns_is_never_late);
    tcase_add_test(tests, loss_is_seeded_and_keeps_its_fraction);
    tcase_add_test(tests, other_impairments_leave_the_losses_alone);
    tcase_add_test(tests, listed_packets_are_dropped);
    tcase_add_test(tests, listed_packets_come_late);
    tcase_add_test(tests, bursts_have_their_rate_and_length);
    tcase_add_loop_test(tests, jitter_has_its_mean_and_deviation_and_keeps_order, JITTER_UNIFORM,
                        JITTER_PARETO + 1);
    tcase_add_test(tests, jitter_tables_have_their_shapes);
    tcase_add_test(tests, reordered_packets_skip_the_delay_but_not_the_rate);
    tcase_add_test(tests, slots_deliver_together);
    tcase_add_test(tests, a_policer_passes_its_burst_and_then_its_rate);
    tcase_add_test(tests, a_new_rate_applies_to_packets_already_queued);
    tcase_add_test(tests, a_schedule_repeats_and_loses_only_in_its_outage);
    tcase_add_test(tests, a_trace_is_replayed_as_mahimahi_does);
    tcase_add_loop_test(tests, codel_signals_by_its_control_law, 0, 2);
    tcase_add_test(tests, fq_codel_shares_by_bytes_and_serves_sparse_flows_first);
}
