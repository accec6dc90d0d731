/* The steps of a comparison, shared within this folder only. */
#pragma once

#include "analyze/compare/compare.h"
#include "base/stats.h"

/* A case on both sides. */
struct case_pair {
    const struct report_case *cases[2];
    const char *scenario; /* NULL unless a report has several */
    struct runs used[2];  /* those that count; when paired, in the same order of seeds */
    bool paired;
    bool valid;
    bool apart; /* measured at different times on the real clock, so the machine may have drifted */
    bool same_cpu; /* model */
};

DEFINE_LIST(case_pairs, struct case_pair);

static inline bool is_counted(const struct compare_side *side)
{
    return side->report->environment.clock == CLOCK_KIND_COUNTED;
}

/* Whether the case and each of its runs are. */
bool case_is_valid(const struct report_case *one);

/* Adds to the comparison's mismatches, problems and notes whatever sets the two reports apart. */
void vet_reports(struct arena *arena, const struct compare_side sides[2],
                 struct comparison *comparison);

/* Likewise for the cases, which it pairs. Fails only for an unknown variant. */
bool pair_cases(struct arena *arena, const struct compare_side sides[2], struct case_pairs *pairs,
                struct comparison *comparison, struct error *err);

/* One value from each run of a pair, on each side. */
struct pair_values {
    double *values[2];
    size_t counts[2];
    bool paired;
};

/* Filled with zeros. */
struct pair_values sample_new(struct arena *arena, const struct case_pair *pair);
double sample_mean(const struct pair_values *sample, enum when when);
struct stats_difference sample_difference(const struct pair_values *sample);
/* Half the width of the interval that misses the truth at `error_rate`; NaN without an error. */
double margin_of(struct stats_difference difference, double error_rate);

/* What the machine did to a metric between the two sides, in logarithms. */
struct drift {
    bool corrected;
    double correction;  /* what is put down to the machine */
    double deviation;   /* of what is not known */
    double residual[2]; /* once corrected, the deviation that each report keeps of its own */
};

/* Brings each run's value to the same conditions, where they are known. */
struct drift drift_take_out(struct pair_values *logarithms, const struct case_pair *pair,
                            const struct metric *metric);

struct criterion {
    bool decides;
    bool named; /* by the user */
    double threshold;
};

/* Whether the case has the metric on either side, even as null. */
bool pair_has_metric(const struct case_pair *pair, enum metric_id id);
/* Whether the metric has a say in this case's verdict. */
bool pair_is_decided_by(const struct case_pair *pair, enum metric_id id,
                        const struct criterion *criterion);
struct metric_change *compare_metric(struct arena *arena, const struct case_pair *pair,
                                     enum metric_id id, const struct criterion *criterion,
                                     double error_rate);

/* Adds the case's counters and functions. */
void compare_evidence(struct arena *arena, const struct case_pair *pair,
                      struct compared_case *compared);
