/*
 * Gives each span of a connection's time its cause. A silence is classified by what ends it
 * (stall.c, ending.c), and time in which data flows one round trip at a time (round.h). One
 * direction is active at a time: the one whose data the other end is waiting for.
 */
#pragma once

#include "analyze/diagnose/diagnosis.h"
#include "capture/classify/round.h"

struct packet_classifier {
    const struct stream *streams; /* streams[side] carries the data that `side` sends */
    struct rounds rounds[2];
    struct tally tally;
    int64_t cursor_ns; /* all before it has its cause */
    int client;
    int64_t ready_ns; /* when the handshake ended; NEVER if that was not seen */

    int active;                       /* a side, or -1 before any data */
    const struct stream *data, *back; /* the active stream and its opposite */
    uint32_t last_bytes, last_tsval;  /* of its latest new segment */
    int64_t last_ns;
    bool last_pushed, two_pushed; /* that had PSH; so had the one before */
    int64_t awaited_ns;           /* when it last sent data with none outstanding */
    int64_t run_bytes;            /* sent since it last paused */
    int64_t train_bytes;          /* sent back to back, up to the latest segment */
    uint64_t ack_slots;           /* which of the latest slots of time had an ACK */
    int64_t ack_slot;

    int64_t zero_window_ns; /* since when the window has had no room for a segment, or NEVER */
    int64_t opened_ns;
    bool reopening; /* only window updates have followed the latest stall */
    struct histogram read_steps, unread;

    int64_t think_ns[2];
    int64_t reply_wait_ns; /* the part of the server's that lay between a request and its reply */
    uint32_t late_replies; /* how many replies had such a wait */
    int64_t request_ns;    /* when the present transaction began, or NEVER */
    struct histogram transactions;

    int64_t fin_ns[2], reset_ns; /* the first of each; NEVER until then */
    bool fin_repeated[2];
    bool aborted; /* by a reset, before either FIN */
    enum ending ending;
    int64_t busy_ns;      /* up to the last delivery, or to the end of a vain wait for one */
    int64_t last_wait_ns; /* the silence that the ending speaks of */

    int64_t timeout_ns;  /* spent waiting to retransmit data */
    int64_t syn_loss_ns; /* spent waiting to retransmit a SYN */
    bool syns_spurious;  /* the handshake took one round trip in spite of that */
    bool data_spurious;  /* data was retransmitted, but neither it nor its ACKs were lost */
};

/* `pc` is zeroed. It borrows the streams. */
void classify_init(struct packet_classifier *pc, const struct stream streams[2], int client);
void classify_clear(struct packet_classifier *pc);

/* A SYN, or the ACK that completes the handshake, with the cause of the wait for it. */
void classify_handshake(struct packet_classifier *pc, int64_t now_ns, enum cause cause,
                        bool completes);
/* After stream_ack on streams[side]. */
void classify_ack(struct packet_classifier *pc, int side, const struct ack_result *ack,
                  int64_t now_ns);
/* After stream_send, while data_ns is that of the segment before. `echo_ns` is stream_echo's. */
void classify_data(struct packet_classifier *pc, int side, const struct segment *segment,
                   enum arrival arrival, int64_t echo_ns);
/* A FIN or a reset from `side`. */
void classify_close(struct packet_classifier *pc, int side, const struct segment *segment);
/* Accounts for the time up to the last delivery, and for a silence after it that was not idling. */
void classify_finish(struct packet_classifier *pc, int64_t end_ns);
