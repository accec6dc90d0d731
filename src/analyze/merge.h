/* The reports of a command's shards, joined into the one that a single run would have given. */
#pragma once

#include "model/report.h"
#include "scenario/scenario.h"

struct shard_report {
    const char *label; /* for messages */
    const struct report *report;
};

struct merged {
    struct report *report; /* it points into the shards */
    enum status status;
    struct error unjudged; /* these two as from summarize_report */
};

/*
 * The shards may come in any order. It fails with STATUS_USAGE, naming the files, for a gap, an
 * overlap, a shard that was cut short, or another scenario, kernel or instrument. It reads no file.
 */
bool merge_shards(struct arena *arena, const struct shard_report *shards, size_t count,
                  struct merged *out, struct error *err);

/* Names the first difference between two shards. `of_several` says that they have several
 * scenarios. */
bool merge_check_environment(struct environment ours, struct environment theirs, bool of_several,
                             const char *their_label, struct error *err);
