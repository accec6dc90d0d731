/* Finished connections, largest first. The leaders stay in memory; the rest go to a spill. */
#pragma once

#include "capture/external_sort.h"
#include "capture/tcp/connection.h"

/* The connections that keep their plots, largest first. Borrows them. A zeroed struct is empty. */
struct podium {
    struct tcp_connection *places[4];
};

/* Whoever is left off, this one or another, loses its plots. */
void podium_offer(struct podium *podium, struct tcp_connection *connection, bool eligible);
void podium_withdraw(struct podium *podium, const struct tcp_connection *connection);

struct ranking {
    size_t limit;        /* of leaders */
    const json_t *names; /* as for describe_tracked */
    struct spill *rest;  /* borrowed; NULL if the rest are not wanted */
    uint64_t total;

    struct tcp_connection **leaders;
    size_t count, capacity;
    struct podium podium;
    struct rank bar; /* what the last of the leaders had when they were last cut down */
    bool barred;
};

/* Takes over what the connection holds. */
void ranking_add(struct ranking *ranking, struct tcp_connection *connection);
/* The leaders, as a new array. */
json_t *ranking_describe(struct ranking *ranking);
void ranking_clear(struct ranking *ranking);
