/* tcpdump's timestamps, under any of -t to -ttttt, in microseconds or nanoseconds. */
#pragma once

#include "capture/read/tokens.h"

enum timestamp_form {
    TIMESTAMP_NONE,
    TIMESTAMP_CLOCK,   /* 12:00:00.000666: the time of day, or since the first or the last packet */
    TIMESTAMP_SECONDS, /* 1700000000.000666 */
    TIMESTAMP_MICROS,  /* 000666, or 1. 000666: since the last packet, before version 4 */
};

struct timestamp {
    enum timestamp_form form;
    int64_t ns;
    bool dated; /* ns counts from 1970 */
    bool minus; /* a sign before an interval, or a diff's mark before any other time */
};

/* Takes a timestamp if the tokens begin with one, past what grep or diff puts before a line. */
bool timestamp_take(struct tokens *tokens, struct timestamp *stamp);

/* Turns a text's timestamps into times. Show it all of them first, then ask for each in turn. */
struct text_clock {
    uint64_t count, rises, drops;
    uint64_t falls; /* drops by more than half */
    bool past_first_hour;
    int64_t previous_ns, base_ns;
    bool running;
};

void text_clock_survey(struct text_clock *clock, const struct timestamp *stamp);
/* Whether those of this form are each the time since the packet before. */
bool text_clock_has_intervals(const struct text_clock *clock, enum timestamp_form form);
/* They fit both a running clock and intervals. */
bool text_clock_is_ambiguous(const struct text_clock *clock);
int64_t text_clock_time_ns(struct text_clock *clock, const struct timestamp *stamp);
