/* Many connections: telling them apart, filters, ranking and plots; and a stream's bounded lists.
 */
#include "expect.h"

#include "capture/ranking.h"

#include <sys/socket.h>

static void add(struct arena *arena, struct packets *trace, uint32_t port, const char *script)
{
    const struct packets part = packets_parse(arena, script);
    LIST_EACH (segment, &part) {
        segment->ends[segment->to.port == 40000].port = port;
        *LIST_ADD(arena, trace) = *segment;
    }
}

START_TEST(test_a_connection_is_two_addresses_and_two_ports)
{
    AUTO(arena) *arena = arena_new();
    struct packets trace = packets_parse(arena, "0 c . - 1 x7/1; 8 s . - 1");
    trace.items[1].from.port++;
    trace.items[2].to.port++;
    trace.items[3].from.address[15]++;
    trace.items[4].to.address[0]++;
    trace.items[5].from.family = AF_INET6;
    expect(analyze_packets(arena, trace, NULL),
           "/source.connections = 6; index = 0; packets = 3; /connections.5.index = 5; "
           "/connections.5.start_s = 0.005",
           "ends");
    for (int end = 0; end < 2; end++) {
        for (int part = 0; part < 3; part++) {
            trace = packets_parse(arena, "0 c . - 1; 1 c . - 1; 2 c . - 1; 3 s . - 1");
            for (int i = 1; i < 4; i += 2) {
                struct tcp_endpoint *changed = &trace.items[i].ends[end];
                changed->port += part == 0 ? i : 0;
                changed->address[3] += part == 1 ? 2 * i : 0;
                changed->family = part == 2 ? AF_INET6 : AF_INET;
            }
            expect(analyze_packets(arena, trace, NULL), "/source.connections = 3; packets = 2",
                   "after another");
        }
    }
}
END_TEST

START_TEST(test_filters)
{
    static const struct {
        struct connection_filter filter;
        const char *expected;
    } examples[] = {
        {{"192.0.2.1"}, "/connections.# = 2"},
        {{"192.0.2.2"}, "/connections.# = 4"},
        {{"2001:0DB8:0::"}, "/connections.# = 1; index = 2"},
        {{"2001:db8::1"}, "/connections.# = 0"},
        {{"b.EXAMPLE"}, "/connections.# = 1; sender.address = B.example"},
        {{"192.0.2.3"}, "/connections.# = 0"},
        {{.by_port = true, .port = 5001}, "/connections.# = 4"},
        {{.by_port = true, .port = 11},
         "/source.connections = 1; index = 1; /source.packets = 8; series.time_s.# = 2"},
        {{.by_index = true, .index = 0}, "/connections.# = 1; sender.port = 10"},
        {{"192.0.2.1", true, true, 10, 1}, "/connections.# = 0"},
    };
    AUTO(arena) *arena = arena_new();
    struct packets trace = {0};
    for (int port = 10; port < 14; port++)
        add(arena, &trace, port, "0 c P. 1:11 1; 1 c FP. 11:21 1");
    trace.items[4].from = trace.items[5].from =
        (struct tcp_endpoint){{{0x20, 1, 0x0d, 0xb8}}, AF_INET6, 12};
    trace.items[6].from = trace.items[7].from =
        (struct tcp_endpoint){.name = "B.example", .family = AF_UNSPEC, .port = 13};
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        expect(analyze_packets(arena, trace,
                               &(struct tracker_options){examples[i].filter, 16, .plots = true}),
               examples[i].expected, "filter");
}
END_TEST

START_TEST(test_the_largest_are_kept_and_the_rest_follow_in_order)
{
    AUTO(arena) *arena = arena_new();
    AUTO(external_sort) *rest = external_sort_create();
    struct packets trace = {0};
    for (int i = 0; i < 100; i++) /* two of each size */
        add(arena, &trace, 10000 + i,
            arena_printf(arena, "0 c P. 1:2 1; 1 c %sP. 2:%d 1", i % 3 ? "F" : "", 3 + i * 7 % 50));
    const struct analysis *analysis = analyze_packets(
        arena, trace,
        &(struct tracker_options){.max_connections = 16, .rest = rest, .plots = true});
    expect(analysis,
           "/source.connections = 100; /connections.# = 16; /connections.3.series.time_s.# = 2; "
           "/connections.4.series = none",
           "ranked");

    AUTO_FREE char *text = NULL;
    struct error err;
    FILE *out = open_memstream(&text, &(size_t){0});
    ck_assert(external_sort_finish(rest, &err) && external_sort_write(rest, out, ",", &err));
    fclose(out);
    json_auto_t *others = json_loads(arena_printf(arena, "[%s]", text + 1), 0, NULL);
    ck_assert_uint_eq(json_array_size(others), 84);
    for (int i = 0; i < 100; i++) {
        const struct analysis_connection *connection =
            i < 16 ? &analysis->connections.items[i]
                   : DECODE(arena, analysis_connection, json_array_get(others, i - 16), &err);
        ck_assert_int_eq(connection->payload_bytes, 51 - i / 2);
        ck_assert_int_eq(connection->index >= 50, i % 2);
        ck_assert_int_eq(connection->series != NULL, i < 4);
    }
}
END_TEST

/* A packet of the first connection comes after so many others have come and gone. */
static double connections_after(const char *first, const char *others, int count)
{
    AUTO(arena) *arena = arena_new();
    struct analysis *analysis = NEW(arena, analysis);
    AUTO(tracker) *tracker =
        tracker_create(arena, analysis, &(struct tracker_options){.max_connections = 16});
    struct packets trace = packets_parse(arena, first);
    LIST_EACH (segment, &trace)
        tracker_add_segment(tracker, segment);
    struct segment other = packets_parse(arena, others).items[0];
    for (int i = 0; i < count; i++) {
        other.to.port = 10000 + i;
        tracker_add_segment(tracker, (struct segment[]){other});
    }
    tracker_add_segment(tracker, packets_parse(arena, "9 c . - 1").items);
    tracker_finish(tracker);
    return analysis->source.connections - count;
}

START_TEST(test_only_inactive_connections_make_room)
{
    const int room = (20 << 20) / sizeof(struct tcp_connection);
    ck_assert_double_eq(connections_after("0 c R 1 -", "1 c S 0 -", room - 1), 1);
    ck_assert_double_eq(connections_after("0 c R 1 -", "1 c S 0 -", room + 1), 2);
    ck_assert_double_eq(connections_after("0 c S 0 -", "1 c R 0 -", room + 1), 2);
    ck_assert_double_eq(connections_after(OPEN, "1 c R 0 -", room + 1), 1);
    ck_assert_double_eq(connections_after("0 c S 0:9 -", "1 c R 0 -", room + 1), 1);
    ck_assert_double_eq(connections_after("0 c . - 1", "1 c R 0 -", room + 1), 1);
}
END_TEST

static struct external_sort *fill_sort(int count)
{
    struct external_sort *sort = external_sort_create();
    for (int i = 0; i < count; i++) {
        const int place = i * 37 % count;
        external_sort_add(sort, (struct sort_key){1000 - place / 2, place},
                          xasprintf("%-100000d", place));
    }
    return sort;
}

START_TEST(test_the_external_sort_merges_its_runs)
{
    AUTO(external_sort) *sort = fill_sort(100);
    AUTO_FREE char *text = NULL;
    size_t length;
    struct error err;
    FILE *out = open_memstream(&text, &length);
    ck_assert(external_sort_finish(sort, &err) && external_sort_write(sort, out, ",", &err));
    fclose(out);
    ck_assert_uint_eq(length, 100 * 100001);
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(strtol(text + i * 100001 + 1, NULL, 10), i);

    AUTO_FREE char *folder = xstrdup(getenv("TMPDIR") ?: "");
    setenv("TMPDIR", "/absent", 1);
    AUTO(external_sort) *few = fill_sort(42), *many = fill_sort(43);
    setenv("TMPDIR", folder, 1);
    ck_assert(external_sort_finish(few, &err) && !external_sort_finish(many, &err));
    assert_contains(err.text, "since /absent failed");
}
END_TEST

EXAMPLES(test_plots, expect_script,
         {OPEN "20 c . 1:1001 1 x2/1; 45 s . - 1001 win=500; 46 s . - 1001 win=500; 47 s . - 1001; "
               "400 c . 1001:2001 1",
          "series.time_s = [0.02, 0.021, 0.045, 0.047, 0.4]; series.delivered_bytes = [0, 0, 1000, "
          "1000, 1000]; series.in_flight_bytes = [1000, 2000, 2000, 2000, 1000]; "
          "series.peer_window_bytes = [null, null, 500, 60000, 60000]; series.rtt_s = [null, null, "
          "0.025, null, null]; sequence.data.start_bytes = [0, 1000]; sequence.data.end_bytes = "
          "[1000, 2000]; sequence.retransmissions.time_s = [0.4]; sequence.acks.window_edge_bytes "
          "= [1500, 61000]"},
         /* Far from the sender, the flight is that of the round. */
         {"0 c S 0 -; 16 s S. 0 1; 18 c . 1:1001 1; 34 s . - 1001; 35 c . 1001:2001 1",
          "series.in_flight_bytes.-1 = 1000"},
         {"0 c S 0 -; 16 s S. 0 1; 18.001 c . 1:1001 1; 34.001 s . - 1001; 35 c . 1001:2001 1",
          "series.in_flight_bytes.-1 = 2000"},
         {"0 s . - 1; 1 c . 1:1001 1; 2 s . - 1001; 3 c . 1001:2001 1",
          "series.in_flight_bytes.-1 = 1000"},
         {"0 c . 1:1001 1", "series = none"}, {OPEN, "series = none"},
         {OPEN "20 c . 1:1001 1; 40 s . - 1 win=2000; 41 s . - 1001 win=1000",
          "sequence.acks.ack_bytes = [0, 1000]"},
         {OPEN "20 c . 1:1001 1 x2/0", "series.time_s.# = 2"})

START_TEST(test_a_plot_that_fills_keeps_its_extremes)
{
    struct plot plot = {.limit = 32};
    struct stream stream = {0};
    for (int64_t i = 0; i < 1000; i++) {
        stream.acked = i * 10;
        stream.window.bytes = i == 501 ? 0 : 700;
        plot_data(&plot, i * NS_PER_MS, i * 10, i * 10 + 10, false, i == 301 ? 9000 : 50);
        plot_ack(&plot, i * NS_PER_MS, &stream, (i == 701 ? 90 : 10) * NS_PER_MS);
        if (i == 401 || i == 402)
            plot_data(&plot, i * NS_PER_MS, 500 - i, 510 - i, true, 50);
        ck_assert(plot.count <= 32 && (i < 32 ? plot.count >= (size_t)i : plot.count > 14));
    }
    AUTO(arena) *arena = arena_new();
    struct analysis_connection *out = NEW(arena, analysis_connection);
    plot_describe(arena, &plot, out);
    free(plot.slots);
    const struct sequence *sequence = out->sequence;
    const struct numbers *columns = out->series->columns;
    int spikes = 0;
    for (size_t i = 0; i < plot.count; i++) {
        spikes += columns[SERIES_IN_FLIGHT_BYTES].items[i] == 9000;
        spikes += 10 * (columns[SERIES_PEER_WINDOW_BYTES].items[i] == 0);
        spikes += 100 * (columns[SERIES_RTT_S].items[i] == 0.09);
        ck_assert_double_eq(sequence->data.start_bytes.items[i],
                            i ? sequence->data.end_bytes.items[i - 1] : 0);
        ck_assert_double_eq(sequence->acks.window_edge_bytes.items[i],
                            sequence->data.end_bytes.items[i] + 690);
    }
    ck_assert_int_eq(spikes, 111);
    ck_assert(sequence->retransmissions.time_s.count == 1 &&
              sequence->retransmissions.start_bytes.items[0] == 98 &&
              sequence->retransmissions.end_bytes.items[0] == 109);
}
END_TEST

EXAMPLES(test_bytes_that_the_capture_lacks, expect_script, {OPEN "20 c P. 2:11 1", "notes.# = 0"},
         {OPEN "20 c P. 3:11 1", "evidence.missing_bytes = 2"},
         {OPEN "20 c . 9001:10001 1; 21 c . 3001:4001 1", "evidence.missing_bytes = 8000"},
         {OPEN "20 c . 9001:10001 1; 21 c . 3001:4001 1; 22 c . 1:1001 1; 23 c . 8001:9001 1",
          "evidence.missing_bytes = 6000; evidence.reordered = 3"},
         {OPEN "20 c . 1001:2001 1; 20 c . 3001:4001 1; 21 c . 1001:2001 1 id=1",
          "retransmits = 1; evidence.missing_bytes = 2000"},
         {OPEN "20 c . 1001:2001 1; 20 c . 3001:4001 1; 21 c . 1:1001 1",
          "retransmits = 0; evidence.missing_bytes = 1000"},
         {OPEN "20 c . 1001:2001 1; 21 c . 1:1001 1 ttl=63", "evidence.reordered = 1"},
         {OPEN "20 c . 1001:2001 1; 21 c . 1001:2001 1 ttl=63", "evidence.duplicates = 1"},
         {OPEN "20 c . 1:1001 1; 20 c . 2001:3001 1; 21 c . 1:1001 1 ttl=63",
          "evidence.duplicates = 1"},
         /* What was sent before it began is not lacking. */
         {"0 s . - 1; 1 c . 5001:6001 1", "notes lacks lacks"},
         {"0 s . - 1; 1 s . - 5001", "notes lacks lacks"},
         {"0 c . 5001:6001 1; 1 s . - 1001; 2 s . - 6001; 3 s . - 1001; 20 c . 6001:7001 1; 40 s . "
          "- 7001",
          "goodput_bps = 400000"},
         /* A firewall has changed the sequence numbers, but not those in SACKs. */
         {"0 s . - 1 sack=70000001:70001001; 1 c . 1:1001 1", "retransmits = 0"},
         {"0 c . 1:11 1; 1 s . - 11 sack=1:1; 2 c . 11:21 1", "notes lacks lacks"},
         {OPEN "20 c . 3001:4001 1; 21 c . 1001:2001 1; 21 c . 1:1001 1; 21 c . 2001:3001 1; 22 c "
               ". 1:3001 1 id=1",
          "evidence.reordered = 3; retransmits = 3"})

static void retransmit(struct retransmit_log *log, int64_t start, int64_t time_ms, uint32_t tsval)
{
    retransmits_add(log, &(struct retransmit){start, start + 10, time_ms * NS_PER_MS, tsval, 1},
                    100 * NS_PER_MS);
}

static void take_ack(struct retransmit_log *log, int64_t position, uint32_t tsecr)
{
    retransmits_take_ack(log, position, &(struct segment){.time_ns = NS_PER_S, .tsecr = tsecr}, 0);
}

START_TEST(test_which_retransmissions_were_spurious)
{
    struct retransmit_log log = {0};
    retransmit(&log, 30, 0, 5);
    retransmit(&log, 0, 0, 6);
    retransmit(&log, 10, 0, 9);
    retransmit(&log, 40, 0, 0);
    take_ack(&log, 9, 1);
    ck_assert_uint_eq(log.unacked, 4);
    take_ack(&log, 20, 6); /* the echo is of the first of the two */
    ck_assert(log.unacked == 2 && log.spurious == 0);
    take_ack(&log, 40, 4);
    ck_assert(log.unacked == 1 && log.spurious == 1);
    take_ack(&log, 50, UINT32_MAX);
    ck_assert(log.unacked == 0 && log.spurious == 1 && log.first_unacked == 4);
    retransmits_take_dsack(&log, 20, 30, 1);
    ck_assert_uint_eq(log.spurious, 1);
    retransmits_take_dsack(&log, 9, 11, 1);
    ck_assert_uint_eq(log.spurious, 2);
    retransmits_take_dsack(&log, 0, 40, 5);
    ck_assert(log.spurious == 3 && log.unacked == 0 && log.total == 4);
    free(log.list);
}
END_TEST

START_TEST(test_retransmissions_are_remembered_for_a_second_and_two_round_trips)
{
    for (int later_ms = 1200; later_ms <= 1201; later_ms++) {
        struct retransmit_log log = {0};
        for (int i = 0; i < 8; i++)
            retransmit(&log, 10 * i, 0, 0);
        take_ack(&log, 20, 0);
        retransmit(&log, 80, later_ms, 0);
        retransmits_take_dsack(&log, 0, 30, 3);
        ck_assert_uint_eq(log.spurious, later_ms == 1200 ? 3 : 1);
        take_ack(&log, 90, 0);
        ck_assert_uint_eq(log.unacked, 0);
        free(log.list);
    }
    struct retransmit_log log = {0};
    for (int i = 0; i < 1025; i++)
        retransmit(&log, 10 * i, 0, 0);
    ck_assert(log.capacity == 1024 && log.unacked == 769 && log.count == 769);
    free(log.list);
}
END_TEST

START_TEST(test_the_window_scale_is_worked_out)
{
    struct receive_window window = {0};
    window_fit_scale(&window, 1000);
    window_advertise(&window, 100, 0);
    window_fit_scale(&window, 400);
    ck_assert(window.scale == 2 && window.bytes == 400);
    window_advertise(&window, 93, 7 << 5);
    window_advertise(&window, 85, 8);
    window_advertise(&window, 77, (8 << 5) + 32);
    ck_assert(window.basis == SCALE_AT_LEAST && window.largest_bytes == 400);
    window_advertise(&window, 69, (8 << 5) - 31);
    window_advertise(&window, 61, 8 << 6);
    window_fit_scale(&window, 6400);
    ck_assert(window.basis == SCALE_INFERRED && window.scale == 5);
    window_fit_scale(&window, 6401);
    ck_assert(window.basis == SCALE_AT_LEAST && window.scale == 7);
    window_fit_scale(&window, INT32_MAX);
    window_advertise(&window, 53, 8 << 14);
    ck_assert(window.basis == SCALE_INFERRED && window.scale == 14);
}
END_TEST

START_TEST(test_the_mss_is_that_of_the_wire)
{
    static const struct {
        const char *script;
        uint32_t mss;
    } examples[] = {
        {"0 c P. 1:11 1", 1460},
        {"0 c . 1:9001 1 ts=1/1", 1448},
        {"0 c . 1:11 1 ts=1/1; 1 c . 11:9011 1 cut", 1448},
        {"0 c . 1:11 1 ts=1/1; 1 c . 11:9011 1", 1460},
        {"0 c . 1:9001 1 cut", 1460},
        {"0 c S 0 -; 1 s S. 0 1; 2 c . 1:9001 1 ts=1/1", 988},

        {"0 c . 1:537 1", 536},
        {"0 c . 1:536 1", 1460},
        {"0 c . 1:525 1 ts=1/1", 524},
        {"0 c P. 1:701 1", 1460},
        {"0 c P. 1:701 1; 1 c . 701:1401 1", 700},
        {"0 c . 1:701 1; 1 c . 701:1301 1", 700},
        {"0 c . 1:701 1; 1 c P. 701:1401 1", 700},
        {"0 c S 0 - mss=900; 1 s S. 0 1; 2 c . 1:9001 1", 900},
        {"0 c S 0 -; 1 s S. 0 1 mss=900; 2 c . 1:9001 1", 900},
        {"0 c S 0 - mss=0; 1 s S. 0 1; 2 c . 1:9001 1", 1000},
        {"0 c S 0 -; 1 s S. 0 1 mss=12; 2 c . 1:9001 1 ts=1/1", 1448},
        /* With the data out of sight. */
        {"0 s . - 1", 1460},
        {"0 s S. 0 1", 1000},
        {"0 s S. 0 1 mss=9000", 1460},
    };
    AUTO(arena) *arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const struct packets trace = packets_parse(arena, examples[i].script);
        struct tcp_connection *connection = connection_create(trace.items);
        LIST_EACH (segment, &trace)
            connection_add(connection, segment->from.port == 5001, segment);
        ck_assert_msg(connection->streams[0].mss == examples[i].mss, "%s: %u", examples[i].script,
                      connection->streams[0].mss);
        connection_free(connection);
    }
}
END_TEST

START_TEST(test_a_connections_lists_are_bounded_and_weighed)
{
    AUTO(arena) *arena = arena_new();
    const struct packets packets = packets_parse(arena, "0 c . 1:11 1 x2100/0.001");
    struct tcp_connection *connection = connection_create(packets.items);
    const struct stream *stream = &connection->streams[0];
    for (size_t i = 0; i <= 2050; i += 2) {
        connection_add(connection, 0, &packets.items[i]);
        ck_assert_uint_eq(stream->hole_count, i < 2050 ? i / 2 : 513);
    }
    connection->classifier.tally.longest_stalls.capacity = 100;
    connection->classifier.transactions.capacity = connection->rtts[1].capacity = 1000;
    connection->classifier.rounds[1].flights.capacity = 10000;
    connection->classifier.rounds[1].limits.capacity = connection->streams[1].retrans.capacity = 1;
    ck_assert_uint_eq(connection_bytes(connection),
                      sizeof(*connection) + (1024 + LOSS_LOG_LEAST + 12503) * sizeof(struct span));
    connection_free(connection);
}
END_TEST

START_TEST(test_only_the_top_n_wait_in_memory)
{
    struct ranking ranking = {16};
    for (int i = 0; i < 200; i++) {
        struct tcp_connection *connection = connection_create(&(struct segment){0});
        connection->streams[0].payload_bytes = i;
        ranking_add(&ranking, connection);
        ck_assert(ranking.count <= 33 && (i > 32 || ranking.count == i + 1U));
    }
    ranking_clear(&ranking);
}
END_TEST

/* Open connections share the slots by their packets, so one that starts late has its part. */
START_TEST(test_plots_share_their_slots)
{
    AUTO(arena) *arena = arena_new();
    const struct packets packets =
        packets_parse(arena, "0 c . - 1 port=1 x30000/0; 1 c . 1:11 1 x3000/1");
    expect(analyze_packets(arena, packets, NULL), "series.time_s.# > 1024; series.time_s.# < 2049",
           "late");
}
END_TEST

START_TEST(test_a_slot_keeps_the_least_window_of_its_acks)
{
    struct plot plot = {.limit = 16, .width_ns = 10};
    plot_data(&plot, 0, 0, 10, false, 0);
    for (int i = 1; i <= 10; i++)
        plot_ack(&plot, i, &(struct stream){.window.bytes = 100 + i}, NEVER);
    AUTO(arena) *arena = arena_new();
    struct analysis_connection *out = NEW(arena, analysis_connection);
    plot_describe(arena, &plot, out);
    free(plot.slots);
    const struct numbers *windows = &out->series->columns[SERIES_PEER_WINDOW_BYTES];
    ck_assert(windows->count == 2 && windows->items[0] == 101 && windows->items[1] == 110);
}
END_TEST

UNIT_SUITE("capture-tracker")
{
    tcase_add_test(tests, test_a_connection_is_two_addresses_and_two_ports);
    tcase_add_test(tests, test_filters);
    tcase_add_test(tests, test_the_largest_are_kept_and_the_rest_follow_in_order);
    tcase_add_test(tests, test_only_inactive_connections_make_room);
    tcase_add_test(tests, test_the_external_sort_merges_its_runs);
    tcase_add_test(tests, test_plots);
    tcase_add_test(tests, test_a_plot_that_fills_keeps_its_extremes);
    tcase_add_test(tests, test_bytes_that_the_capture_lacks);
    tcase_add_test(tests, test_which_retransmissions_were_spurious);
    tcase_add_test(tests, test_retransmissions_are_remembered_for_a_second_and_two_round_trips);
    tcase_add_test(tests, test_the_window_scale_is_worked_out);
    tcase_add_test(tests, test_the_mss_is_that_of_the_wire);
    tcase_add_test(tests, test_a_connections_lists_are_bounded_and_weighed);
    tcase_add_test(tests, test_only_the_top_n_wait_in_memory);
    tcase_add_test(tests, test_plots_share_their_slots);
    tcase_add_test(tests, test_a_slot_keeps_the_least_window_of_its_acks);
}
