/* What the files of stream.h share. */
#pragma once

#include "capture/tcp/stream.h"

#define ETHERNET_MSS 1460
/* With no round trip to go by, Wireshark's limit between reordering and retransmission. */
#define REORDERING_NS (3 * NS_PER_MS)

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
