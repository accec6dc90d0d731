/* The relay's queue disciplines: fifo, CoDel (RFC 8289) and FQ-CoDel (RFC 8290). Pure. */
#pragma once

#include "link/engine.h"
#include "link/packet.h"

struct queue;

bool queue_has_discipline(const char *name);

/* Keeps its counts in *stats. `salt` spreads flows over buckets. */
struct queue *queue_create(struct arena *arena, const struct link_spec *link, uint64_t salt,
                           struct packet_pool *pool, struct link_stats *stats);

/* Takes a packet that arrives at its time_ns, and may drop it or another. */
void queue_add(struct queue *queue, struct packet *packet);
/* The packet to send at `now_ns`, or NULL. */
struct packet *queue_take(struct queue *queue, int64_t now_ns);
