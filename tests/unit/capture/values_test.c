/* Packets that tempt a wrong value, each with the right one from first principles. */
#include "expect.h"

#define SENT "21 c P. 1:1001 1; 41 s . - 1001;"
#define MORE "42 c P. 1001:2001 1; 62 s . - 2001;"
#define NO_RATE "goodput_bps = null; retransmits = 0; advice lacks healthy;"

EXAMPLES(
    test_a_plain_transfer, expect_script,
    {OPEN SENT MORE,
     "index = 0; start_s = 0; duration_s = 0.062; connect_s = 0.02; packets = 7; payload_bytes = "
     "2000; goodput_bps = 258064.516129; rtt_min_s = 0.02; rtt_median_s = 0.02; retransmits = 0; "
     "spurious_retransmits = 0; zero_windows = 0; window_max_bytes = 60000; sender.address = "
     "192.0.2.1; sender.port = 40000; receiver.address = 192.0.2.2; receiver.port = 5001; notes.# "
     "= 0; /source.packets = 7; /source.tcp_packets = 7; /source.connections = 1; /warnings.# = 0"},
    {OPEN SENT, "advice has TCP is healthy"},
    /* The sender is the end that sent more, or else the client. */
    {OPEN "21 c P. 1:101 1; 41 s P. 1:102 101", "sender.port = 5001; payload_bytes = 201"},
    {OPEN "21 c P. 1:101 1; 41 s P. 1:101 101", "sender.port = 40000"},
    {"0 s S. 0 1; 1 c . - 1", "sender.port = 40000; connect_s = null"},
    {"0 s . - 1; 1 c . - 1", "sender.port = 40000"},
    {"0 c . - 1 port=80; 1 s . - 1 port=80", "sender.port = 5001"},
    {"0 c S 0 - port=80; 1 s S. 0 1 port=80", "sender.port = 80"},
    /* Fast Open. */
    {"0 c S 0:500 -; 20 s S. 0 501; 20 c P. 501:1001 1; 40 s . - 1001",
     "goodput_bps = 200000; retransmits = 0; notes.# = 0; rtt_min_s = 0.02"},
    /* A FIN takes a number, but is no data. */
    {OPEN "20 c FP. 1:1001 1; 40 s F. 1 1002; 40 c . 1002 2", "goodput_bps = 200000; notes.# = 0"},
    {OPEN "20 c P. 1:1001 1; 40 s . - 1002", "goodput_bps = 200000; notes.# = 0"},
    {OPEN "21 c F. 1001 1; 41 s . - 1002", "evidence.missing_bytes = 1000"},
    {OPEN "20 c F. 1 1 win=0; 20 s . - 2", "notes.# = 0"},
    {"0 c S 0 -; 20 s S. 0 1 win=1000; 20 c FP. 1:1001 1; 40 s . - 1002 win=0",
     "goodput_bps = 200000; notes.# = 0"},
    {OPEN "20 c P. 1:1001 1; 40 s . - 1001 win=0; 41 s . - 1002 win=0", "goodput_bps ~ 195317"},
    {OPEN "20 c FP. 501:1001 1", "evidence.missing_bytes = 500"},
    {OPEN "20 c P. 1:1001 1; 40 s . - 0 win=9", "window_max_bytes = 60000; goodput_bps = null"},
    {"0 c . - 1; 1 c . - 1", "notes has only one direction"},
    {"0 c S 0:10 -; 1 c . - 1", "notes has only one direction"},
    {"0 c P. 1:11 1; 0 s . - 11", "notes lacks sender's part"},
    {"0 c S 0:10 -; 20 s S. 0 11; 20 c . - 1", "connect_s = null"},
    /* Two connections, interleaved. */
    {OPEN "20 c P. 1:11 1 port=7; 20 c P. 1:1001 1; 30 s . - 11 port=7; 40 s . - 1001",
     "goodput_bps = 200000; /connections.1.goodput_bps = null; "
     "/connections.1.evidence.receiver_rtt_s = 0.01"},
    {"0 c . - 1 port=5001; 1 s . - 1 port=5001", "sender.address = 192.0.2.1"},
    {OPEN "20 c F. 501:1001 1; 40 c F. 1001 1", "evidence.missing_bytes = 500"},
    {OPEN "20 c FP. 1:1001 1; 40 s . - 1 win=0; 41 s . - 1002 win=0",
     "notes.# = 0; goodput_bps ~ 195122"})

EXAMPLES(test_zero_windows_are_counted, expect_script,
         {OPEN SENT "42 s . - 1001 win=0; 43 s . - 1001 win=0; 44 s . - 1001 win=1",
          "zero_windows = 2"},
         {"0 c S 0 - win=0; 20 s S. 0 1; 21 c F. 1 1 win=0; 22 s R. 1 2 win=0", "zero_windows = 0"})

EXAMPLES(test_the_window_and_its_scale, expect_script,
         {"0 c S 0 - wscale=2; 20 s S. 0 1 wscale=7; 21 c P. 1:9 1; 41 s . - 9 win=1000",
          "window_max_bytes = 128000"},
         {"0 c S 0 - wscale=2; 20 s S. 0 1 wscale=7; 21 c P. 1:9 1", "window_max_bytes = 60000"},
         {"0 c S 0 -; 20 s S. 0 1 wscale=15; 21 c P. 1:9 1; 41 s . - 9 win=4",
          "window_max_bytes = 65536"},
         {"0 c S 0 - wscale=2; 20 s S. 0 1 wscale=none; 21 c . - 1 win=1000; 41 s P. 1:9 1",
          "window_max_bytes = 1000"},
         {"0 c S 0 -; 20 s S. 0 1 wscale=none cut; 21 c P. 1:9 1; 41 s . - 9",
          "absent.window_max_bytes has window scale; notes has size of the window is unknown; "
          "series.peer_window_bytes.-1 = null"},
         {"0 c S 0 -; 20 s S. 0 1; 21 s . - 1 win=100; 22 c . 1:1001 1", "window_max_bytes = 100"},
         {"0 c . 1:1001 1", "absent.window_max_bytes has no packet; notes lacks scale"},
         {"0 s . - 1 win=100; 1 c P. 1:1281 1; 2 s . - 1281 win=90",
          "window_max_bytes = 12800; notes has inferred"},
         /* A SYN's window counts towards what was unread. */
         {"0 c S 0 -; 50 s S. 0 1 win=2000; 51 c . 1:1001 1; 52 c . 1001:2001 1; 101 s . - 1001 "
          "win=1000; 102 s . - 2001 win=0; 3000 s . - 2001 win=2000; 3000.1 c P. 2001:3001 1; "
          "3050.1 s . - 3001 win=1000",
          "diagnosis.evidence.unread_bytes = 2000"})

EXAMPLES(
    test_a_moment_gives_no_rate_and_shows_no_health, expect_script,
    {"0 c P. 1:1001 1; 0.02 s . - 1001", NO_RATE},
    {"0 c . 1:1001 1; 0.01 c P. 1001:2001 1; 0.02 s . - 2001", NO_RATE},
    {"0 s . - 1; 0.01 s . - 60001", NO_RATE},
    {"0 c S 0 -; 20 c . 1:1001 1; 20.1 c P. 1001:2001 1", NO_RATE "absent.goodput_bps has no ACKs"},
    {OPEN "21 c P. 1:1001 1", NO_RATE "absent.goodput_bps has before any data is acknowledged"},
    {OPEN, NO_RATE "absent.goodput_bps has no data; rtt_median_s = 0.02"},
    {"0 c . 5000000:5000001 7000000; 20 s . 7000000 5000001; 45000 c . 5000000:5000001 7000000",
     NO_RATE "absent.goodput_bps has no data"},
    /* The least that does give one: more than an initial window; 10 ms; a second for one segment.
     */
    {"0 c . 1:1001 1 x10/10", NO_RATE},
    {"0 c . 1:1001 1 x11/10", "goodput_bps = 880000; advice lacks healthy"},
    {"0 c S 0 -; 0.1 c . 1:1001 1 x11/0.1", NO_RATE},
    {"0 c P. 1:1001 1 x2/1; 9.999 s . - 2001", NO_RATE},
    {"0 c P. 1:1001 1 x2/1; 10 s . - 2001", "goodput_bps = 1600000; advice lacks healthy"},
    {"0 c P. 1:1001 1; 999 s . - 1001", NO_RATE},
    {"0 c P. 1:1001 1; 1000 s . - 1001", "goodput_bps = 8000"},
    {"0 c P. 1:1001 1; 20 s . - 2001", "goodput_bps = 800000"},
    {"0 c S 0 -; 0.1 s S. 0 1; 0.1 c P. 1:1001 1; 0.2 s . - 1001", "goodput_bps = 40000000"})

EXAMPLES(test_one_packet_is_no_faster_than_its_ack_shows, expect_script,
         {OPEN "20 c P. 1:1001 1; 1200 s . - 1001",
          "goodput_bps ~ 6667; advice lacks healthy; spans = round-trips 40, unknown 1160"},
         {OPEN "20 c P. 1:1001 1; 290 s . - 1001", "spans = round-trips 290"},
         {OPEN "20 c P. 1:1001 1; 290.001 s . - 1001", "cause = unknown"},
         /* At the receiver, it has arrived. */
         {OPEN_AT_SERVER "20 c P. 1:1001 1; 60 s . - 1001", "goodput_bps = 400000"},
         {"0 c S 0 -; 3.9 s S. 0 1; 19.9 c P. 1:1001 1; 100 s . - 1001",
          "spans = round-trips 23.8"},
         {"0 c S 0 -; 4 s S. 0 1; 20 c P. 1:1001 1; 100 s . - 1001", "spans = round-trips 100"})

EXAMPLES(
    test_rtt_samples, expect_script,
    {"0 c S 0 -; 5 s S. 0 1; 20 c P. 1:1001 1; 27 s . - 1001",
     "rtt_min_s = 0.02; rtt_median_s = 0.022"},
    /* The median is that of most of the time, not of most samples. */
    {OPEN "21 c . 1:1001 1 x48/20.1; 41 s . - 1001 x48/20.1 +1000; 1000 c . 48001:49001 1 "
          "x10/200.1; 1200 s . - 49001 x10/200.1 +1000",
     "rtt_median_s ~ 0.2"},
    /* A pause weighs nothing, and nor does the delay of a small message's ACK. */
    {OPEN
     "21 c P. 1:1001 1 x4/20; 41 s . - 1001 x4/20 +1000; 5000 c P. 4001:5001 1; 5200 s . - 5001",
     "rtt_median_s = 0.02"},
    {OPEN
     "21 c P. 1:11 1 x2/70; 81 s . - 11 x2/70 +10; 160 c P. 21:31 1 x3/30; 180 s . - 31 x3/30 +10",
     "rtt_median_s = 0.02"},
    {OPEN "21 c P. 1:1001 1 x2/70; 81 s . - 1001 x2/70 +1000; 160 c P. 2001:3001 1 x3/30; 180 s . "
          "- 3001 x3/30 +1000",
     "rtt_median_s = 0.06"},
    /* Karn's rule. */
    {OPEN "21 c P. 1:1001 1; 321 c P. 1:1001 1; 322 s . - 1001",
     "rtt_min_s = 0.02; rtt_median_s = 0.02"},
    /* In mid-stream only the receiver's part shows, until four echoes have timed the rest. */
    {"0 c P. 1:1001 1; 5 s . - 1001",
     "rtt_min_s = null; rtt_median_s = null; evidence.receiver_rtt_s = 0.005"},
    {"0 c . 1:11 1 ts=1/0; 1 s . - 11 ts=1/1; 10 c . 11:21 1 ts=2/1; 11 s . - 21 ts=2/2; 20 c . "
     "21:31 1 ts=3/2; 21 s . - 31 ts=3/3; 30 c . 31:41 1 ts=4/3",
     "rtt_min_s = null"},
    {"0 c . 1:11 1 ts=1/0; 1 s . - 11 ts=1/1; 10 c . 11:21 1 ts=2/1; 11 s . - 21 ts=2/2; 20 c . "
     "21:31 1 ts=3/2; 21 s . - 31 ts=3/3; 30 c . 31:41 1 ts=4/3; 31 s . - 41 ts=4/4; 40 c . 41:51 "
     "1 ts=5/4",
     "rtt_min_s = 0.01; notes lacks sender's part"},
    /* Without timestamps, data beyond the window's old edge answers the ACK that moved it. */
    {"0 s . - 1 win=1000; 0 c . 1:501 1; 1 s . - 501 win=500; 1 c . 501:1001 1; 2 s . - 1001 "
     "win=1000 x5/10 +1000; 11 c . 1001:2001 1 x5/10",
     "rtt_min_s = 0.01"},
    {"0 s . - 1 win=1000; 1 c . 1:1001 1; 2 s . - 1001 win=1000 x5/10 +1000; 11 c . 1001:2001 1 "
     "x5/10",
     "rtt_min_s = null"},
    {"0 c S 0 -; 0 s S. 0 1; 0 c . - 1", "rtt_min_s = null; notes.# = 0"},
    {"0 c S 0 -; 20 s S. 0 1; 20 s P. 1:1001 1", "sender.port = 5001; rtt_median_s = null"},
    {"0 c S 0 -; 20 s S. 0 1; 20 c . - 1; 21 s P. 1:1001 1; 21 c . - 1; 21 c P. 1:11 1; 51 s . - "
     "11",
     "sender.port = 5001; rtt_median_s = 0.02"},
    /* Only the first packet with a timestamp is timed, and only by data that echoes just that. */
    {"0 c S 0 - ts=1/0; 1 s S. 0 1 ts=1/1; 20 c . - 1 ts=2/1; 30 s . - 1 ts=5/2; 35 c P. 1:11 1 "
     "ts=3/5",
     "rtt_min_s = 0.006"},
    {"0 c S 0 - ts=1/0; 1 s S. 0 1 ts=1/1; 20 c . - 1 ts=2/1; 30 s . - 1 ts=5/2; 35 c P. 1:11 1 "
     "ts=3/6",
     "rtt_min_s = 0.02"},
    {"0 c S 0 - ts=1/0; 1 s S. 0 1 ts=1/1; 20 c . - 1 ts=2/1; 30 s . - 1 ts=5/2; 35 c P. 1:2 1 "
     "ts=3/5",
     "rtt_min_s = 0.02"},
    {"0 c S 0 - ts=1/0; 1 s S. 0 1 ts=1/1; 20 c . - 1 ts=2/1; 30 s . - 1; 35 c P. 1:11 1 ts=3/0",
     "rtt_min_s = 0.02"},
    /* Timers are spread over a round trip: a sixth of it apart. */
    {OPEN "20 c . 1:1001 1; 23.333 c . 1001:2001 1; 42 s . - 2001", "rtt_min_s = 0.02"},
    {OPEN "20 c . 1:1001 1; 23.334 c . 1001:2001 1; 42 s . - 2001", "rtt_min_s = 0.018666"},
    /* A sample that follows another closely weighs little. */
    {OPEN "1000 c . 1:1001 1; 1020 s . - 1001; 1020 c . 1001:2001 1; 1040 s . - 2001; 1040 c . "
          "2001:3001 1 x4/4; 1070 s . - 3001 x4/4 +1000",
     "rtt_median_s = 0.02"},
    {"0 s P. 1:11 1; 5 c . - 11; 6 c P. 1:21 11", "rtt_min_s = null"},
    {"0 s . - 1 ts=1/0; 5 c P. 1:11 1 ts=1/1; 9 s . - 11", "rtt_min_s = null"},
    {"0 c S 0 -; 20 s S. 0 1; 30 c P. 1:1001 1; 80 s . - 1001", "rtt_median_s = 0.06"},

    /* The window's edge is of no use beside a handshake or timestamps. */
    {"0 c S 0 -; 1 s S. 0 1 win=1000; 20 c . 1:1001 1; 21 s . - 1001 win=1000; 22 s . - 1001 "
     "win=2000; 23 c . 1001:3001 1",
     "rtt_min_s = 0.02"},
    {"0 s . - 1 win=1000; 0 c . 1:501 1; 1 s . - 501 win=500; 1 c . 501:1001 1; 2 s . - 1001 "
     "win=1000 x5/10 +1000; 11 c . 1001:2001 1 ts=1/0 x5/10",
     "rtt_min_s = null"},
    {"0 s . - 1 win=1000; 0 c . 1:501 1; 1 s . - 501 win=500; 2 s . - 501 win=1000; 3 c . 501:601 "
     "1 x5/1",
     "rtt_min_s = null"},
    /* The handshake's stands in only where there is no other. */

    {"0 c S 0 -; 1000 c S 0 -; 1020 s S. 0 1; 1020 c . - 1", "rtt_median_s = null"},
    {"0 s . - 1 win=1000; 0 c . 1:501 1; 1 s . - 501 win=500; 2 s . - 501 win=1000; 3 c . 501:1001 "
     "1; 4 c . 501:1001 1 id=1 x1/0",
     "rtt_min_s = null"})

EXAMPLES(
    test_a_syn_that_is_sent_again, expect_script,
    {"0 c S 0 -; 1000 c S 0 -; 1020 s S. 0 1; 1021 c . 1:1001 1; 1021.1 c P. 1001:2001 1; 1041 s . "
     "- 2001",
     "cause = loss; diagnosis.evidence.loss_rate = none; explanation has the connect took 1.021 s; "
     "retransmits = 1; spurious_retransmits = 0"},
    {"0 c S 0 -; 1000 c S 0 -; 3000 c S 0 -",
     "goodput_bps = null; connect_s = null; explanation has no SYN-ACK; "
     "diagnosis.evidence.last_wait_s = 3; spans = loss 3000; notes has no answer to the SYN"},
    {"0 c S 0 -; 20 s S. 0 1; 1020 s S. 0 1; 1020 c . - 1",
     "spans = round-trips 20, loss 1000; retransmits = 1"},
    /* A path that is longer than the first RTO loses nothing. */
    {"0 c S 0 -; 1000 c S 0 -; 3000 s S. 0 1; 3000.1 c P. 1:2 1; 4000 s S. 0 1; 6000.1 s . - 2",
     "retransmits = 2; spurious_retransmits = 2; rtt_min_s = 3.0001; shares.round-trips = 1; "
     "timeline.# = 1"},
    {"0 c S 0 - ts=5/0; 1000 c S 0 - ts=1005/0; 3000 s S. 0 1 ts=7/5; 3000.1 c P. 1:2 1 ts=3005/7",
     "rtt_median_s = 3.0001; shares.loss = none"},
    {"0 c S 0 - ts=1000/0; 0.01 s S. 0 1 ts=1/1000; 1000 c S 0 - ts=2000/0; 1000.01 s S. 0 1 "
     "ts=1001/1000; 1200 c . - 1 ts=2200/1",
     "rtt_min_s = 1.2; spurious_retransmits = 2; shares.loss = none"},
    {"0 c S 0 -; 1000 c S 0 -; 2500 s S. 0 1; 2500 c P. 1:2 1; 4500 s . - 2",
     "spurious_retransmits = 1"},
    {"0 c S 0 -; 1000 c S 0 -; 2501 s S. 0 1; 2501 c P. 1:2 1; 4501 s . - 2",
     "spurious_retransmits = 0; shares.loss > 0"},
    /* Without an echo, only an answer that follows at once is taken to show a loss. */
    {"0 c S 0 -; 1000 c S 0 -; 1501 s S. 0 1; 1501 c P. 1:2 1",
     "rtt_min_s = null; spurious_retransmits = null; spans = unknown 1000, round-trips 501"},
    {"0 c S 0 -; 1000 c S 0 -; 1500 s S. 0 1; 1500 c P. 1:2 1",
     "rtt_min_s = null; spans = loss 1000, round-trips 500"},
    {"0 c S 0 - ts=5/0; 1000 c S 0 - ts=1005/0; 1020 s S. 0 1 ts=7/1005; 1020 c . - 1 ts=1025/7",
     "rtt_min_s = 0.02; cause = loss"},
    {"0 c S 0 - ts=5/0; 1000 c S 0 - ts=1005/0; 1020 s S. 0 1 ts=7/5; 1020 c . - 1 ts=1025/7",
     "rtt_min_s = null; cause = loss"},
    /* A connection in TIME-WAIT answers the first. */
    {"0 c S 100000 -; 0.26 s . 9 1500100000; 0.28 c R 1500100000 -; 1000.2 c S 100000 -; 1000.43 s "
     "S. 7000 100001; 1000.45 c . - 7001",
     "/connections.# = 1; connect_s = 1.00045; goodput_bps = null; rtt_min_s = 0.00025; "
     "shares.loss = none; advice has TIME-WAIT; explanation has The connect took 1 s; explanation "
     "has no data; evidence.strays = 2"},
    {"0 c S 100000 -; 0.26 s . 9 1500100000", "advice has TIME-WAIT"},
    {"0 c S 0 - x3/1000; 4000 s S. 0 1; 4000 c P. 1:2 1",
     "spans = unknown 2000, round-trips 2000; shares.unknown = 0.5"},
    {OPEN "1020 s S. 0 1", "spans = round-trips 20, think-time 1000"},
    {"0 c S 0 -; 0 s S. 0 1; 1000 s S. 0 1; 1600 c . - 1",
     "spans = unknown 1000, round-trips 600; spurious_retransmits = null"},
    {"0 c S 0 -; 0 s S. 0 1 ts=1/0; 1000 s S. 0 1 ts=2/0; 1020 c . - 1 ts=1/1",
     "rtt_min_s = null; cause = loss"},
    {"0 c S 0 - ts=5/0; 1000 c S 0 - ts=1005/0; 1020 s S. 0 1 ts=7/9; 1020 c . - 1",
     "rtt_min_s = null"},
    {"0 c S 0 - ts=5/0 id=1; 1000 c S 0 - ts=5/0 id=2; 1020 s S. 0 1 ts=7/5; 1020 c . - 1",
     "rtt_min_s = null"},
    {"0 c S 0 - ts=5/0; 1000 c S 0 - ts=6/0; 1020 s S. 0 1 ts=7/5; 1020 c . - 1; 2020 s S. 0 1",
     "rtt_min_s = null"},
    {"0 c S 0 - ts=5/0; 1000 c S 0 - ts=6/0; 3000 s S. 0 1 ts=7/5; 3000 c P. 1:11 1; 7000 s . - 11",
     "rtt_min_s = 4"},
    /* Only the handshake's share of the loss is taken back, and only the data's. */
    {"0 c S 0 -; 1000 c S 0 -; 3000 s S. 0 1; 3000 c P. 1:11 1; 6000 s . - 11; 6000 c P. 11:21 1; "
     "16000 c P. 11:21 1; 19000 s . - 21",
     "spans = round-trips 6000, loss 13000; explanation lacks up to 0"},
    {"0 c S 0 -; 1000 c S 0 -; 1020 s S. 0 1; 1020 c P. 1:11 1; 1040 s . - 11; 1040 c P. 11:21 1; "
     "3040 c P. 11:21 1; 3041 s . - 21",
     "spans = loss 1000, round-trips 40, congestion-window 2000, round-trips 1; shares.loss ~ "
     "0.329; diagnosis.evidence.needless_retransmits = none"},
    {"0 c S 100000 -; 1 s . 9 1500100000; 2 s S. 0 100001; 2 c P. 100001:100011 1; 3 s . - 100011; "
     "4 s . 9 1500100000",
     "advice lacks TIME-WAIT"},
    {OPEN, "explanation lacks sent again; advice lacks TIME-WAIT"})

#define ASKED "0.2 s . - 1001 sack=2001:3001; 0.3 c . 3001:4001 1; 0.4 s . - 1001 sack=2001:4001;"
#define FILLED "1 c . 1001:2001 1; 1.1 s . - 4001"
#define GAP "0 c . 1:1001 1; 0.1 c . 2001:3001 1;"
#define RETRANSMITTED "retransmits = 1; notes lacks out of order"
#define REORDERED "retransmits = 0; evidence.reordered = 1"
#define STAMPED "0 c S 0 - ts=1000/0; 0 s S. 0 1 ts=1/1000; 20 c . - 1 ts=1020/1;"

EXAMPLES(
    test_a_filled_hole_is_reordering_or_a_retransmission, expect_script,
    {GAP ASKED FILLED, RETRANSMITTED}, {ASKED FILLED, RETRANSMITTED},
    {"0.2 s . - 1001 sack=2001:3001; 0.4 s . - 1001 sack=2001:4001;" FILLED, RETRANSMITTED},
    {"0 s . - 1001; 0.1 c . 4001:5001 1; 0.2 s . - 1001 sack=2001:3001;" FILLED, RETRANSMITTED},
    {GAP "0.2 s . - 1001 sack=2001:3001; 1 c . 1001:2001 1", REORDERED},
    {GAP "0.2 s . - 1001 x3/0.1; 1 c . 1001:2001 1", RETRANSMITTED},
    {GAP "0.2 s . - 1001 x2/0.1; 1 c . 1001:2001 1", REORDERED},
    /* By time: 3 ms, or three quarters of the round trip, or of the way to the sender if asked. */
    {GAP "3.099 c . 1001:2001 1", REORDERED}, {GAP "3.1 c . 1001:2001 1", RETRANSMITTED},
    {OPEN_AT_SERVER "20 c . 1001:2001 1; 34.999 c . 1:1001 1", REORDERED "; notes lacks lacks"},
    {OPEN_AT_SERVER "20 c . 1001:2001 1; 35 c . 1:1001 1", RETRANSMITTED},
    {"0 c S 0 -; 16 s S. 0 1; 20 c . 1001:2001 1; 21 s . - 1 x3/0.1; 22.9 c . 1:1001 1", REORDERED},
    {"0 c S 0 -; 16 s S. 0 1; 20 c . 1001:2001 1; 21 s . - 1 x3/0.1; 23 c . 1:1001 1",
     RETRANSMITTED},
    {OPEN_AT_SERVER "20 c . 1001:2001 1; 21 s . - 2001; 90 c . 1:1001 1", REORDERED},
    /* By timestamp. */
    {STAMPED "20.1 c . 1001:2001 1 ts=1021/1; 90 c . 1:1001 1 ts=1020/1", REORDERED},
    {STAMPED "20.1 c . 1001:2001 1 ts=1020/1; 40 c . 1:1001 1 ts=1020/1", REORDERED},
    {"0 c S 0 - ts=9/0; 0 s S. 0 1; 20 c . 1001:2001 1 ts=11/1; 40 c . 1:1001 1 ts=11/1",
     RETRANSMITTED},
    {STAMPED "20.1 c . 1001:2001 1 ts=1020/1; 40 c . 1:1001 1 ts=1021/1", RETRANSMITTED},
    {"0 c . 5001:6001 1 ts=100/1; 1 s . - 1001; 50 c . 1001:2001 1 ts=99/1", REORDERED},
    {"0 c . 5001:6001 1 ts=100/1; 1 s . - 1001; 50 c . 1001:2001 1 ts=100/1", RETRANSMITTED},
    {"0 c . 5001:6001 1 ts=100/1; 1 s . - 2001; 50 c . 1001:2001 1 ts=99/1", RETRANSMITTED},
    {STAMPED "20.1 c F. 1001 1 ts=1020/1; 70 c P. 1:1001 1 ts=1070/1; 70.1 s . - 1002 ts=71/1070",
     "explanation has Loss of 50% ; spans has round-trips 20.1, loss 50"},
    {OPEN_AT_SERVER "20 c . 1001:2001 1; 21 s . - 1001; 90 c . 1:1001 1", REORDERED},
    {OPEN "20 s . 1001:2001 1; 21 s . 1:1001 1; 22 c . 1:9001 2001",
     "sender.port = 40000; evidence.reordered = 1"},
    {"0 c . 1:1001 1; 0.1 c . 3001:4001 1; 0.2 s . - 1001 x3/0.1; 1 c . 2001:3001 1", REORDERED},
    {"0 c . 1:1001 1; 0.1 c . 3001:4001 1; 0.2 s . - 1001 sack=3001:4001 x2/0.1; 1 c . 2001:3001 1",
     RETRANSMITTED},
    {"0 c . 1:1001 1; 0.1 c . 4001:5001 1; 0.2 s . - 1001 sack=2001:3001 x2/0.1; 1 c . 3001:4001 1",
     REORDERED},
    {GAP "0.2 c . 1:1001 1 id=1; 0.3 s . - 1001 sack=2001:3001; 1 c . 1001:2001 1",
     "retransmits = 2"},
    {GAP "0.2 c . 1:1001 1 id=1; 1 c . 1001:2001 1", "retransmits = 1; evidence.reordered = 1"},
    {GAP "0.2 s . - 1001; 0.3 s . 1:11 1001 x2/0.1; 1 c . 1001:2001 1", REORDERED},
    {GAP "0.2 s . - 1001; 0.3 s . - 1001 win=9; 0.4 s . - 1001 win=8; 1 c . 1001:2001 1",
     REORDERED},
    {GAP "0.2 s . - 1 x2/0.1; 1 c . 1001:2001 1", REORDERED},
    {"0 c . 1:11 1 ts=9/0; 0.1 c . 2001:3001 1 ts=9/0; 50 c . 1001:2001 1 ts=4294967295/0",
     REORDERED},
    {"0 c . 1:11 1 ts=9/0; 0.1 c . 2001:3001 1 ts=9/0; 50 c . 1001:2001 1", RETRANSMITTED},
    {"0 c . 5001:6001 1 ts=100/1; 1 s . - 1001; 50 c . 1001:2001 1", RETRANSMITTED},
    {"0 c . 5001:6001 1 ts=100/1; 500 c . 5001:6001 1 ts=99/1", RETRANSMITTED},
    {"0 c . - 1 ts=100/1; 1 s . - 1001; 2 s . - 1; 50 c . 1:1001 1 ts=99/1", "retransmits = 1"},
    {"0 c S 0 - ts=0/0; 0 s S. 0 1; 1000 c . 1001:2001 1 ts=100/1; 2000 c . 1:1001 1 ts=100/1",
     REORDERED},
    /* Without timestamps, a sender that was idle cannot be told from one that heard. */
    {"0 s . - 1 sack=1001:2001; 1 c . 1:1001 1; 2 c . 2001:3001 1",
     "retransmits = 1; notes lacks lacks"},
    {OPEN "20 s . - 1 sack=1001:2001; 21 c . 1:1001 1", "retransmits = 0"},
    {"0 c . 1:11 1; 1 s . - 11 sack=1001:2001; 2 c . 11:1001 1",
     "retransmits = 0; notes lacks out of order"})

#define TIMED_OUT OPEN SENT "42 c P. 1001:2001 1; 342 c P. 1001:2001 1;"
#define TIMED_OUT_STAMPED OPEN SENT "42 c P. 1001:2001 1 ts=42/41; 342 c P. 1001:2001 1 ts=342/41;"
#define SPURIOUS                                                      \
    "retransmits = 1; spurious_retransmits = 1; shares.loss = none; " \
    "evidence.spurious_retransmits = 1; explanation has TCP made 1 retransmissions"

EXAMPLES(
    test_a_spurious_retransmission_is_no_loss, expect_script,
    {TIMED_OUT "360 s . - 2001; 362 s . - 2001 sack=1001:2001",
     SPURIOUS "; spans has congestion-window 300, round-trips"},
    {TIMED_OUT "351.999 s . - 2001", SPURIOUS},
    {TIMED_OUT_STAMPED "362 s . - 2001 ts=350/42", SPURIOUS},
    {TIMED_OUT "352 s . - 2001", "spurious_retransmits = null; explanation has Loss of up to 33% "},
    {TIMED_OUT_STAMPED "362 s . - 2001 ts=350/342; 363 s . - 2001 ts=351/342 sack=1:1001",
     "spurious_retransmits = 0; explanation has Loss of 33% "},
    {TIMED_OUT_STAMPED "362 s . - 2001 ts=350/342", "spurious_retransmits = 0"},
    {TIMED_OUT_STAMPED "362 s . - 2001", "spurious_retransmits = null"},
    {TIMED_OUT "362 s . - 2001; 363 s . - 2001 sack=1:1001", "spurious_retransmits = 0"},
    /* The ACK was lost, before the capture point or after it. */
    {TIMED_OUT "362 s . - 2001 sack=1001:2001",
     "cause = loss; diagnosis.evidence.loss_rate = none"},
    {OPEN SENT MORE "342 c P. 1001:2001 1; 362 s . - 2001",
     "spurious_retransmits = 1; cause = loss"},
    {OPEN SENT "42 c P. 1001:2001 1; 200 s . - 2001; 240 c P. 1001:2001 1; 260 s . - 2001",
     "spurious_retransmits = 1; shares.loss = none"},
    /* An outage. */
    {TIMED_OUT "942 c P. 1001:2001 1; 2042 c P. 1001:2001 1",
     "explanation has nothing more was delivered for 2 s; diagnosis.evidence.loss_rate = "
     "none; goodput_bps ~ 3917.7; cause = loss"},
    {OPEN SENT "42 c P. 1001:2001 1; 62 s . - 2001; 102 c P. 1001:2001 1 id=1; 400 s . - 2001; 400 "
               "c P. 2001:2002 1",
     "spurious_retransmits = 1"},
    {OPEN "20 c P. 1:11 1; 40 s . - 11; 40 c P. 11:21 1; 230 c P. 11:21 1; 240 s . - 21 sack=11:21",
     "shares.loss = none"},
    {OPEN
     "20 c P. 1:11 1; 40 s . - 11; 40 c P. 11:21 1; 230 c P. 11:21 1; 240.001 s . - 21 sack=11:21",
     "shares.loss > 0"},
    {TIMED_OUT "362 s . - 1001 sack=1001:2001,1001:2001; 363 s . - 2001",
     "spurious_retransmits = 1; shares.loss = none"},
    {TIMED_OUT "362 s . - 2001 sack=1:1001; 363 s . - 2001 sack=1001:2001",
     "spurious_retransmits = 1; shares.loss = none"},
    {OPEN SENT
     "42 c . 1001:4001 1; 342 c . 1001:4001 1; 360 s . - 4001; 362 s . - 4001 sack=3001:4001",
     "retransmits = 3; spurious_retransmits = 1; cause = loss; diagnosis.evidence.loss_rate ~ "
     "0.2857"},
    {TIMED_OUT_STAMPED "343 s . - 2001 ts=350/342", "spurious_retransmits = 0"},
    {"0 c S 0 -; 3 s S. 0 1; 3 c P. 1:11 1; 303 c P. 1:11 1; 303 s . - 11",
     "spurious_retransmits = null"},
    {TIMED_OUT "362 s . - 2001 ts=1/0", "spurious_retransmits = null"},
    {"0 c P. 1:11 1 ts=1/0; 300 c P. 1:11 1 ts=2/0",
     "spurious_retransmits = null; diagnosis.evidence.loss_rate = 0.5"},
    {"0 c P. 1:11 1; 20 s . - 11", "spurious_retransmits = 0"},
    {"0 c . 1001:2001 1; 1 c . 1:1001 1", "retransmits = 1; spurious_retransmits = null"},
    {"0 c . 1001:2001 1; 1 s . - 1001; 2 c . 1:1001 1",
     "retransmits = 1; spurious_retransmits = null"},
    /* One is spurious, and one is still unanswered. */
    {TIMED_OUT "343 s . - 2001; 343 c P. 2001:3001 1; 643 c P. 2001:3001 1", "shares.loss > 0"},
    {TIMED_OUT "343 s . - 2001; 343 c . 1:2001 1; 343 c P. 2001:3001 1; 400 c P. 2001:3001 1",
     "shares.loss = none"},
    {TIMED_OUT "343 s . - 2001; 343 c . 1:2001 1; 343 c P. 2001:3001 1; 2000 c P. 2001:3001 1",
     "cause = loss"},
    /* The server's count as the client's do. */
    {OPEN_AT_SERVER "20 s P. 1:11 1; 40 c . - 11; 40 s P. 11:21 1; 340 s P. 11:21 1; 341 c . - 21",
     SPURIOUS},
    {OPEN_AT_SERVER
     "20 s P. 1:11 1; 40 c . - 11; 40 s P. 11:21 1; 340 s P. 11:21 1; 360 c . - 21 sack=11:21",
     "cause = loss"},
    {OPEN_AT_SERVER "20 s P. 1:11 1; 320 s P. 1:11 1; 340 c P. 1:101 11",
     "spurious_retransmits = null"},
    {OPEN_AT_SERVER "20 s P. 1:11 1; 320 s P. 1:11 1; 321 c P. 1:101 11; 321 s . - 101", SPURIOUS},
    {OPEN_AT_SERVER "20 s P. 1:11 1 x2/0; 320 s P. 1:11 1 x2/0; 321 c . - 21; 321 s P. 21:31 1; "
                    "330 s P. 21:31 1 id=1",
     "shares.loss = none"},
    {"0 c P. 1:11 1; 20 s . - 11; 20 c P. 11:21 1; 320 c P. 11:21 1; 321 s . - 21",
     "spans has congestion-window"},
    {OPEN SENT "42 c P. 1001:2001 1; 342 c P. 1001:2001 1; 343 s . - 2001", "advice lacks healthy"},
    {TIMED_OUT_STAMPED
     "362 s . - 2001 ts=3/342; 362 c P. 2001:3001 1 ts=362/3; 400 c P. 2001:3001 1 ts=400/3",
     "diagnosis.evidence.loss_rate = 0.2"},
    {OPEN SENT
     "42 c P. 1001:2001 1; 342 c P. 1001:2001 1; 360 s . - 2001; 900 s . - 2001 sack=1001:2001",
     "shares.loss = none"},
    {OPEN "20 c P. 1:11 1; 40 s . - 11; 40 c P. 11:21 1; 60 s . - 21; 100 c P. 11:21 1 id=1; 400 s "
          ". - 21",
     "shares.loss = none"},
    {"0 c . 1:1001 1 x2/0; 1 c . 1:2001 1; 900 c . 1:2001 1", "spurious_retransmits = null"})

EXAMPLES(test_probes_and_offload_in_the_count_of_retransmissions, expect_script,
         {OPEN SENT "5000 c . 1000:1001 1", "retransmits = 0"},
         {OPEN SENT "5000 c . 999:1001 1", "retransmits = 1"},
         {OPEN SENT "5000 c . 999:1000 1", "retransmits = 1"},
         {OPEN "21 c P. 1:1001 1; 500 c . 1000:1001 1", "retransmits = 1"},
         {OPEN SENT "42 s . - 1001 win=0; 300 c . 1001:1002 1; 800 c . 1001:1002 1",
          "retransmits = 0"},
         {OPEN "21 c . 1:10001 1; 500 c . 1:1000 1", "retransmits = 1"},
         {OPEN "21 c . 1:10001 1; 500 c . 1:2000 1", "retransmits = 1"},
         {OPEN "21 c . 1:10001 1; 500 c . 1:2001 1", "retransmits = 2"},
         {OPEN "21 c . 1:10001 1; 500 c . 1:2501 1", "retransmits = 3"},
         {OPEN "21 c . 1:2001 1; 500 c . 1:9001 1; 520 s . - 9001",
          "retransmits = 2; notes lacks lacks"},
         {OPEN SENT "42 s . - 1001 win=0; 300 c . 501:502 1", "retransmits = 1"},
         {"0 c S 0 -; 20 s S. 0 1 win=10; 20 c . 1:11 1; 21 c . 11:12 1; 500 c . 11:12 1",
          "retransmits = 1"})

#define TWO "21 c . 1:1001 1; 21 c P. 1001:2001 1;"
#define COPY "retransmits = 0; evidence.duplicates = 1"

EXAMPLES(
    test_a_packet_that_is_captured_twice_is_no_retransmission, expect_script,
    {OPEN "21 c . 1:1001 1 id=7; 170.999 c . 1:1001 1 id=7", COPY},
    {OPEN "21 c . 1:1001 1 id=7; 171 c . 1:1001 1 id=7", "retransmits = 1"},
    {OPEN "21 c . 1:1001 1 id=7; 21.1 c . 1:1001 1 id=8", "retransmits = 1"},
    {OPEN "21 c . 1:1001 1 ts=1/0; 21.1 c . 1:1001 1 ts=2/0", "retransmits = 1"},
    {OPEN "21 c . 1:1001 1; 21.1 c . 1:501 1", "retransmits = 1"},
    {OPEN "21 c . 1:1001 1; 900 c . 1:1001 1 ttl=63", COPY}, {"0 c S 0 -; 100 c S 0 -", COPY},
    {"0 c S 0 -; 1000 c S 0 - ttl=63", "retransmits = 1"},
    {OPEN "21 c . 1:1001 1 id=7 x16/0.001; 22 c . 1:1001 1 id=7", COPY},
    {OPEN "21 c . 1:1001 1 id=7 x17/0.001; 22 c . 1:1001 1 id=7", "retransmits = 1"},
    /* Without an IP identifier. */
    {OPEN "21 c . 1:1001 1; 21.499 c . 1:1001 1", COPY},
    {OPEN "21 c . 1:1001 1; 21.5 c . 1:1001 1", "retransmits = 1"},
    {OPEN TWO "21.1 c . 1:1001 1; 25 c P. 1001:2001 1", "retransmits = 0; evidence.duplicates = 2"},
    {OPEN SENT "42 c . 1001:2001 1 x2/0; 100 c . 1001:2001 1", COPY},
    {OPEN SENT "42 c . 1001:2001 1 x2/0; 62 s . - 1001; 100 c . 1001:2001 1", "retransmits = 1"},
    {OPEN SENT "41 s . - 1001; 42 c . 1001:2001 1 x2/0; 100 c . 1001:2001 1", COPY},
    {OPEN SENT "42 c . 1001:2001 1; 61.999 c . 1001:2001 1", COPY},
    {OPEN SENT "42 c . 1001:2001 1; 62 c . 1001:2001 1", "retransmits = 1"},
    {OPEN SENT "42 c . 1001:2001 1; 42.1 c . 1001:2001 1; 100 c . 1001:2001 1", "retransmits = 0"},
    {OPEN SENT "42 c . 1001:2001 1 x2/0; 43 s . - 1001; 62 s . - 2001; 100 c . 1001:2001 1", COPY},
    {"0 c . 1:1001 1; 1 c . 1001:2001 1; 1 s . - 1; 9 s . 1:11 1001; 12 c . 2001:3001 1; 13 c . "
     "2001:3001 1",
     "retransmits = 1"},
    {OPEN "21 c . 1:1001 1; 21.1 c . 1001:2001 1 ttl=63", "notes.# = 0"},
    {OPEN SENT "41 s . - 1001 ttl=63; 41 s . - 1001", "notes.# = 0"},
    {OPEN SENT "42 c . 501 1; 42 c . 501 1", "notes.# = 0"})

START_TEST(test_out_of_window_packets_change_no_value)
{
    static const char *const intruders[] = {"s . - 900000000",        "s . - 4000000000",
                                            "s R 900000000 -",        "c . 700000000:700000100 1",
                                            "s F. 900000000 5000000", "s R 1 -",
                                            "c . 1000:1001 1"};
    AUTO(arena) *arena = arena_new();
    const struct analysis *plain =
        analyze_packets(arena, packets_parse(arena, OPEN SENT MORE), NULL);
    for (size_t i = 0; i < COUNT_OF(intruders); i++) {
        const char *script =
            arena_printf(arena, OPEN SENT "41.5 %1$s; 41.6 %1$s;" MORE, intruders[i]);
        expect_same(plain, analyze_packets(arena, packets_parse(arena, script), NULL),
                    "/source.connections goodput_bps rtt_median_s retransmits sender diagnosis",
                    script);
    }
}
END_TEST

#define BELONGS "notes lacks out-of-window; /connections.# = 1"
#define OUTSIDE "evidence.strays = 1"

EXAMPLES(
    test_what_is_out_of_the_window, expect_script,
    /* 256 KiB, or two windows, or 16 MiB where the scale is unknown. */
    {OPEN SENT "42 c . 263145 1", BELONGS}, {OPEN SENT "42 c . 263146 1", OUTSIDE},
    {OPEN SENT "42 s . - 4294706153", BELONGS}, {OPEN SENT "42 s . - 4294706152", OUTSIDE},
    {"0 c S 0 -; 20 s S. 0 1 wscale=4;" SENT "42 c . 1921001 1", BELONGS},
    {"0 c S 0 -; 20 s S. 0 1 wscale=4;" SENT "42 c . 1921002 1", OUTSIDE},
    {SENT "42 c . 16778217 1", BELONGS}, {SENT "42 c . 16778218 1", OUTSIDE},
    {OPEN SENT "42 s R 900000 -", OUTSIDE "; notes lacks reset"},
    {OPEN SENT "42 c . 1001 -", BELONGS},
    /* Only an ACK of the SYN answers it. */
    {"0 c S 100 -; 1 s R. 0 100", OUTSIDE}, {"0 c S 100 -; 1 s R. 0 102", "notes has refused"},
    {"0 c S 100 -; 1 s R. 0 103", OUTSIDE}, {"0 c S 100 -; 1 s . 0 103", OUTSIDE},
    {"0 c S 100 -; 1 s . 0 103; 2 c R 103 -", "evidence.strays = 2"},
    {"0 c S 100 -; 1 s . 0 103; 2 c R 101 -", OUTSIDE "; notes has reset"},
    {"0 c S 900000000 -; 1 s R 0 -", "notes has refused"},
    /* tcpdump prints a bare reset's absolute number among relative ones. */
    {"0 c P. 1:11 1 text; 1 c R 900000000 - text", "notes has reset"},
    {"0 c P. 1:11 1; 1 c R 900000000 -", OUTSIDE},
    {"0 c P. 1:11 1 text; 1 c R. 900000000 1 text", OUTSIDE},
    {"0 c S 0 - text; 1 c R 900000000 - text", OUTSIDE},
    {"0 c P. 20000001:20000011 20000001 text; 1 c R 900000000 - text", OUTSIDE},
    /* The capture missed a stretch, if packets go on from there and a network is that fast. */
    {OPEN SENT "9900 c . 50000001:50001001 1; 9900.1 c P. 50001001:50002001 1; 9920 s . - "
               "50002001; 9980 c P. 50002001:50003001 1; 10000 s . - 50003001",
     BELONGS "; goodput_bps ~ 40002400"},
    {OPEN SENT "41.5 c . 50000001:50001001 1 x2/0.1", "evidence.strays = 2"},
    {OPEN SENT "43 c . 50000001:50001001 1 x2/0.1", BELONGS},
    {OPEN SENT "41.001 c . 5000001:5001001 1 x2/0.001", BELONGS},
    {OPEN SENT "900 s . 5000001:5001001 1001 x2/1", BELONGS},
    {OPEN SENT "900 c . 50000001:50001001 1; 901 c . 70000001:70001001 1", "evidence.strays = 2"},
    {OPEN SENT "900 c . 5000001:5001001 1; 901 s . 5000001:5001001 1001", "evidence.strays = 2"},
    {OPEN SENT "900 c . 5000001:5001001 1; 901 s . - 1001; 902 c . 5001001:5002001 1",
     "evidence.strays = 2"},
    {OPEN SENT "42 c F. 1001 1; 900 c . 5000001:5001001 1 x2/1", "evidence.strays = 2"},
    {OPEN SENT "900 c . 5000001:5001001 4000001 x2/1", "evidence.strays = 2"},
    {OPEN SENT "42 s . 1:140001 1001; 900 c . 5000001:5001001 4000001 x2/1", BELONGS},
    {OPEN SENT "42 s . 1:140001 1001; 900 c . 5000001:5001001 4000000001 x2/1",
     "evidence.strays = 2"},
    /* Else another connection has the ports, unless it is the same packet over and over. */
    {OPEN SENT
     "5000 c P. 700000000:700001000 900000000 x6/100; 5020 s . 900000000 700001000 x6/100 +1000",
     "/connections.# = 2; goodput_bps > 8e4; goodput_bps < 2e5; /connections.1.goodput_bps > 8e4; "
     "/connections.1.goodput_bps < 2e5; /connections.1.evidence.strays = 4"},
    {OPEN SENT "900 c . 700000000 900000000 x6/100", "/connections.# = 1; evidence.strays = 6"},
    {OPEN "20 c . 1:200001 1; 40 s . - 200001; 41 c . 4294000000 1", OUTSIDE},
    {OPEN "20 c . 1:200001 1; 40 s . - 200001; 41 c . 4294850000 1", OUTSIDE},
    {OPEN "20 c . 1:200001 1; 40 s . - 200001; 41 s . - 4294850000", OUTSIDE},
    {"0 c S 0 - wscale=none; 1 c . 1000000 1", BELONGS},
    {OPEN SENT "42 s R - - text; 43 s R. 900000 1001", OUTSIDE "; notes has reset"},
    {"0 c S 900000 -; 1 c R 0 -", BELONGS}, {"0 c S 0 -; 1 s S. 0 900000000", OUTSIDE},
    {"0 c S 0 -; 1 s S 0 -; 2 s . - 103", BELONGS},
    {OPEN SENT "42 s S. 0 900000000", "notes lacks out-of-window"},
    {"0 c S 100 -; 1 s . 0 103; 2 s . 5 104; 3 c R 104 -", OUTSIDE "; notes has reset"},
    {"0 c S 100 -; 1 s . 0 103; 2 s S. 0 101; 3 c R 103 -", OUTSIDE "; notes has reset"},
    {OPEN SENT "900 s . 5000001:5001001 4000000001 x2/1", "evidence.strays = 2"},
    {OPEN "20 c . 1:140001 1; 40 s . - 140001; 900 s . 5000001:5001001 4000000001 x2/1",
     "evidence.strays = 2"},
    {OPEN SENT "900 c . 5000001:5001001 1; 901 c . 5001001:5002001 4000001", "evidence.strays = 2"},
    {OPEN SENT "900 c . 700000000 900000000; 901 s . - 1001; 902 c . 700000000 900000000; 903 c . "
               "700000001 900000000; 904 c . 700000002 900000000; 905 c . 700000003 900000000",
     "/connections.# = 2"})

#define ONE "/connections.# = 1"
#define ANOTHER "/connections.# = 2"

EXAMPLES(test_a_syn_on_used_ports, expect_script,
         {OPEN SENT "10000 c S 500 -; 10020 s S. 0 501; 10021 c P. 501:2501 1", ANOTHER
          "; index = 1; start_s = 10; payload_bytes = 2000; retransmits = 0; /connections.1.index "
          "= 0; /connections.1.start_s = 0; /connections.1.payload_bytes = 1000"},
         {OPEN SENT "900 c S 0 -", ONE}, {OPEN SENT "42 c R 1001 -; 900 c S 0 -", ANOTHER},
         {OPEN SENT "42 c F. 1001 1; 900 c S 0 -", ONE},
         {OPEN SENT "42 c F. 1001 1; 62 s F. 1 1002; 900 c S 0 -", ANOTHER},
         {"0 c FP. 1:11 1; 900 c S 0 -", ANOTHER}, {"0 c S 0 -; 1 s R. 0 1; 900 c S 0 -", ONE},
         {"0 c S 0 -; 900 c S 5 -", ANOTHER}, {OPEN SENT "900 c SR 5 -", ONE},
         {OPEN SENT "900 s S. 0 1", ONE}, {OPEN SENT "900 s S. 5 1", ANOTHER},
         {OPEN "900 s S. 5 1", ONE}, {"0 c S 0 -; 1 s S 7 -", ONE},
         {"0 c S 0:10 -; 1 s S 7 -", ANOTHER}, {"0 c S 0:10 -; 1 s S. 7 11", ONE},
         {"0 s R 0 -; 1 c S 7 -", ANOTHER})

EXAMPLES(test_a_clock_that_runs_backwards, expect_script,
         {OPEN "19 c . - 1; 30 c . - 1", "duration_s = 0.03; notes.# = 0"},
         {OPEN "18.999 c . - 1; 30 c . - 1", "duration_s = 0.03; notes has backwards"},
         {OPEN "-980 c . - 1; -970 c . - 1", "duration_s = 0.02"},
         {OPEN "-981 c . - 1; -971 c . - 1", "duration_s = 0.03"})

static struct packets edited(struct arena *arena, struct packets trace, char how)
{
    struct packets out = {0};
    LIST_EACH (segment, &trace) {
        const size_t at = segment - trace.items;
        struct segment *last = out.count ? &out.items[out.count - 1] : NULL;
        const bool follows = last && last->payload_bytes && segment->payload_bytes;
        if (how == 'o' && follows && segment->time_ns - last->time_ns < 300 * NS_PER_US) {
            last->payload_bytes += segment->payload_bytes;
            last->time_ns = segment->time_ns;
        } else if (how == 's' && follows && at % 50 == 20) {
            struct segment overtaken = *last;
            *last = *segment;
            last->time_ns = overtaken.time_ns;
            overtaken.time_ns = segment->time_ns;
            *LIST_ADD(arena, &out) = overtaken;
        } else if (how != 'l' || at % 97 != 50) {
            *LIST_ADD(arena, &out) = *segment;
        }
    }
    for (size_t i = 0; (how == 'm' || how == 'r') && i < trace.count; i++) {
        struct segment *copy = LIST_ADD(arena, &out);
        *copy = trace.items[i];
        copy->time_ns += 50 * NS_PER_US;
        copy->capture_point -= how == 'r';
    }
    packets_sort(&out);
    return out;
}

START_TEST(test_big_tcp_segments)
{
    AUTO(arena) *arena = arena_new();
    const struct packets plain =
        packets_simulate(arena, "request=3000000 rate=10e9 rtt=0.1 queue=10000 at=0.5");
    const struct packets big = edited(arena, plain, 'o');
    uint32_t largest = 0;
    LIST_EACH (segment, &big)
        largest = MAX(largest, segment->payload_bytes);
    ck_assert_uint_gt(largest, UINT16_MAX);
    AUTO_FREE char *pcap = NULL;
    size_t length;
    FILE *out = open_memstream(&pcap, &length);
    packets_write_pcap(&big, out);
    fclose(out);
    expect_same(analyze_packets(arena, plain, NULL),
                analyze_bytes(arena, pcap, length, &(struct error){0}),
                "payload_bytes retransmits cause", "BIG TCP");
}
END_TEST

START_TEST(test_faults_of_the_capture_are_not_faults_of_tcp)
{
    static const struct example faults[] = {{"mirrored", "notes has captured twice"},
                                            {"routed", "notes has captured twice"},
                                            {"offloaded", "notes.# = 0"},
                                            {"swapped", "notes has out of order"},
                                            {"lost", "notes has the capture lacks"}};
    AUTO(arena) *arena = arena_new();
    const struct tracker_options options = {.max_connections = 16};
    const struct packets trace =
        packets_simulate(arena, "rcvbuf=65536 rtt=0.1 rate=100e6 queue=1000 seconds=3");
    const struct analysis_connection *plain =
        analyze_packets(arena, trace, &options)->connections.items;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        expect(analyze_packets(arena, edited(arena, trace, *faults[i].input), &options),
               arena_printf(arena, "retransmits = 0; cause = receive-window; goodput_bps ~ %f; %s",
                            plain->goodput_bps, faults[i].expected),
               faults[i].input);
    const struct packets lossy = packets_simulate(arena, "request=300000 loss=0.03 seconds=30");
    const struct analysis *twice = analyze_packets(arena, edited(arena, lossy, 'r'), NULL);
    expect_same(analyze_packets(arena, lossy, NULL), twice, "retransmits diagnosis", "routed");
    ck_assert_double_eq(twice->connections.items[0].packets, 2 * lossy.count);
}
END_TEST

/* Both ends of a path of 50 ms, with neither IP identifiers nor timestamps. */
#define MERGED "0 c S 0 -; 25 c S 0 -; 25 s S. 0 1; 50 s S. 0 1; 50 c . - 1; 75 c . - 1;"
#define FIRST_FLIGHT "51 c . 1:1001 1; 76 c . 1:1001 1; 77 s . - 1001; 102 s . - 1001;"
/* The first of four is lost, and sent again. */
#define REPAIR                                                                                  \
    "103 c . 1001:2001 1 x4/1; 129 c . 2001:3001 1 x3/1; 132 s . - 1001 x3/1;"                  \
    "157 s . - 1001 x3/1; 160 c . 1001:2001 1; 185 c . 1001:2001 1; 186 s . - 5001; 211 s . - " \
    "5001"

EXAMPLES(test_a_merge_of_both_ends, expect_script,
         {MERGED FIRST_FLIGHT
          "101 c . 1001:2001 1 x4/0.1; 126 c . 1001:2001 1 x4/0.1; 127 s . - 5001",
          "retransmits = 0; evidence.duplicates = 7; notes lacks uncertain"},
         {MERGED FIRST_FLIGHT
          "101 c . 1001:2001 1 x40/0.1; 126 c . 1001:2001 1 x40/0.1; 131 s . - 41001",
          "retransmits = 0; evidence.duplicates = 43; notes lacks uncertain"},
         {MERGED FIRST_FLIGHT REPAIR, "retransmits = 1; notes lacks uncertain"},
         {"50 c . 1:1001 1 x2/1; 60 s . - 1; 75 c . 1:1001 1 x2/1; 77 s . - 2001; 103 c . "
          "2001:3001 1 x4/1;"
          "129 c . 3001:4001 1 x3/1; 132 s . - 2001 x3/1; 160 c . 2001:3001 1",
          "notes has uncertain"})

EXAMPLES(
    test_the_series_has_the_samples_of_the_median, expect_script,
    {"0 c S 0 -; 0 s S. 0 1; 180 c . - 1; 200 s . 1:1001 1; 310 c . - 1001; 320 s . 1001:2001 1",
     "rtt_median_s ~ 0.18; series.rtt_s.0 ~ 0.18; series.rtt_s.2 ~ 0.11; series.rtt_s.-1 = null"})

UNIT_SUITE("capture-values")
{
    tcase_add_test(tests, test_a_plain_transfer);
    tcase_add_test(tests, test_zero_windows_are_counted);
    tcase_add_test(tests, test_the_window_and_its_scale);
    tcase_add_test(tests, test_a_moment_gives_no_rate_and_shows_no_health);
    tcase_add_test(tests, test_one_packet_is_no_faster_than_its_ack_shows);
    tcase_add_test(tests, test_rtt_samples);
    tcase_add_test(tests, test_a_syn_that_is_sent_again);
    tcase_add_test(tests, test_a_filled_hole_is_reordering_or_a_retransmission);
    tcase_add_test(tests, test_a_spurious_retransmission_is_no_loss);
    tcase_add_test(tests, test_probes_and_offload_in_the_count_of_retransmissions);
    tcase_add_test(tests, test_a_packet_that_is_captured_twice_is_no_retransmission);
    tcase_add_test(tests, test_out_of_window_packets_change_no_value);
    tcase_add_test(tests, test_what_is_out_of_the_window);
    tcase_add_test(tests, test_a_syn_on_used_ports);
    tcase_add_test(tests, test_a_clock_that_runs_backwards);
    tcase_add_test(tests, test_a_merge_of_both_ends);
    tcase_add_test(tests, test_the_series_has_the_samples_of_the_median);
    tcase_add_test(tests, test_big_tcp_segments);
    tcase_add_test(tests, test_faults_of_the_capture_are_not_faults_of_tcp);
}
