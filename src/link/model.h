/*
 * One direction of a link, as pure logic on a clock that the caller supplies. A packet meets, in
 * netem's order: the policer, loss, duplication, corruption, delay with jitter and slots, the
 * queue, and the bottleneck, which it leaves with its last bit.
 *
 * Every decision is made for the instant at which it falls due, not that at which the caller asks.
 * A late caller therefore delivers late, but sees the same drops and the same rate.
 */
#pragma once

#include "link/engine.h"
#include "link/packet.h"

struct link_model;

/* Borrows `link` and `pool`. */
struct link_model *link_model_create(struct arena *arena, const struct link_spec *link,
                                     uint64_t seed, struct packet_pool *pool);

/* The schedule and the trace count from `origin_ns`. Until then, a trace holds nothing back. */
void link_model_start(struct link_model *model, int64_t origin_ns);

/* Takes a packet that arrived at `arrival_ns`. False if the pool had no room for its duplicate. */
bool link_model_accept(struct link_model *model, struct packet *packet, int64_t arrival_ns);

/* The next packet that has left by `now_ns`, with that instant in its time_ns; or NULL. */
struct packet *link_model_take(struct link_model *model, int64_t now_ns);

/* When link_model_take should next be called, or NEVER. No packet leaves before then. */
int64_t link_model_next_ns(const struct link_model *model);

/* All but capacity_bytes. */
const struct link_stats *link_model_stats(const struct link_model *model);
