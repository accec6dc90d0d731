/* tcpdump's text. */
#include "expect.h"

#include "capture/read/tcpdump.h"

static void expect_tokens(const char *text, const char *expected)
{
    AUTO_FREE char *clean = xstrdup(text);
    char found[400] = "";
    tokens_clean(clean);
    for (struct tokens tokens = tokens_begin(clean); tokens.now.length; tokens_take(&tokens))
        sprintf(found + strlen(found), "%c%.*s", tokens.now.starts_line ? '^' : ' ',
                (int)tokens.now.length, tokens.now.text);
    ck_assert_str_eq(found, expected);
}

#define TEN "0123456789"
#define SIXTY_NINE TEN TEN TEN TEN TEN TEN "012345678"

EXAMPLES(test_what_mail_adds_is_taken_away, expect_tokens, {"a  b\tc\n\n d", "^a b c^d"},
         {"> >  a > b\n|#+c |d #e +f\n&gt;&gt;g &gt; \\h", "^a b^c |d #e +f^g h"},
         {"ABCD> a\nABCDE> b AB>c\nAB d", "^a^ABCDE> b AB>c^AB d"},
         {"a=20b=21=30x20", "^a b=21=30x20"},
         {"\033[01;31m\033[Ka\033[mb \033c x[m \033[5A\033[1", "^ab \033c x[m"},
         {SIXTY_NINE "9=\nb=\nc", "^" SIXTY_NINE "9b=^c"},
         {"a\n" SIXTY_NINE "=\nb", "^a^" SIXTY_NINE "=^b"},
         {"a\n" SIXTY_NINE "9=\n" SIXTY_NINE "=\nb", "^a^" SIXTY_NINE "9" SIXTY_NINE "=^b"},
         {SIXTY_NINE "9=x\nb", "^" SIXTY_NINE "9=x^b"})

static void expect_timestamp(const char *text, const char *expected)
{
    struct tokens tokens = tokens_begin(text);
    struct timestamp stamp = {0};
    if (*text == '_') /* so that it does not start a line */
        tokens_take(&tokens);
    const bool taken = timestamp_take(&tokens, &stamp);
    AUTO_FREE char *found = xasprintf(
        "%s%s%ld %.1s", stamp.minus ? "-" : "",
        (const char *[]){"", stamp.dated ? "date " : "clock ", "seconds ", "micros "}[stamp.form],
        (long)stamp.ns, tokens.now.text);
    ck_assert_msg(expected ? taken && strcmp(found, expected) == 0 : !taken, "%s: %s", text, found);
}

EXAMPLES(test_timestamps, expect_timestamp, {"01:02:03.000004 IP", "clock 3723000004000 I"},
         {"9999:59:60.123456789 IP", "clock 36000000123456789 I"},
         {"0:0:0.12 x", "clock 120000000 x"}, {"0:0:0.1 x"}, {"0:0:0.1234567890"}, {"0:0:0.12x"},
         {"10000:0:0.12"}, {"0:60:0.12"}, {"0:0:61.12"}, {"0-0:0.12"}, {"0:0-0.12"}, {"0:0:0,12"},
         {"0::0.12"}, {"0:0:.12"}, {"4294967295.000001 x", "seconds 4294967295000001000 x"},
         {"4294967296.000001"}, {"1.00001"}, {"0000000000001.000001"},
         {"1970-01-02 00:00:01.00 x", "date 86401000000000 x"},
         {"01/02/1970 00:00:01.00 x", "date 86401000000000 x"},
         {"1970-01-02 1.000000 x", "seconds 1000000000 x"},
         {"2100-01-01 0:0:0.00 x", "date 4102444800000000000 x"}, {"2101-01-01 0:0:0.00"},
         {"1969-01-01 0:0:0.00"}, {"1970-01-2x 0:0:0.00"}, {"1970-01-02x 0:0:0.00"},
         {"1970-01-02 000123 IP"}, {"000123 x", "micros 123000 x"},
         {"2. 900123 x", "micros 2900123000 x"}, {"_ 000123 IP", "micros 123000 I"},
         {"_ 000123 IP6", "micros 123000 I"}, {"_ 000123 x"}, {"0001234 IP"}, {"00012x IP"},
         {"2.x 000123 IP"}, {"2, 000123 IP"}, {"4294967296. 000123 IP"},
         /* After what grep or diff puts before a line. */
         {"17:1.000000 x", "seconds 1000000000 x"},
         {"trace-1.txt-17-0:0:1.00 x", "clock 1000000000 x"},
         {"-0:0:1.00 x", "-clock 1000000000 x"}, {"17:-0:0:1.00 x", "-clock 1000000000 x"},
         {"17--0:0:1.00 x", "-clock 1000000000 x"}, {":0:0:1.00 x", "clock 1000000000 x"},
         {"_ -0:0:1.00 x", "-clock 1000000000 x"}, {"_ a-0:0:1.00"}, {"a=0:0:1.00"},
         {"0000000000009.000001"}, {"0000000000000.000001"},
         {"4294967295. 000001 IP", "micros 4294967295000001000 I"}, {"0000000000019.000001"},
         {"0:0:0000000000000.12"})

/* Seconds, and how they are read. */
static void expect_clock(const char *seconds, const char *expected)
{
    struct text_clock clock = {0};
    for (char *at = (char *)seconds; *at;)
        text_clock_survey(&clock,
                          &(struct timestamp){TIMESTAMP_CLOCK, strtol(at, &at, 10) * NS_PER_S});
    AUTO_FREE char *found =
        xasprintf("%s%s", text_clock_has_intervals(&clock, TIMESTAMP_CLOCK) ? "intervals" : "clock",
                  text_clock_is_ambiguous(&clock) ? "?" : "");
    ck_assert_msg(strcmp(found, expected) == 0, "%s: %s", seconds, found);
}

EXAMPLES(test_a_running_clock_is_told_from_intervals, expect_clock, {"1 2", "clock"},
         {"1 2 3", "clock?"}, {"1 2 3 4 5 6 7", "clock?"}, {"1 2 3 4 5 6 7 8", "clock"},
         {"8 4", "clock"}, {"8 3", "intervals"}, {"3599 3", "intervals"}, {"3600 3", "clock"},
         {"8 3 3600 3", "intervals"}, {"3600 3601 3602", "clock"}, {"1 8 8 3", "intervals"},
         {"1 2 8 3", "intervals?"}, {"1 2 3 8 3", "intervals?"}, {"1 2 3 4 4 8 3", "clock?"},
         {"1 2 8 1 2 8 1 2 8 1", "intervals?"}, {"1 2 8 1 2 8 1 2 8 1 2 8 1", "intervals"},
         {"1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 1", "clock?"},
         {"1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 1", "clock"})

static void expect_header(const char *text, const char *expected)
{
    struct tokens tokens = tokens_begin(text);
    struct segment s = {0};
    char found[200] = "prose";
    if (header_has_flags(&tokens)) {
        const enum header_state state = header_parse(&tokens, &s, &(const char *){NULL});
        char *at =
            found + sprintf(found, "%s %x",
                            (const char *[]){"cut", "whole", "open", "unclosed"}[state], s.flags);
        at += s.lacks_seq ? 0 : sprintf(at, " %u+%u", s.seq, s.payload_bytes);
        at += sprintf(at, " %u %u%s", s.ack, s.window, s.options_cut ? "" : " all");
        at += s.mss ? sprintf(at, " mss %u", s.mss) : 0;
        at += s.has_window_scale ? sprintf(at, " wscale %u", s.window_scale) : 0;
        at += s.has_timestamps ? sprintf(at, " ts %u/%u", s.tsval, s.tsecr) : 0;
        at += s.has_sack
                  ? sprintf(at, " %ssack %u:%u", s.sack_nested ? "d" : "", s.sack_start, s.sack_end)
                  : 0;
    }
    ck_assert_msg(strcmp(found, expected) == 0, "%s: %s", text, found);
}

EXAMPLES(
    test_tcps_header_in_both_styles, expect_header,
    {"Flags [S], seq 7, win 65535, options [mss 1460,sackOK,TS val 5 ecr 6,nop,wscale 7], length 0",
     "whole 2 7+0 0 65535 all mss 1460 wscale 7 ts 5/6"},
    {"Flags [FP.EW], cksum 0x1 (incorrect -> 0x2), seq 4294967290:4, ack 3, win 0, urg 1, options "
     "[nop,sack 2 {5:9}{5:20}], length 10",
     "whole 59 4294967290+10 3 0 dsack 5:9"},
    {"Flags [RU], seq 9:5, win 1, length 0", "whole 4 9+0 0 1"},
    {"Flags [.], ack 3, win 9, options [sack 1 {5:9}], length 0", "whole 10 3 9 sack 5:9"},
    {"Flags [S], seq 7, win 9, options [mss 1460,[|tcp]", "whole 2 7+0 0 9 mss 1460"},
    {"Flags [S], seq 7, win 9, options [mss 1460,[bad opt]", "whole 2 7+0 0 9 mss 1460"},
    {"Flags [S], seq 7, win 9, options [mss x,wscale 0,TS val 5]", "whole 2 7+0 0 9 wscale 0"},
    {"Flags [.], ack 3, win 9[|tcp]", "whole 10 3 9"},
    {"Flags [.], ack 3, win 9, seq 4, ack 5, win 6,", "whole 10 3 9"},
    {"Flags [.], ack 3, win 9, ack 5,", "whole 10 3 9"},
    {"Flags [.], ack 3, win 9, win 6,", "whole 10 3 9"},
    {"Flags [.], ack 3, win 9, options [TS val 5\n ecr 6]", "whole 10 3 9 ts 5/6"},
    {"Flags [.], ack 3, win 9, options [nop, a.b TS val 5 ecr 6]", "whole 10 3 9 ts 5/6"},
    {"Flags [.], ack 3, win 9, options [nop,\n1.0 [mss 5]", "whole 10 3 9"},
    {"Flags [.], ack 3, win 9, options [nop, IP [mss 5]", "whole 10 3 9"},
    {"S 7:7(0) win 9 <mss 1460,timestamp 5 6>", "whole 2 7+0 0 9 all mss 1460 ts 5/6"},
    {"P 1:11(10) ack 3 win 9 (DF)", "whole 18 1+10 3 9"}, {". ack 3 win 9\nnext", "open 10 3 9"},
    {"R win 9", "open 4 0 9"},
    {"P, cksum 0x1 (correct), 1:11(10) ack 3 win 9 ", "whole 18 1+10 3 9"},
    {"F [tcp sum ok] 1:1(0) win 9", "open 1 1+0 0 9"}, {"P 1:11(1", "cut 8 0 0"},
    {"Flags [.], ack 3, win 9", "unclosed 10 3 9"},
    {"Flags [.], ack 3, win 9\n, x", "unclosed 10 3 9"},
    {"Flags [.], ack 3, win 9\n0, x", "cut 10 3 9"}, {"Flags [.], ack 3, win 65536,", "cut 10 3 0"},
    {"Flags [.], ack 3, win\n000123 IP", "cut 10 3 0"},
    {"Flags [.], ack 3, win\n12:00:00.0 IP", "cut 10 3 0"},
    {"Flags [.], seq x, ack 3, win 9,", "cut 0 0 0"}, {"Flags [.], acks 3, win 9,", "cut 0 0 0"},
    {"P is ack", "prose"}, {"Px ack 3", "prose"}, {"P", "prose"}, {"", "prose"},
    {"Flags [.], seq 9:, ack 3, win 9,", "whole 10 9+0 3 9"},
    {"Flags [.], ack 3, win 9, 1:5x) [mss 5]", "whole 10 3 9"},
    {"Flags [.], ack 3, wit 9,", "cut 10 3 0"}, {"Flags [.], ack 3, win,x 9,", "cut 10 3 0"},
    {"Flags [.], ack 3, win 9, options [nop", "whole 10 3 9"},
    {"R win 9 (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) <mss 5>",
     "whole 4 0 9 all mss 5"},
    {"R win 9 (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) (x) <mss 5>",
     "whole 4 0 9"},
    {"R win 9 <mss 5 " SIXTY_NINE SIXTY_NINE SIXTY_NINE SIXTY_NINE SIXTY_NINE TEN TEN TEN TEN
     "1234>",
     "whole 4 0 9 all mss 5"},
    {"R win 9 <mss 5 " SIXTY_NINE SIXTY_NINE SIXTY_NINE SIXTY_NINE SIXTY_NINE TEN TEN TEN TEN
     "12345>",
     "whole 4 0 9"},
    {"Flags [.], seq 1234567890120, win 9,", "cut 0 0 0"},
    {"Flags [.], seq 1234567890129, win 9,", "cut 0 0 0"})

#define A " IP a.1 > b.2: Flags "
#define B " IP b.2 > a.1: Flags "
#define DATA(range) A "[P.], seq " range ", ack 1, win 99, length 10\n"
#define ACK(number) B "[.], ack " number ", win 99, length 0\n"
#define TO(from, to) \
    "1.000000 IP " from " > " to ": Flags [P.], seq 1:11, ack 1, win 99, length 10\n"

EXAMPLES(
    test_hosts_and_ports, expect_text,
    {TO("192.0.2.1.65535", "192.0.2.2.0"),
     "/source.kind = tcpdump-text; /warnings.# = 0; sender.address = 192.0.2.1; sender.port = "
     "65535; receiver.port = 0"},
    {TO("2001:DB8:0::1.1", "host.example.ssh"),
     "sender.address = 2001:db8::1; receiver.address = host.example; receiver.port = 22"},
    {TO("a.65536", "b.9x"),
     "sender.address = a.65536; sender.port = null; receiver.address = b.9x; receiver.port = null"},
    {TO("a.1", "b.ssh") TO("b.22", "a.1") TO("c.1", "b.ssh"), "/connections.# = 2; packets = 2"},
    {TO("a.1", "b.x1") TO("b.x1", "a.1") TO("a.1", "b.x2"), "/connections.# = 2; packets = 2"},
    {TO("a", "b.2"), "error no TCP"}, {TO(".11", "b.2"), "error no TCP"},
    {TO("aa.", "b.2"), "error no TCP"}, {TO("a.1", "bb."), "error no TCP"},
    {TO("a.1:", "b.2"), "error no TCP"},
    {"1.000000 IP6 ::1 > ::2: HBH DSTOPT 1 > 2: Flags [S], seq 1, win 9, length 0",
     "sender.address = ::1; receiver.address = ::2; receiver.port = 2"},
    {"1.000000 IP6 ::1 > ::2: RT6 (len=2) 1 > 2: Flags [S], seq 1, win 9, length 0",
     "sender.port = 1"},
    {"1.000000 IP6 ::1 > ::2: srcrt 1 > 2: Flags [S], seq 1, win 9, length 0", "sender.port = 1"},
    {"1.000000 IP6 ::1 > ::2: AH(spi=1) 1 > 2: Flags [S], seq 1, win 9, length 0",
     "sender.port = 1"},
    {"1.000000 IP6 ::1 > ::2: DSTOPT frag (0|8) 1 > 2: Flags [S], seq 1, win 9, length 0",
     "error no TCP"},
    {"1.000000 IP a.1 > b.2: tcp 10", "error without -q"},
    {"1.000000" A "[.], ack", "error all cut off"},
    {"1.000000 IP6 ::1 > ::2: DSTOPT 1 > 2: Flags [S], seq 1, win 9, length 0",
     "sender.address = ::1"},
    {TO("aaa", "b.2"), "error no TCP"},
    {TO(SIXTY_NINE SIXTY_NINE SIXTY_NINE SIXTY_NINE TEN TEN TEN TEN "12.1", "b.2"), "error no TCP"},
    {TO("a.1", "b.2") "2.000000 IP a.1 > b.3: tcp 10", "/source.packets = 2"},
    {"1.000000 IP6 ::1 > ::2: HBH x y Flags [S], seq 1, win 9, length 0", "error no TCP"},
    {"1.000000 IP6 ::1 > ::2: HBH x : Flags [S], seq 1, win 9, length 0", "error no TCP"},
    {TO("a.4294967297", "b.2"), "sender.port = null"},
    {"1.000000 IP frag a.1 > b.2: Flags [S], seq 1, win 9, length 0", "packets = 1"})

#define VERBOSE(time, details) time " " details DATA("1:11")

EXAMPLES(test_what_stands_before_the_addresses, expect_text,
         {VERBOSE("1.000000", "id 5,") VERBOSE("1.100000", "id 5,"), "retransmits = 0"},
         {VERBOSE("1.000000", "id 5,") VERBOSE("1.000001", "id 6,"), "retransmits = 1"},
         {VERBOSE("1.000000", "x 5,") VERBOSE("1.000001", "x 6,"), "retransmits = 0"},
         {VERBOSE("1.000000", "ttl 5,") VERBOSE("2.000000", "ttl 4,"), "retransmits = 0"},
         {VERBOSE("1.000000", "hlim 5,") VERBOSE("2.000000", "hlim 4,"), "retransmits = 0"},
         {VERBOSE("1.000000", "In") VERBOSE("2.000000", "Out"), "retransmits = 0"},
         {VERBOSE("1.000000", "") VERBOSE("2.000000", "ICMP") VERBOSE("3.000000", "ICMP6,")
              VERBOSE("4.000000", "icmp:"),
          "packets = 1; /source.packets = 4"},
         {"It is no ICMP" DATA("1:11"), "packets = 1"},
         {VERBOSE("1.000000", "x 5,") VERBOSE("2.000000", "x 4,"), "retransmits = 1"})

EXAMPLES(
    test_times, expect_text,
    {"23:59:59.900000" DATA("1:11") "00:00:00.100000" ACK("11"), "duration_s = 0.2"},
    {"13:00:00.000000" DATA("1:11") "01:00:00.000000" ACK("11"),
     "duration_s = 0; notes has backwards"},
    {"2024-01-02 13:00:00.000000" DATA("1:11") "2024-01-01 01:00:00.000000" ACK("11"),
     "duration_s = 0"},
    {"99000.000000" DATA("1:11") "4000.000000" DATA("11:21") "4001.000000" ACK("21"),
     "duration_s = 1"},
    {"000000" DATA("1:11") "000010" ACK("11") "1. 000020" DATA("11:21"),
     "duration_s = 1.00003; /warnings.# = 0"},
    {" 00:00:00.000000" DATA("1:11") " 00:00:00.500000" DATA("11:21") "-00:00:00.100000" ACK(
         "11") " 00:00:00.300000" ACK("21"),
     "packets = 4; duration_s = 0.7; /warnings.0 has read as intervals"},
    {"00:00:01.000000" DATA("1:11") "00:00:02.000000" DATA("11:21") "00:00:03.000000" ACK("21"),
     "duration_s = 2; /warnings.0 has read as a clock"},
    {"1.000000" DATA("1:11") "2.000000" DATA("11:21") "3.000000" ACK("21"), "/warnings.# = 0"},
    /* The interval on a line of another protocol is time too. */
    {"00:00:00.000000" DATA("1:11") "00:00:00.500000 ARP, Request\n00:00:00.000100 IP a.53 > b.53: "
                                    "1+ A?\n00:00:00.250000" ACK("11") "00:00:00.000001" B
                                                                       "[.], ack",
     "/source.packets = 4; /source.evidence.incomplete_packets = 1; duration_s = 0.7501"},
    {"1.000000" DATA("1:11") "2.000000 ARP", "/source.packets = 2"},
    /* Other numbers are prose, and a packet among timed ones needs a time. */
    {"At 12:00:01.50 it began:\n1.000000" DATA("1:11") "\n107508 us later\n2.000000" ACK("11"),
     "duration_s = 1; /source.packets = 2"},
    {DATA("1:11") "1.000000" DATA("11:21") "2.000000" ACK("21"),
     "packets = 2; /source.evidence.incomplete_packets = 1"},
    {"1.000000" DATA("1:11") DATA("11:21") ACK("21"),
     "packets = 3; start_s = null; duration_s = null; goodput_bps = null; rtt_min_s = null; cause "
     "= unknown; /warnings.0 has without -t; notes lacks goodput"},
    /* Lines that are left out take their intervals with them. */
    {"000000" DATA("1:11") "020000" DATA("21:31") "020000" ACK("31"),
     "duration_s = null; goodput_bps = null; notes has lines are missing; start_s = 0"},
    {"000000" DATA("1:111") "000000" B "[P.], seq 1:3, ack 111, win 9, length 2\n020000" B
                            "[P.], seq 9:11, ack 111, win 9, length 2",
     "duration_s = null"},
    {"000000" DATA("1:11") "020000" ACK("31"), "evidence.receiver_rtt_s = none"},
    {"1.000000" DATA("1:11") "1.020000" DATA("21:31") "1.040000" ACK("31"), "duration_s = 0.04"},
    {"00:00:01.000000" DATA("1:11") "00:00:02.000000" ACK("11"), "/warnings.# = 0"},
    {"1970-01-01 13:00:00.000000" DATA("1:11") "1970-01-01 00:00:00.000000" DATA(
         "11:21") "1970-01-01 00:00:01.000000" ACK("21"),
     "duration_s = 1"},
    {"50000.000000" DATA("1:11") "4000.000000" DATA("11:21") "4001.000000" ACK("21"),
     "duration_s = 1"},
    {"000000" DATA("1:11") "020000" DATA("21:31") "000001" A "[.], ack\n000001" A "[.], ack\n",
     "duration_s = 0.02"},
    {"1.000000" DATA("1:11") DATA("11:21"), "/warnings.0 has without -t"})

#define SYN "1.000000" A "[S], seq 3000000000, win 99, length 0\n"
#define SYN_ACK "1.020000" B "[S.], seq 2000000000, ack 3000000001, win 99, length 0\n"
#define IN_ORDER "goodput_bps > 0; retransmits = 0; notes lacks lacks; notes lacks out-of-window"

EXAMPLES(
    test_relative_and_absolute_numbers, expect_text,
    {SYN SYN_ACK "1.020000" DATA("1:11") "1.040000" ACK("11"), IN_ORDER "; goodput_bps = 2000"},
    {SYN "1.020000" DATA("1:11") "1.040000" ACK("11"), IN_ORDER},
    {SYN SYN_ACK
     "1.020000" A
     "[P.], seq 3000000001:3000000011, ack 2000000001, win 99,\n1.040000" ACK("3000000011"),
     IN_ORDER},
    {SYN SYN_ACK
     "1.020000" DATA("1:11") "1.030000" B
                             "[S.], seq 2000000000, ack 3000000001, win 99,\n1.040000" ACK("11"),
     IN_ORDER},
    {"1.000000" A "[P.], seq 3000000000:3000000010, ack 2000000000, win 99,\n1.010000" DATA(
         "10:20") "1.020000" ACK("20"),
     IN_ORDER "; goodput_bps = 8000"},
    {"1.000000" ACK("3000000000") "1.010000" DATA("1:11") "1.010000" DATA("11:21") "1.030000" ACK(
         "21"),
     IN_ORDER},
    {"1.000000" DATA("1048576:1048586") "1.010000" DATA("10:20") "1.020000" ACK("20"), IN_ORDER},
    {"1.000000" DATA("1048575:1048585") "1.010000" DATA("1048585:1048595") "1.020000" ACK(
         "1048595"),
     IN_ORDER},
    {"1.000000" ACK("1048576") "1.010000" DATA("1:11") "1.010000" DATA("11:21") "1.030000" ACK(
         "21"),
     IN_ORDER},
    {"1.000000" A "[S], seq 500, win 99,\n1.020000" B
     "[S.], seq 700, ack 501, win 99,\n1.020000" DATA("1:11") "1.040000" ACK("11"),
     IN_ORDER},
    {SYN SYN_ACK "1.020000" DATA("1:11") "1.320000" DATA("1:11") "1.340000" ACK(
         "11") "1.341000" B "[.], ack 11, win 99, options [sack 1 {1:11}],",
     "spurious_retransmits = 1"},
    {SYN SYN_ACK "1.020000" DATA("1:11") "1.030000" A
                                         "[S], seq 3000000000, win 99,\n1.040000" ACK("11"),
     IN_ORDER},
    {"1.000000" A
     "[.], seq 5, win 99,\n1.020000" DATA("1:11") "1.020000" DATA("11:21") "1.040000" ACK("21"),
     IN_ORDER},
    {"1.000000" A "[S], seq 2000, win 99,\n1.020000" B
     "[S.], seq 7, ack 2001, win 99,\n1.020000" DATA("1:1001") "1.020000" DATA(
         "1001:2001") "1.020000" DATA("2001:3001") "1.040000" ACK("3001"),
     IN_ORDER},
    {"1.000000" A "[S], seq 2000, win 99,\n1.020000" B "[S.], seq 7, ack 2001, win 99,\n1.020000" A
     "[.], ack 8, win 99,\n1.020000" DATA("2001:2011") "1.040000" ACK("2011"),
     IN_ORDER},
    {"1.000000" A "[R], seq 3000000000, win 0,\n2.020000" DATA("1:11") "2.020000" DATA(
         "11:21") "2.040000" ACK("21"),
     "payload_bytes = 20; notes lacks lacks"},
    {"1.000000" A "[S], seq 2000, win 99,\n1.020000" B
     "[S.], seq 7, ack 2001, win 99,\n1.020000" DATA("1001:1011"),
     "evidence.missing_bytes = none"},
    {"1.000000" A "[S], seq 2000, win 99,\n1.020000" B
     "[S.], seq 7, ack 2001, win 99,\n1.020000" DATA("601:611"),
     "evidence.missing_bytes = 600"})

#define WHOLE_LINE "1.000000" A "[.], ack 1, win 99, length 0\n"
#define CUT_LINE "1.000000" A "[.], ack 1, w\n"
#define FOUR WHOLE_LINE WHOLE_LINE WHOLE_LINE WHOLE_LINE
#define OLD(window) "1.000000 IP a.1 > b.2: . ack 1 win " window "\n"

EXAMPLES(test_a_cut_number_is_not_taken, expect_text,
         {WHOLE_LINE CUT_LINE, "packets = 1; notes lacks too many"},
         {FOUR FOUR FOUR FOUR WHOLE_LINE CUT_LINE CUT_LINE,
          "packets = 17; notes has too many; window_max_bytes = null; absent.rtt_min_s has too "
          "many; absent.goodput_bps has too many; start_s = 0; cause = unknown"},
         {FOUR FOUR FOUR FOUR WHOLE_LINE WHOLE_LINE CUT_LINE CUT_LINE,
          "packets = 18; notes lacks too many"},
         {SYN SYN_ACK "1.020000" DATA("1:11") "1.040000" ACK("11") CUT_LINE CUT_LINE,
          "spans = unknown 40; series = none; connect_s = null; duration_s = 0.04"},
         /* A window that ends one of the longest lines may have lost digits. */
         {WHOLE_LINE "1.000000" A "[.], ack 1234567890, win 99\n", "packets = 2"},
         {WHOLE_LINE "1.000000" A "[.], ack 12345678901, win 99\n", "packets = 1"},
         {OLD("9") OLD("99") OLD("99"), "packets = 3"},
         {OLD("9") OLD("99") "1.000000 IP a.1 > b.2: . ack 1234 win\n",
          "packets = 1; notes has too many"},
         {OLD("9") OLD("99") "1.000000 IP a.1 > b.2: . ack 123 win\n",
          "packets = 2; notes lacks too many"})

static void expect_unwrapped(const char *text, const char *expected)
{
    AUTO_FREE char *joined = xstrdup(text);
    const size_t width = unwrap_lines(joined);
    ck_assert_str_eq(joined, expected ?: text);
    ck_assert(width == strcspn(joined, "\n") || (!width && strstr(text, "is prose that")));
}

EXAMPLES(test_lines_broken_at_a_column_are_joined, expect_unwrapped,
         {"1.000000 a.1 > b.2: . ack 1 wi\nn 9 \n", "1.000000 a.1 > b.2: . ack 1 win 9 \n"},
         {"IP a.1 > b.2: . a\nck 1 win 9 (DF) a\nb\nc", "IP a.1 > b.2: . ack 1 win 9 (DF) ab\nc"},
         {"IP6 a.1 > b.2: . ack 1\n000000 win 9 ", "IP6 a.1 > b.2: . ack 1000000 win 9 "},
         {"> a.1 > b.2: . ack 1 wi\n> n 9 \n> b.2 > a.1: . ack 1 w\n",
          "> a.1 > b.2: . ack 1 win 9 \n> b.2 > a.1: . ack 1 w\n"},
         {"a.1 > b.2: . ack 1 wi\nan 9 \n", "a.1 > b.2: . ack 1 wian 9 \n"},
         {"IP a.1 > b.2: . ack 1 win 9\nIP a.1 > b.2: . ack 1 win 9\n\n"},
         {"IP a.1 > b.2: . ack 1 win 9\nThis is prose, and a longer line.\n"},
         {"IP a.1 > b.2: . ack 1 win 9\n\nThis is prose of that width\nand more"},
         /* These were wrapped at a space, and read better apart. */
         {"IP a.1 > b.2: . ack 1 win\n9 (DF)\n"}, {"IP a.1 > b.2: S win 9 <mss\n5>\n"},
         {"IP a.1 > b.2: S win 9 <wscale\n5>\n"}, {"IP a.1 > b.2: S win 9 <timestamp\n5 6>\n"},
         {"IP a.1 > b.2: S win 9 <sack {5\n6}>\n"}, {"a.1 is prose that is long\nb"},
         {"a > b is prose that is long\nb"},
         {"IP a.1 > b.2: . ack 1 win 9 \nThis is prose, and a longer line.\n"},
         {"> IP a.1 > b.2: . ack 1 win 9 \n|x\n", "> IP a.1 > b.2: . ack 1 win 9 |x\n"})

/* A letter is a line. A space before it is prose, and "<" a time that steps back. "-" is dropped.
 */
static void expect_kept(const char *lines, const char *expected)
{
    struct dedup dedup = {0};
    char found[80] = "";
    for (const char *at = lines; *at; at++) {
        if (strchr(" <~", *at))
            continue;
        dedup_add_line(&dedup, at > lines && at[-1] == ' ', at > lines && at[-1] == '<');
        dedup_digest(&dedup, *at);
        found[dedup.count - 1] = *at;
    }
    dedup_find(&dedup, *lines == '~'); /* the times are intervals */
    for (size_t i = 0; i < dedup.count; i++)
        found[i] = dedup.lines[i].dropped ? '-' : found[i];
    free(dedup.lines);
    ck_assert_msg(strcmp(found, expected) == 0, "%s: %s", lines, found);
}

EXAMPLES(test_an_excerpt_that_is_given_again, expect_kept, {"abcd bc", "abcd--"},
         {"bc abcd", "--abcd"}, {"abcd<bc", "abcd--"}, {"~abcd<bc", "abcdbc"}, {"ab ab", "ab--"},
         {"ab abcd", "--abcd"}, {"cd abcd", "--abcd"}, {"abc abd", "abc--d"},
         {"abcd cde", "abcd--e"}, {"abcdbc x", "abcdbcx"}, {"abc xab", "abcxab"},
         {"abcd b c", "abcd--"}, {"b abc b", "-abc-"}, {"abcd bc bcd", "abcd-----"},
         {"abcabc", "abc---"}, {"abab", "abab"}, {"aabaab", "aabaab"}, {"abcabd", "abcabd"},
         {"abcdefghiabcdefghx", "abcdefghi--------x"}, {"abcdefghiabcdefgx", "abcdefghiabcdefgx"},
         /* What stands between most packets is their dumps. */
         {"a b c d e f g a", "abcdefg-"}, {"a b c d e f g h a", "abcdefgha"},
         {"a b c d e f g hijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!$%&*+ a",
          "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!$%&*+-"},
         {"xab abab", "xab--ab"}, {"xabc ab cd", "xabc---d"}, {"xaby zab w", "xabyzabw"},
         {"b abc xyz bc", "-abcxyz--"}, {"ab xaby ab ab", "--xaby----"}, {"xaaa aa", "xaaa--"},
         {"ab c xabc", "---xabc"}, {"abcdefghijkabcdefghijk x", "abcdefghijk-----------x"},
         {"abcx ab c", "abcx---"}, {"abc yab c", "abcyab-"})

#define PASSAGE "1.000000" DATA("1:11") "1.020000" ACK("11")

EXAMPLES(test_lines_given_twice_count_once, expect_text,
         {PASSAGE "\nAgain:\n" PASSAGE,
          "packets = 2; /source.packets = 2; /source.evidence.repeated_packets = 2; /warnings.0 "
          "has gives them twice"},
         {"1.000000" DATA("1:11") "\nAgain:\n1.000000" DATA("1:11"), "packets = 1"},
         {"1.000000" DATA("1:11") "1.000000" DATA("1:11"), "packets = 2"},
         {"1.000000" DATA("1:11") "\nlength 10\n0x0000: 4500\n1.000000" DATA("1:11"),
          "packets = 2"},
         {"1.000000" DATA("1:11") "\nAgain:\n1.000001" DATA("1:11"), "packets = 2"},
         {"1.000000" DATA("1:11") "\nAgain:\n1.000000" DATA("1:12"), "packets = 2"},
         {"1.000000" DATA("1:11") "\nAgain:\n1.000000" DATA("2:12"), "packets = 2"},
         {"1.000000" ACK("1") "\nAgain:\n1.000000" B "[F.], ack 1, win 99, length 0",
          "packets = 2"},
         {TO("a.1", "b.2") "\nAgain:\n" TO("a.1", "b.3"), "/source.packets = 2"},
         {"1.000000 ARP\n" PASSAGE "1.000000 ARP\n" PASSAGE, "/source.packets = 3"},
         {"1.000000" DATA("1:11") "\n0 so\n1.000000" DATA("1:11"), "packets = 2"})

UNIT_SUITE("capture-text")
{
    tcase_add_test(tests, test_what_mail_adds_is_taken_away);
    tcase_add_test(tests, test_timestamps);
    tcase_add_test(tests, test_a_running_clock_is_told_from_intervals);
    tcase_add_test(tests, test_tcps_header_in_both_styles);
    tcase_add_test(tests, test_hosts_and_ports);
    tcase_add_test(tests, test_what_stands_before_the_addresses);
    tcase_add_test(tests, test_times);
    tcase_add_test(tests, test_relative_and_absolute_numbers);
    tcase_add_test(tests, test_a_cut_number_is_not_taken);
    tcase_add_test(tests, test_lines_broken_at_a_column_are_joined);
    tcase_add_test(tests, test_an_excerpt_that_is_given_again);
    tcase_add_test(tests, test_lines_given_twice_count_once);
}
