/* What the classifier makes of samples in a row: handshakes, stalls, held writes and turns. */
#include "observations.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>

#define AUTO_CLASSIFIER __attribute__((cleanup(classifier_clear))) struct classifier

/* The same again, every 10 ms. */
static void observe(struct classifier *classifier, struct observation *now, int count)
{
    for (int i = 0; i < count; i++) {
        now->time_ns += 10 * MS;
        classifier_observe(classifier, now);
    }
}

static struct evidence finish(struct classifier *classifier)
{
    struct evidence evidence = evidence_none();
    classifier_finish(classifier, &evidence);
    return evidence;
}

#define assert_ms(classifier, cause, ms) \
    ck_assert_int_eq((classifier).tally.time_ns[CAUSE_##cause] / MS, ms)

/* `count` samples of a changed observation. Then `claim` holds of the classifier and evidence. */
#define AFTER(start, count, changes, claim)     \
    do {                                        \
        AUTO_CLASSIFIER c = {.counting = true}; \
        struct observation o = start();         \
        struct socket_sample *w = o.ends;       \
        changes;                                \
        observe(&c, &o, count);                 \
        const struct evidence e = finish(&c);   \
        (void)w, (void)e;                       \
        ck_assert(claim);                       \
    } while (0)
#define ALL(cause) (c.tally.time_ns[CAUSE_##cause] == o.time_ns)

static struct observation handshake(void)
{
    return (struct observation){.connection = 1, .ends = {{SOCKET_CONNECTING}}};
}

START_TEST(a_handshake_is_loss_once_it_is_overdue)
{
    AFTER(handshake, 50, (void)0, ALL(ROUND_TRIPS));
    AFTER(handshake, 5, (observe(&c, &o, 5), w->totals.retransmits = 1), ALL(LOSS));
    AFTER(handshake, 1, (observe(&c, &o, 5), w->totals.retransmits = 1, w->phase = SOCKET_OPEN),
          c.tally.time_ns[CAUSE_LOSS] == 50 * MS);
    /* Earlier connections had an RTT of 10 ms. */
    AFTER(handshake, 5, c.rtt_min_ns = 10 * MS, ALL(ROUND_TRIPS));
    AFTER(handshake, 6, c.rtt_min_ns = 10 * MS, ALL(LOSS) && c.unanswered_ns == o.time_ns);
    AFTER(handshake, 6, (c.rtt_min_ns = 10 * MS, o.path.backlogged = true), ALL(ROUND_TRIPS));
    AFTER(handshake, 2, o.path.utilization = 1, ALL(ROUND_TRIPS));
    AFTER(handshake, 2, (o.path.utilization = 0.96, o.path.backlogged = true), ALL(LINK));
    AFTER(handshake, 2, (o.path.utilization = 1, o.path.backlogged = o.path.way_back = true),
          ALL(ROUND_TRIPS));
}

/* A byte of a request has arrived 20 ms ago, on a path of 10 ms, and 51 more wait for its ACK. */
static struct observation held_write(void)
{
    struct observation now = stream();
    struct socket_sample *client = now.ends;
    now.exchanges = true;
    now.wants_to_write[SIDE_SENDER] = TOGGLE_OFF;
    client->sent_bytes = client->in_flight_bytes = client->in_flight_segments = 1;
    client->unsent_bytes = 51;
    client->rtt_min_ns = 10 * MS;
    now.ends[1].received_bytes = 1;
    now.ends[1].since_data_received_ns = 20 * MS;
    return now;
}

START_TEST(a_small_write_waits_for_a_delayed_ack)
{
#define NAGLE (c.tally.time_ns[CAUSE_NAGLE_DELAYED_ACK] > 0)
    AFTER(held_write, 4, (void)0,
          ALL(NAGLE_DELAYED_ACK) && !c.unanswered_ns &&
              c.tally.stalls[CAUSE_NAGLE_DELAYED_ACK]->lengths_s.count == 1);
    AFTER(held_write, 4, (observe(&c, &o, 4), o.ends[1].received_bytes = w->sent_bytes = 53),
          c.tally.stalls[CAUSE_NAGLE_DELAYED_ACK]->lengths_s.count == 2);
    AFTER(held_write, 4, o.ends[1].since_data_received_ns--, ALL(ROUND_TRIPS));
    AFTER(held_write, 4, o.ends[1].received_bytes = 0, ALL(ROUND_TRIPS));
    AFTER(held_write, 4,
          (o.ends[1].received_bytes = 0, observe(&c, &o, 1), w->since_data_sent_ns = NS_PER_S),
          ALL(LOSS));
    AFTER(held_write, 4, o.ends[1].phase = SOCKET_CLOSING, !NAGLE);
    AFTER(held_write, 4, o.exchanges = false, !NAGLE);
    AFTER(held_write, 4, w->unsent_bytes = 1448, !NAGLE);
    AFTER(held_write, 4, w->in_flight_segments = 0, !NAGLE);
    AFTER(held_write, 4, w->recovering = true, !NAGLE);
    AFTER(held_write, 4, o.wants_to_write[0] = TOGGLE_ON, !NAGLE);
    AFTER(held_write, 4, w->cwnd_bytes = 1448, !NAGLE);
    AFTER(held_write, 4, w->peer_window_bytes = 51, !NAGLE);
    AFTER(held_write, 4, c.counting = false,
          !tally_total_ns(&c.tally) && !c.tally.stalls[CAUSE_NAGLE_DELAYED_ACK]);
}

/* An exchange in which nothing is on its way. */
static struct observation pause_in_exchange(void)
{
    return (struct observation){
        .connection = 1,
        .ends = {{SOCKET_OPEN, .mss_bytes = 1448}, {SOCKET_OPEN, .mss_bytes = 1448}},
        .wants_to_write = {TOGGLE_OFF, TOGGLE_OFF},
        .exchanges = true};
}

START_TEST(whoever_was_spoken_to_last_is_thinking)
{
#define ASKED (o.ends[1].received_bytes = ++w->sent_bytes)
#define ANSWERED (w->received_bytes = ++o.ends[1].sent_bytes)
#define SERVER (ALL(THINK_TIME) && e.server_think_s == 0.1 && isnan(e.client_think_s))
#define CLIENT (ALL(THINK_TIME) && e.client_think_s == 0.1 && isnan(e.server_think_s))
    AFTER(pause_in_exchange, 10, ASKED, SERVER);
    AFTER(pause_in_exchange, 10, ANSWERED, CLIENT);
    AFTER(pause_in_exchange, 10, (ASKED, ANSWERED, w->since_data_sent_ns = 4 * MS), CLIENT);
    AFTER(pause_in_exchange, 10, (ASKED, ANSWERED, w[1].since_data_sent_ns = 4 * MS), SERVER);
    AFTER(pause_in_exchange, 10, (ASKED, ANSWERED), CLIENT);
    AFTER(pause_in_exchange, 10, (ASKED, ANSWERED, w->in_flight_segments = 1), SERVER);
    AFTER(pause_in_exchange, 10, w->phase = SOCKET_ABSENT, CLIENT);
    /* Unless the other has paused half-way through its message. */
    AFTER(pause_in_exchange, 10, (ASKED, o.message_bytes[0] = 2), CLIENT);
    AFTER(pause_in_exchange, 10, (ANSWERED, o.message_bytes[1] = 2), SERVER);
    AFTER(pause_in_exchange, 10, (ANSWERED, ANSWERED, o.message_bytes[1] = 2), CLIENT);
    AFTER(pause_in_exchange, 19, (ASKED, observe(&c, &o, 1), ANSWERED), isnan(e.server_think_s));
    AFTER(pause_in_exchange, 18, (ASKED, observe(&c, &o, 1), ANSWERED), e.server_think_s == 0.01);
    AFTER(pause_in_exchange, 10, o.cpu_saturated = true, ALL(ROUND_TRIPS));
    /* Acknowledged, but not yet accepted. */
    AFTER(pause_in_exchange, 10, (ASKED, w[1].phase = SOCKET_ABSENT), ALL(RECEIVER_STALL));
}

/* The client has read the reply, on a path of 10 ms, and the server's FIN is unacknowledged. */
static struct observation closing(void)
{
    struct observation now = pause_in_exchange();
    now.server_closes = true;
    now.message_bytes[1] = now.ends[0].received_bytes = now.ends[1].sent_bytes = 1000;
    now.ends[0].rtt_ns = 10 * MS;
    now.ends[1].phase = SOCKET_CLOSING;
    now.ends[1].in_flight_segments = 1;
    return now;
}

START_TEST(a_wait_for_the_servers_fin_is_no_think_time)
{
    AFTER(closing, 4, w[1].since_data_sent_ns = 40 * MS, ALL(ROUND_TRIPS));
    AFTER(closing, 4, w[1].since_data_sent_ns = 41 * MS, ALL(LOSS));
    AFTER(closing, 4, (w[1].since_data_sent_ns = 41 * MS, o.path.backlogged = true),
          ALL(ROUND_TRIPS));
    /* Fast Open: the server has replied, or has paused half-way, before the handshake ends. */
    AFTER(closing, 4, w[1].phase = SOCKET_CONNECTING, ALL(ROUND_TRIPS));
    AFTER(closing, 4, (w[1].phase = SOCKET_CONNECTING, o.message_bytes[1]++), ALL(THINK_TIME));
    AFTER(closing, 4, w->received_fin = true, ALL(SENDER_STALL));
    AFTER(closing, 4, (w->received_fin = true, o.cpu_saturated = true), ALL(ROUND_TRIPS));
    AFTER(closing, 4, w->phase = SOCKET_ABSENT, ALL(THINK_TIME));
    AFTER(closing, 4, o.server_closes = false, ALL(THINK_TIME));
}

START_TEST(a_stall_lasts_until_the_program_moves)
{
    AUTO_CLASSIFIER classifier = {.counting = true};
    struct observation now = stream();
    now.ends[0].peer_window_bytes = 200 * KIB;
    now.ends[1].unread_bytes = 128 * KIB;
    observe(&classifier, &now, 7);
    now.ends[1].unread_bytes--;
    observe(&classifier, &now, 1); /* too short to list */
    now.ends[1].unread_bytes--;
    observe(&classifier, &now, 2);
    ck_assert_double_eq_tol(finish(&classifier).unread_bytes, 128 * KIB, 1);
    assert_ms(classifier, RECEIVER_STALL, 100);
    const struct span_list *stalls = &classifier.tally.longest_stalls;
    ck_assert_uint_eq(stalls->count, 2);
    ck_assert(stalls->spans[0].start_ns == 0 && stalls->spans[0].duration_ns == 70 * MS);
    ck_assert(stalls->spans[1].start_ns == 80 * MS && stalls->spans[1].duration_ns == 20 * MS);
}

START_TEST(evidence_is_of_the_time_that_its_cause_had)
{
    AFTER(stream, 3, (void)0, e.cwnd_bytes == 200 * KIB && isnan(e.pacing_limit_bps));
    AFTER(stream, 3, w->pacing_limit_bps = w->pacing_rate_bps = 1000, e.pacing_limit_bps == 1000);
    AFTER(stream, 3, (w->pacing_limit_bps = 1000, w->pacing_rate_bps = 999),
          isnan(e.pacing_limit_bps));
    AFTER(stream, 3, (w->pacing_limit_bps = w->pacing_rate_bps = 1000, w->recovering = true),
          isnan(e.pacing_limit_bps));
    AFTER(stream, 3, (w->recovering = true, w->unsent_bytes = 0), e.cwnd_bytes == 200 * KIB);
    AFTER(stream, 3, (w->recovering = true, o.wants_to_write[0] = TOGGLE_OFF), e.cwnd_bytes > 0);
    AFTER(stream, 3, (w->recovering = true, w->unsent_bytes = 0, o.wants_to_write[0] = TOGGLE_OFF),
          isnan(e.cwnd_bytes));
}

/* 10 ms of recovery on a full link, 20 with nothing left to send, and 40 with more. */
static void recover(struct classifier *classifier)
{
    struct observation now = stream();
    now.ends[0].recovering = true;
    now.path = (struct path_state){.utilization = 1, .capacity_bps = 1e9, .flows = 2};
    observe(classifier, &now, 1);
    now.path.utilization = 0;
    observe(classifier, &now, 1); /* the link was full when this time began */
    now.wants_to_write[0] = TOGGLE_OFF;
    observe(classifier, &now, 1);
    now.ends[0].unsent_bytes = 0;
    observe(classifier, &now, 2);
    now.wants_to_write[0] = TOGGLE_ON;
    observe(classifier, &now, 2);
    now.ends[0].recovering = false;
    now.wants_to_write[0] = TOGGLE_OFF;
    observe(classifier, &now, 8);
    finish(classifier);
    assert_ms(*classifier, LOSS, 70);
}

START_TEST(what_was_taken_for_loss_is_given_back)
{
    AUTO_CLASSIFIER undropped = {.counting = true};
    recover(&undropped);
    classifier_rule_out_loss(&undropped);
    assert_ms(undropped, LINK, 10);
    assert_ms(undropped, ROUND_TRIPS, 20);
    assert_ms(undropped, CONGESTION_WINDOW, 40);
    ck_assert_int_eq(undropped.tally.timeline.spans[0].cause, CAUSE_CONGESTION_WINDOW);
    ck_assert_int_eq(undropped.tally.timeline.spans[1].cause, CAUSE_THINK_TIME);

    AUTO_CLASSIFIER pooled = {.counting = true};
    recover(&pooled);
    classifier_pool(&pooled);
    assert_ms(pooled, LINK, 10);
    assert_ms(pooled, LOSS, 60);
}

static enum cause leader_of(int64_t think_ms, int64_t restart_ms, int64_t link_ms)
{
    const struct tally tally = {.time_ns = {[CAUSE_THINK_TIME] = think_ms * MS,
                                            [CAUSE_IDLE_RESTART] = restart_ms * MS,
                                            [CAUSE_LINK] = link_ms * MS}};
    return tally_leader(&tally);
}

START_TEST(restarts_lead_over_the_pauses_that_set_them_off)
{
    ck_assert_int_eq(leader_of(900, 41, 59), CAUSE_IDLE_RESTART);
    ck_assert_int_eq(leader_of(900, 40, 60), CAUSE_THINK_TIME);
    ck_assert_int_eq(leader_of(0, 41, 59), CAUSE_LINK);
}

START_TEST(a_full_timeline_keeps_what_led_in_each_part)
{
    struct tally tally = {0};
    for (int64_t i = 0; i <= TALLY_MAX_SPANS / 2; i++) {
        const enum cause main = i < TALLY_MAX_SPANS / 4 ? CAUSE_LINK : CAUSE_CPU;
        tally_add(&tally, (struct span){main, i * 10 * MS, 9 * MS});
        tally_add(&tally, (struct span){CAUSE_LOSS, (i * 10 + 9) * MS, MS});
    }
    const struct span *spans = tally.timeline.spans;
    ck_assert_uint_le(tally.timeline.count, 4);
    ck_assert(spans[0].cause == CAUSE_LINK && spans[1].cause == CAUSE_CPU);
    ck_assert_int_le(llabs(spans[1].start_ns - TALLY_MAX_SPANS / 4 * 10 * MS), 20 * MS);
    tally_clear(&tally);
}

UNIT_SUITE("classify")
{
    tcase_add_test(tests, a_handshake_is_loss_once_it_is_overdue);
    tcase_add_test(tests, a_small_write_waits_for_a_delayed_ack);
    tcase_add_test(tests, whoever_was_spoken_to_last_is_thinking);
    tcase_add_test(tests, a_wait_for_the_servers_fin_is_no_think_time);
    tcase_add_test(tests, a_stall_lasts_until_the_program_moves);
    tcase_add_test(tests, evidence_is_of_the_time_that_its_cause_had);
    tcase_add_test(tests, what_was_taken_for_loss_is_given_back);
    tcase_add_test(tests, a_full_timeline_keeps_what_led_in_each_part);
    tcase_add_test(tests, restarts_lead_over_the_pauses_that_set_them_off);
}
