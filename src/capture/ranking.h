/* Finished connections, largest first. The top N stay in memory; the rest are sorted on disk. */
#pragma once

#include "capture/external_sort.h"
#include "capture/tcp/connection.h"

#include <netinet/in.h>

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
/* For a reader that describes its connections itself: puts them in the same order, and counts them.
 */
void ranking_sort_described(struct analysis *analysis);
/* Gives the analysis its connections: the top N. */
void ranking_describe(struct ranking *ranking, struct arena *arena, struct analysis *analysis);
void ranking_clear(struct ranking *ranking);

/* A finished connection as an element of an analysis; docs/captures.md gives the meanings. */
void connection_describe(struct arena *arena, const struct tcp_connection *connection,
                         struct analysis_connection *out);
/* The address is kept in `buffer`, unless it is a name. It is NULL without a buffer. */
struct analysis_endpoint endpoint_describe(const struct tcp_endpoint *end,
                                           char buffer[INET6_ADDRSTRLEN]);
