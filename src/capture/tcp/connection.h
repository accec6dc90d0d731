/* One TCP connection: its two streams, and the causes of its time. Side 0 sent the first packet. */
#pragma once

#include "capture/classify/classify.h"
#include "capture/tcp/duplicates.h"
#include "capture/tcp/out_of_window.h"
#include "capture/tcp/plot.h"
#include "capture/tcp/relative_seq.h"

#include <uthash.h>

/* What is wrong with tcpdump's text as a whole. */
struct text_defects {
    bool many_cut;  /* a large share of its lines could not be read */
    bool intervals; /* its times are -ttt's, so a packet that it leaves out takes its time along */
    bool untimed;
};

struct tcp_connection {
    /* The tracker's. */
    UT_hash_handle hh;
    struct tcp_endpoint ends[2];
    struct tcp_connection *prev, *next; /* among the inactive */
    uint32_t inactive_bytes;            /* of memory; 0 unless it is among those */
    uint64_t index;                     /* in order of first packet */
    uint64_t packets_before;            /* of TCP, in the capture */
    int64_t start_ns;                   /* since the capture's first packet */
    struct text_defects defects;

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
    bool met_old_connection; /* a SYN was retransmitted after a challenge ACK */
    bool reset;
    uint8_t since_reset; /* a bit for each side that has sent something else since */
};

/* `first` is yet to be added. */
struct tcp_connection *connection_create(const struct segment *first);
void connection_free(struct tcp_connection *connection);
void connection_drop_plots(struct tcp_connection *connection);
/* About how much memory it takes, plots aside. */
size_t connection_bytes(const struct tcp_connection *connection);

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

static inline uint32_t connection_syn_retransmits(const struct tcp_connection *connection)
{
    return connection->streams[0].syn_retrans.count + connection->streams[1].syn_retrans.count;
}

/* The retransmissions that are known to be. */
static inline uint64_t connection_spurious(const struct tcp_connection *connection)
{
    return connection->streams[0].retrans.spurious + connection->streams[1].retrans.spurious +
           (connection->classifier.syns_spurious ? connection_syn_retransmits(connection) : 0);
}

/* Closed, or not yet more than a SYN. */
static inline bool connection_is_inactive(const struct tcp_connection *connection)
{
    const struct stream *streams = connection->streams;
    return connection->reset ||
           (streams[0].has_fin && (streams[1].has_fin || !streams[1].packets)) ||
           (connection->classifier.active < 0 && connection->classifier.ready_ns == NEVER &&
            streams[0].has_syn);
}
