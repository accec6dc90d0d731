/* The two ways in which the ports read a packet socket. Times here are on CLOCK_REALTIME. */
#pragma once

#include "link/ports.h"

/* The socket's own queue, read in batches straight into the pool. */
struct rx_queue;

/* NULL if the socket may not have a long enough queue, or the pool has no room. */
struct rx_queue *rx_queue_create(struct arena *arena, int fd, uint32_t frame_bytes,
                                 struct packet_pool *pool);
/* As ports_receive, but a frame that was too long or found the pool full has a NULL packet. */
size_t rx_queue_read(struct rx_queue *queue, struct port_packet out[static PORTS_BATCH],
                     bool *more);

/* A receive ring, which no limit on socket buffers binds. A zeroed struct is unmapped. */
struct rx_ring {
    uint8_t *memory;
    uint32_t bytes, slot_bytes;
    uint32_t offset; /* of the next slot to read */
};

/* Before the socket is bound. `bytes` is whole MiB. False with errno set. */
bool rx_ring_map(struct rx_ring *ring, int fd, uint32_t frame_bytes, uint32_t bytes);
void rx_ring_unmap(struct rx_ring *ring);

/* When the oldest frame came; NEVER when there is none. */
int64_t rx_ring_oldest_ns(const struct rx_ring *ring);
/* Takes that frame. Its packet is NULL if it was too long for its slot or the pool is full. */
struct port_packet rx_ring_take(struct rx_ring *ring, struct packet_pool *pool);
