/* From a captured frame, through its link layer, tunnels and IP, to a TCP segment. */
#pragma once

#include "capture/tcp/segment.h"

struct captured_frame {
    int64_t time_ns;
    const uint8_t *bytes;
    uint32_t captured_bytes, wire_bytes;
    uint32_t link_type; /* a LINKTYPE_ value, as pcap files hold */
    uint32_t interface;
};

enum decoded {
    DECODED_TCP,
    DECODED_TOO_BIG, /* ICMP says so of a TCP segment: `out` has its ends, and the MTU as `mss` */
    DECODED_OTHER,
    DECODED_BROKEN, /* TCP, but its header is cut short or makes no sense */
    DECODED_UNKNOWN_LINK,
};

/* `out` is meaningful only for the first two. */
enum decoded decode_frame(const struct captured_frame *frame, struct segment *out);
