#include "link/packet.h"
#include "unit.h"

static const struct virtio_net_hdr no_offload;

/* IPv4 and TCP with time stamps, ECT(0) and a good IP checksum; 66 bytes of headers. */
static const uint8_t tcp_frame[PACKET_MAX_BYTES] = {
    [12] = 0x08, 0x00, 0x45, 0x02, 0x05, 0xdc, 0x00, 0x00, 0x40, 0x00, 0x40, 0x06, 0xa8,       0xf2,
    198,         18,   0,    1,    198,  18,   0,    2,    0x30, 0x39, 0x00, 0x50, [46] = 0x80};

static uint16_t fold(const uint8_t *at, size_t bytes)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < bytes; i++)
        sum += i % 2 ? at[i] : at[i] << 8;
    return sum % 0xffff;
}

START_TEST(packets_of_every_size_keep_their_bytes_and_are_reused)
{
    AUTO(arena) *arena = arena_new();
    struct packet_pool *pool = packet_pool_create(arena, SIZE_MAX);
    for (uint32_t length = 0; length <= PACKET_MAX_BYTES; length += 1 + length / 64) {
        struct packet *first = packet_create(pool, &no_offload, tcp_frame, length);
        struct packet *second = packet_create(pool, &no_offload, tcp_frame, length);
        ck_assert(first->length == length && second->length == length);
        ck_assert(!memcmp(first->frame, tcp_frame, length));
        ck_assert(!memcmp(second->frame, tcp_frame, length));
        packet_release(pool, first);
        ck_assert_ptr_eq(packet_create(pool, &no_offload, tcp_frame, length), first);
    }
}

START_TEST(a_pool_stops_at_its_limit)
{
    AUTO(arena) *arena = arena_new();
    struct packet_pool *pool = packet_pool_create(arena, 4 << 20);
    size_t bytes = 0;
    while (packet_create(pool, &no_offload, tcp_frame, 1514))
        bytes += 1514;
    ck_assert_uint_gt(bytes, 3 << 20);
    ck_assert_uint_lt(bytes, 4 << 20);
}

START_TEST(an_offloaded_packet_counts_the_headers_of_each_segment)
{
    AUTO(arena) *arena = arena_new();
    struct packet_pool *pool = packet_pool_create(arena, SIZE_MAX);
    const struct virtio_net_hdr offload = {VIRTIO_NET_HDR_F_NEEDS_CSUM, VIRTIO_NET_HDR_GSO_TCPV4,
                                           .gso_size = 1448, .csum_start = 34, .csum_offset = 16};
    const struct packet *packet = packet_create(pool, &offload, tcp_frame, 66 + 44 * 1448 + 1);
    ck_assert_uint_eq(packet->segments, 45);
    ck_assert_uint_eq(packet->wire_bytes, 44 * 1514 + 67);
}

START_TEST(marking_needs_ecn_and_keeps_the_header_checksum)
{
    AUTO(arena) *arena = arena_new();
    struct packet_pool *pool = packet_pool_create(arena, SIZE_MAX);
    struct packet *packet = packet_create(pool, &no_offload, tcp_frame, 1514);
    ck_assert(packet_mark(packet));
    ck_assert_uint_eq(packet->frame[15], 3);
    ck_assert_uint_eq(fold(packet->frame + 14, 20), 0);
    packet->frame[15] = 0;
    ck_assert(!packet_mark(packet));

    const uint8_t ipv6[60] = {[12] = 0x86, 0xdd, 0x60, 0x1f};
    packet = packet_create(pool, &no_offload, ipv6, sizeof ipv6);
    ck_assert(packet_mark(packet));
    ck_assert_uint_eq(packet->frame[15], 0x3f);
}

START_TEST(a_flow_is_its_addresses_and_ports)
{
    AUTO(arena) *arena = arena_new();
    struct packet_pool *pool = packet_pool_create(arena, SIZE_MAX);
    struct packet *packet = packet_create(pool, &no_offload, tcp_frame, 100);
    const uint64_t hash = packet_flow_hash(packet, 7);
    for (int at = 26; at < 100; at++) {
        packet->frame[at] ^= 1;
        ck_assert_int_eq(packet_flow_hash(packet, 7) != hash, at < 38);
        packet->frame[at] ^= 1;
    }
}

START_TEST(corruption_breaks_a_checksum_that_was_left_to_the_device)
{
    AUTO(arena) *arena = arena_new();
    struct packet_pool *pool = packet_pool_create(arena, SIZE_MAX);
    const struct virtio_net_hdr offload = {VIRTIO_NET_HDR_F_NEEDS_CSUM, .csum_start = 34,
                                           .csum_offset = 16};
    struct packet *packet = packet_create(pool, &offload, tcp_frame, 101);
    packet_corrupt(packet, 40 << 3 | 2);
    ck_assert_uint_eq(packet->offload.flags, 0);
    ck_assert_uint_eq(packet->frame[74], 4);
    ck_assert_uint_eq(fold(packet->frame + 34, 67), 4 << 8);
}

UNIT_SUITE("link_packet")
{
    tcase_add_test(tests, packets_of_every_size_keep_their_bytes_and_are_reused);
    tcase_add_test(tests, a_pool_stops_at_its_limit);
    tcase_add_test(tests, an_offloaded_packet_counts_the_headers_of_each_segment);
    tcase_add_test(tests, marking_needs_ecn_and_keeps_the_header_checksum);
    tcase_add_test(tests, a_flow_is_its_addresses_and_ports);
    tcase_add_test(tests, corruption_breaks_a_checksum_that_was_left_to_the_device);
}
