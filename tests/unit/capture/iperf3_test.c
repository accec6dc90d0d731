/* iperf3's JSON, and the rules for its intervals. JSON is written here with single quotes. */
#include "expect.h"

static void expect_json(const char *text, const char *expected)
{
    AUTO_FREE char *json = xstrdup(text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    expect_text(json, expected);
}

#define SOCKET \
    "{'socket': 5, 'local_host': 'a', 'local_port': 1, 'remote_host': 'b', 'remote_port': 5201}"
#define TOTALS                                                                                 \
    "'streams': [{'sender': {'socket': 5, 'min_rtt': 50000}, 'receiver': {'bits_per_second': " \
    "7.9e6}}]"

/*
 * "START|INTERVAL|...|END": keys for each, which replace the usual ones. Those are a second and a
 * megabyte at 50 ms, so a flight of 50,000 bytes. An interval may begin with a count.
 */
static void expect_test(const char *parts, const char *expected)
{
    AUTO(arena) *arena = arena_new();
    char *rest = arena_adopt(arena, xstrdup(parts));
    const char *start = strsep(&rest, "|"), *intervals = "";
    for (char *keys; strchr(rest, '|') && (keys = strsep(&rest, "|"));)
        for (long count = strtol(keys, &keys, 10) ?: 1; count--;)
            intervals = arena_printf(
                arena,
                "%s%s{'streams': [{'socket': 5, 'seconds': 1, 'bytes': 1e6, 'rtt': 50000%s%s}]}",
                intervals, *intervals ? "," : "", *keys ? "," : "", keys);
    expect_json(arena_printf(arena,
                             "{'start': {'connected': [" SOCKET
                             "], 'tcp_mss_default': 1000%s%s}, 'intervals': [%s], 'end': {" TOTALS
                             "%s%s}}",
                             *start ? "," : "", start, intervals, *rest ? "," : "", rest),
                expected);
}

#define END(sender, receiver) \
    "'streams': [{'sender': {'socket': 5" sender "}, 'receiver': {" receiver "}}]"
#define CPU(host, remote) \
    "'cpu_utilization_percent': {'host_total': " #host ", 'remote_total': " #remote "}"
#define BUFFER(bytes) "'sock_bufsize': 1, 'sndbuf_actual': " #bytes
#define WINDOWS(cwnd, rwnd) "'snd_cwnd': " #cwnd ", 'snd_wnd': " #rwnd

EXAMPLES(
    test_each_cause_at_its_threshold, expect_test, {"||", "cause = unknown"},
    {"'target_bitrate': 8.42e6||", "cause = think-time; notes has keep to a bitrate"},
    {"'target_bitrate': 8.43e6||", "cause = unknown"},
    {"'test_start': {'target_bitrate': 8e6}||", "cause = think-time"},
    {"||" CPU(90, 5),
     "cause = cpu; diagnosis.evidence.sender_cpu = 0.9; diagnosis.evidence.receiver_cpu = 0.05"},
    {"||" CPU(5, 90), "cause = cpu"}, {"||" CPU(89, 89), "cause = unknown"},
    {"'test_start': {'reverse': 1}||" CPU(90, 5),
     "diagnosis.evidence.receiver_cpu = 0.9; diagnosis.evidence.sender_cpu = 0.05"},
    {"'version': 'iperf 3.15', 'connected': [{'socket': 5}, {'socket': 6}]||" CPU(90, 5),
     "cause = cpu"},
    {"'version': 'iperf 3.16', 'connected': [{'socket': 5}, {'socket': 6}]||" CPU(90, 90),
     "cause = unknown"},
    {"'version': 'iperf 4.0', 'connected': [{'socket': 5}, {'socket': 6}]||" CPU(90, 90),
     "cause = unknown"},
    {"|'rtt': 56300|", "cause = link"}, {"|'rtt': 56200|", "cause = unknown"},
    {"|'rtt': 60000, 'bytes': 580000|", "cause = link"},
    {"|'rtt': 60000, 'bytes': 579000|", "cause = unknown"},
    {"'tcp_mss_default': 9000, 'tcp_mss': 2400|'rtt': 60000|", "cause = link"},
    {"'tcp_mss_default': 2600|'rtt': 60000|", "cause = unknown"},
    {"|'rtt': 1000, 'bytes': 1e9|'rtt': 1490, 'bytes': 1e9|", "cause = unknown"},
    /* A queue in a quarter of the intervals shows the link's rate. */
    {"|'rtt': 60000|3|", "shares.link = 1"}, {"|'rtt': 60000|4|", "shares.link = 0.2"},
    {"|3'rtt': 60000|2|6'bytes': 851000|", "shares.link = 1"},
    {"|3'rtt': 60000|2|6'bytes': 849000|", "spans = link 7000, unknown 4000"},
    {"|" WINDOWS(58800, 58800) "|",
     "cause = receive-window; window_max_bytes = 58800; diagnosis.evidence.window_bytes = 58800"},
    {"|" WINDOWS(58900, 58900) "|", "cause = unknown"},
    {"|" WINDOWS(49999, 50000) "|", "cause = unknown"},
    {"|'rtt': 500," WINDOWS(9, 9) "|", "cause = receive-window; notes lacks so short"},
    {"|'rtt': 499," WINDOWS(9, 9) "|", "cause = unknown; notes has so short"},
    {"|'retransmits': 1, 'snd_cwnd': 100000|",
     "cause = loss; diagnosis.evidence.cwnd_bytes = 100000"},
    {"|'retransmits': 1, 'snd_cwnd': 100001|", "cause = unknown"},
    {"|'retransmits': 1, 'snd_cwnd': 9|11'retransmits': 0, 'snd_cwnd': 9|",
     "spans = loss 10000, unknown 2000; retransmits = 1"},
    {BUFFER(100000) "|" WINDOWS(58900, 71500) "|", "cause = send-buffer"},
    {BUFFER(100001) "|" WINDOWS(58900, 71500) "|", "cause = unknown"},
    {BUFFER(100000) "|" WINDOWS(58800, 71500) "|", "cause = unknown"},
    {BUFFER(100000) "|" WINDOWS(58900, 71400) "|", "cause = unknown"},
    {"'sndbuf_actual': 100000|" WINDOWS(58900, 71500) "|", "cause = unknown"},
    {"|'snd_cwnd': 2e5|'snd_cwnd': 3e5|'snd_cwnd': 4.4e5|",
     "spans = slow-start 1000, unknown 2000"},
    {"|'snd_cwnd': 2e5, 'retransmits': 1|'snd_cwnd': 3e5|'snd_cwnd': 9e5|",
     "shares.slow-start = none"},
    /* The first interval's bytes also filled the send buffer, and count only for itself. */
    {"'target_bitrate': 2e7|'bytes': 9e6|4|", "spans = think-time 1000, unknown 4000"},
    {"'target_bitrate': 2e7|6|'bytes': 9e6|6|",
     "spans = unknown 4000, think-time 5000, unknown 4000"})

#define SERVER "'accepted_connection': {}"

EXAMPLES(
    test_values, expect_test,
    {"|'snd_cwnd': 7, 'retransmits': 2|'seconds': 0.5, 'snd_wnd': 8, 'retransmits': 3|",
     "/source.kind = iperf3; /source.packets = null; /source.connections = 1; sender.address = a; "
     "sender.port = 1; receiver.address = b; receiver.port = 5201; start_s = 0; duration_s = 1.5; "
     "payload_bytes = 2e6; goodput_bps = 7.9e6; rtt_min_s = 0.05; retransmits = 5; packets = null; "
     "notes.# = 1; notes has once an interval; series.time_s = [1, 1.5]; series.delivered_bytes = "
     "[1000000, 2000000]; series.cwnd_bytes = [7, null]; series.peer_window_bytes = [null, 8]"},
    {"|'omitted': true|'seconds': 0|'seconds': 1e9||", "duration_s = 1"},
    {"|'rtt': 0, 'bytes': -5|" END("", ),
     "rtt_min_s = null; rtt_median_s = null; payload_bytes = 0; notes has no RTT"},
    {"|'rtt': 1e18|" END("", ), "rtt_min_s = null"}, {"|'rtt': 40000||", "rtt_min_s = 0.04"},
    {"|'rtt': 20000|'rtt': 21000|'rtt': 90000|9'bytes': 0, 'rtt': 90000|", "rtt_median_s = 0.021"},
    {"|'rtt': 20000|3'rtt': 90000|", "rtt_median_s = 0.09"},
    {"|'rtt': 20000|'bytes': 0, 'seconds': 2|", "rtt_median_s = 0.05"},
    {"|'retransmits': 0|", "retransmits = 0"},
    {"|'retransmits': 4294967295|" END(", 'retransmits': -1", ), "retransmits = null"},
    {"|'retransmits': 1|" END(", 'retransmits': 4, 'bytes': 3e6", ),
     "retransmits = 4; payload_bytes = 3e6"},
    {"|'bytes': 20000, 'retransmits': 30, 'snd_cwnd': 1000|" END("", "'bytes': 10000"),
     "explanation has Loss of up to 75% "},
    {"|'bytes': 0, 'retransmits': 30|'bytes': 0|", "diagnosis.evidence.loss_rate = none"},
    /* Which end sends. */
    {"'test_start': {'reverse': 1}||", "sender.port = 5201; retransmits = null"},
    {"'test_start': {'reverse': 0}||", "sender.port = 1"},
    {SERVER ", 'test_start': {'reverse': 1}||", "sender.port = 1"},
    {"|'sender': false|", "sender.port = 5201"},
    {SERVER "||" END(", 'retransmits': 0, 'bytes': 0", ),
     "sender.port = 5201; retransmits = null; goodput_bps = 8e6"},
    {SERVER "||" END(", 'retransmits': 3, 'bytes': 9", "'bytes': 0, 'seconds': 0.001"),
     "retransmits = 3; goodput_bps = 8e6"},
    /* Goodput is the receiver's. */
    {"||" END("", ), "absent.goodput_bps has total is missing; notes has so goodput is unknown"},
    {"||" END("", "'bytes': 0, 'seconds': 1, 'bits_per_second': 0"), "goodput_bps = 0"},
    {SERVER "|'sender': true|" END("", "'bytes': 0"), "goodput_bps = null"},
    {"'test_start': {'reverse': 1}||" END("", "'bytes': 0"), "goodput_bps = 8e6"},
    {"|'rtt': 0|" END("", "'seconds': 0.0099, 'bits_per_second': 8e7"),
     "absent.goodput_bps has too short"},
    {"|'rtt': 0|" END("", "'seconds': 0.01, 'bits_per_second': 8e7"), "goodput_bps = 8e7"},
    {"|'seconds': 0.049|", "goodput_bps = null"},
    {"||" END(", 'retransmits': 4", ), "retransmits = 4"})

#define START "{'connected': [" SOCKET "]}"
#define INTERVAL "{'streams': [{'socket': 5, 'seconds': 1, 'bytes': 1000}]}"
#define WHOLE "{'start': " START ", 'intervals': [" INTERVAL "], 'end': {" TOTALS "}}\n"
#define EVENT(name, data) "{'event': '" name "', 'data': " data "}\n"
#define STREAMED EVENT("start", START) EVENT("interval", INTERVAL) EVENT("interval", INTERVAL)

EXAMPLES(
    test_logs_and_streams_of_events, expect_json,
    {STREAMED EVENT("end", "{" TOTALS "}") EVENT("other", "1"),
     "sender.address = a; duration_s = 2; rtt_min_s = 0.05; payload_bytes = 2000; goodput_bps = "
     "7.9e6; /warnings.# = 0"},
    {STREAMED EVENT("end", "{" END("", "'bytes': 0") "}") EVENT("error", "'interrupt'"),
     "/warnings.0 = iperf3 reported: interrupt; goodput_bps = null"},
    {WHOLE STREAMED WHOLE, "index = 1; /connections.1.index = 0; /connections.2.index = 2"},
    {"warning: {prose}\n{ and more\n" WHOLE "-----\n" WHOLE, "/connections.# = 2; /warnings.# = 0"},
    {"[" WHOLE "," WHOLE "]", "/connections.# = 2"},
    {WHOLE "{'start': ", "/connections.# = 1; /warnings.0 has cut off"},
    {"{ // pasted\n'start': " START ", 'intervals': [{},],}", "/connections.# = 1"},
    {WHOLE "{'error': 'busy'}", "/warnings.0 = test 2 is left out: iperf3 measured nothing: busy"},
    {"{'start': {'connected': [{'socket': 0}, {'socket': 5}]}, 'intervals': [" INTERVAL
     ", {'streams': [{'socket': 7}]}], 'end': {'streams': [{}]}}",
     "index = 1; /connections.1.payload_bytes = 0"},
    {EVENT("error", "'unable to connect'"), "error unable to connect"},
    {"{'start': {'test_start': {'protocol': 'UDP'}}}", "error UDP, not TCP"},
    {"{'start': {'connected': [{'socket': 5}], 'test_start': {'protocol': 'tcp'}}, 'intervals': "
     "[1]}",
     "payload_bytes = 0"},
    {"{'format': 'tcpbench-report/1'}", "error tcpbench show"},
    {"{'start': " START "}", "error not iperf3's"},
    {"{'start': {'connected': [{}]}, 'intervals': [{}]}", "error not iperf3's"},
    {"{'start': {'connected': []}, 'intervals': [{}]}", "error not iperf3's"},
    {"{'start': {'connected': [" SOCKET "," SOCKET "]}, 'intervals': [{}]}",
     "error one socket's number"},
    {"{'start': \n{'conn", "error line 2"}, {"Some prose\n{'a': 1}", "error holds no TCP packet"},
    {"['a']", "error holds no TCP packet"})

START_TEST(test_the_limit_of_tests)
{
    AUTO_FREE char *text = xcalloc(20001, 8);
    char *end = text;
    for (int i = 0; i < 20001; i++)
        end = stpcpy(end, "{\"\":0}\n");
    expect_text(text, "error limit of 20000");
}
END_TEST

UNIT_SUITE("capture-iperf3")
{
    tcase_add_test(tests, test_each_cause_at_its_threshold);
    tcase_add_test(tests, test_values);
    tcase_add_test(tests, test_logs_and_streams_of_events);
    tcase_add_test(tests, test_the_limit_of_tests);
}
