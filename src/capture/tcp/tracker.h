/*
 * Sorts packets into connections. Memory follows the connections that are open: an inactive one is
 * kept for its late packets until newer ones need the room.
 */
#pragma once

#include "capture/external_sort.h"
#include "capture/read/decode.h"
#include "capture/tcp/connection.h"

/* A connection must meet each that is given. A host or a port may be at either end. */
struct connection_filter {
    const char *host; /* an address, or a name as tcpdump printed it; NULL for any */
    bool by_port, by_index;
    uint64_t port, index;
};

/* The addresses are read only if the filter has a host. */
bool filter_admits(const struct connection_filter *filter, uint64_t index,
                   const struct analysis_endpoint ends[2]);

struct tracker_options {
    struct connection_filter filter;
    size_t max_connections;     /* in the analysis: 16 or more */
    struct external_sort *rest; /* takes the JSON of the others; borrowed, and may be NULL */
    bool plots;                 /* the largest get a `series` and a `sequence` */
    struct text_defects defects;
};

/* It fills in `analysis`, which is in `arena`, but for the source's name and kind. */
struct tracker *tracker_create(struct arena *arena, struct analysis *analysis,
                               const struct tracker_options *options);
void tracker_free(struct tracker *tracker);
DEFINE_AUTO(tracker)

void tracker_add_frame(struct tracker *tracker, const struct captured_frame *frame);
/* NULL counts a packet that is not TCP. The segment is changed. */
void tracker_add_segment(struct tracker *tracker, struct segment *segment);
/* An ICMP error about a segment between these ends. NULL takes those of the latest segment. */
void tracker_add_too_big(struct tracker *tracker, const struct tcp_endpoint ends[2],
                         uint32_t mtu_bytes);
/* Ends every connection, and completes the analysis. Call it once. */
void tracker_finish(struct tracker *tracker);
/* Adds the warning "`text`: `count`", with the count as evidence of that name, unless it is 0. */
void tracker_warn(struct tracker *tracker, const char *text, const char *name, uint64_t count);
