/* The links as sampled: how full each is, and whether it kept its rate. */
#pragma once

#include "analyze/diagnose/classify.h"
#include "bench/series.h"
#include "topo/network.h"

/* Bytes carried and bytes possible, each fading with the same time constant. */
struct fading_load {
    int64_t span_ns;
    double carried_bytes, capacity_bytes, time_s;
};

struct link_record {
    bool shaped;
    uint32_t flows; /* whose data crosses it */
    uint32_t users; /* flows of which any packets do, ACKs and probes included */
    struct link_stats last;
    struct fading_load load, recent_load;
    struct series series;
    int64_t cleared_ns; /* all that was in its queue then has left */
    int64_t marked_ns;  /* likewise, once it has sent marked_bytes in all */
    uint64_t marked_bytes;

    /* Over the measured time. */
    uint64_t max_backlog_bytes;
    double withheld_bytes;  /* that it could have sent and did not, although they were waiting */
    double shortfall_bytes; /* the same, of the present backlog alone */
};

/* The shaped links that a flow crosses, there and back. */
struct crossing {
    uint32_t *links;
    size_t count, capacity;
    size_t with_data; /* the first so many */
};

struct link_watch {
    const struct case_spec *spec;
    struct link_record *links;
    struct crossing *crossings; /* for each flow */
    int64_t last_ns;
};

struct link_watch *link_watch_create(const struct case_spec *spec);
void link_watch_free(struct link_watch *watch);
DEFINE_AUTO(link_watch)

/* `time_ns` counts from the start of the flows. */
bool link_watch_sample(struct link_watch *watch, struct network *network, int64_t time_ns,
                       bool measuring, struct error *err);
struct path_state link_watch_state(const struct link_watch *watch, uint32_t link);
/* The fullest link that the flow crosses. */
struct path_state link_watch_path(const struct link_watch *watch, size_t flow);
/* Whether no other flow's data shares a shaped link with this one's. */
bool link_watch_is_alone(const struct link_watch *watch, size_t flow);
/* The fuller of the two. A way back that other flows' data fills says nothing of this one. */
struct path_state path_with_way_back(struct path_state there, struct path_state back);

/* How far a link's count may be off: by whole packets and slots, and the time to read it. */
double link_watch_grain_bytes(const struct link_spec *link, double rate_bps);
