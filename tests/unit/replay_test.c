/* What the stored recordings do not reach, on recordings that are made by hand. */
#include "documents.h"
#include "observations.h"

#include "analyze/replay/state.h"

#include <math.h>

static struct case_spec *parse(const char *text)
{
    struct error err;
    json_auto_t *document = json_loads(text, 0, NULL);
    struct case_spec *spec = case_spec_parse(arena, document, &err);
    ck_assert_msg(spec, "%s", err.text);
    return spec;
}

/* The cause of one sample of a stream, whose receiving host has had that load for 100 ms. */
static enum cause cause_under(struct load_sample load)
{
    struct case_spec *spec = parse("{\"path\": {}}");
    AUTO(recording) *recording = recording_create(spec);
    const struct observation seen = stream();
    recording->sample.time_ns = load.period_ns = 100 * MS;
    recording->sample.measuring = true;
    recording->sample.hosts[1] = load;
    *recording->sample.flows =
        (struct flow_sample){{seen.ends[0], seen.ends[1]}, .connection = 1, .finished_ns = NEVER};
    AUTO_BLOB bytes = {0};
    recording_write(recording, RECORDING_SETUP, &bytes);
    recording_write(recording, RECORDING_SAMPLE, &bytes);

    struct error err;
    AUTO(replay) *replay = replay_create(spec);
    ck_assert(replay_feed(replay, bytes.data, bytes.length, &err));
    ck_assert(!replay_finish(replay, NULL, &err));
    assert_contains(err.text, "cut short");
    return tally_leader(&replay->flows.items->classifier.tally);
}

START_TEST(a_host_is_out_of_cpu_in_four_ways)
{
    ck_assert_int_eq(cause_under((struct load_sample){0, 85 * MS, 85 * MS, 95 * MS}),
                     CAUSE_CONGESTION_WINDOW);
    ck_assert_int_eq(cause_under((struct load_sample){.thread_ns = 86 * MS}), CAUSE_CPU);
    ck_assert_int_eq(cause_under((struct load_sample){.softirq_ns = 86 * MS}), CAUSE_CPU);
    ck_assert_int_eq(cause_under((struct load_sample){.busy_per_cpu_ns = 96 * MS}), CAUSE_CPU);
    ck_assert_int_eq(cause_under((struct load_sample){.never_idle = true}), CAUSE_CPU);
}

#define TWO_HOPS                                                 \
    "{\"topology\": {\"routers\": [\"r\"], \"links\": ["         \
    "{\"from\": \"a\", \"to\": \"r\", \"rate\": \"12Mbit\"}, "   \
    "{\"from\": \"r\", \"to\": \"b\", \"rate\": \"12Mbit\"}]}, " \
    "\"flows\": [{\"from\": \"a\", \"to\": \"b\"}]}"

/* It has had its setup, and no sample. */
static struct replay *begin(const struct case_spec *spec)
{
    AUTO(recording) *recording = recording_create(spec);
    AUTO_BLOB bytes = {0};
    recording_write(recording, RECORDING_SETUP, &bytes);
    struct error err;
    struct replay *replay = replay_create(spec);
    ck_assert(replay_feed(replay, bytes.data, bytes.length, &err));
    return replay;
}

/* In 10 ms, each link carries that many tenths of its 15,000 bytes. */
static void carry(struct replay *replay, const int tenths[4], uint64_t backlog_bytes)
{
    struct link_stats stats[4];
    for (int i = 0; i < 4; i++) {
        stats[i] = replay->links[i].last;
        stats[i].bytes += 1500 * (uint64_t)tenths[i];
        stats[i].capacity_bytes += 15000;
        stats[i].backlog_bytes = backlog_bytes;
    }
    link_replay_add(replay, &(struct sample){replay->sampled_ns + 10 * MS, true, .links = stats});
    replay->sampled_ns += 10 * MS;
}

START_TEST(a_flow_meets_the_fullest_link_either_way)
{
    static const struct {
        int tenths[4];
        double utilization;
        bool way_back;
    } loads[] = {{{9, 1, 5, 1}, 0.9}, {{5, 1, 8, 1}, 0.8}, {{5, 7, 5, 1}, 0.7, true}};
    struct case_spec *spec = parse(TWO_HOPS);
    AUTO(replay) *replay = begin(spec);
    carry(replay, loads[_i].tenths, 749 + _i);
    const struct path_state path = link_replay_path(replay, spec->flows);
    ck_assert_double_eq_tol(path.utilization, loads[_i].utilization, 1e-9);
    ck_assert_int_eq(path.way_back, loads[_i].way_back);
    ck_assert_int_eq(path.backlogged, _i > 0);
}

START_TEST(a_link_forgets_its_load_over_some_packets)
{
    struct case_spec *spec = parse(TWO_HOPS);
    AUTO(replay) *replay = begin(spec);
    carry(replay, (int[]){10, 0, 0, 0}, 0);
    carry(replay, (int[]){0, 0, 0, 0}, 0);
    /* A packet takes 1 ms. The two means keep 60 / 70 and 20 / 30 of the full sample. */
    ck_assert_double_eq_tol(link_replay_state(replay, 0).utilization, 6.0 / 13, 1e-9);
    ck_assert_double_eq_tol(link_replay_state(replay, 0).recent_utilization, 2.0 / 5, 1e-9);

    struct case_spec *fast = parse("{\"path\": {\"rate\": \"1Gbit\"}}");
    AUTO(replay) *quick = begin(fast);
    ck_assert_int_eq(quick->links->load.span_ns, 30 * MS);
    ck_assert_int_eq(quick->links->recent_load.span_ns, 5 * MS);

    struct case_spec *far = parse("{\"path\": {\"rate\": \"1Gbit\", \"rtt\": \"50ms\"}}");
    AUTO(replay) *slow = begin(far);
    ck_assert_int_eq(slow->links->load.span_ns, 100 * MS);
    ck_assert(link_replay_is_alone(slow, far->flows));
}

START_TEST(a_link_that_idles_beside_a_backlog_withholds)
{
    struct case_spec *spec = parse(TWO_HOPS);
    AUTO(replay) *replay = begin(spec);
    const int half[] = {5, 0, 0, 0};
    carry(replay, half, 15000);
    carry(replay, half, 15001); /* no more was waiting than it could have sent */
    ck_assert_double_eq(replay->links->withheld_bytes, 0);
    carry(replay, half, 15001);
    carry(replay, half, 0);
    ck_assert_double_eq(replay->links->withheld_bytes, 7500 - 1514);
    ck_assert_double_eq(link_count_error_bytes(spec->links, 12e6), 2 * 1514 + 7500);
}

START_TEST(many_transfers_weigh_as_one_flow)
{
    struct flow_replay flow = {.working_ns = 100 * MS};
    flow.classifier.tally.time_ns[CAUSE_LINK] = 300 * MS;
    flow.classifier.tally.time_ns[CAUSE_LOSS] = 100 * MS;
    struct tally together = {0};
    flow_replay_add_to_case(&flow, &together);
    ck_assert_int_eq(together.time_ns[CAUSE_LINK], 75 * MS);
    ck_assert_int_eq(together.time_ns[CAUSE_LOSS], 25 * MS);
}

/* Two seconds on 100 Mbit/s, in which the receiver read at that rate. Its ceiling is 95.64. */
static const struct run *run_reading_at(const char *path_keys, double goodput_bps,
                                        uint64_t retransmits, bool was_recovering)
{
    struct case_spec *spec =
        parse(arena_printf(arena, "{\"path\": {\"rate\": \"100Mbit\"%s}}", path_keys));
    AUTO(recording) *recording = recording_create(spec);
    const struct observation seen = stream();
    struct flow_sample flow = {{seen.ends[0], seen.ends[1]}, .connection = 1, .finished_ns = NEVER};
    flow.ends[SIDE_SENDER].mss_bytes = 1448;
    flow.ends[SIDE_SENDER].timestamps = true;
    *recording->sample.flows = *recording->begin.flows = flow;
    recording->begin.flows->ends[SIDE_SENDER].recovering = was_recovering;
    flow.read_bytes[SIDE_RECEIVER] = (uint64_t)(goodput_bps / 4);
    flow.totals[SIDE_SENDER].retransmits = retransmits;
    *recording->end.flows = flow;
    recording->end.time_ns = 2000 * MS;
    recording->flows->counts = (struct flow_counts){.finished_ns = NEVER, .connected = true};
    recording->sample.measuring = true;

    AUTO_BLOB bytes = {0};
    recording_write(recording, RECORDING_SETUP, &bytes);
    while ((recording->sample.time_ns += 10 * MS) <= recording->end.time_ns)
        recording_write(recording, RECORDING_SAMPLE, &bytes);
    recording_write(recording, RECORDING_TOTALS, &bytes);
    struct error err;
    AUTO(replay) *replay = replay_create(spec);
    ck_assert(replay_feed(replay, bytes.data, bytes.length, &err));
    return replay_finish(replay, arena, &err);
}

START_TEST(goodput_above_the_ceiling_needs_a_reason)
{
    const struct run *run = run_reading_at("", 105e6, 0, false);
    ck_assert(!run->valid);
    assert_contains(run->problems.items[0], "more than the path can carry");
    ck_assert(run_reading_at("", 96.7e6, 0, false)->valid);
    ck_assert(!run_reading_at("", 97e6, 0, false)->valid);
    ck_assert(run_reading_at("", 105e6, 1, false)->valid);
    ck_assert(run_reading_at("", 105e6, 0, true)->valid);
    ck_assert(run_reading_at(", \"rtt\": \"1s\", \"jitter\": \"200ms\"", 105e6, 0, false)->valid);
}

UNIT_SUITE("replay")
{
    add_arena_fixture(tests);
    tcase_add_test(tests, a_host_is_out_of_cpu_in_four_ways);
    tcase_add_loop_test(tests, a_flow_meets_the_fullest_link_either_way, 0, 3);
    tcase_add_test(tests, a_link_forgets_its_load_over_some_packets);
    tcase_add_test(tests, a_link_that_idles_beside_a_backlog_withholds);
    tcase_add_test(tests, many_transfers_weigh_as_one_flow);
    tcase_add_test(tests, goodput_above_the_ceiling_needs_a_reason);
}
