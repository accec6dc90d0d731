/*
 * Sorts packets into connections. Memory follows the connections that are open: a closed one
 * lingers for its stray packets until newer ones need the room.
 */
#pragma once

#include "capture/external_sort.h"
#include "capture/filter.h"
#include "capture/read/decode.h"
#include "capture/tcp/connection.h"

#include <jansson.h>

/* Times are from 0 up to this, which leaves room for sums. */
#define TRACKER_MAX_TIME_NS (INT64_MAX / 2)

struct tracker_options {
    struct connection_filter filter;
    size_t max_connections; /* in the document: 16 or more */
    struct spill *rest;     /* takes the JSON of the others; borrowed, and may be NULL */
    bool plots;             /* the largest get a `series` and a `sequence` */
};

struct tracker *tracker_create(const struct tracker_options *options);
void tracker_free(struct tracker *tracker);
DEFINE_AUTO(tracker)

void tracker_add_frame(struct tracker *tracker, const struct captured_frame *frame);
/* For readers of text. NULL counts a packet that is not TCP. The segment is changed. */
void tracker_add_segment(struct tracker *tracker, struct segment *segment);
/* Before the first segment. */
void tracker_set_defects(struct tracker *tracker, struct source_defects defects);
/* Makes `end` stand for a host that is known only by name. */
void tracker_name(struct tracker *tracker, const char *name, struct tcp_endpoint *end);
/* The analysis's array, borrowed. */
json_t *tracker_warnings(struct tracker *tracker);
/* Returns a number for a warning, and keeps it in the source's `evidence`. */
double tracker_quote(struct tracker *tracker, const char *name, double value);

/* Ends every connection, and gives the analysis as a new reference. Call it once. */
json_t *tracker_finish(struct tracker *tracker, const char *name, const char *kind);
