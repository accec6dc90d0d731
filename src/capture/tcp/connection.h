/* One TCP connection: its two streams, and the causes of its time. Side 0 sent the first packet. */
#pragma once

#include "capture/classify/classify.h"
#include "capture/tcp/losses.h"
#include "capture/tcp/signs.h"
#include "model/analysis.h"

#include <uthash.h>

/*
 * Unless given -S, tcpdump prints a connection's first ACK-bearing packet with absolute numbers,
 * and counts from those thereafter. This puts both kinds on one scale. A zeroed struct is new.
 */
struct relative_seq {
    bool begun;
    struct seq_base {
        bool known, decided, relative;
        uint32_t origin;
    } bases[2];
};

/* `side` sent the segment, whose numbers are changed in place. */
void relative_seq_resolve(struct relative_seq *relative_seq, int side, struct segment *segment);

/*
 * Packets that have a connection's ports but not its numbers: a challenge ACK and the reset that
 * answers it, a blind reset, or the traffic of another connection between those ports. They must
 * not move its streams. A zeroed struct is new.
 */
struct out_of_window {
    uint32_t count;
    uint8_t in_a_row;
    bool after_syn;         /* an ACK of another connection answered the latest SYN */
    uint32_t challenge;     /* the number in that ACK */
    uint32_t latest;        /* the sum of the latest such packet's numbers */
    int jump_side;          /* the stream in which that packet lay far ahead... */
    int64_t jump;           /* ...and where; 0 if it did not */
    int64_t quiet_since_ns; /* the latest packet that belonged */
};

/* Within this of what has been sent, a number is always in the window. */
#define OOW_MIN_BYTES (1 << 17)
/* After so many in a row, the ports have passed to a connection whose start the capture missed. */
#define OOW_REUSE_PACKETS 3

/* Counts the segment if it is out of the window. `side` sent it. */
bool oow_check_slow(struct out_of_window *oow, const struct stream streams[2], int side,
                    const struct segment *segment);

/* The same, and quick for an ordinary segment. */
static inline bool oow_check(struct out_of_window *oow, const struct stream streams[2], int side,
                             const struct segment *segment)
{
    const struct stream *own = &streams[side], *peer = &streams[!side];
    const uint32_t seq_off = segment->seq - own->origin - (uint32_t)own->sent + OOW_MIN_BYTES;
    const uint32_t ack_off = segment->ack - peer->origin - (uint32_t)peer->acked + OOW_MIN_BYTES;
    if ((segment->flags & (SEGMENT_SYN | SEGMENT_RST | SEGMENT_ACK)) != SEGMENT_ACK ||
        seq_off > 2 * OOW_MIN_BYTES || ack_off > 2 * OOW_MIN_BYTES || stream_is_syn_sent(peer))
        if (oow_check_slow(oow, streams, side, segment))
            return true;
    oow->in_a_row = 0;
    oow->quiet_since_ns = segment->time_ns;
    return false;
}

#define DUPLICATE_HISTORY 16

/*
 * A mirror port, a bridge or a router shows one packet to the capture twice. This tells such
 * duplicates of one stream's data and SYNs from retransmissions. A zeroed struct is new.
 */
struct duplicate_filter {
    struct {
        uint32_t signature, time_us;
    } recent[DUPLICATE_HISTORY];
    uint32_t count;
    int32_t lag_us;         /* of the latest duplicate behind its original */
    bool merged;            /* even the SYN came twice, with a lag: the capture is of two places */
    bool unsure;            /* a repeat could have been either */
    bool found;             /* any duplicate, by its signature */
    uint32_t capture_point; /* from which new data was last seen */
};

/* Whether a SYN or a segment of data is a duplicate. Call it before stream_send. */
bool duplicate_check(struct duplicate_filter *filter, const struct stream *stream,
                     const struct segment *segment);

#define PLOT_MIN_SLOTS 16
#define PLOT_MAX_SLOTS 2048

/*
 * What the charts show of one stream. Events fall into slots of time, which widen as the plot
 * fills; a slot keeps its extremes, so spikes, zero windows and retransmissions survive.
 * A zeroed struct is empty.
 */
struct plot {
    struct plot_slot *slots;
    size_t count, capacity;
    size_t limit; /* of slots, between the two bounds; the owner keeps it up to date */
    int64_t width_ns;
};

void plot_data(struct plot *plot, int64_t now_ns, int64_t start, int64_t end, bool retransmitted,
               int64_t in_flight_bytes);
/* After stream_ack. `rtt_ns` is a sample, or NEVER. */
void plot_ack(struct plot *plot, int64_t now_ns, const struct stream *stream, int64_t rtt_ns);
/* Gives a connection that has its numbers a `series` and a `sequence`. */
void plot_describe(struct arena *arena, const struct plot *plot, struct analysis_connection *out);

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
    struct loss_log losses[2];
    struct path_signs signs[2];
    int64_t
        unaccepted_ns; /* the latest SYN-ACK that came although the client had sent data twice */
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

/* Closed, or not yet more than a SYN. */
static inline bool connection_is_inactive(const struct tcp_connection *connection)
{
    const struct stream *streams = connection->streams;
    return connection->reset ||
           (streams[0].has_fin && (streams[1].has_fin || !streams[1].packets)) ||
           (connection->classifier.active < 0 && connection->classifier.ready_ns == NEVER &&
            streams[0].has_syn);
}
