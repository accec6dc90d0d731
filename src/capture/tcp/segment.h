/* A TCP segment as every reader hands it to the tracker. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SEGMENT_FIN = 0x01,
    SEGMENT_SYN = 0x02,
    SEGMENT_RST = 0x04,
    SEGMENT_PSH = 0x08,
    SEGMENT_ACK = 0x10,
    SEGMENT_ECE = 0x40,
};

/* Times are from 0 up to this, which leaves room for sums. */
#define SEGMENT_MAX_TIME_NS (INT64_MAX / 2)

struct tcp_endpoint {
    union {
        uint8_t address[16];
        uint64_t words[2];
        const char *name; /* for AF_UNSPEC; equal names are one pointer */
    };
    uint32_t family;
    uint32_t port; /* above 65535: a service's name that this machine cannot turn into a number */
};

struct segment {
    int64_t time_ns;
    union {
        struct tcp_endpoint ends[2];
        struct {
            struct tcp_endpoint from, to;
        };
    };
    uint32_t seq, ack;
    uint32_t payload_bytes;
    uint32_t tsval, tsecr;
    uint32_t sack_start, sack_end; /* the first block */
    uint32_t capture_point;        /* a hash of interface and TTL */
    uint16_t window;               /* unscaled */
    uint16_t ip_id;                /* 0 if there is none */
    uint16_t mss;                  /* 0 if there is none */
    uint8_t flags;
    uint8_t window_scale;
    bool has_window_scale, has_timestamps, has_sack;
    bool sack_nested; /* the first block lies within the second */
    bool options_cut; /* so the lack of an option proves nothing */
    bool lacks_seq;   /* tcpdump leaves it out of a pure ACK */
    bool from_text;   /* tcpdump's, whose numbers may be relative */
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* For sequence numbers and timestamps, which wrap. */
static inline bool seq_before(uint32_t one, uint32_t other)
{
    return (int32_t)(one - other) < 0;
}

/* Sets `sack_nested`, given the second block. */
static inline void segment_add_sack(struct segment *segment, uint32_t start, uint32_t end)
{
    segment->sack_nested =
        !seq_before(segment->sack_start, start) && !seq_before(end, segment->sack_end);
}

/* Its first block reports data that arrived twice (RFC 2883). */
static inline bool segment_has_dsack(const struct segment *segment)
{
    return segment->has_sack &&
           (segment->sack_nested || !seq_before(segment->ack, segment->sack_end));
}
