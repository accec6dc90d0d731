/* What lies behind a cause, where the evidence shows it. docs/causes.md gives the meanings. */
#pragma once

#include "model/codec.h"

enum reason {
    REASON_NONE,
    REASON_POLICER,
    REASON_QUEUE_OVERFLOW,
    REASON_RANDOM_LOSS,
    REASON_OUTAGE,
    REASON_MTU_BLACK_HOLE,
    REASON_HANDSHAKE,
    REASON_LISTEN_QUEUE,
    REASON_REORDERING,
    REASON_ECN,
    REASON_REVERSE_PATH,
    REASON_HEADER_OVERHEAD,
    REASON_APPLICATION_WINDOW,
    REASON_NO_WINDOW_SCALING,
    REASON_NO_AUTOTUNING,
    REASON_FIXED_BUFFER,
    REASON_BUFFER_LIMIT,
    REASON_RECEIVER_MEMORY,
    REASON_PACING,
    REASON_COUNT,
};

/* NULL for none. */
const char *reason_name(enum reason value);

extern const struct codec reason_codec;
