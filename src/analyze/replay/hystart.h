/*
 * CUBIC leaves slow start by the spacing and the delay of ACKs (HyStart), so a relay that is late
 * by two milliseconds just once can move that exit, and with it the window for many seconds. The
 * exit is mostly in the warm-up, where lateness is otherwise not judged.
 */
#pragma once

#include "model/run.h"

/* The end of a lone CUBIC flow's first slow start, and what it led to. */
struct slow_start_exit {
    double window_bytes;
    double late_s;                /* the relay's worst lateness until then */
    double rate_bps, rtt_min_s;   /* of the path */
    bool first_overflow_measured; /* the queue's first losses were repaired in the measured time */
    double opening_share;         /* of that time, in which the window was still too small */
};

/* Adds a problem if the relay moved the exit, and that shows in the measured time. */
void hystart_check(const struct slow_start_exit *exit, struct arena *arena, struct run *run);
