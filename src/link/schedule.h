/* What a link's schedule or trace lets it carry. Times here count from the start of the flows. */
#pragma once

#include "scenario/case.h"

#define OFFLOAD_BYTES 65536
#define TRACE_OPPORTUNITY_BYTES 1500 /* of IP packets */

/* A trace's delivery opportunities are numbered from 0, through all its repeats. */
int64_t schedule_opportunity_ns(const struct link_spec *link, uint64_t opportunity);
uint64_t schedule_opportunities_before(const struct link_spec *link, int64_t time_ns);

/*
 * What the link could carry between two times; 0 when unshaped. An outage adds only as much as
 * `carried_bytes` shows to have drained from the link during it.
 */
double schedule_capacity_bytes(const struct link_spec *link, int64_t from_ns, int64_t to_ns,
                               uint64_t carried_bytes);

/* What a state lets through on average between two times within it; infinite while unshaped. */
double schedule_rate_bps(const struct link_spec *link, const struct link_state *state,
                         int64_t from_ns, int64_t to_ns);

/* Of the rates that it ever has; 0 for none. */
uint64_t schedule_min_rate_bps(const struct link_spec *link);
/* The least time that a packet can take to cross. */
int64_t schedule_min_delay_ns(const struct link_spec *link);
/* The most that one which entered by `time_ns` can take, beside its wait in the queue. */
int64_t schedule_max_delay_ns(const struct link_spec *link, int64_t time_ns);
