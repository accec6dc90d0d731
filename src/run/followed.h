/*
 * The sockets of other programs' connections between nodes 0 and 1. Each is learned of by its SYN,
 * sampled at both ends through sock_diag, and classified like one of our own flows.
 */
#pragma once

#include "analyze/replay/link_replay.h"
#include "capture/tcp/segment.h"
#include "topo/network.h"

struct followed *followed_create(const struct case_spec *spec);
void followed_free(struct followed *followed);

/* Call it for both nodes, each time with the calling thread in that node. */
bool followed_open_node(struct followed *followed, int node, struct error *err);

/* Takes every segment that node 0 sees. False if it does not cross the path. */
bool followed_notice(struct followed *followed, const struct segment *segment);

/* *busy says whether any data is on its way. */
bool followed_sample(struct followed *followed, const struct link_replay *links, bool *busy,
                     struct error *err);

/*
 * `connections` are the tracker's for the same segments. Those that were sampled for long enough
 * get their diagnosis from the samples instead. Sets `diagnosed_from` in each. `dropped` is whether
 * a link or a host may have lost a packet.
 */
void followed_diagnose(struct followed *followed, bool dropped, json_t *connections);
