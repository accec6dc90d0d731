/* What `compare` and --baseline share: the options of a comparison, and bisection. */
#pragma once

#include "analyze/compare/compare.h"
#include "cli/cli.h"

struct judge_options {
    const char *threshold;
    struct text_list metrics;
    bool allow_mismatch, bisect;
    const char *baseline; /* for the commands that have a row for it */
};

extern const struct option_row judge_option_rows[];

/* Checks them. `out` borrows from `options`. */
bool judging_options(const struct judge_options *options, struct compare_options *out,
                     struct error *err);

/*
 * The exit code for `git bisect run` if --bisect is among the arguments, or else `code`. It looks
 * at the arguments itself because a mistake in them, too, must stop a bisection and not blame a
 * commit.
 */
int judging_exit_code(int code, int argc, char *const *argv);

/* --baseline: the new report is compared with a stored one, and carries the comparison. */
struct baseline {
    struct compare_side side; /* zeroed without --baseline, and then these calls do nothing */
    struct compare_options criteria;
};

bool baseline_open(struct arena *arena, struct baseline *out, const struct judge_options *options,
                   struct error *err);
/* Adds `comparison` to the report, and makes *status the graver of its own and the comparison's. */
bool baseline_judge(struct arena *arena, const struct baseline *baseline, struct report *report,
                    enum status *status, struct error *err);
