/* Finished connections, largest first. The top N stay in memory, and the rest are sorted on disk.
 */
#pragma once

#include "capture/external_sort.h"
#include "capture/tcp/connection.h"

/* Zeroed but for the first two members, it is empty. */
struct ranking {
    size_t limit;               /* N; more than those that keep their plots */
    struct external_sort *rest; /* borrowed; NULL if the rest are not wanted */
    uint64_t total;

    struct tcp_connection **top;
    size_t count, capacity;
    struct tcp_connection *plotted[4]; /* the largest that have closed; borrowed */
};

/* Drops the plots of this connection or a smaller one. It must live until ranking_add. */
void ranking_limit_plots(struct ranking *ranking, struct tcp_connection *connection);
/* Takes the connection. */
void ranking_add(struct ranking *ranking, struct tcp_connection *connection);
/* Gives the analysis its connections: the top N. */
void ranking_describe(struct ranking *ranking, struct arena *arena, struct analysis *analysis);
void ranking_clear(struct ranking *ranking);
