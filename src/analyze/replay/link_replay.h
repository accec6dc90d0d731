/* The links' samples, folded: how full each is, and whether it kept its rate. */
#pragma once

#include "analyze/diagnose/classify.h"
#include "analyze/replay/series.h"

/* Bytes carried and bytes possible, each fading with the same time constant. */
struct fading_load {
    int64_t span_ns;
    double carried_bytes, capacity_bytes, time_s;
};

struct link_history {
    bool sampled;
    uint32_t flows; /* whose data crosses it */
    uint32_t users; /* flows of which any packets do, ACKs and probes included */
    struct link_stats last;
    struct fading_load load, recent_load;
    struct series series;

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

struct link_replay {
    const struct case_spec *spec;
    struct link_history *links;
    struct crossing *crossings; /* for each flow */
    int64_t last_ns;
};

struct link_replay *link_replay_create(const struct case_spec *spec);
void link_replay_free(struct link_replay *replay);
DEFINE_AUTO(link_replay)

/* `stats` has one for each link. */
void link_replay_add(struct link_replay *replay, const struct link_stats *stats, int64_t time_ns,
                     bool measuring);
struct path_state link_replay_state(const struct link_replay *replay, uint32_t link);
/* The fullest link that the flow crosses. */
struct path_state link_replay_path(const struct link_replay *replay, size_t flow);
/* Whether no other flow's data shares a shaped link with this one's. */
bool link_replay_is_alone(const struct link_replay *replay, size_t flow);
/* The fuller of the two. A way back that other flows' data fills says nothing of this one. */
struct path_state path_with_way_back(struct path_state there, struct path_state back);

/* How far a link's count may be off: by whole packets and slots, and the time to read it. */
double link_count_error_bytes(const struct link_spec *link, double rate_bps);
/* The goodput that a link of that rate allows a writer, after its policer. Infinite is unshaped. */
double ceiling_of_link(const struct case_spec *spec, uint32_t link, double rate_bps,
                       const struct socket_sample *writer);
