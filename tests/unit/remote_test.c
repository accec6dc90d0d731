#include "unit.h"

#include "analyze/diagnose/inference.h"
#include "base/json.h"
#include "remote/clocks.h"
#include "remote/replay.h"

#include <unistd.h>

#define TICK_NS (10 * NS_PER_MS)
#define MSS 1448

START_TEST(a_tape_plays_what_was_recorded)
{
    static const struct reading samples[][2] = {
        {{.time_ns = 1, .read_bytes = UINT64_MAX}, {.socket.bbr_pacing_gain = 2.89}},
        {{.time_ns = -5, .read_bytes = 1}, {.written_bytes = UINT64_C(1) << 63}},
    };
    struct tape tape = {0};
    struct reading before[2] = {0};
    struct reading played[2] = {0};
    size_t position = 0;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        tape_record(&tape, before, samples[i], 2);
        ck_assert(tape_play(&tape, &position, played, 2));
        ck_assert(memcmp((const char *)played, (const char *)samples[i], sizeof played) == 0);
    }
    ck_assert(!tape_play(&tape, &position, played, 2));
    tape.length--;
    position = 0;
    ck_assert(tape_play(&tape, &position, played, 2));
    ck_assert(!tape_play(&tape, &position, played, 2));
    tape_clear(&tape);
}

START_TEST(drift_is_told_from_a_slow_trip)
{
    const struct clock_fix before = {0, 7 * NS_PER_S, 10 * NS_PER_MS};
    struct clock_fix after = {100 * NS_PER_S, 7 * NS_PER_S + 5 * NS_PER_MS, 10 * NS_PER_MS};
    ck_assert_double_eq_tol(clocks_drift(&before, &after), 50e-6, 1e-12);
    after.rtt_ns = 20 * NS_PER_MS;
    ck_assert_double_eq(clocks_drift(&before, &after), 0);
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
    /* Late ACKs raise the RTT as much, but keep no data on the way. */
    ck_assert_double_eq_tol(steady(0, 50, 10).utilization, 0, 0.001);
}

/* The near half of one flow of a second, after a second's warm-up. It is never started. */
struct bench {
    struct case_spec *spec;
    struct site site;
    struct trial *trial;
};

static void bench_open(struct bench *bench, json_t *flow)
{
    struct error err;
    json_put_text(flow, "cc", "reno");
    json_auto_t *document =
        json_pack("{s{} ss ss s[o]}", "path", "warmup", "1s", "duration", "1s", "flows", flow);
    *bench = (struct bench){case_spec_parse(document, &err), {.node = NODE_NEAR}};
    ck_assert_msg(bench->spec, "%s", err.text);
    bench->site.own.ss_family = bench->site.peer.ss_family = AF_INET;
    bench->trial = trial_create(&(struct trial_plan){bench->spec, &bench->site}, &err);
    ck_assert_msg(bench->trial, "%s", err.text);
}

static void bench_close(struct bench *bench)
{
    trial_free(bench->trial);
    case_spec_free(bench->spec);
}

/* A megabyte a second passes at once. The machine's clock runs fast by `drift`, and skips a tick.
 */
static struct tape steady_tape(uint32_t node, double drift, int64_t missed_tick)
{
    struct tape tape = {0};
    struct reading before = {0};
    for (int64_t tick = 1; tick <= 200; tick++) {
        const uint64_t bytes = (uint64_t)((double)tick * 1e4 * (1 - drift));
        struct reading now = {tick * TICK_NS, 1, {SOCKET_OPEN, .mss_bytes = MSS}};
        if (node == NODE_NEAR)
            now.written_bytes = now.socket.sent_bytes = bytes;
        else
            now.read_bytes = now.socket.received_bytes = bytes;
        if (tick != missed_tick)
            tape_record(&tape, &before, &now, 1);
    }
    return tape;
}

START_TEST(samples_are_joined_by_time)
{
    struct bench bench;
    struct error err;
    bench_open(&bench, json_object());
    struct trial *trial = bench.trial;
    struct tape near = steady_tape(NODE_NEAR, 0, 30);
    struct tape far = steady_tape(NODE_FAR, 0.02, 150);
    const struct track tracks[] = {{&near}, {&far, 0.02}};
    int64_t skew_ns;
    ck_assert(replay_bounds(trial, tracks, &skew_ns, &err));
    ck_assert_double_eq_tol(seconds_of(skew_ns), 0.02, 1e-6);
    const uint64_t bytes =
        trial->end.flows->read_bytes[SIDE_RECEIVER] - trial->begin.flows->read_bytes[SIDE_RECEIVER];
    ck_assert_double_eq_tol((double)bytes / seconds_of(trial->end.time_ns - trial->begin.time_ns),
                            1e6, 2);

    const double proven_bps = replay_proven_rate_bps(trial, tracks, NODE_NEAR);
    ck_assert(proven_bps > 7.2e6 && proven_bps < 8e6);
    ck_assert_double_eq(replay_proven_rate_bps(trial, tracks, NODE_FAR), 0);

    replay_samples(trial, tracks);
    /* Paired by their order they would be four ticks apart by now. */
    const struct flow_view *last = &trial->watches->view;
    ck_assert_double_eq_tol((double)last->written_bytes[SIDE_SENDER],
                            (double)last->read_bytes[SIDE_RECEIVER], 5001);
    ck_assert_double_eq_tol(seconds_of(trial->longest_delay_ns), 0.01, 0.001);

    far.length--;
    ck_assert(!replay_bounds(trial, tracks, &skew_ns, &err));
    assert_contains(err.text, "the samples of right are cut short");
    tape_clear(&near);
    tape_clear(&far);
    bench_close(&bench);
}

/* What the gate makes of a connection on which these bytes have come. */
static enum gate_verdict verdict_on(const struct flow *flow, const char *bytes)
{
    int pair[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), 0);
    ck_assert_int_eq(write(pair[0], bytes, strlen(bytes)), strlen(bytes));
    const enum gate_verdict verdict = gate_judge(flow, pair[1]);
    close(pair[0]);
    close(pair[1]);
    return verdict;
}

START_TEST(the_gate_wants_what_the_first_write_holds)
{
    struct bench bench;
    bench_open(&bench, json_object());
    struct flow *flow = bench.trial->flows;
    memcpy(bench.site.gate.secret, "0123456789abcdef", GATE_SECRET_BYTES);
    ck_assert_int_eq(verdict_on(flow, ""), GATE_UNDECIDED);
    ck_assert_int_eq(verdict_on(flow, "0123"), GATE_UNDECIDED);
    ck_assert_int_eq(verdict_on(flow, "x"), GATE_UNDECIDED);
    ck_assert_int_eq(verdict_on(flow, "0123456789abcdeF"), GATE_REFUSED);
    ck_assert_int_eq(verdict_on(flow, "0123456789abcdef and more"), GATE_ADMITTED);
    flow->connections = 1;
    ck_assert_int_eq(verdict_on(flow, "0123456789abcdef"), GATE_REFUSED);
    bench_close(&bench);

    bench_open(&bench, json_pack("{ss s[ii]}", "type", "rr", "request", 1, 51));
    memcpy(bench.site.gate.secret, "0123456789abcdef", GATE_SECRET_BYTES);
    ck_assert_int_eq(verdict_on(bench.trial->flows, "0"), GATE_ADMITTED);
    ck_assert_int_eq(verdict_on(bench.trial->flows, "0x"), GATE_REFUSED);
    bench_close(&bench);
}

UNIT_SUITE("remote")
{
    tcase_add_test(tests, a_tape_plays_what_was_recorded);
    tcase_add_test(tests, drift_is_told_from_a_slow_trip);
    tcase_add_test(tests, a_full_path_shows_by_its_rate_or_its_queue);
    tcase_add_test(tests, samples_are_joined_by_time);
    tcase_add_test(tests, the_gate_wants_what_the_first_write_holds);
}
