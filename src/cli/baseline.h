/* `--baseline`: the new report is compared with a stored one, and carries the comparison. */
#pragma once

#include "cli/judging.h"

struct baseline {
    const char *path; /* NULL without --baseline, and then none of these calls does anything */
    const struct report *report;
    struct compare_options criteria;
};

/* Borrows `path` and `options`. */
bool baseline_open(struct arena *arena, struct baseline *out, const char *path,
                   const struct judge_options *options, struct error *err);

/* The most runs that a case of that scenario has in it, or of any for NULL. 0 without one. */
uint32_t baseline_runs(const struct baseline *baseline, const char *scenario);

/* Adds `comparison` to the report, and makes *status the graver of its own and the comparison's. */
bool baseline_judge(struct arena *arena, const struct baseline *baseline, struct report *report,
                    enum status *status, struct error *err);
