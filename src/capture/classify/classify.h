/*
 * Gives each span of a connection's time its cause. Silences are judged here, by what ended them;
 * the time in which data flowed is judged in round.h. One direction leads at a time: the one whose
 * data the other end is waiting for.
 */
#pragma once

#include "analyze/diagnose/diagnosis.h"
#include "capture/classify/round.h"

struct packet_classifier {
    struct tally tally;
    int64_t cursor_ns; /* all before it has its cause */
    int active;        /* -1 before any data */
    int client;
    struct rounds rounds[2];

    int64_t ready_ns;    /* when the handshake ended; NEVER if that was not seen */
    uint32_t last_bytes; /* of the lead's latest new segment */
    uint32_t last_tsval;
    int64_t last_ns;
    int64_t awaited_ns;           /* when it last sent data with none outstanding */
    bool last_pushed, two_pushed; /* it, and it and the one before */
    int64_t run_bytes;            /* sent since the lead last paused */
    int64_t train_bytes;          /* sent back to back, up to the latest segment */
    uint64_t ack_slots; /* in which of the latest slots of time the lead was sent an ACK */
    int64_t ack_slot;

    int64_t zero_window_ns; /* since when the receiver has left the window shut, or NEVER */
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

    int64_t syn_loss_ns; /* spent waiting to send a SYN again */
    bool syns_spurious;  /* the handshake took one round trip in spite of that */
    bool data_spurious;  /* data was retransmitted, but neither it nor its ACKs were lost */
};

/* In all of these, streams[side] carries the data that `side` sends. */

struct packet_classifier classify_new(int client);
void classify_clear(struct packet_classifier *pc);

/* A SYN, or the ACK that completes the handshake, with the cause of the wait for it. */
void classify_handshake(struct packet_classifier *pc, int64_t now_ns, enum cause cause,
                        bool completes);
/* After stream_ack on streams[side]; `before` is its window before that ACK. */
void classify_ack(struct packet_classifier *pc, const struct stream streams[2], int side,
                  const struct ack_result *ack, const struct receive_window *before,
                  int64_t now_ns);
/*
 * After stream_send, but with data_ns still that of the segment before.
 * `echo_ns` is from stream_echo.
 */
void classify_data(struct packet_classifier *pc, const struct stream streams[2], int side,
                   const struct segment *segment, enum arrival arrival, int64_t echo_ns);
/* A FIN or a reset from `side`. */
void classify_close(struct packet_classifier *pc, const struct stream streams[2], int side,
                    const struct segment *segment);
/* The connection has outlived its reset. */
void classify_reopen(struct packet_classifier *pc);
/* Accounts for the time up to the last delivery, and for a silence after it that was not idling. */
void classify_finish(struct packet_classifier *pc, const struct stream streams[2], int64_t end_ns);
