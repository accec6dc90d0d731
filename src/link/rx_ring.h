/* A packet socket's receive ring, which no limit on socket buffers binds. */
#pragma once

#include "link/ports.h"

/* A zeroed struct is unmapped. */
struct rx_ring {
    uint8_t *memory;
    uint32_t bytes, slot_bytes;
    uint32_t offset; /* of the next slot to read */
};

/* Before the socket is bound. `bytes` is whole MiB. False with errno set. */
bool rx_ring_map(struct rx_ring *ring, int fd, uint32_t frame_bytes, uint32_t bytes);
void rx_ring_unmap(struct rx_ring *ring);

/* When the oldest frame came, on CLOCK_REALTIME; NEVER when there is none. */
int64_t rx_ring_oldest_ns(const struct rx_ring *ring);
/* Takes that frame. Its packet is NULL if it was too long for its slot or the pool is full. */
struct port_packet rx_ring_take(struct rx_ring *ring, struct packet_pool *pool);
