/*
 * A recording, played into a run. It is pure: the case and the bytes decide the result. Samples are
 * folded in as they come and are not kept, so its memory does not grow with the length of the run.
 */
#pragma once

#include "analyze/diagnose/inference.h"
#include "analyze/replay/flow_replay.h"
#include "analyze/replay/link_replay.h"
#include "model/recording.h"
#include "scenario/route.h"

struct replay {
    const struct case_spec *stated; /* the case as it was given */
    struct case_spec spec;          /* as it was run: see recording_setup */
    struct recording *recording;

    /* From the setup on. */
    struct routes *routes;
    struct link_replay *links;
    struct flow_replay *flows;
    struct inference ways[PATH_NODES]; /* on a real path, from each node */
    int64_t sampled_ns;
    int64_t longest_delay_ns; /* of a sample, after its time */
};

/* Borrows the case. */
struct replay *replay_create(const struct case_spec *spec);
void replay_free(struct replay *replay);
DEFINE_AUTO(replay)

/* Plays one part, as recording_read. */
bool replay_next(struct replay *replay, struct recording_input *input, enum recording_part *part,
                 struct error *err);
/* Plays the next whole parts. */
bool replay_feed(struct replay *replay, const void *data, size_t length, struct error *err);
/* Once, after the totals: the run, without its seed, in the arena. In result.c. */
struct run *replay_finish(struct replay *replay, struct arena *arena, struct error *err);
