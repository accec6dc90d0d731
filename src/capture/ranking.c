#include "capture/ranking.h"

#include "capture/describe.h"

#include <stdlib.h>
#include <string.h>

static struct rank rank_of(const struct tcp_connection *connection)
{
    return (struct rank){connection_payload_bytes(connection), connection->index};
}

static int compare_connections(const void *a, const void *b)
{
    const struct rank left = rank_of(*(struct tcp_connection *const *)a);
    const struct rank right = rank_of(*(struct tcp_connection *const *)b);
    return rank_compare(&left, &right);
}

static void drop_plots(struct tcp_connection *connection)
{
    plot_clear(&connection->plots[0]);
    plot_clear(&connection->plots[1]);
}

static void relegate(struct ranking *ranking, struct tcp_connection *connection)
{
    if (ranking->rest) {
        drop_plots(connection);
        json_auto_t *json = describe_tracked(connection, ranking->names);
        AUTO_FREE char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(12));
        if (!text)
            abort();
        spill_add(ranking->rest, rank_of(connection), text, strlen(text));
    }
    connection_clear(connection);
}

static void cut_down(struct ranking *ranking)
{
    if (ranking->count)
        qsort(ranking->leaders, ranking->count, sizeof(struct tcp_connection *),
              compare_connections);
    while (ranking->count > ranking->limit) {
        AUTO_FREE struct tcp_connection *connection = ranking->leaders[--ranking->count];
        relegate(ranking, connection);
        ranking->bar = rank_of(ranking->leaders[ranking->count - 1]);
        ranking->barred = true;
    }
}

void podium_offer(struct podium *podium, struct tcp_connection *connection, bool eligible)
{
    for (size_t i = 0; eligible && connection && i < COUNT_OF(podium->places); i++) {
        struct tcp_connection *held = podium->places[i];
        if (!held || compare_connections(&connection, &held) < 0) {
            podium->places[i] = connection;
            connection = held;
        }
    }
    if (connection)
        drop_plots(connection);
}

void podium_withdraw(struct podium *podium, const struct tcp_connection *connection)
{
    size_t kept = 0;
    for (size_t i = 0; i < COUNT_OF(podium->places); i++) {
        struct tcp_connection *held = TAKE(podium->places[i]);
        if (held != connection)
            podium->places[kept++] = held;
    }
}

void ranking_add(struct ranking *ranking, struct tcp_connection *connection)
{
    const struct rank rank = rank_of(connection);
    ranking->total++;
    if (ranking->barred && rank_compare(&rank, &ranking->bar) > 0) {
        relegate(ranking, connection);
        return;
    }
    struct tcp_connection *leader = xcalloc(1, sizeof(*leader));
    *leader = *connection;
    ranking->leaders = grow_array(ranking->leaders, ranking->count, &ranking->capacity,
                                  sizeof(struct tcp_connection *));
    ranking->leaders[ranking->count++] = leader;
    podium_offer(&ranking->podium, leader, true);
    if (ranking->count / 2 > ranking->limit)
        cut_down(ranking);
}

json_t *ranking_describe(struct ranking *ranking)
{
    cut_down(ranking);
    json_t *array = json_array();
    for (size_t i = 0; i < ranking->count; i++)
        json_array_append_new(array, describe_tracked(ranking->leaders[i], ranking->names));
    return array;
}

void ranking_clear(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++) {
        connection_clear(ranking->leaders[i]);
        free(ranking->leaders[i]);
    }
    free(ranking->leaders);
}
