#include "capture/ranking.h"

#include <stdlib.h>

static struct sort_key key_of(const struct tcp_connection *connection)
{
    return (struct sort_key){connection_payload_bytes(connection), connection->index};
}

static int larger_first(const void *a, const void *b)
{
    return sort_key_compare(key_of(*(struct tcp_connection *const *)a),
                            key_of(*(struct tcp_connection *const *)b));
}

void ranking_limit_plots(struct ranking *ranking, struct tcp_connection *connection)
{
    for (size_t i = 0; i < COUNT_OF(ranking->plotted); i++)
        if (ranking->plotted[i] == connection)
            return;
    for (size_t i = 0; connection && i < COUNT_OF(ranking->plotted); i++) {
        struct tcp_connection *held = ranking->plotted[i];
        if (!held || larger_first(&connection, &held) < 0) {
            ranking->plotted[i] = connection;
            connection = held;
        }
    }
    if (connection)
        connection_drop_plots(connection);
}

static void evict(struct ranking *ranking, struct tcp_connection *connection)
{
    if (ranking->rest) {
        AUTO(arena) *arena = arena_new();
        struct analysis_connection described;
        connection_describe(arena, connection, &described);
        json_auto_t *json = ENCODE(analysis_connection, &described);
        char *text = xcheck(json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(12)));
        external_sort_add(ranking->rest, key_of(connection), text);
    }
    connection_free(connection);
}

static void trim(struct ranking *ranking)
{
    if (ranking->count)
        qsort(ranking->top, ranking->count, sizeof(struct tcp_connection *), larger_first);
    while (ranking->count > ranking->limit)
        evict(ranking, ranking->top[--ranking->count]);
}

void ranking_add(struct ranking *ranking, struct tcp_connection *connection)
{
    ranking_limit_plots(ranking, connection);
    ranking->total++;
    ranking->top = grow_array(ranking->top, ranking->count, &ranking->capacity,
                              sizeof(struct tcp_connection *));
    ranking->top[ranking->count++] = connection;
    if (ranking->count / 2 > ranking->limit)
        trim(ranking);
}

void ranking_describe(struct ranking *ranking, struct arena *arena, struct analysis *analysis)
{
    trim(ranking);
    analysis->source.connections = ranking->total;
    LIST_ALLOC(arena, &analysis->connections, ranking->count);
    for (size_t i = 0; i < ranking->count; i++)
        connection_describe(arena, ranking->top[i], &analysis->connections.items[i]);
}

void ranking_clear(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++)
        connection_free(ranking->top[i]);
    free(ranking->top);
}

static int larger_described_first(const void *left, const void *right)
{
    const struct analysis_connection *a = left, *b = right;
    const double more = b->payload_bytes - a->payload_bytes;
    const double order = more != 0 ? more : a->index - b->index;
    return (order > 0) - (order < 0);
}

void ranking_sort_described(struct analysis *analysis)
{
    analysis->source.connections = analysis->connections.count;
    if (analysis->connections.count)
        qsort(analysis->connections.items, analysis->connections.count,
              sizeof(struct analysis_connection), larger_described_first);
}
