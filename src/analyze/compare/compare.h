/* Whether a change changed anything: two reports in, a comparison out. See docs/comparing.md. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* The user's words, borrowed. A zeroed struct gives the defaults. */
struct compare_options {
    const char *threshold;      /* as in "1%"; NULL for the clock's default */
    const char *const *metrics; /* each NAME or NAME:THRESHOLD */
    size_t metric_count;
    bool allow_mismatch;
    /*
     * A caller that adds runs until the verdict is clear says which look this is (from 1) and how
     * many it may take at most. The error rate is split among them. 0 means the only one.
     */
    unsigned look, looks;
};

struct compare_side {
    const json_t *report;
    const char *label;   /* what the user called it: a file, a kernel or a variant */
    const char *variant; /* compare only this variant's cases; NULL on both sides for all */
    bool took_turns;     /* with the other side, run by run, so that drift is shared */
};

/* Refuses a bad threshold or metric, so that it is found before anything is measured. */
bool compare_check_options(const struct compare_options *options, struct error *err);

/*
 * Returns a new tcpbench-comparison/1. Cases that do not pair, another instrument and an unknown
 * variant are STATUS_USAGE. Runs pair by seed on the counted clock, so give both sides the same
 * seeds, and each run of one side another.
 */
json_t *compare_reports(const struct compare_side *before, const struct compare_side *after,
                        const struct compare_options *options, struct error *err);

/* The exit code that a comparison's verdict stands for. */
enum status compare_status(const json_t *comparison);

/* Whether another look is worth taking: the verdict is inconclusive, and for want of runs. */
bool compare_wants_more_runs(const json_t *comparison);
