/* What `compare` and `run --baseline` share: the options of a comparison, and bisection. */
#pragma once

#include "analyze/compare/compare.h"
#include "cli/cli.h"

struct judge_options {
    const char *threshold;
    struct text_list metrics;
    bool allow_mismatch;
    bool bisect;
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
