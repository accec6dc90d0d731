#include "link/packet.h"

#include "base/random.h"

#include <linux/if_ether.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <stdlib.h>
#include <string.h>

#define CHUNK_BYTES ((size_t)2 << 20)
#define SIZE_CLASSES 72
#define TCP_OFFSET_FIELD 12
#define IP_CHECKSUM_FIELD 10

struct packet_pool {
    struct arena *arena;
    struct packet *spare[SIZE_CLASSES];
    char *chunk; /* the newest */
    size_t chunk_used, total_bytes, limit_bytes;
};

struct packet_pool *packet_pool_create(struct arena *arena, size_t limit_bytes)
{
    struct packet_pool *pool = arena_alloc(arena, 1, sizeof *pool);
    *pool = (struct packet_pool){arena, .chunk_used = CHUNK_BYTES, .limit_bytes = limit_bytes};
    return pool;
}

/* Four sizes to each doubling, so that a packet wastes a fifth of its room at most. */
static unsigned size_class(uint32_t length, size_t *room_bytes)
{
    const size_t last = sizeof(struct packet) + length - 1;
    const unsigned shift = 61 - (unsigned)__builtin_clzll(last);
    *room_bytes = ((last >> shift) + 1) << shift;
    return 4 * shift + (last >> shift & 3);
}

static bool add_chunk(struct packet_pool *pool)
{
    char *chunk = pool->total_bytes < pool->limit_bytes ? malloc(CHUNK_BYTES) : NULL;
    if (!chunk)
        return false;
    pool->chunk = arena_adopt(pool->arena, chunk);
    pool->chunk_used = 0;
    pool->total_bytes += CHUNK_BYTES;
    return true;
}

struct packet *packet_reserve(struct packet_pool *pool, uint32_t length)
{
    size_t room_bytes;
    const unsigned class = size_class(length, &room_bytes);
    struct packet *packet = pool->spare[class];
    if (packet) {
        pool->spare[class] = packet->next;
        return packet;
    }
    if (pool->chunk_used + room_bytes > CHUNK_BYTES && !add_chunk(pool))
        return NULL;
    packet = (void *)(pool->chunk + pool->chunk_used);
    packet->size_class = class;
    pool->chunk_used += room_bytes;
    return packet;
}

void packet_release(struct packet_pool *pool, struct packet *packet)
{
    packet->next = pool->spare[packet->size_class];
    pool->spare[packet->size_class] = packet;
}

void packet_set_length(struct packet *packet, uint32_t length)
{
    packet->length = packet->wire_bytes = length;
    packet->segments = 1;
    const struct virtio_net_hdr *offload = &packet->offload;
    const unsigned type = offload->gso_type & ~VIRTIO_NET_HDR_GSO_ECN;
    uint32_t headers = offload->csum_start;
    if (!type || !offload->gso_size || headers + TCP_OFFSET_FIELD >= packet->length)
        return;
    if (type == VIRTIO_NET_HDR_GSO_TCPV4 || type == VIRTIO_NET_HDR_GSO_TCPV6)
        headers += 4 * (packet->frame[headers + TCP_OFFSET_FIELD] >> 4);
    else
        headers += sizeof(struct udphdr);
    if (headers >= packet->length)
        return;
    packet->segments = howmany(packet->length - headers, offload->gso_size);
    packet->wire_bytes += (packet->segments - 1U) * headers;
}

struct packet *packet_create(struct packet_pool *pool, const struct virtio_net_hdr *offload,
                             const uint8_t *frame, uint32_t length)
{
    struct packet *packet = packet_reserve(pool, length);
    if (!packet)
        return NULL;
    packet->offload = *offload;
    memcpy(packet->frame, frame, length);
    packet_set_length(packet, length);
    return packet;
}

static uint16_t read_16(const uint8_t *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

static void write_16(uint8_t *at, uint16_t value)
{
    at[0] = value >> 8;
    at[1] = value & 0xff;
}

/* 4 or 6, or 0 for a frame without a whole IP header. */
static int ip_version(const struct packet *packet)
{
    if (packet->length < ETH_HLEN + sizeof(struct ip))
        return 0;
    const uint16_t type = read_16(packet->frame + 2 * ETH_ALEN);
    if (type == ETH_P_IPV6 && packet->length >= ETH_HLEN + sizeof(struct ip6_hdr))
        return 6;
    return type == ETH_P_IP ? 4 : 0;
}

static uint32_t transport_offset(const struct packet *packet)
{
    const int version = ip_version(packet);
    if (version == 4)
        return ETH_HLEN + 4 * (packet->frame[ETH_HLEN] & 15);
    return version ? ETH_HLEN + sizeof(struct ip6_hdr) : 0;
}

static uint64_t hash_words(uint64_t hash, const uint8_t *at, size_t bytes)
{
    for (uint32_t word; bytes; at += sizeof word, bytes -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = random_next(&(struct random){hash ^ word});
    }
    return hash;
}

uint64_t packet_flow_hash(const struct packet *packet, uint64_t salt)
{
    const int version = ip_version(packet);
    const uint8_t *ip = packet->frame + ETH_HLEN;
    if (!version)
        return salt;
    const uint8_t protocol =
        ip[version == 4 ? offsetof(struct ip, ip_p) : offsetof(struct ip6_hdr, ip6_nxt)];
    const uint64_t hash =
        version == 4 ? hash_words(salt + protocol, ip + offsetof(struct ip, ip_src), 8)
                     : hash_words(salt + protocol, ip + offsetof(struct ip6_hdr, ip6_src), 32);
    const bool fragment =
        version == 4 && read_16(ip + offsetof(struct ip, ip_off)) & (IP_MF | IP_OFFMASK);
    const uint32_t ports = transport_offset(packet);
    if (fragment || (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP) ||
        ports + 4 > packet->length)
        return hash;
    return hash_words(hash, packet->frame + ports, 4);
}

uint32_t packet_largest_ip_bytes(const struct packet *packet)
{
    if (packet->segments == 1)
        return packet->length - MIN(packet->length, ETH_HLEN);
    const uint32_t headers = (packet->wire_bytes - packet->length) / (packet->segments - 1U);
    return headers + packet->offload.gso_size - ETH_HLEN;
}

bool packet_is_plain_ack(const struct packet *packet)
{
    const int version = ip_version(packet);
    const uint32_t start = transport_offset(packet);
    const size_t protocol =
        version == 4 ? offsetof(struct ip, ip_p) : offsetof(struct ip6_hdr, ip6_nxt);
    if (!version || packet->frame[ETH_HLEN + protocol] != IPPROTO_TCP ||
        start + sizeof(struct tcphdr) > packet->length)
        return false;
    const uint8_t *tcp = packet->frame + start;
    const uint32_t header = 4 * (tcp[TCP_OFFSET_FIELD] >> 4);
    return start + header == packet->length && tcp[offsetof(struct tcphdr, th_flags)] == TH_ACK &&
           (header == sizeof(struct tcphdr) ||
            (header == sizeof(struct tcphdr) + TCPOLEN_TSTAMP_APPA &&
             tcp[sizeof(struct tcphdr) + 2] == TCPOPT_TIMESTAMP));
}

static uint32_t ack_number(const struct packet *packet)
{
    const uint8_t *at = packet->frame + transport_offset(packet) + offsetof(struct tcphdr, th_ack);
    return (uint32_t)read_16(at) << 16 | read_16(at + 2);
}

bool packet_acks_more(const struct packet *later, const struct packet *earlier)
{
    return (int32_t)(ack_number(later) - ack_number(earlier)) > 0;
}

/* The Internet checksum of `bytes` bytes (RFC 1071). */
static uint16_t checksum(const uint8_t *at, size_t bytes)
{
    uint32_t sum = bytes % 2 ? at[bytes - 1] << 8 : 0;
    for (size_t i = 0; i + 1 < bytes; i += 2)
        sum += read_16(at + i);
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)~sum;
}

bool packet_mark(struct packet *packet)
{
    const int version = ip_version(packet);
    uint8_t *ip = packet->frame + ETH_HLEN;
    const uint8_t ecn_bits = version == 4 ? IPTOS_ECN_MASK : IPTOS_ECN_MASK << 4;
    if (!version || !(ip[1] & ecn_bits) || transport_offset(packet) > packet->length)
        return false;
    ip[1] |= ecn_bits;
    if (version == 4) {
        write_16(ip + IP_CHECKSUM_FIELD, 0);
        write_16(ip + IP_CHECKSUM_FIELD, checksum(ip, transport_offset(packet) - ETH_HLEN));
    }
    return true;
}

/* Over veth a checksum is never computed or verified, unless the frame says that it is complete. */
static void complete_checksum(struct packet *packet)
{
    const uint32_t start = packet->offload.csum_start;
    const uint32_t field = start + packet->offload.csum_offset;
    if (packet->offload.flags & VIRTIO_NET_HDR_F_NEEDS_CSUM && field + 2 <= packet->length)
        write_16(packet->frame + field,
                 checksum(packet->frame + start, packet->length - start) ?: 0xffff);
    packet->offload.flags = 0;
}

void packet_corrupt(struct packet *packet, uint64_t random_bits)
{
    const uint32_t start = transport_offset(packet);
    if (start >= packet->length)
        return;
    complete_checksum(packet);
    packet->frame[start + (random_bits >> 3) % (packet->length - start)] ^= 1 << (random_bits & 7);
}
