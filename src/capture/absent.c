#include "capture/absent.h"

#include "base/memory.h"

/* A rate over less than this, or over less than a round trip, is that of one burst. */
#define SHORTEST_RATE_NS (10 * NS_PER_MS)
/* So many segments may leave at once, whatever the path can carry. */
#define INITIAL_WINDOW 10

static bool knows_rtt(const struct tcp_connection *connection)
{
    return stream_has_rtt(&connection->streams[0]) && stream_has_rtt(&connection->streams[1]) &&
           connection->now_ns;
}

const char *why_no_times(const struct tcp_connection *connection)
{
    if (connection->defects.many_lost)
        return "too many lines are incomplete";
    return connection->defects.untimed ? "the text has no times" : NULL;
}

const char *why_no_duration(const struct tcp_connection *connection)
{
    if (connection_lacks_time(connection))
        return "the times are intervals and lines are missing";
    return connection->defects.untimed ? why_no_times(connection) : NULL;
}

const char *why_no_goodput(const struct tcp_connection *connection, int sender)
{
    const struct stream *stream = &connection->streams[sender];
    const struct packet_classifier *pc = &connection->classifier;
    const bool both = stream->packets && connection->streams[!sender].packets;
    if (why_no_times(connection) || why_no_duration(connection))
        return why_no_times(connection) ?: why_no_duration(connection);
    if (pc->active < 0)
        return "the capture holds no data";
    if (!connection_delivered_bytes(connection, sender) && pc->ending != ENDING_FROZEN)
        return "the capture ends before any data is acknowledged";
    if (!connection->streams[!sender].packets && stream->segments <= INITIAL_WINDOW)
        return "no ACKs were captured, and so little data can leave at any speed";
    const int64_t least_ns = both && stream->has_syn ? 1
                             : knows_rtt(connection) ? connection_rtt_ns(connection)
                                                     : SHORTEST_RATE_NS;
    if (pc->busy_ns < MAX(least_ns, 1) ||
        (!stream->has_syn && stream->segments == 1 && stream->acked <= stream->largest_segment &&
         pc->busy_ns < NS_PER_S))
        return "too little of the transfer was captured to time it";
    return NULL;
}

const char *why_no_rtt(const struct tcp_connection *connection)
{
    return why_no_times(connection)
               ?: knows_rtt(connection) ? NULL
                                        : "the packets do not time a whole round trip";
}

const char *why_no_connect(const struct tcp_connection *connection)
{
    const struct packet_classifier *pc = &connection->classifier;
    if (pc->ready_ns == NEVER || !connection->streams[pc->client].has_syn)
        return "the capture holds no whole handshake";
    return why_no_times(connection);
}

const char *why_no_window(const struct tcp_connection *connection,
                          const struct receive_window *window)
{
    if (connection->defects.many_lost)
        return why_no_times(connection);
    if (!window->seen)
        return "no packet of the receiver's offers a window";
    return window->basis == SCALE_AT_LEAST ? "the capture does not show the window scale" : NULL;
}

const char *why_no_spurious(const struct tcp_connection *connection)
{
    if (!connection_shows_spurious(connection, 0) || !connection_shows_spurious(connection, 1))
        return "the receiver sends neither timestamps nor DSACKs that would show them";
    const uint32_t syns = connection_syn_retransmits(connection);
    return syns && !knows_rtt(connection) ? "without the RTT, a repeated SYN cannot be judged"
                                          : NULL;
}
