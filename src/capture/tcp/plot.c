#include "capture/tcp/plot.h"

#include "base/json.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct seq_range {
    int64_t time_ns, start, end; /* empty when start == end */
};

struct plot_slot {
    int64_t time_ns;
    struct seq_range data, retrans;
    int64_t ack_ns, acked; /* of the latest ACK; ack_ns is NEVER without one */
    int32_t window_bytes, least_window_bytes;
    float in_flight_bytes, rtt_s; /* the greatest, or NaN */
};

static void widen(struct seq_range *into, const struct seq_range *from)
{
    if (into->start == into->end) {
        *into = *from;
    } else if (from->start != from->end) {
        into->start = MIN(into->start, from->start);
        into->end = MAX(into->end, from->end);
    }
}

static void merge(struct plot_slot *into, const struct plot_slot *later)
{
    widen(&into->data, &later->data);
    widen(&into->retrans, &later->retrans);
    if (later->ack_ns != NEVER) {
        into->least_window_bytes = into->ack_ns == NEVER
                                       ? later->least_window_bytes
                                       : MIN(into->least_window_bytes, later->least_window_bytes);
        into->ack_ns = later->ack_ns;
        into->acked = later->acked;
        into->window_bytes = later->window_bytes;
    }
    into->in_flight_bytes = fmaxf(into->in_flight_bytes, later->in_flight_bytes);
    into->rtt_s = fmaxf(into->rtt_s, later->rtt_s);
}

static void thin(struct plot *plot)
{
    plot->width_ns = MAX(NS_PER_US, plot->width_ns + plot->width_ns / 2);
    size_t last = 0;
    for (size_t i = 1; i < plot->count; i++) {
        if (plot->slots[i].time_ns - plot->slots[last].time_ns < plot->width_ns)
            merge(&plot->slots[last], &plot->slots[i]);
        else
            plot->slots[++last] = plot->slots[i];
    }
    plot->count = last + 1;
}

static void add(struct plot *plot, const struct plot_slot *slot)
{
    if (plot->count && slot->time_ns - plot->slots[plot->count - 1].time_ns < plot->width_ns) {
        merge(&plot->slots[plot->count - 1], slot);
        return;
    }
    const size_t limit = MAX(plot->limit, PLOT_MIN_SLOTS);
    if (plot->count >= limit)
        while (plot->count > limit * 7 / 8)
            thin(plot);
    plot->slots = grow_array(plot->slots, plot->count, &plot->capacity, sizeof(*slot));
    plot->slots[plot->count++] = *slot;
}

void plot_data(struct plot *plot, int64_t now_ns, int64_t start, int64_t end, bool retransmitted,
               int64_t in_flight_bytes)
{
    struct plot_slot slot = {.time_ns = now_ns,
                             .ack_ns = NEVER,
                             .in_flight_bytes = in_flight_bytes ? in_flight_bytes : NAN,
                             .rtt_s = NAN};
    *(retransmitted ? &slot.retrans : &slot.data) = (struct seq_range){now_ns, start, end};
    add(plot, &slot);
}

void plot_ack(struct plot *plot, int64_t now_ns, const struct stream *stream, int64_t rtt_ns)
{
    add(plot, &(struct plot_slot){.time_ns = now_ns,
                                  .ack_ns = now_ns,
                                  .acked = MAX(stream->acked, 0),
                                  .window_bytes = stream->window.bytes,
                                  .least_window_bytes = stream->window.bytes,
                                  .in_flight_bytes = NAN,
                                  .rtt_s = rtt_ns == NEVER ? NAN : seconds_of(rtt_ns)});
}

/* An object of empty arrays, whose keys end with NULL, put into `parent`. Borrowed from it. */
static json_t *add_table(json_t *parent, const char *name, const char *const *keys)
{
    json_t *table = json_object();
    for (; *keys; keys++)
        json_object_set_new(table, *keys, json_array());
    json_object_set_new(parent, name, table);
    return table;
}

#define ADD_ROW(table, ...) \
    add_row(table, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static void add_row(json_t *table, const double *values, size_t count)
{
    void *column = json_object_iter(table);
    for (size_t i = 0; i < count; i++, column = json_object_iter_next(table, column))
        json_array_append_new(json_object_iter_value(column), json_figure(values[i]));
}

static void add_extent(json_t *table, const struct seq_range *extent)
{
    if (extent->start != extent->end)
        ADD_ROW(table, seconds_of(extent->time_ns), extent->start, extent->end);
}

void plot_describe(const struct plot *plot, bool window_known, json_t *connection)
{
    static const char *const series_keys[] = {
        "time_s", "delivered_bytes", "in_flight_bytes", "peer_window_bytes", "rtt_s", NULL};
    static const char *const extent_keys[] = {"time_s", "start_bytes", "end_bytes", NULL};
    static const char *const ack_keys[] = {"time_s", "ack_bytes", "window_edge_bytes", NULL};
    json_t *series = add_table(connection, "series", series_keys);
    json_t *sequence = add_table(connection, "sequence", (const char *const[]){NULL});
    json_t *data = add_table(sequence, "data", extent_keys);
    json_t *retrans = add_table(sequence, "retransmissions", extent_keys);
    json_t *acks = add_table(sequence, "acks", ack_keys);

    const double window_factor = window_known ? 1 : NAN;
    double delivered = 0, in_flight = NAN, window = NAN, rtt_s = NAN;
    for (size_t i = 0; i < plot->count; i++) {
        const struct plot_slot *slot = &plot->slots[i];
        const bool acked = slot->ack_ns != NEVER;
        add_extent(data, &slot->data);
        add_extent(retrans, &slot->retrans);
        if (acked) {
            delivered = slot->acked;
            window = slot->least_window_bytes * window_factor;
            ADD_ROW(acks, seconds_of(slot->ack_ns), delivered,
                    delivered + slot->window_bytes * window_factor);
        }
        in_flight = isnan(slot->in_flight_bytes) ? in_flight : slot->in_flight_bytes;
        rtt_s = isnan(slot->rtt_s) ? rtt_s : round(slot->rtt_s * 1e7) / 1e7;
        ADD_ROW(series, seconds_of(acked ? slot->ack_ns : slot->time_ns), delivered, in_flight,
                window, rtt_s);
    }
}

void plot_clear(struct plot *plot)
{
    free(plot->slots);
    *plot = (struct plot){0};
}
