/* What the tests of the diagnosis start from. */
#pragma once

#include "analyze/diagnose/classify.h"
#include "base/clock.h"

#define KIB UINT64_C(1024)
#define MS NS_PER_MS

/* A stream at 100 ms on a 100 Mbit/s path, with 200 KiB in flight and nothing else amiss. */
static inline struct observation stream(void)
{
    return (struct observation){
        .connection = 1,
        .ends = {{.phase = SOCKET_OPEN,
                  .sent_bytes = 1000 * KIB,
                  .in_flight_bytes = 200 * KIB,
                  .in_flight_segments = 141,
                  .unsent_bytes = 300 * KIB,
                  .mss_bytes = 1448,
                  .cwnd_bytes = 200 * KIB,
                  .ssthresh_bytes = 100 * KIB,
                  .peer_window_bytes = 4096 * KIB,
                  .rtt_ns = 100 * NS_PER_MS,
                  .rtt_min_ns = 100 * NS_PER_MS,
                  .sndbuf_bytes = 1024 * KIB,
                  .sndbuf_used_bytes = 900 * KIB},
                 {.phase = SOCKET_OPEN, .received_bytes = 900 * KIB, .mss_bytes = 1448}},
        .wants_to_write = {TOGGLE_ON, TOGGLE_OFF},
        .path = {.utilization = 0.17,
                 .recent_utilization = 0.17,
                 .capacity_bps = 95.64e6,
                 .flows = 1},
    };
}
