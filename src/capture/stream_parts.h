/* What the files of stream.h share. */
#pragma once

#include "base/memory.h"
#include "capture/stream.h"

#define ETHERNET_MSS 1460
/* With no round trip to go by, Wireshark's limit between reordering and retransmission. */
#define REORDERING_NS (3 * NS_PER_MS)

/* Drops the marks up to `key`, and returns the slot of the last of them, or -1. */
static inline int pass_marks(struct marks *marks, uint32_t key)
{
    int slot = -1;
    while (marks->count && (int32_t)(key - marks->key[marks->first]) >= 0) {
        slot = marks->first;
        marks->first = (marks->first + 1) % STREAM_MARKS;
        marks->count--;
    }
    return slot;
}

static inline void start_at(struct stream *stream, uint32_t seq)
{
    if (!stream->started)
        stream->origin = seq;
    stream->started = true;
}

static inline uint32_t wire_segments(const struct stream *stream, uint32_t bytes)
{
    return bytes < 2 * stream->mss ? 1 : (bytes + stream->mss / 2) / MAX(stream->mss, 1);
}

/* Moves `sent` over bytes that never showed. */
void stream_skip_to(struct stream *stream, int64_t position, int64_t now_ns);
