/* Silences and endings, each on either side of the line that parts it from another cause. */
#include "expect.h"

/* A message, and 5000 bytes in one train, each acknowledged at 40 ms. */
#define MESSAGE OPEN "20 c P. 1:101 1; 40 s . - 101;"
#define BULK OPEN "20 c . 1:4001 1; 20 c P. 4001:5001 1; 40 s . - 5001;"

EXAMPLES(
    test_whose_turn_it_is, expect_script,
    {OPEN "20.499 c P. 1:101 1", "spans = round-trips 20.499"},
    {OPEN "20.5 c P. 1:101 1", "spans = round-trips 20, think-time 0.5"},
    /* A server that speaks first must hear that the handshake is over. */
    {OPEN "140 s P. 1:101 1",
     "spans = round-trips 40, think-time 100; explanation has server paused for 100 ms"},
    {"0 c S 0 -; 20 s S. 0 1; 120 s P. 1:101 1", "spans = round-trips 120"},
    {"0 s . - 1; 100 c P. 1:101 1", "spans = unknown 100"},
    {"0 c S 0 -; 100 c P. 1:101 1", "spans = unknown 100"},
    {MESSAGE "240 s P. 1:101 101",
     "spans = round-trips 40, think-time 200; explanation has spent 200 ms before replying"},
    {OPEN "20 c P. 1:101 1; 240 s P. 1:101 101", "spans = round-trips 40, think-time 200"},
    {MESSAGE "40 s P. 1:101 101; 40 c . - 101; 240 c P. 101:201 101",
     "explanation has client paused for 200 ms; explanation lacks server"},
    {OPEN "1020 s P. 1:201 1; 1020 c . - 201; 2020 s P. 201:401 1; 2020 c . - 401",
     "explanation has server paused; explanation lacks repl"},
    /* A prompt ACK says when the request arrived; a delayed one does not. */
    {OPEN "20 c P. 1:101 1; 71.999 s . - 101; 240 s P. 1:101 101", "spans has round-trips 71.999,"},
    {OPEN "20 c P. 1:101 1; 72 s . - 101; 240 s P. 1:101 101", "spans has round-trips 40,"},
    /* Data that runs beside the active side's is no answer to it. */
    {OPEN "20 c P. 1:101 1; 240 s P. 1:401 1; 240 c . - 401; 241 s . - 101",
     "timeline.0.duration_s > 0.24"},
    {OPEN "20 c P. 1:101 1; 240 s P. 1:402 1; 240 c . - 402; 340 s P. 402:403 1",
     "spans = round-trips 260, think-time 80"},
    {OPEN "20 c . 1:1001 1; 40 s . - 1001; 140 s P. 1:1000 1001", "shares.think-time = none"},
    {OPEN "20 c . 1:1001 1; 40 s . - 1001; 140 s P. 1:1001 1001",
     "spans = round-trips 40, think-time 100"},
    {OPEN "20 c P. 1:1001 1; 40 s . - 1001; 140 s P. 1:11 1001",
     "spans = round-trips 40, think-time 100"},
    {OPEN "20 c . 1:101 1; 40 s . - 101; 140 s P. 1:11 101",
     "spans = round-trips 40, think-time 100"},
    {OPEN "20 c P. 1:101 1; 40 s . - 101 win=60000; 41 s . - 101 win=0; 140 s P. 1:11 101 win=0",
     "shares.think-time = none"},
    {MESSAGE "40 s P. 1:101 101; 41 c P. 101:201 101; 400 s P. 1:101 201", "shares.loss = none"},
    {MESSAGE "40 s P. 1:1001 101; 40 c P. 101:201 1001; 260 s P. 1001:1101 101; 260 c . - 1101; "
             "400 s P. 1101:1201 101",
     "shares.think-time = none"},
    /* A full window alone does not keep the turn, and nor does a reduced one. */
    {"0 c S 0 -; 20 s S. 0 1 win=100; 20 c P. 1:101 1; 240 s P. 1:1001 1 win=100; 240 c . - 1001; "
     "400 s P. 1001:1011 1 win=100",
     "shares.think-time > 0"},
    {MESSAGE "41 s . - 101 win=9000; 240 s P. 1:101 101 win=9000", "shares.think-time > 0"},
    {"0 c P. 1:101 1; 20 s . - 101; 240 s P. 1:101 101", "spans = round-trips 20, think-time 220"},
    {"0 c P. 1:1002 1; 20 s . - 1002; 240 s P. 1:101 1002", "shares.think-time > 0"},
    {"0 s . - 1 sack=1001:2001; 100 c . 1:1001 1", "spans = unknown 100"})

EXAMPLES(test_transactions, expect_script,
         {"0 c S 0 -; 15 s S. 0 1; 20 c P. 1:101 1; 35 s P. 1:101 101; 40 c . - 101",
          "diagnosis.evidence.transaction_s = 0.02"},
         {OPEN "20 c P. 1:101 1; 40 s P. 1:101 101; 40 c P. 101:201 101",
          "diagnosis.evidence.transaction_s = 0.02"},
         {MESSAGE, "diagnosis.evidence.transaction_s = none"},
         /* A response that is still coming has no time. */
         {OPEN "21 c P. 1:101 1; 41 s . 1:1001 101; 41.1 c . - 1001",
          "cause = round-trips; diagnosis.evidence.transaction_s = none"},
         {OPEN "20 c P. 1:101 1; 40 s P. 1:101 101; 40 c . 101:1101 101",
          "diagnosis.evidence.transaction_s = 0.02"},
         {OPEN "20 c P. 1:101 1; 40 s . 1:101 101; 40 c . - 101",
          "diagnosis.evidence.transaction_s = 0.02"},
         {OPEN "20 c P. 1:101 1; 40 s F. 1:1001 101; 40 c . - 1002",
          "diagnosis.evidence.transaction_s = 0.02"},
         {OPEN "20 c P. 1:101 1; 40 s . 1:1501 101; 40 c . - 1501",
          "diagnosis.evidence.transaction_s = 0.02"})

#define AT_RECEIVER(time, ticks, end)                                                        \
    "0 c S 0 - mss=1460 ts=0/0; 0.01 s S. 0 1 mss=1460 ts=0/0; 200 c P. 1:5001 1 ts=200/0; " \
    "200.01 s . - 5001 ts=200/200;" time " c P. 5001:" end " 1 ts=" ticks "/200"
#define NO_STALL "stalls = null"

EXAMPLES(
    test_a_sender_that_pauses, expect_script,
    {BULK "140 c P. 5001:5257 1",
     "spans = round-trips 20, sender-stall 120; stalls.longest_s = 0.1"},
    {BULK "140 c P. 5001:5256 1", "spans = round-trips 40, think-time 100"},
    {OPEN "20 c P. 1:4097 1; 40 s . - 4097; 140 c P. 4097:5001 1", "cause = sender-stall"},
    {OPEN "20 c P. 1:4096 1; 40 s . - 4096; 140 c P. 4096:5001 1", "cause = think-time"},
    {BULK "140 c P. 5001:5501 1; 160 s . - 5501; 260 c P. 5501:6001 1",
     "stalls.count = 1; shares.think-time > 0"},
    {BULK "42 c P. 5001:6001 1", "stalls.longest_s = 0.002"},
    {BULK "41.999 c P. 5001:6001 1", NO_STALL},
    {OPEN_AT_SERVER "20 c P. 1:5001 1; 20 s . - 5001; 47 c P. 5001:6001 1",
     "stalls.longest_s = 0.007"},
    {OPEN_AT_SERVER "20 c P. 1:5001 1; 20 s . - 5001; 46.999 c P. 5001:6001 1", NO_STALL},
    /* By the sender's own clock, it may have been held up in the path. */
    {AT_RECEIVER("2400", "2400", "6449"), "cause = sender-stall; stalls.longest_s = 2"},
    {AT_RECEIVER("2400", "400", "6449"), "cause = unknown"},
    {AT_RECEIVER("2400", "1400", "6449"), "cause = sender-stall"},
    {AT_RECEIVER("2400", "1398", "6449"), "cause = unknown"},
    {AT_RECEIVER("2400", "2400", "5032"), "cause = think-time"},
    {"0 c S 0 - ts=0/0; 20 s S. 0 1; 20 c P. 1:5001 1 ts=99/0; 40 s . - 5001; 900 c P. 5001:6001 1 "
     "ts=100/0",
     "cause = sender-stall"},
    {"0 c S 0 - ts=0/0; 20 s S. 0 1; 20 c P. 1:5001 1 ts=100/0; 40 s . - 5001; 900 c P. 5001:6001 "
     "1 ts=101/0",
     "cause = unknown"},
    {"0 c S 0 - ts=0/0; 20 s S. 0 1; 20 c P. 1:5001 1 ts=100/0; 40 s . - 5001; 900 c P. 5001:6001 "
     "1",
     "cause = sender-stall"},
    {"0 c P. 1:5001 1 ts=500/0; 20 s . - 5001; 2000 c P. 5001:6001 1 ts=501/0",
     "cause = sender-stall"},
    /* Without the sender's RTT, under a second may be only that. */
    {"0 c P. 1:5001 1; 20 s . - 5001; 1020 c P. 5001:6001 1", "cause = sender-stall"},
    {"0 c P. 1:5001 1; 20 s . - 5001; 1019.999 c P. 5001:6001 1", "cause = unknown"},
    {"0 s . - 1 ts=5/0; 10 c P. 1:5001 1 ts=1/5; 30 s . - 5001; 50 c P. 5001:6001 1",
     "stalls.count = 1"},
    {"0 s . - 1 ts=5/0; 10 c P. 1:5001 1 ts=1/5; 30 s . - 5001; 49.999 c P. 5001:6001 1", NO_STALL},
    {"0 s . - 1 ts=5/0; 10 c P. 1:5001 1 ts=1/5; 11 s . - 5001; 500 c P. 5001:6001 1",
     "cause = unknown"},
    {BULK "50 s . - 9001; 140 c P. 9001:10001 1", "cause = unknown"},
    /* A segment or two at a time is pacing, unless each is pushed or the pause is an RTO long. */
    {OPEN "20 c . 1:2001 1; 40 s . - 2001; 239.999 c . 2001:3001 1", "cause = congestion-window"},
    {OPEN "20 c . 1:2001 1; 40 s . - 2001; 240 c . 2001:3001 1", "cause = think-time"},
    {OPEN "20 c . 1:3001 1; 40 s . - 3001; 140 c . 3001:4001 1", "cause = think-time"},
    {OPEN "20 c . 1:1001 1 x3/4; 48 s . - 3001; 140 c . 3001:4001 1", "cause = congestion-window"},
    {OPEN "20 c . 1:1001 1 x3/3.999; 48 s . - 3001; 140 c . 3001:4001 1", "cause = think-time"},
    {OPEN "20 c P. 1:1001 1 x2/0; 40 s . - 2001; 140 c . 2001:3001 1", "cause = think-time"},
    {OPEN "20 c . 1:1001 1; 20 c P. 1001:2001 1; 40 s . - 2001; 140 c . 2001:3001 1",
     "cause = congestion-window"},
    {OPEN "20 c P. 1:1001 1; 20 c . 1001:2001 1; 40 s . - 2001; 140 c . 2001:3001 1",
     "cause = congestion-window"},
    {OPEN "20 c P. 1:11 1; 25 c P. 11:2011 1; 45 s . - 2011; 140 c . 2011:3011 1",
     "cause = congestion-window"},
    /* Past the place of a loss, an RTO looks like a pause. */
    {OPEN_AT_SERVER "20 c . 1:5001 1; 20 s . - 5001; 140 c . 5001:6001 1", "cause = unknown"},
    {OPEN_AT_SERVER "20 c . 1:5001 1; 20 s . - 5001; 239.999 c . 5001:6001 1 ts=1/0",
     "cause = sender-stall"},
    {OPEN_AT_SERVER "20 c . 1:5001 1; 20 s . - 5001; 240 c . 5001:6001 1 ts=1/0",
     "cause = unknown"},
    {OPEN_AT_SERVER "20 c . 1:1001 1; 20 s . - 1001; 140 c . 1001:2001 1",
     "cause = congestion-window"},
    {"0 c S 0 -; 10 s S. 0 1; 20 c . 1:5001 1; 30 s . - 5001; 140 c . 5001:6001 1",
     "cause = sender-stall"},
    {OPEN_AT_SERVER "20 c . 1001:2001 1; 40 c . 1:1001 1; 40 s . - 2001; 160 c . 2001:3001 1",
     "spans = round-trips 20, loss 140"},
    {OPEN_AT_SERVER "20 c . 1001:2001 1; 40 c . 1:1001 1; 40 s . - 2001; 159.999 c . 2001:3001 1",
     "cause = congestion-window"},
    {OPEN "20 c . 1:2001 1; 40 c . 1:1001 1; 60 s . - 2001; 200 c . 2001:3001 1",
     "cause = congestion-window"},
    {"0 c . - 1; 1000 c S 0 - ts=0/0; 1020 s S. 0 1; 1020 c P. 1:5001 1 ts=100/0; 1040 s . - 5001; "
     "3040 c P. 5001:6001 1 ts=1100/0",
     "stalls = null"},
    {OPEN "20 c . 1:1001 1; 21 c . 2001:3001 1; 40 s . - 3001; 22000 c . 1001:2001 1",
     "stalls = null; shares.think-time = none"},
    {"0 c S 0 - ts=4294967096/0; 20 s S. 0 1; 20 c P. 1:5001 1 ts=4294967295/0; 40 s . - 5001; 900 "
     "c P. 5001:6001 1",
     "cause = sender-stall"},
    {OPEN "20 c . 1:2001 1; 20 c . 4001:5001 1; 40 s . - 2001; 900 c . 2001:3001 1",
     "stalls = null"})

#define ECHOED                                                                                 \
    "0 c S 0 - ts=1/0; 0 s S. 0 1 ts=1/1; 20 c P. 1:11 1 ts=2/1; 20 s . - 11 ts=2/2; 40 c P. " \
    "11:5001 1 ts=3/2; 40 s . - 5001 ts=3/3;"

EXAMPLES(test_a_segment_that_left_before_the_ack_came_was_held_up_in_the_path, expect_script,
         {ECHOED "200 c P. 5001:6001 1 ts=4/3", "stalls.count = 1"},
         {ECHOED "200 c P. 5001:6001 1 ts=4/2", NO_STALL},
         {ECHOED "67.001 c P. 5001:6001 1 ts=4/2", NO_STALL},
         {ECHOED "67 c P. 5001:6001 1 ts=4/2", "stalls.count = 1"},
         {ECHOED "200 c P. 5001:6001 1", "stalls.count = 1"},
         /* This sender has never echoed a pure ACK. */
         {"0 c S 0 - ts=1/0; 0 s S. 0 1 ts=1/1; 20 c P. 1:5001 1 ts=2/1; 20 s . - 5001 ts=2/2; 200 "
          "c P. 5001:6001 1 ts=3/1",
          "stalls.count = 1"})

#define HEAD OPEN "20 c P. 1:11 1;"

EXAMPLES(test_nagle_and_a_delayed_ack, expect_script,
         {HEAD "80 s . - 11; 80 c P. 11:101 1",
          "spans = round-trips 40, nagle-delayed-ack 40; stalls.count = 1"},
         {HEAD "56.625 s . - 11; 56.625 c P. 11:101 1", "stalls.longest_s = 0.016625"},
         {HEAD "56.624 s . - 11; 56.624 c P. 11:101 1", NO_STALL},
         {HEAD "80 s . - 11; 80 c P. 11:1010 1", "stalls.count = 1"},
         {HEAD "80 s . - 11; 80 c P. 11:1011 1", NO_STALL},
         {HEAD "80 s . - 11; 90 c P. 11:101 1", NO_STALL},
         /* Close to the receiver, the unknown way to the sender may lie between. */
         {"0 c P. 1:11 1; 1 s . - 11; 2 c P. 11:21 1; 43 s . - 21; 74.999 c P. 21:101 1",
          "stalls.cause = nagle-delayed-ack"},
         {"0 c P. 1:11 1; 1 s . - 11; 2 c P. 11:21 1; 43 s . - 21; 75 c P. 21:101 1", NO_STALL},
         /* It was the window that the ACK opened. */
         {"0 c S 0 -; 20 s S. 0 1 win=1000; 20 c P. 1:1001 1; 80 s . - 1001 win=1000; 80 c P. "
          "1001:1101 1",
          NO_STALL})

#define SMALL "0 c S 0 -; 20 s S. 0 1 win=4000; 20 c . 1:1001 1 x4/0;"
#define CLOSED SMALL "40 s . - 1 win=4000; 40 s . - 4001 win=0;"
#define NEAR "0 c S 0 -; 1 s S. 0 1; 20 c . - 1;"

EXAMPLES(
    test_a_zero_window, expect_script,
    {CLOSED "140 s . - 4001 win=4000", "spans = round-trips 20, receive-window 20, receiver-stall "
                                       "100; diagnosis.evidence.unread_bytes = 4000"},
    {CLOSED "42 s . - 4001 win=4000", "stalls.longest_s = 0.002"},
    {CLOSED "41.999 s . - 4001 win=4000", NO_STALL},
    {CLOSED "140 s . - 4001 win=999; 240 s . - 4001 win=4000",
     "stalls.count = 1; stalls.longest_s = 0.2; diagnosis.evidence.unread_bytes = 3001"},
    {CLOSED "140 s . - 4001 win=1000; 240 s . - 4001 win=4000", "stalls.longest_s = 0.1"},
    {CLOSED "100 c . 4001:4011 1; 140 s . - 4001 win=4000",
     "stalls.count = 1; stalls.longest_s = 0.1; diagnosis.evidence.unread_bytes = 4010"},
    {CLOSED "900 s . - 4001 win=0", "stalls.longest_s = 0.86"},
    {CLOSED "140 s . - 4001 win=4000; 141 c P. 4001:5001 1",
     "stalls.count = 1; shares.sender-stall = none"},
    {CLOSED "140 s . - 4001 win=4000; 440 c P. 4001:5001 1",
     "spans has receiver-stall 100, think-time 300"},
    {"0 s . - 1 win=0; 100 s . - 1 win=4000", "spans = receiver-stall 100"},
    {"0 s . - 1 win=4000; 1 s . - 1 win=9; 100 s . - 1 win=4000", NO_STALL},
    /* A window that is full, and has not shrunk by half, is only small. */
    {SMALL "40 s . - 1 win=4000; 140 s . - 4001 win=4000", NO_STALL},
    {SMALL "40 s . - 1 win=4000; 40 s . - 2001 win=2000; 140 s . - 4001 win=4000",
     "stalls.count = 1"},
    {SMALL "40 s . - 1 win=4000; 40 s . - 2000 win=2001; 140 s . - 4001 win=4000", NO_STALL},
    {SMALL "40 s . - 1 win=4000; 900 s . - 1 win=4000", NO_STALL},
    /* The stall begins once the last flight has arrived. */
    {SMALL "40 s . - 1 win=4000; 71.999 s . - 4001 win=0; 140 s . - 4001 win=4000",
     "stalls.longest_s = 0.068001"},
    {SMALL "40 s . - 1 win=4000; 72 s . - 4001 win=0; 140 s . - 4001 win=4000",
     "stalls.longest_s = 0.1"},
    {SMALL
     "40 s . - 1 win=4000; 40 s . - 3001 win=1000; 50 s . - 4001 win=0; 140 s . - 4001 win=4000",
     "stalls.longest_s = 0.09"},
    {SMALL
     "40 s . - 1 win=4000; 40 s . - 3002 win=999; 50 s . - 4001 win=0; 140 s . - 4001 win=4000",
     "stalls.longest_s = 0.1"},
    {SMALL
     "40 s . - 1 win=4000; 40 s . - 3001 win=1000; 50 s . - 3001 win=1000; 140 s . - 4001 win=4000",
     "stalls.longest_s = 0.1"},
    /* Equal window updates show the size of the reads, unless they are whole segments. */
    {CLOSED "140 s . - 4001 win=1024; 140 s . - 4001 win=2048",
     "diagnosis.evidence.read_bytes = 1024"},
    {CLOSED "140 s . - 4001 win=1024; 140 s . - 4001 win=1024",
     "diagnosis.evidence.read_bytes = none"},
    {CLOSED "140 s . - 4001 win=1024; 140 s . - 4001 win=3000",
     "diagnosis.evidence.read_bytes = none"},
    {CLOSED "140 s . - 4001 win=1000; 140 s . - 4001 win=2000",
     "diagnosis.evidence.read_bytes = none"},
    {CLOSED "140 s . - 4001 win=1024; 140 c . 4001:4011 1; 140 s . - 4001 win=2048",
     "diagnosis.evidence.read_bytes = none"},
    {"0 s . - 1 win=0; 100 s . - 1 win=1024; 100 s . - 1 win=2048",
     "diagnosis.evidence.read_bytes = none; diagnosis.evidence.unread_bytes = none"},
    {CLOSED "140 s . - 4001 win=1024; 140 s . - 4001 win=1024 x3/0; 140 s . - 4001 win=2048",
     "diagnosis.evidence.read_bytes = 1024"},
    {CLOSED "100 c . 4001:4011 1; 900 s . - 4001 win=0", "diagnosis.evidence.unread_bytes = 4010"},
    {CLOSED "100 c F. 4001 1; 140 s . - 4001 win=0; 900 s . - 4001 win=0",
     "stalls.longest_s = 0.1"},
    {OPEN "20 c . 1:1001 1; 21 s . - 1 win=0; 140 s . - 1001", "stalls.longest_s = 0.1"},
    {OPEN "20 c P. 1:1001 1; 40 s . - 1001;"
          "41 s . - 1001 win=9000; 900 s . - 1001 win=9000",
     NO_STALL},
    {"0 c S 0 -; 1 s S. 0 1 win=3000; 20 c . 1:3001 1; 900 c . - 1", NO_STALL},
    {"0 c S 0 -; 20 s S. 0 1 win=4000; 20 c . 1:4001 1; 21 s . - 1 win=4000; 30 s . - 4001 win=0; "
     "140 s . - 4001 win=4000",
     "stalls.longest_s = 0.1"})

EXAMPLES(
    test_a_withheld_ack_close_to_the_receiver, expect_script,
    {NEAR "20 c P. 1:2002 1; 37.001 s . - 2002", "stalls.longest_s = 0.016001"},
    {NEAR "20 c P. 1:2002 1; 37 s . - 2002", NO_STALL},
    {NEAR "20 c P. 1:2001 1; 100 s . - 2001", NO_STALL},
    {NEAR "20 c P. 1:6001 1; 60 s . - 1001; 100 s . - 6001", "stalls.longest_s = 0.04"},
    {"0 c S 0 -; 3.999 s S. 0 1; 20 c P. 1:3001 1; 100 s . - 3001",
     "cause = receiver-stall; diagnosis.evidence.unread_bytes = 3000"},
    {"0 c S 0 -; 4 s S. 0 1; 20 c P. 1:3001 1; 100 s . - 3001", NO_STALL},
    {NEAR "20 c P. 1:3001 1; 100 s . - 5001", NO_STALL},
    {NEAR "20 c P. 1:3001 1; 30 c . 1:1001 1; 100 s . - 3001", NO_STALL},
    /* A tail-loss probe is no loss here. */
    {NEAR "20 c P. 1:3001 1; 60 c P. 2001:3001 1; 100 s . - 3001",
     "stalls.count = 1; shares.loss = none"},
    /* With the window full. */
    {"0 c S 0 -; 1 s S. 0 1 win=3000; 20 c . 1:3001 1; 31.001 s . - 3001 win=3000",
     "stalls.count = 1"},
    {"0 c S 0 -; 1 s S. 0 1 win=3000; 20 c . 1:3001 1; 31 s . - 3001 win=3000", NO_STALL},
    {"0 c S 0 -; 1 s S. 0 1 win=3000; 20 c . 1:3001 1; 22 c . 1:1001 1; 90 s . - 3001 win=3000",
     NO_STALL},
    {"0 c S 0 - cut wscale=none; 1 s S. 0 1 win=3000 cut wscale=none; 20 c . 1:3001 1; 90 s . - "
     "3001 win=3000",
     NO_STALL},
    {NEAR "20 c P. 1:9001 1; 21 s . - 8001; 300 c P. 8001:9001 1; 301 s . - 9001", "cause = loss"})

EXAMPLES(test_a_retransmission_timeout, expect_script,
         {MESSAGE "40 c P. 101:201 1; 190.001 c P. 101:201 1; 210 s . - 201",
          "spans has , loss 170"},
         {OPEN "20 c P. 1:101 1; 320 c P. 1:101 1; 340 s . - 101",
          "spans = round-trips 20, loss 320"},
         /* It ends a silence of 150 ms, or of one and a half round trips. */
         {"0 c S 0 -; 200 s S. 0 1; 200 c P. 1:11 1; 400 s . - 11; 400 c P. 11:21 1; 700 c P. "
          "11:21 1; 900 s . - 21",
          "spans = round-trips 400, loss 500"},
         {"0 c S 0 -; 100 s S. 0 1; 200 c . 1:11 1; 250 c . 11:21 1; 350 s . - 11; 650 c . 11:21 "
          "1; 750 s . - 21",
          "spans = round-trips 650, loss 100"},
         {"0 c S 0 -; 100 s S. 0 1; 200 c . 1:11 1; 250 c . 11:21 1; 350 s . - 11; 650.001 c . "
          "11:21 1; 750 s . - 21",
          "spans = round-trips 200, loss 550"})

#define EXCHANGE OPEN "21 c P. 1:101 1; 41 s P. 1:501 101;"
#define STARTED OPEN "21 c P. 1:101 1; 41 s . 1:1001 101; 41 c . - 1001;"
#define ANSWERED "explanation lacks unanswered"
#define FINISHED "explanation lacks unfinished; explanation lacks reset"

EXAMPLES(
    test_an_unanswered_request, expect_script,
    {EXCHANGE "42 c P. 101:201 501; 62 s . - 201; 30042 c F. 201 501; 30062 s F. 501 202",
     "cause = think-time; goodput_bps > 60000; explanation has unanswered for 30 s"},
    {MESSAGE "30040 c R. 101 1", "explanation has unanswered for 30 s"},
    {EXCHANGE "42 c . - 501; 30000 c F. 101 501; 30020 s F. 501 102",
     "advice has TCP is healthy; evidence.idle_s ~ 29.98"},
    {MESSAGE "280.001 c . - 1", "diagnosis.evidence.last_wait_s = 0.240001"},
    {MESSAGE "280 c . - 1", ANSWERED}, {MESSAGE "100 s F. 1 101; 9000 c . - 2", ANSWERED},
    {MESSAGE "100 c R 101 -; 9000 c R 101 -", ANSWERED},
    /* A wait is long beside what came before it, or once it passes a second. */
    {OPEN "480 c P. 1:101 1; 500 s . - 101; 1000 c . - 1", ANSWERED},
    {OPEN "480 c P. 1:101 1; 500 s . - 101; 1001 c . - 1",
     "explanation has unanswered; spans = round-trips 20, think-time 460, round-trips 20"},
    {OPEN "4980 c P. 1:101 1; 5000 s . - 101; 6001 c . - 1",
     "explanation has unanswered; evidence.idle_s = 1.001"},
    {OPEN "4980 c P. 1:101 1; 5000 s . - 101; 6000 c . - 1", ANSWERED "; notes.# = 0"},
    {OPEN "17980 c P. 1:101 1; 18000 s . - 101; 20000 c . - 1", "notes.# = 0"},
    /* An upload to a server that never sends expects no reply. */
    {OPEN "20 c P. 1:4097 1; 40 s . - 4097; 9000 c . - 1", ANSWERED},
    {OPEN "20 c P. 1:4096 1; 40 s . - 4096; 9000 c . - 1", "explanation has unanswered"},
    {"0 c P. 1:101 1; 20 s . - 101; 9000 c . - 1", ANSWERED},
    {EXCHANGE "42 c P. 101:5101 501; 62 s . - 5101; 9000 c . - 501", "explanation has unanswered"},
    /* A lost FIN is no wait for the server. */
    {OPEN "21 c P. 1:1001 1; 21.1 c F. 1001 1; 41 s . - 1001; 300 c F. 1001 1; 320 s F. 1 1002",
     "cause = round-trips; advice lacks healthy;" ANSWERED},
    {MESSAGE "41 s F. 1 101; 43 s F. 1 101", "advice has healthy"},
    {MESSAGE "41 s F. 1 101; 43.001 s F. 1 101", "advice lacks healthy"},
    {OPEN_AT_SERVER "20 c P. 1:101 1; 20 s . - 101; 260 c . - 1", ANSWERED},
    {OPEN_AT_SERVER "20 c P. 1:101 1; 20 s . - 101; 261 c . - 1", "explanation has unanswered"})

EXAMPLES(
    test_a_transfer_that_is_given_up, expect_script,
    {STARTED "30041 c R. 101 1001",
     "cause = unknown; explanation has for 30 s, until a reset; goodput_bps ~ 266.3"},
    {STARTED "42 s R. 1001 101",
     "explanation has a reset cut the transfer short; advice lacks healthy; notes has was reset"},
    {STARTED "42 s F. 1001 101; 30000 c R 101 -", FINISHED},
    {STARTED "42 c F. 101 1001; 43 s R 1001 -", FINISHED},
    {STARTED "42 c F. 101 1001; 9000 c . 102 1001", "explanation has unfinished"},
    {STARTED "42 c . - 5001; 9000 c . - 5001", FINISHED},
    {EXCHANGE "42 c . - 501; 43 c R 101 -", FINISHED "; advice lacks healthy"},
    {OPEN "20 c FP. 1:101 1; 9020 s . - 1",
     "explanation has for 9 s; spans = round-trips 20, unknown 9000; goodput_bps = 0"},
    {OPEN "20 c P. 1:101 1; 100 c R 101 -; 9020 c R 101 -",
     "explanation has cut the transfer short"},
    {OPEN "20 c P. 1:101 1; 320 c P. 1:101 1; 920 s . - 1",
     "spans = round-trips 20, loss 900; explanation has for 900 ms"},
    {OPEN "20 c P. 1:101 1; 60 s . - 51; 320 c P. 51:101 1; 920 s . - 51",
     "explanation has for 860 ms"},
    {"0 c P. 1:101 1; 9000 c . - 1", FINISHED},
    /* Both ends go on, more than a round trip after a reset. */
    {STARTED "42 c R 101 -; 43 c . - 1001; 62.001 s . - 101", FINISHED "; notes.# = 0"},
    {STARTED "42 c R 101 -; 43 c . - 1001; 62 s . - 101", "notes has was reset"},
    {STARTED "42 c R 101 -; 100 s . - 101 x2/1", "notes has was reset"},
    {STARTED "42 c R 101 -; 43 c . - 1001; 44 c R 101 -; 100 s . - 101", "notes has was reset"},
    {STARTED "42 s . 1001:2001 101; 43 s F. 2001 101; 44 c R 101 -", FINISHED},
    {OPEN "20 c . 1:1001 1; 40 s . - 1001; 41 c F. 1001 1; 9000 s . - 1002", FINISHED},
    {OPEN "20 c P. 1:101 1; 320 c P. 1:101 1; 330 s . - 1 win=0; 9000 s . - 1 win=0",
     "shares.loss < 0.1"},
    {OPEN "20 c P. 1:101 1; 320 c P. 1:101 1; 340 s . - 1; 9020 s . - 1", "cause = loss"},
    {OPEN "20 c P. 1:101 1; 9000 s . - 5001", "shares.unknown = none"},
    {OPEN "20 c . 501:1501 1; 9000 s . - 1", "explanation has unfinished"},
    {OPEN "20 c P. 501:601 1; 900 s . - 601", "spans = round-trips 40, unknown 860"},
    {"0 s . - 1; 20 s . - 1001; 900 s . - 2001", "spans = unknown 900"},
    /* A FIN ends the wait for more data. */
    {STARTED "5041 c F. 101 1001; 9000 c . 102 1001", "explanation has for 8.959 s"},
    {OPEN "20 c P. 1:101 1; 320 c P. 1:101 1; 330 s . - 1 win=1; 9020 s . - 1 win=1",
     "explanation lacks unanswered"})

EXAMPLES(test_a_connection_without_data, expect_script,
         {"0 c S 7 -; 20 s R. 0 8 win=0",
          "spans = unknown 20; explanation has refused; notes has was refused"},
         {"0 c S 7 -; 20 c R 8 -", "explanation has no SYN-ACK; notes has was reset"},
         {"0 c S 0 -; 20 s S. 0 1; 21 s R 1 -", "notes has was reset"},
         {"0 c . - 1; 21 s R 1 -", "notes has was reset"},
         {"0 c S 0 -; 20 s . 1 1; 21 s R 1 -", "notes has was reset"},
         {"0 c S 0 -; 20 s R. 0 1; 1000 c S 0 -; 1020 s S. 0 1; 1020 c P. 1:11 1; 1100 s . - 11",
          "explanation lacks refused"},
         {OPEN "260 c . - 1", "spans = round-trips 20; explanation has no data followed"},
         {OPEN "261 c . - 1", "spans = round-trips 20, think-time 241"},
         {OPEN "1020 c F. 1 1; 9000 s F. 1 2",
          "spans = round-trips 20, think-time 1000; notes.# = 0"},
         {OPEN "1020 s F. 1 1; 9000 c . - 2", "spans = round-trips 20, think-time 1000"},
         {OPEN "1020 s R 1 -; 9000 s R 1 -", "spans = round-trips 20, think-time 1000"},
         {"0 c . - 1; 9000 s . - 1", "timeline.# = 0"},
         {"0 c S 0 -; 20 c . - 1; 9000 c . - 1", "timeline.# = 0"},
         {"0 s S. 0 1; 1 c R 1 -", "notes has was reset"},
         {"0 c S 0 -; 1 s S 0 -; 2 s R 1 -", "notes has was reset"},
         {"0 c S 0 -; 1 s . 1:11 -; 2 s R 11 -", "notes has was reset"},
         {"0 c S 0 -; 20 c . - 1", "explanation lacks no SYN-ACK"},
         {"0 c S 0 -; 20 s S. 0 1", "explanation lacks no SYN-ACK"},
         {"0 c S 0 -; 1 s S. 0 1; 2 c R 1 -", "notes has was reset"})

/* Messages that leave between ACKs, on a path of 100 ms. */
#define FAR "0 c S 0 -; 100 s S. 0 1; 100 c . - 1;"
#define FAR_AT_SERVER "0 c S 0 -; 0 s S. 0 1; 100 c . - 1;"

EXAMPLES(
    test_a_sender_that_is_app_limited, expect_script,
    {FAR "100 c P. 1:101 1 x100/7; 200 s . - 101 x100/7 +100", "cause = think-time"},
    {FAR "100 c P. 1:1001 1 x100/7; 200 s . - 1001 x100/7 +1000", "cause = think-time"},
    {FAR "100 c . 1:101 1 x100/7; 200 s . - 101 x100/7 +100", "shares.think-time = none"},
    {FAR "100 c P. 1:2001 1 x100/7; 200 s . - 2001 x100/7 +2000", "shares.think-time = none"},
    {FAR "100 c P. 1:11 1 x600/0.499; 200 s . - 101 x60/4.99 +100", "shares.think-time = none"},
    {FAR "100 c P. 1:11 1 x600/0.5; 200.2 s . - 101 x60/5 +100", "cause = think-time"},
    {FAR_AT_SERVER "100 c P. 1:101 1 x100/30; 100 s . - 101 x100/30 +100",
     "shares.think-time > 0.9"},
    /* Those that follow an ACK at once are clocked by it. */
    {FAR "100 c P. 1:101 1 x100/10.02; 200 s . - 101 x100/10.02 +100", "shares.think-time < 0.2"},
    {FAR "100 c P. 1:101 1 x100/10.025; 200 s . - 101 x100/10.025 +100", "shares.think-time > 0.8"},
    {FAR_AT_SERVER "100 c P. 1:101 1 x100/25; 100 s . - 101 x100/25 +100",
     "shares.think-time < 0.2"},
    /* A window update clocks one out too, but a duplicate ACK does not. */
    {FAR_AT_SERVER
     "100 c P. 1:101 1 x100/30; 100 s . - 101 x100/30 +100; 120 s . - 101 x100/30 +100",
     "shares.think-time > 0.9"},
    {FAR_AT_SERVER
     "100 c P. 1:101 1 x100/30; 100 s . - 101 win=50000 x100/30 +100; 120 s . - 101 x100/30 +100",
     "shares.think-time < 0.2"},
    {FAR_AT_SERVER
     "100 c P. 1:101 1 x40/25; 100 s . - 101 win=50000; 125 s . - 201 win=49900 x39/25 +100",
     "shares.think-time < 0.5"},
    /* Under half of a round. */
    {FAR "1000 c P. 1:101 1; 1040 c P. 101:201 1; 1100 s . - 101; 1140 s . - 201",
     "timeline.-1.cause = round-trips"})

/* With the bottleneck's rate known: 1 MB/s. */
static void expect_on_a_slow_link(const char *script, const char *cause_and_ms)
{
    AUTO(arena) *arena = arena_new();
    const struct packets packets = packets_parse(arena, script);
    struct tcp_connection *connection = connection_create(packets.items);
    connection->classifier.rounds[0].capacity = 0.001;
    LIST_EACH (segment, &packets)
        connection_add(connection, segment->from.port == 5001, segment);
    connection_finish(connection);
    const struct span_list *spans = &connection->classifier.tally.timeline;
    const struct span last = spans->spans[spans->count - 1];
    connection_free(connection);
    ck_assert_str_eq(arena_printf(arena, "%s %g", cause_name(last.cause), last.duration_ns / 1e6),
                     cause_and_ms);
}

EXAMPLES(test_time_on_the_wire_is_no_stall, expect_on_a_slow_link,
         {OPEN "20 c P. 1:901 1; 200 s P. 1:11 901", "think-time 159.1"},
         {"0 c S 0 -; 0.5 s S. 0 1; 20 c P. 1:901 1; 200 s P. 1:11 901", "think-time 179.5"},
         {OPEN "20 c P. 1:901 1; 200 s . - 901", "round-trips 40.9"},
         {SMALL "40 s . - 1 win=4000; 49.999 s . - 4001 win=0; 140 s . - 4001 win=4000",
          "receiver-stall 90.001"},
         {SMALL "40 s . - 1 win=4000; 50 s . - 4001 win=0; 140 s . - 4001 win=4000",
          "receiver-stall 100"})

UNIT_SUITE("capture-silences")
{
    tcase_add_test(tests, test_whose_turn_it_is);
    tcase_add_test(tests, test_transactions);
    tcase_add_test(tests, test_a_sender_that_pauses);
    tcase_add_test(tests, test_a_segment_that_left_before_the_ack_came_was_held_up_in_the_path);
    tcase_add_test(tests, test_nagle_and_a_delayed_ack);
    tcase_add_test(tests, test_a_zero_window);
    tcase_add_test(tests, test_a_withheld_ack_close_to_the_receiver);
    tcase_add_test(tests, test_a_retransmission_timeout);
    tcase_add_test(tests, test_an_unanswered_request);
    tcase_add_test(tests, test_a_transfer_that_is_given_up);
    tcase_add_test(tests, test_a_connection_without_data);
    tcase_add_test(tests, test_a_sender_that_is_app_limited);
    tcase_add_test(tests, test_time_on_the_wire_is_no_stall);
}
