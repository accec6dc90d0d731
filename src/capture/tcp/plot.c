#include "capture/tcp/connection.h"

#include <math.h>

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

#define APPEND(numbers, value) (*LIST_ADD(arena, &(numbers)) = (value))

static void add_range(struct arena *arena, struct sequence_segments *out, struct seq_range range)
{
    if (range.start == range.end)
        return;
    APPEND(out->time_s, seconds_of(range.time_ns));
    APPEND(out->start_bytes, range.start);
    APPEND(out->end_bytes, range.end);
}

void plot_describe(struct arena *arena, const struct plot *plot, struct analysis_connection *out)
{
    out->series = arena_alloc(arena, 1, sizeof(*out->series));
    out->sequence = arena_alloc(arena, 1, sizeof(*out->sequence));
    struct numbers *columns = out->series->columns;
    struct sequence_acks *acks = &out->sequence->acks;
    const double window_factor = out->absent.window_max_bytes ? NAN : 1;
    double delivered = 0, in_flight = NAN, window = NAN;
    for (const struct plot_slot *slot = plot->slots; slot < plot->slots + plot->count; slot++) {
        const bool acked = slot->ack_ns != NEVER;
        add_range(arena, &out->sequence->data, slot->data);
        add_range(arena, &out->sequence->retransmissions, slot->retrans);
        if (acked) {
            delivered = slot->acked;
            window = slot->least_window_bytes * window_factor;
            APPEND(acks->time_s, seconds_of(slot->ack_ns));
            APPEND(acks->ack_bytes, delivered);
            APPEND(acks->window_edge_bytes, delivered + slot->window_bytes * window_factor);
        }
        in_flight = isnan(slot->in_flight_bytes) ? in_flight : slot->in_flight_bytes;
        APPEND(columns[SERIES_TIME_S], seconds_of(acked ? slot->ack_ns : slot->time_ns));
        APPEND(columns[SERIES_DELIVERED_BYTES], delivered);
        APPEND(columns[SERIES_IN_FLIGHT_BYTES], in_flight);
        APPEND(columns[SERIES_PEER_WINDOW_BYTES], window);
        APPEND(columns[SERIES_RTT_S], round(slot->rtt_s * 1e7) / 1e7);
    }
}
