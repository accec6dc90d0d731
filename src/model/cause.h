/* The one vocabulary of causes, for live runs and captures alike. */
#pragma once

#include <stdbool.h>

enum cause {
    CAUSE_LINK,
    CAUSE_RECEIVE_WINDOW,
    CAUSE_SEND_BUFFER,
    CAUSE_LOSS,
    CAUSE_SLOW_START,
    CAUSE_CONGESTION_WINDOW,
    CAUSE_IDLE_RESTART,
    CAUSE_RECEIVER_STALL,
    CAUSE_SENDER_STALL,
    CAUSE_NAGLE_DELAYED_ACK,
    CAUSE_ROUND_TRIPS,
    CAUSE_THINK_TIME,
    CAUSE_CPU,
    CAUSE_UNKNOWN,
    CAUSE_COUNT,
};

struct cause_info {
    const char *name;
    const char *meaning;
    bool healthy; /* nothing in TCP or the hosts is at fault */
    bool stall;   /* the flow stands still meanwhile, so each stall is listed */
};

const struct cause_info *cause_info(enum cause cause);
const char *cause_name(enum cause cause);
