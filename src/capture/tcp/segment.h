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
};

struct tcp_endpoint {
    uint8_t address[16]; /* for AF_UNSPEC, the number that tracker_name gave to a host's name */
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
    uint32_t capture_point;        /* differs between two points of capture: interface and TTL */
    uint16_t window;               /* unscaled */
    uint16_t ip_id;                /* 0 if there is none */
    uint16_t mss;                  /* 0 if there is none */
    uint8_t flags;
    uint8_t window_scale;
    bool has_window_scale, has_timestamps, has_sack;
    bool sack_nested; /* the first block lies within the second */
    bool options_cut; /* so the lack of an option proves nothing */
    bool lacks_seq;   /* tcpdump leaves it out of a pure ACK */
    bool from_text;   /* by tcpdump, whose numbers may count from the connection's start */
};

/* Sets `sack_nested`, given the second block. */
static inline void segment_add_sack(struct segment *segment, uint32_t start, uint32_t end)
{
    segment->sack_nested =
        (int32_t)(segment->sack_start - start) >= 0 && (int32_t)(end - segment->sack_end) >= 0;
}

/* Its first block reports data that arrived twice (RFC 2883). */
static inline bool segment_has_dsack(const struct segment *segment)
{
    return segment->has_sack &&
           (segment->sack_nested || (int32_t)(segment->sack_end - segment->ack) <= 0);
}
