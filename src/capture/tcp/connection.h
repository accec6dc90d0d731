/* One TCP connection: its two streams, and the causes of its time. Side 0 sent the first packet. */
#pragma once

#include "base/memory.h"
#include "capture/classify/classify.h"
#include "capture/tcp/duplicates.h"
#include "capture/tcp/out_of_window.h"
#include "capture/tcp/plot.h"
#include "capture/tcp/relative_seq.h"

/* What is wrong with the source as a whole. */
struct source_defects {
    bool many_lost; /* a large share of its packets could not be read */
    bool intervals; /* a packet that it leaves out takes its time with it */
    bool untimed;
};

struct tcp_connection {
    uint64_t index; /* in order of first packet */
    struct tcp_endpoint ends[2];
    int64_t start_ns; /* since the capture's first packet */
    int64_t clock_ns; /* what is taken from a packet's time to count from the start */
    int64_t now_ns;
    struct stream streams[2];
    struct packet_classifier classifier;
    struct histogram rtts[2]; /* each sample weighs the nanoseconds that it stands for */
    struct {
        int64_t time_ns, rtt_ns;
    } sampled[2];         /* the latest of them */
    struct plot plots[2]; /* left empty while their limit is 0 */
    struct relative_seq relative_seq;
    struct duplicate_filter recent[2];
    struct {
        int64_t position, time_ns;
    } edges[2]; /* each stream's previous window edge, and when an ACK moved it */
    uint64_t zero_windows, duplicates, backward_steps;
    struct out_of_window oow;
    bool met_old_connection; /* a SYN was sent again after one was turned away */
    bool reset;
    uint8_t since_reset; /* a bit for each side that has sent something else since */
    struct source_defects defects;
};

/* `first` is yet to be added. The result has nothing to free until then. */
struct tcp_connection connection_new(uint64_t index, const struct segment *first,
                                     int64_t origin_ns);
void connection_clear(struct tcp_connection *connection);

/* About how much it has allocated, plots aside. */
size_t connection_heap_bytes(const struct tcp_connection *connection);

/* The segment belongs to another connection between the same ports. */
bool connection_is_superseded(const struct tcp_connection *connection, int side,
                              const struct segment *segment);
/* Changes the segment's time and numbers. */
void connection_add(struct tcp_connection *connection, int side, struct segment *segment);
/* Call it once, after the last segment. */
void connection_finish(struct tcp_connection *connection);

static inline uint64_t connection_packets(const struct tcp_connection *connection)
{
    return connection->streams[0].packets + connection->streams[1].packets;
}

static inline uint64_t connection_payload_bytes(const struct tcp_connection *connection)
{
    return connection->streams[0].payload_bytes + connection->streams[1].payload_bytes;
}

/* Closed, or not yet more than a SYN. */
static inline bool connection_is_inactive(const struct tcp_connection *connection)
{
    const struct stream *streams = connection->streams;
    return connection->reset || (streams[0].has_fin && streams[1].has_fin) ||
           (streams[0].has_fin && !streams[1].packets) ||
           (streams[0].has_syn && connection->classifier.ready_ns == NEVER &&
            connection->classifier.active < 0);
}

/* The least round trip, or NEVER if either part of it is unknown. */
static inline int64_t connection_rtt_ns(const struct tcp_connection *connection)
{
    const int64_t one = connection->streams[0].partial_rtt_ns,
                  other = connection->streams[1].partial_rtt_ns;
    return one == NEVER || other == NEVER ? NEVER : one + other;
}

/* With no ACKs in the capture, what was sent. */
static inline int64_t connection_delivered_bytes(const struct tcp_connection *connection,
                                                 int sender)
{
    const struct stream *stream = &connection->streams[sender];
    return connection->streams[!sender].packets ? MAX(stream->acked, 0) : stream->sent;
}

static inline bool connection_lacks_time(const struct tcp_connection *connection)
{
    return connection->defects.intervals && !connection->defects.many_lost &&
           (stream_lacks_data(&connection->streams[0]) ||
            stream_lacks_data(&connection->streams[1]));
}

static inline uint32_t connection_syn_retransmits(const struct tcp_connection *connection)
{
    return connection->streams[0].syn_retrans.count + connection->streams[1].syn_retrans.count;
}

static inline uint64_t connection_retransmits(const struct tcp_connection *connection)
{
    return connection->streams[0].retrans.total + connection->streams[1].retrans.total +
           connection_syn_retransmits(connection);
}

/* Those of them that are known to be. */
static inline uint64_t connection_spurious(const struct tcp_connection *connection)
{
    return connection->streams[0].retrans.spurious + connection->streams[1].retrans.spurious +
           (connection->classifier.syns_spurious ? connection_syn_retransmits(connection) : 0);
}

/* Whether a needless retransmission of this side's data would have shown. */
static inline bool connection_shows_spurious(const struct tcp_connection *connection, int side)
{
    const struct stream *stream = &connection->streams[side], *back = &connection->streams[!side];
    return stream->retrans.spurious == stream->retrans.total ||
           (back->packets && (stream->retrans.dsacks || (stream->timestamps && back->timestamps)));
}
