/* The qdiscs that make a link: how its settings become theirs, and what they count. */
#pragma once

#include "link/schedule.h"
#include "link/tc.h"

struct qdisc_stats {
    uint64_t packets, bytes, drops, backlog_bytes, ecn_marks;
};

/* These three make the qdisc, or change it in place and keep its packets. */
bool qdisc_set_netem(const struct qdisc *qdisc, const struct link_spec *link,
                     const struct link_state *state, const uint64_t *seed, struct error *err);
/* A netem that only holds each packet for as long as it takes to send; 0 holds none. */
bool qdisc_set_serializer(const struct qdisc *qdisc, uint64_t rate_bps, struct error *err);
bool qdisc_set_tbf(const struct qdisc *qdisc, const struct link_spec *link, uint64_t rate_bps,
                   uint32_t burst_bytes, struct error *err);

/* The link's own discipline, with its queue size and ECN where the kind takes them. */
bool qdisc_add_discipline(const struct qdisc *qdisc, const struct link_spec *link,
                          struct error *err);
bool qdisc_takes_settings(const char *kind);

bool qdisc_read_stats(const struct qdisc *qdisc, struct qdisc_stats *out, struct error *err);

/* Whether this kernel's netem takes a seed; tried as in tc_probe. */
bool qdisc_probe_seed(struct netns *scratch);
