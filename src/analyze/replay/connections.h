/*
 * The recording of a `command` flow, played into an analysis. Each connection is classified like a
 * flow of our own, and gives that diagnosis to the connection that the packets showed.
 */
#pragma once

#include "model/analysis.h"
#include "model/recording.h"

/* Borrows the case, which has one path and one flow. */
struct connection_replay *connection_replay_create(const struct case_spec *spec);
void connection_replay_free(struct connection_replay *replay);
DEFINE_AUTO(connection_replay)

/* As replay_feed. */
bool connection_replay_feed(struct connection_replay *replay, const void *data, size_t length,
                            struct error *err);
const struct recording *connection_replay_recording(const struct connection_replay *replay);

/* After the totals: sets `valid`, and warns of what the bench itself distorted. */
void connection_replay_check(const struct connection_replay *replay, struct arena *arena,
                             struct analysis *analysis);
/*
 * Likewise: sets each connection's `diagnosed_from`, and replaces the diagnosis of those that were
 * sampled for long enough. Their `start_s` counts from `first_packet_ns`.
 */
void connection_replay_diagnose(struct connection_replay *replay, int64_t first_packet_ns,
                                struct arena *arena, struct analysis *analysis);
