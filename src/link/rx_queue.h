/* Reads a packet socket's queue in batches, straight into the pool. */
#pragma once

#include "link/ports.h"

struct rx_queue;

/* NULL if the socket may not have a long enough queue, or the pool has no room. The caller frees.
 */
struct rx_queue *rx_queue_create(int fd, uint32_t frame_bytes, struct packet_pool *pool);

/*
 * As ports_receive, but times are on CLOCK_REALTIME, and a frame that was too long or found the
 * pool full is there with a NULL packet.
 */
size_t rx_queue_read(struct rx_queue *queue, struct port_packet out[static PORTS_BATCH],
                     bool *more);
