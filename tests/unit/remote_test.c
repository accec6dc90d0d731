#include "documents.h"

#include "analyze/replay/join.h"
#include "analyze/replay/state.h"
#include "base/clock.h"
#include "bench/workload/auth.h"

#include <math.h>
#include <unistd.h>

#define TICK_NS (10 * NS_PER_MS)
#define MSS 1448

START_TEST(drift_is_told_from_a_slow_trip)
{
    struct far_clock clock = {{0, 7 * NS_PER_S, 10 * NS_PER_MS},
                              {100 * NS_PER_S, 7 * NS_PER_S + 5 * NS_PER_MS, 10 * NS_PER_MS}};
    ck_assert_double_eq_tol(far_clock_drift(&clock), 50e-6, 1e-12);
    clock.after.rtt_ns = 20 * NS_PER_MS;
    ck_assert_double_eq(far_clock_drift(&clock), 0);
}

/* A second of one flow at ten segments a sample, 12.1 Mbit/s on the wire, with an idle RTT of 20
 * ms. */
static struct path_state steady(double stated_bps, int64_t rtt_ms, uint64_t segments_on_the_way)
{
    struct inference inference = {stated_bps};
    struct path_state state = {0};
    struct socket_sample reader = {SOCKET_OPEN};
    for (uint64_t tick = 1; tick <= 100; tick++) {
        const struct socket_sample before = reader;
        reader.totals.segments_in = 10 * tick;
        reader.received_bytes = 10 * tick * MSS;
        const struct socket_sample writer = {
            .phase = SOCKET_OPEN,
            .totals.data_segments_out = 10 * tick + segments_on_the_way,
            .sent_bytes = (10 * tick + segments_on_the_way) * MSS,
            .mss_bytes = MSS,
            .timestamps = true,
            .rtt_ns = rtt_ms * NS_PER_MS,
            .rtt_min_ns = 20 * NS_PER_MS,
        };
        struct traffic traffic = {0};
        traffic_add(&traffic, &(struct traffic_source){&writer, &reader, &before});
        state = inference_observe(&inference, (int64_t)tick * TICK_NS, &traffic);
    }
    return state;
}

START_TEST(a_full_path_shows_by_its_rate_or_its_queue)
{
    ck_assert_double_eq_tol(steady(8e3 * 1514, 20, 10).utilization, 1, 0.001);
    ck_assert_double_eq_tol(steady(16e3 * 1514, 20, 10).utilization, 0.5, 0.001);
    ck_assert_double_eq_tol(steady(0, 50, 40).utilization, 1, 0.001);
    ck_assert(steady(0, 50, 40).backlogged);
    ck_assert_double_eq(steady(0, 20, 10).utilization, 0);
    ck_assert(steady(0, 20, 10).rate_unknown);
    /* A queue needs a quarter more RTT, and two frames more on the way than the trip holds. */
    ck_assert(!steady(0, 25, 40).backlogged && steady(0, 26, 40).backlogged);
    ck_assert(!steady(0, 50, 19).backlogged && steady(0, 50, 20).backlogged);
    ck_assert_double_eq_tol(steady(16e3 * 1514, 20, 10).recent_utilization, 0.5, 0.001);
    ck_assert_double_eq_tol(steady(16e3 * 1514, 20, 10).capacity_bps, 16e3 * MSS, 1);
    ck_assert_double_eq_tol(steady(16e3 * 1514, 50, 40).capacity_bps, 8e3 * MSS, 1e3);
    /* Late ACKs raise the RTT as much, but keep no data on the way. */
    ck_assert_double_eq_tol(steady(0, 50, 10).utilization, 0, 0.001);
}

/* One sample of 10 ms at the stated rate, after silence. A frame takes 1 ms. */
START_TEST(a_real_path_is_averaged_over_frames_and_round_trips)
{
    struct traffic traffic = {.wire_bytes = 15000, .frame_bytes = 1500};
    const struct path_state near = inference_observe(&(struct inference){12e6}, TICK_NS, &traffic);
    ck_assert_double_eq_tol(near.utilization, 10.0 / 70, 1e-9);
    ck_assert_double_eq_tol(near.recent_utilization, 10.0 / 30, 1e-9);
    traffic.rtt_min_ns = 45 * NS_PER_MS;
    const struct path_state far = inference_observe(&(struct inference){12e6}, TICK_NS, &traffic);
    ck_assert_double_eq_tol(far.utilization, 10.0 / 100, 1e-9);
}

START_TEST(traffic_is_what_open_sockets_moved)
{
    struct socket_sample writer = {
        SOCKET_OPEN, {.data_segments_out = 12, .retransmits = 2}, .sent_bytes = 1000};
    struct socket_sample reader = {SOCKET_CLOSING, {.segments_in = 7}, .received_bytes = 1000};
    const struct socket_sample before = {SOCKET_OPEN, {.segments_in = 4}, .received_bytes = 800};
    struct traffic traffic = {0};
    traffic_add(&traffic, &(struct traffic_source){&writer, &reader, &before, .ipv6 = true});
    ck_assert(traffic.flows == 1 && traffic.payload_bytes == 300 && traffic.wire_bytes == 522);
    traffic_add(&traffic, &(struct traffic_source){&writer, &reader, &before, .exchanges = true});
    ck_assert(traffic.flows == 2 && traffic.payload_bytes == 500);
    traffic_add(&traffic, &(struct traffic_source){&writer, &reader, &reader});
    ck_assert_uint_eq(traffic.flows, 2);
    traffic_add(&traffic, &(struct traffic_source){&writer, &before, &before});
    ck_assert(traffic.flows == 3 && traffic.on_the_way_bytes == 200);
    reader.phase = SOCKET_ABSENT;
    traffic_add(&traffic, &(struct traffic_source){&writer, &reader, &before});
    writer.phase = SOCKET_CONNECTING;
    traffic_add(&traffic, &(struct traffic_source){&writer, &before, &before});
    ck_assert_uint_eq(traffic.flows, 3);
}

/* One flow of a second, after a second's warm-up. Takes the references. */
static struct case_spec *one_flow(json_t *path, json_t *flow)
{
    struct error err;
    json_auto_t *document =
        json_pack("{so ss ss s[o]}", "path", path, "warmup", "1s", "duration", "1s", "flows", flow);
    struct case_spec *spec = case_spec_parse(arena, document, &err);
    ck_assert_msg(spec, "%s", err.text);
    return spec;
}

/* A megabyte a second passes at once. The machine's clock runs fast by `drift`, and skips a tick.
 */
static struct blob steady_recording(const struct case_spec *spec, uint32_t node, double drift,
                                    int64_t missed_tick)
{
    AUTO(recording) *recording = recording_create(spec);
    struct sample *sample = &recording->sample;
    struct flow_sample *flow = sample->flows;
    struct blob bytes = {0};
    recording->setup.real_path = true;
    recording_write(recording, RECORDING_SETUP, &bytes);
    for (int64_t tick = 1; tick <= 200; tick++) {
        const uint64_t passed = (uint64_t)((double)tick * 1e4 * (1 - drift));
        sample->time_ns = tick * TICK_NS;
        sample->measuring = tick > 100;
        flow->connection = 1;
        flow->ends[node] = (struct socket_sample){SOCKET_OPEN, .mss_bytes = MSS};
        if (node == NODE_NEAR)
            flow->written_bytes[node] = flow->ends[node].sent_bytes = passed;
        else
            flow->read_bytes[node] = flow->ends[node].received_bytes = passed;
        if (tick != missed_tick)
            recording_write(recording, RECORDING_SAMPLE, &bytes);
        struct running_totals *totals = tick <= 100 ? &recording->begin : &recording->end;
        totals->time_ns = sample->time_ns;
        *totals->flows = *flow;
    }
    recording->end.run_delay_ns[node] = node == NODE_FAR ? NS_PER_MS : 0;
    recording->agent.wakeups.counts[lateness_bucket(recording->end.run_delay_ns[node])] = 100;
    recording->flows->counts =
        (struct flow_counts){node == NODE_NEAR ? 0 : NEVER, NEVER, .connected = true};
    recording_write(recording, RECORDING_TOTALS, &bytes);
    return bytes;
}

START_TEST(recordings_are_joined_by_time)
{
    /* The second is less than the flow proves, by its 8 Mbit/s less a shaper's burst. */
    static const char *const rates[] = {"8Mbit", "7.2Mbit"};
    struct case_spec *spec = one_flow(json_pack("{ss}", "rate", rates[_i]), json_object());
    AUTO_BLOB near = steady_recording(spec, NODE_NEAR, 0, 30);
    AUTO_BLOB far = steady_recording(spec, NODE_FAR, 0.02, 150);
    const struct far_clock clock = {.after = {NS_PER_S, 20 * NS_PER_MS}};
    struct error err;
    AUTO(join) *join = join_create(spec, &near, &far, &clock, &err);
    AUTO_BLOB joined = {0};
    while (join_next(join, &joined))
        ;
    AUTO(replay) *replay = replay_create(spec);
    ck_assert(replay_feed(replay, joined.data, joined.length, &err));
    const struct run *run = replay_finish(replay, arena, &err);
    const struct recording *recording = replay->recording;
    ck_assert_double_eq_tol(metrics_get(&run->metrics, METRIC_GOODPUT_BPS), 8e6, 16);
    ck_assert_double_eq_tol(run->remote->clock_drift, 0.02, 1e-9);
    ck_assert_double_eq_tol(seconds_of(recording->agent.skew_ns), 0.02, 1e-6);
    ck_assert_int_eq(recording->setup.rate_exceeded[NODE_NEAR], _i);
    ck_assert_int_eq(isnan(metrics_get(&run->metrics, METRIC_CEILING_BPS)) != 0, _i);
    ck_assert(!recording->setup.rate_exceeded[NODE_FAR]);

    /* The far worker waited longer, so its machine's wake-ups are those that judge a tail. */
    ck_assert_int_ge(lateness_of_worst(&recording->agent.wakeups, 0.5), NS_PER_MS);

    /* Paired by their order they would be four ticks apart by now. */
    const struct flow_sample *last = recording->sample.flows;
    ck_assert_double_eq_tol((double)last->written_bytes[SIDE_SENDER],
                            (double)last->read_bytes[SIDE_RECEIVER], 5001);
    ck_assert_double_eq_tol(seconds_of(replay->longest_delay_ns), 0.01, 0.001);

    far.length--;
    ck_assert(!join_create(spec, &near, &far, &clock, &err));
    assert_contains(err.text, "the samples of right are damaged or cut short");
}

/* The result for a connection on which these bytes have come. */
static enum auth_result verdict_on(const struct flow *flow, const char *bytes)
{
    int pair[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), 0);
    ck_assert_int_eq(write(pair[0], bytes, strlen(bytes)), strlen(bytes));
    const enum auth_result verdict = auth_check_cookie(flow, pair[1]);
    close(pair[0]);
    close(pair[1]);
    return verdict;
}

START_TEST(the_gate_wants_what_the_first_write_holds)
{
    struct case_spec *bulk = one_flow(json_object(), json_object());
    struct auth auth = {0};
    memcpy(auth.cookie, "0123456789abcdef", COOKIE_BYTES);
    struct flow *flow = &(struct flow){.spec = bulk->flows, .auth = &auth};
    ck_assert_int_eq(verdict_on(flow, ""), AUTH_UNDECIDED);
    ck_assert_int_eq(verdict_on(flow, "0123"), AUTH_UNDECIDED);
    ck_assert_int_eq(verdict_on(flow, "x"), AUTH_UNDECIDED);
    ck_assert_int_eq(verdict_on(flow, "0123456789abcdeF"), AUTH_REFUSED);
    ck_assert_int_eq(verdict_on(flow, "0123456789abcdef and more"), AUTH_ACCEPTED);
    flow->connections = 1;
    ck_assert_int_eq(verdict_on(flow, "0123456789abcdef"), AUTH_REFUSED);

    struct case_spec *rr =
        one_flow(json_object(), json_pack("{ss s[ii]}", "type", "rr", "request", 1, 51));
    *flow = (struct flow){.spec = rr->flows, .auth = &auth};
    ck_assert_int_eq(verdict_on(flow, "0"), AUTH_ACCEPTED);
    ck_assert_int_eq(verdict_on(flow, "0x"), AUTH_REFUSED);
}

UNIT_SUITE("remote")
{
    add_arena_fixture(tests);
    tcase_add_test(tests, drift_is_told_from_a_slow_trip);
    tcase_add_test(tests, traffic_is_what_open_sockets_moved);
    tcase_add_test(tests, a_real_path_is_averaged_over_frames_and_round_trips);
    tcase_add_test(tests, a_full_path_shows_by_its_rate_or_its_queue);
    tcase_add_loop_test(tests, recordings_are_joined_by_time, 0, 2);
    tcase_add_test(tests, the_gate_wants_what_the_first_write_holds);
}
