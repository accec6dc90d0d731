/* The relay's packets: Ethernet frames in a pool that allocates only while it grows. */
#pragma once

#include "base/arena.h"

#include <linux/virtio_net.h>
#include <stdint.h>

#define PACKET_MAX_BYTES (65536 + 64)

struct packet {
    struct packet *next;
    int64_t time_ns;     /* when it reaches, or reached, its present stage */
    uint32_t length;     /* of `frame` */
    uint32_t wire_bytes; /* more than that when offloaded: each segment has headers */
    uint16_t segments;
    uint16_t size_class;
    struct virtio_net_hdr offload; /* packet sockets want it just before the frame */
    uint8_t frame[];
};

/* First in, first out. A zeroed struct is empty. */
struct packet_list {
    struct packet *head, *tail;
};

static inline void packet_push(struct packet_list *list, struct packet *packet)
{
    packet->next = NULL;
    *(list->head ? &list->tail->next : &list->head) = packet;
    list->tail = packet;
}

static inline struct packet *packet_pop(struct packet_list *list)
{
    struct packet *packet = list->head;
    if (packet)
        list->head = packet->next;
    return packet;
}

struct packet_pool;

/* It and its packets last as long as the arena. */
struct packet_pool *packet_pool_create(struct arena *arena, size_t limit_bytes);

/* Room for a frame of up to PACKET_MAX_BYTES. NULL when the pool is at its limit. */
struct packet *packet_reserve(struct packet_pool *pool, uint32_t length);
/* Once `offload` and `frame` are filled in. */
void packet_set_length(struct packet *packet, uint32_t length);
/* Both of those, for a copy of a frame. */
struct packet *packet_create(struct packet_pool *pool, const struct virtio_net_hdr *offload,
                             const uint8_t *frame, uint32_t length);
void packet_release(struct packet_pool *pool, struct packet *packet);

/* Of addresses, protocol and ports. */
uint64_t packet_flow_hash(const struct packet *packet, uint64_t salt);
/* Of an offloaded packet, its first segment's. */
uint32_t packet_largest_ip_bytes(const struct packet *packet);
/* A TCP segment with nothing but an ACK: no data, no other flag, and no option but timestamps. */
bool packet_is_plain_ack(const struct packet *packet);
/* Of two such: whether `later` acknowledges more. */
bool packet_acks_more(const struct packet *later, const struct packet *earlier);
/* Sets Congestion Experienced. False when the sender did not offer ECN. */
bool packet_mark(struct packet *packet);
/* Flips a bit beyond the IP header, and has the receiver verify the checksum. */
void packet_corrupt(struct packet *packet, uint64_t random_bits);
