/*
 * CUBIC leaves slow start by the spacing and the delay of ACKs (HyStart), so a relay that is late
 * by two milliseconds just once can move that exit, and with it the window for many seconds. The
 * exit is mostly in the warm-up, where lateness is otherwise not judged.
 */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

/* What was seen of a lone CUBIC flow's first slow start. A zeroed struct is ready. */
struct hystart_watch {
    double exit_bytes;           /* 0 until it has ended */
    int64_t held_ns;             /* the relay's worst lateness until then */
    int64_t measured_held_ns;    /* that of the measured time, which reading it has reset */
    int64_t first_retransmit_ns; /* from the start of the flows; 0 for none */
};

/* What its end led to. */
struct hystart_outcome {
    double rate_bps, rtt_min_s;   /* of the path */
    bool first_overflow_measured; /* the queue's first losses were repaired in the measured time */
    double opening_share;         /* of that time, in which the window was still too small */
};

struct trial;

/* After each sample. */
bool hystart_follow(struct trial *trial, int64_t time_ns, bool measuring, struct error *err);
/* Appends a sentence if the relay moved the exit, and that shows in the measured time. Pure. */
void hystart_check(const struct hystart_watch *watch, const struct hystart_outcome *outcome,
                   json_t *problems, json_t *evidence);
/* The same for a finished trial. */
void hystart_review(const struct trial *trial, const json_t *run, json_t *problems);
