/*
 * What was lost on a flow's way. A retransmission proves no loss: reordering, a sudden delay or a
 * long first round trip sets one off as well. So TCP's view is held to what the links counted.
 */
#pragma once

#include "bench/trial.h"

struct drops {
    bool ever;     /* a packet may have been lost either way, warm-up included */
    bool measured; /* likewise, in the measured time */
    bool uneven;   /* and then by a queue, a policer or a schedule, which do not drop at one rate */
    bool counted;  /* the share is the links' own count, and not TCP's view */
    double share;  /* of a TCP flow's packets in the direction of its data; NaN if it sent none */
};

uint64_t drops_of_link(const struct link_stats *stats);
/* Whether it loses packets that it does not count. */
bool drops_are_hidden(const struct link_spec *link);
/* `hosts_dropped` has a flag for each node; see counters_show_drops. */
struct drops drops_of_flow(const struct trial *trial, size_t index, const bool *hosts_dropped);

/* Sets a udp or probe flow's datagrams_due and datagrams_lost in a snapshot being taken. */
void drops_count_datagrams(struct trial *trial, size_t index, struct snapshot *at);
