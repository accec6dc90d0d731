#include "bench/flow_view.h"

#include "bench/tcpinfo.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static int by_port(const void *one, const void *other)
{
    return ((const struct transfer_view *)one)->client_port -
           ((const struct transfer_view *)other)->client_port;
}

static int by_age(const void *one, const void *other)
{
    const uint64_t a = ((const struct transfer_view *)one)->connection;
    const uint64_t b = ((const struct transfer_view *)other)->connection;
    return (a > b) - (a < b);
}

/* The senders' sockets fill the list. The receivers' find theirs once it is sorted by port. */
static struct transfer_view *transfer_of(struct transfer_list *list, enum side side,
                                         const struct flow_socket *socket)
{
    const struct transfer_view fresh = {.connection = socket->serial,
                                        .client_port = socket->client_port};
    if (side == SIDE_RECEIVER)
        return list->count ? bsearch(&fresh, list->views, list->count, sizeof fresh, by_port)
                           : NULL;
    if (socket->delivered)
        return NULL;
    list->views = grow_array(list->views, list->count, &list->capacity, sizeof fresh);
    list->views[list->count] = fresh;
    return &list->views[list->count++];
}

static void look_at_end(const struct flow *flow, enum side side, uint16_t client_port,
                        struct flow_view *out, struct transfer_list *transfers)
{
    const struct flow_end *end = &flow->ends[side];
    const bool writes = side == SIDE_SENDER || flow_traits(flow->spec)->request_response;
    const bool bbr = writes && strncmp(flow_cc(flow->spec, side), "bbr", 3) == 0;
    const struct flow_socket *socket;
    out->totals[side] = end->closed;
    DL_FOREACH (end->sockets, socket) {
        struct socket_sample sample = tcpinfo_read(socket->fd, bbr);
        const enum toggle wants_to_write = socket->wants_to_write ? TOGGLE_ON : TOGGLE_OFF;
        socket_totals_add(&out->totals[side], &sample.totals);
        if (side == SIDE_SENDER) {
            out->open_connections++;
            keep_least_rtt(&out->rtt_min_ns, socket_least_rtt_ns(&sample));
            /* The kernel counts the SYN among the bytes acknowledged to the end that connects. */
            sample.in_flight_bytes += sample.phase == SOCKET_OPEN && sample.in_flight_segments;
        }
        if (socket->client_port == client_port) {
            out->ends[side] = sample;
            out->wants_to_write[side] = wants_to_write;
        } else if (side == flow_writer(flow->spec)) {
            out->other_in_flight_segments += sample.in_flight_segments;
        }
        struct transfer_view *transfer = transfers ? transfer_of(transfers, side, socket) : NULL;
        if (transfer) {
            transfer->ends[side] = sample;
            transfer->wants_to_write[side] = wants_to_write;
        }
    }
    if (transfers && transfers->count)
        qsort(transfers->views, transfers->count, sizeof *transfers->views,
              side == SIDE_SENDER ? by_port : by_age);
}

uint64_t flow_view_delivered_bytes(const struct flow_view *view)
{
    return view->read_bytes[SIDE_SENDER] + view->read_bytes[SIDE_RECEIVER];
}

void flow_count_bytes(const struct flow *flow, struct flow_view *view)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        view->read_bytes[side] = flow->ends[side].read_bytes;
        view->written_bytes[side] = flow->ends[side].written_bytes;
    }
}

void flow_look(struct flow *flow, struct flow_view *out, struct transfer_list *transfers)
{
    transfers->count = 0;
    pthread_mutex_lock(&flow->lock);
    const struct flow_socket *oldest = flow->ends[SIDE_SENDER].sockets;
    *out = (struct flow_view){.connection = oldest ? oldest->serial : 0,
                              .rtt_min_ns = flow->ends[SIDE_SENDER].closed_rtt_min_ns};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        look_at_end(flow, side, oldest ? oldest->client_port : 0, out,
                    flow_traits(flow->spec)->transfers ? transfers : NULL);
    pthread_mutex_unlock(&flow->lock);
    flow_count_bytes(flow, out);
}

void flow_look_at_one_end(struct flow *flow, enum side side, struct flow_view *out)
{
    const struct flow_end *end = &flow->ends[side];
    pthread_mutex_lock(&flow->lock);
    const struct flow_socket *newest = end->sockets ? end->sockets->prev : NULL;
    *out = (struct flow_view){.connection = newest ? newest->serial : 0,
                              .rtt_min_ns = end->closed_rtt_min_ns};
    look_at_end(flow, side, newest ? newest->client_port : 0, out, NULL);
    pthread_mutex_unlock(&flow->lock);
    flow_count_bytes(flow, out);
}
