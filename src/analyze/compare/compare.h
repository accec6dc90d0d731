/* Whether a change changed anything: two reports in, a comparison out. See docs/comparing.md. */
#pragma once

#include "model/comparison.h"

/* The user's words, borrowed. A zeroed struct gives the defaults. */
struct compare_options {
    const char *threshold;      /* as in "1%"; NULL for the clock's default */
    const char *const *metrics; /* each NAME or NAME:THRESHOLD */
    size_t metric_count;
    bool allow_mismatch;
    /*
     * A caller that adds rounds of runs until the verdict is clear says which round this is (from
     * 1) and how many it may take. The error rate is split among them. 0 means the only one.
     */
    unsigned round, rounds;
    struct shard shard; /* the cases are those of one shard, which has its part of the error rate */
    const char *shard_of; /* as in struct comparison */
    bool of_one_tree;     /* the kernels differ by a patch alone */
};

struct compare_side {
    const struct report *report;
    const char *label;   /* what the user called it: a file, a kernel or a variant */
    const char *variant; /* compare only this variant's cases; NULL on both sides for all */
    bool took_turns;     /* with the other side, run by run, so that drift is shared */
};

/* Refuses a bad threshold or metric, so that it is found before anything is measured. */
bool compare_check_options(const struct compare_options *options, struct error *err);

/*
 * The comparison points into the reports. Cases that do not pair, another instrument and an unknown
 * variant are STATUS_USAGE. Runs pair by seed on the counted clock, so give both sides the same
 * seeds, and each run of one side another.
 */
struct comparison *compare_reports(struct arena *arena, const struct compare_side *before,
                                   const struct compare_side *after,
                                   const struct compare_options *options, struct error *err);

/* The exit code that a comparison's verdict stands for. */
enum status compare_status(const struct comparison *comparison);

/* Whether a metric is the cost of hosts, and then of which sides. */
bool compare_hosts_of_cost(enum metric_id id, bool hosts[SIDE_COUNT]);
/* Stands for a TCP counter that decides. Those that count trouble or segments are better low. */
const struct metric *compare_metric_of_counter(struct arena *arena, const char *name);

/* Once it has `coverage`: a patch to net/ of which nothing ran is `inconclusive`, unless something
 * got worse. */
void compare_heed_coverage(struct comparison *comparison);

/* What a finding has in place of a metric, where the kernel warned, crashed or hung. */
#define FINDING_KERNEL_FAULT "kernel_fault"

/* Makes it a regression, for AFTER's kernel misbehaved in that case. */
void compare_add_fault(struct arena *arena, struct comparison *comparison, const char *scenario,
                       const char *case_name, const char *fault);

struct shard_comparison {
    const char *label; /* for messages */
    const struct comparison *comparison;
};

/* Joins those of `compare --shard`, and points into them. It refuses what merge_shards does. */
struct comparison *compare_merge(struct arena *arena, const struct shard_comparison *given,
                                 size_t count, struct error *err);
