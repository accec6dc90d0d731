/* Link layers, tunnels, IP and TCP's header, from frames that are spelt out. */
#include "expect.h"

#include <arpa/inet.h>

/* Bytes in hexadecimal. "*N" is N zeros, "IPN" an IPv4 header of that protocol, "IP6:N" an IPv6
 * one. */
static size_t spell_bytes(const char *text, uint8_t *out)
{
    size_t length = 0;
    for (char *at = (char *)text; *(at += strspn(at, " "));) {
        if (*at == '*') {
            length += strtol(at + 1, &at, 10);
        } else if (strncmp(at, "IP6:", 4) == 0) {
            const uint8_t header[40] = {
                0x60, [6] = strtol(at + 4, &at, 10), 64, 0x20, [23] = 1, 0x20, [39] = 2};
            length = (uint8_t *)mempcpy(out + length, header, 40) - out;
        } else if (*at == 'I') {
            const uint8_t header[20] = {
                0x45, [5] = 9, [8] = 64, strtol(at + 2, &at, 10), [12] = 10, 0, 0, 1, 10, 0, 0, 2};
            length = (uint8_t *)mempcpy(out + length, header, 20) - out;
        } else {
            out[length++] = strtol((char[]){at[0], at[1], 0}, NULL, 16);
            at += 2;
        }
    }
    return length;
}

/* The frame is in memory of its own size, so that a read beyond it is caught. */
static enum decoded decode(uint32_t link_type, const char *text, size_t cut, struct segment *out)
{
    uint8_t bytes[600] = {0};
    const size_t length = spell_bytes(text, bytes);
    AUTO_FREE uint8_t *exact = memcpy(xmalloc(MAX(length - cut, 1)), bytes, length - cut);
    return decode_frame(&(struct captured_frame){5, exact, length - cut, length + 100, link_type},
                        out);
}

#define TCP " 9c40 1389 01020304 05060708 5018 1234 *4"
#define PACKET " IP6" TCP
#define ETHERNET " *12 0800"
#define SNAP " aaaa03000000 0800"

static const struct {
    uint32_t link_type;
    const char *frame;
} wrapped[] = {
    {1, ETHERNET PACKET},
    {1, "*12 8100 0005 0800" PACKET},
    {1, "*12 88a8 0007 9100 0001 8100 0005 0800" PACKET},
    {1, "*12 8864 1100 0001 0000 0021" PACKET},
    {1, "*12 8847 00010040 00020140" PACKET},
    {1, "*12 8847 00020140 *4" ETHERNET PACKET},
    {1, "*12 05dc" SNAP PACKET},
    {1, "*12 86dd IP6:6" TCP},
    {0, "02000000" PACKET},
    {108, "00000002" PACKET},
    {12, PACKET},
    {14, PACKET},
    {101, PACKET},
    {228, PACKET},
    {229, "IP6:6" TCP},
    {113, "*14 0800" PACKET},
    {276, "0800 *18" PACKET},
    {8, "*16" PACKET},
    {9, "ff03 0021" PACKET},
    {50, "21" PACKET},
    {204, "01 0057 IP6:6" TCP},
    {51, "*6 0021" PACKET},
    {10, "*19 0800" PACKET},
    {100, SNAP PACKET},
    {106, SNAP PACKET},
    {104, "0f00 0800" PACKET},
    {105, "0801 *22" SNAP PACKET},
    {105, "0883 *28" SNAP PACKET},
    {105, "8801 *24" SNAP PACKET},
    {105, "8801 *26" SNAP PACKET},
    {105, "8881 *28" SNAP PACKET},
    {105, "8881 *30" SNAP PACKET},
    {105, "0803 *30" SNAP PACKET},
    {127, "0000 0401 *256 0801 *22" SNAP PACKET},
    {192, "0000 0800 01000000" ETHERNET PACKET},
    {192, "0000 0800 69000000 0801 *22" SNAP PACKET},
    {109, "*12" PACKET},
    {117, "3d *63" PACKET},
    {117, "40 *63" PACKET},
    {239, "02000000 0500 0a00 *4 0800 0100 *4 0000 0900" PACKET},
    {239, "02000000 0005 000a *4 0000 0001 0000 0009" PACKET},
    {101, "46000000 0009 0000 4006 0000 0a000001 0a000002 *4" TCP},
    {101, "IP4" PACKET},
    {101, "IP41 IP6:6" TCP},
    {101, "IP47 0000 0800" PACKET},
    {101, "IP47 b000 6558 *12" ETHERNET PACKET},
    {101, "IP47 3081 880b *12 21" PACKET},
    {101, "IP47 0000 88be" ETHERNET PACKET},
    {101, "IP47 1000 88be *12" ETHERNET PACKET},
    {101, "IP47 0000 22eb *12" ETHERNET PACKET},
    {101, "IP47 0000 22eb *11 01 *8" ETHERNET PACKET},
    {101, "IP17 0001 12b5 *12" ETHERNET PACKET},
    {101, "IP17 0001 17c1 *4 4200 0800 *12" PACKET},
    {101, "IP6:0 2b01 *14 3c00 *6 3300 *6 2c02 *14 06000001 *4" TCP},
    {101, "IP51 0604 *22" TCP},
};

START_TEST(test_tcp_is_found_in_every_wrapping)
{
    for (size_t i = 0; i < COUNT_OF(wrapped); i++) {
        const char *frame = wrapped[i].frame;
        struct segment s;
        ck_assert_msg(decode(wrapped[i].link_type, frame, 0, &s) == DECODED_TCP, "%s", frame);
        ck_assert_msg(s.from.port == 40000 && s.to.port == 5001 && s.seq == 0x01020304 &&
                          s.ack == 0x05060708 && s.flags == 0x18 && s.window == 0x1234 &&
                          s.payload_bytes == 100 && !s.options_cut && s.time_ns == 5,
                      "%s", frame);
        char from[INET6_ADDRSTRLEN], to[INET6_ADDRSTRLEN];
        const bool six = strstr(frame, "IP6:");
        ck_assert_str_eq(inet_ntop(s.from.family, s.from.address, from, sizeof(from)),
                         six ? "2000::1" : "10.0.0.1");
        ck_assert_str_eq(inet_ntop(s.to.family, s.to.address, to, sizeof(to)),
                         six ? "2000::2" : "10.0.0.2");
        ck_assert_uint_eq(s.ip_id, six ? 0 : 9);

        /* The last four bytes of TCP's header are not needed. */
        for (size_t cut = 1, length = spell_bytes(frame, (uint8_t[600]){0}); cut <= length; cut++) {
            const enum decoded decoded = decode(wrapped[i].link_type, frame, cut, &s);
            const bool whole = decoded == DECODED_TCP && !s.options_cut && s.window == 0x1234;
            if (cut <= 4   ? !whole
                : cut < 20 ? decoded != DECODED_BROKEN
                : cut > 24 ? decoded != DECODED_OTHER
                           : decoded == DECODED_TCP)
                ck_abort_msg("%s less %zu bytes is %d", frame, cut, decoded);
        }
    }
}
END_TEST

START_TEST(test_what_is_not_tcp)
{
    static const char *const others[] = {
        "*12 0806" PACKET,
        "*12 05dd" SNAP PACKET,
        "*12 05dc abaa03000000 0800" PACKET,
        "*12 8864 *6 c021" PACKET,
        ETHERNET " IP1" TCP,
        ETHERNET " IP17 0001 12b6 *12" ETHERNET PACKET,
        ETHERNET " 44000000 0000 0000 4006 *10" TCP,
        ETHERNET " 45000000 0000 0001 4006 *10" TCP,
        ETHERNET " 55000000 0000 0600 4006 *30" TCP,
        ETHERNET " IP6:44 06000008 *4" TCP,
        ETHERNET " IP4 IP4 IP4 IP4 IP4 IP4 IP4 IP4 IP4 IP4 IP4 IP4 IP4 IP4 IP4" PACKET,
    };
    struct segment segment;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(decode(1, others[i], 0, &segment) == DECODED_OTHER, "%s", others[i]);
    ck_assert_int_eq(decode(105, "0001 *22" SNAP PACKET, 0, &segment), DECODED_OTHER);
    ck_assert_int_eq(decode(105, "0841 *24 abaa03000000 0800" PACKET, 0, &segment), DECODED_OTHER);
    ck_assert_int_eq(decode(189, PACKET, 0, &segment), DECODED_UNKNOWN_LINK);
    ck_assert_int_eq(decode(101, "IP6 *12 4010 *6", 0, &segment), DECODED_BROKEN);
}
END_TEST

START_TEST(test_the_payload_is_by_ips_length)
{
    struct segment segment;
    ck_assert_int_eq(decode(101, "45000027 *4 4006 *10" TCP, 0, &segment), DECODED_BROKEN);
    ck_assert_int_eq(decode(101, "45000028 0000 6000 4006 *10" TCP, 0, &segment), DECODED_TCP);
    ck_assert_uint_eq(segment.payload_bytes, 0);
    ck_assert_int_eq(decode(101, "60000000 0100 0640 *32" TCP, 0, &segment), DECODED_TCP);
    ck_assert_uint_eq(segment.payload_bytes, 236);
}
END_TEST

static uint32_t capture_point(uint32_t link_type, const char *frame)
{
    struct segment segment;
    ck_assert_int_eq(decode(link_type, frame, 0, &segment), DECODED_TCP);
    return segment.capture_point;
}

START_TEST(test_a_forwarded_packet_has_another_capture_point)
{
    ck_assert_uint_ne(capture_point(101, PACKET), capture_point(101, "45 *7 3f06 *10" TCP));
    ck_assert_uint_ne(capture_point(101, "IP6:6" TCP), capture_point(101, "60 *5 063f 20 *31" TCP));
    ck_assert_uint_ne(capture_point(113, "*14 0800" PACKET),
                      capture_point(113, "0004 *12 0800" PACKET));
    ck_assert_uint_ne(capture_point(276, "0800 *18" PACKET),
                      capture_point(276, "0800 *5 02 *12" PACKET));
    ck_assert_uint_ne(capture_point(276, "0800 *18" PACKET),
                      capture_point(276, "0800 *8 04 *9" PACKET));
}
END_TEST

static struct segment with_options(int words, const char *options, size_t cut)
{
    AUTO_FREE char *frame = xasprintf("IP6 *8 00000064 %x010 *6 %s", 5 + words, options);
    struct segment segment;
    ck_assert_int_eq(decode(101, frame, cut, &segment), DECODED_TCP);
    return segment;
}

START_TEST(test_options)
{
    struct segment s = with_options(3, "0101080a 00000007 00000009", 0);
    ck_assert(s.has_timestamps && s.tsval == 7 && s.tsecr == 9 && !s.options_cut &&
              s.payload_bytes == 100);
    s = with_options(5, "020405b4 0402 080a 00000007 00000009 01 030307", 0);
    ck_assert(s.mss == 1460 && s.tsval == 7 && s.tsecr == 9 && s.has_window_scale &&
              s.window_scale == 7 && !s.has_sack && !s.options_cut);
    s = with_options(4, "0101080a 00000007 00000009 020405b4", 0);
    ck_assert(s.mss == 1460 && s.tsval == 7);
    s = with_options(3, "0101050a 00000065 00000070", 0);
    ck_assert(s.has_sack && s.sack_start == 101 && s.sack_end == 112 && !s.has_timestamps &&
              !segment_has_dsack(&s));
    s = with_options(3, "0101050a 00000060 00000064", 0);
    ck_assert(segment_has_dsack(&s));
    s = with_options(5, "01010512 00000070 00000080 00000070 00000080", 0);
    ck_assert(segment_has_dsack(&s));
    s = with_options(5, "01010512 00000070 00000080 00000071 00000090", 0);
    ck_assert(!segment_has_dsack(&s));
    s = with_options(5, "01010512 00000070 00000080 00000068 0000007f", 0);
    ck_assert(!segment_has_dsack(&s));

    s = with_options(2, "00 01 020405b4 0101", 0);
    ck_assert(!s.mss && !s.options_cut);
    s = with_options(1, "0101 0402", 0);
    ck_assert(!s.options_cut);
    /* Of the wrong length, or of another kind. */
    s = with_options(10, "020305 03040700 0809 *7 0509 *7 1e04 05b4 1e0307 1e0a *6", 0);
    ck_assert(!s.mss && !s.has_window_scale && !s.has_timestamps && !s.has_sack);
    s = with_options(3, "1e0a *8 0101", 0);
    ck_assert(!s.has_timestamps && !s.has_sack && !s.options_cut);
    ck_assert(with_options(1, "0101 0201", 0).options_cut &&
              with_options(1, "0101 0203", 0).options_cut);
    ck_assert(with_options(1, "010101 02", 0).options_cut &&
              with_options(1, "01010101", 1).options_cut);
    s = with_options(3, "020405b4 01030307 01010101", 5);
    ck_assert(s.mss == 1460 && !s.has_window_scale && s.options_cut);
}
END_TEST

UNIT_SUITE("capture-decode")
{
    tcase_add_test(tests, test_tcp_is_found_in_every_wrapping);
    tcase_add_test(tests, test_what_is_not_tcp);
    tcase_add_test(tests, test_the_payload_is_by_ips_length);
    tcase_add_test(tests, test_a_forwarded_packet_has_another_capture_point);
    tcase_add_test(tests, test_options);
}
