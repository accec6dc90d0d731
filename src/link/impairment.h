/*
 * What happens to packets as they enter one of the relay's links. Each effect draws from a stream
 * of its own, once for each packet, so turning one on never changes which packets another picks.
 */
#pragma once

#include "link/engine.h"
#include "link/packet.h"

struct impairment;

/* Keeps loss_drops and policer_drops in *stats. */
struct impairment *impairment_create(struct arena *arena, const struct link_spec *link,
                                     uint64_t seed, struct link_stats *stats);

/* By the policer, by number, in a burst, or with the probability `loss`. */
bool impairment_drops(struct impairment *impairment, const struct packet *packet, int64_t now_ns,
                      double loss);
/* Whether the packet that impairment_drops saw last is to come late. */
bool impairment_delays(const struct impairment *impairment);
bool impairment_duplicates(struct impairment *impairment);
bool impairment_reorders(struct impairment *impairment);
void impairment_corrupt(struct impairment *impairment, struct packet *packet);
int64_t impairment_jitter_ns(struct impairment *impairment);
