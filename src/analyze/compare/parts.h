/* The steps of a comparison, shared by the compare_*.c files only. */
#pragma once

#include "analyze/compare/compare.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/stats.h"
#include "model/metric.h"

enum side {
    BEFORE,
    AFTER,
    SIDES,
};

/* "before" or "after". */
const char *side_name(enum side side);

/* A case on both sides. */
struct case_pair {
    const json_t *cases[SIDES];
    json_t *runs[SIDES]; /* those that count; when paired, in the same order of seeds */
    bool paired;
    bool valid;
    bool apart; /* measured at different times on the real clock, so the machine may have drifted */
    bool same_cpu; /* model */
};

struct pairing {
    struct case_pair *pairs;
    size_t count;
};

void pairing_free(struct pairing *pairing);
DEFINE_AUTO(pairing)

/*
 * Pairs the cases, and adds to the comparison's "mismatches", "problems" and "notes" whatever
 * sets the two sides apart. Fails only for an unknown variant.
 */
struct pairing *pairing_new(const struct compare_side sides[SIDES], json_t *comparison,
                            struct error *err);

/* One figure from each run of a pair, on each side. */
struct sample {
    double *values[SIDES];
    size_t counts[SIDES];
    bool paired;
};

/* Filled with zeros. */
struct sample *sample_new(const struct case_pair *pair);
void sample_free(struct sample *sample);
DEFINE_AUTO(sample)
double sample_mean(const struct sample *sample, enum side side);
/* Does so, in place, only if no value is 0 or less. */
bool sample_take_logarithms(struct sample *sample);
struct stats_difference sample_difference(const struct sample *sample);
/* Half the width of the interval that misses the truth at `error_rate`; NaN without an error. */
double margin_of(struct stats_difference difference, double error_rate);

/* What the machine did to a metric between the two sides, in logarithms. */
struct drift {
    bool corrected;
    double correction; /* what is put down to the machine */
    double deviation;  /* of what is not known */
};

/* Brings each run's value to the same conditions, where they are known. */
struct drift drift_take_out(struct sample *logarithms, const struct case_pair *pair,
                            const struct metric *metric);

/* The part of that which is particular to the senders' or the receivers' CPU time. */
struct drift drift_of_host(struct sample *logarithms, const struct case_pair *pair,
                           const struct metric *metric);

struct criterion {
    bool decides;
    bool named; /* by the user */
    double threshold;
};

/* Whether the case has the metric on either side, even as null. */
bool pair_has_metric(const struct case_pair *pair, const struct metric *metric);
/* Whether the metric has a say in this case's verdict. */
bool pair_is_decided_by(const struct case_pair *pair, const struct metric *metric,
                        const struct criterion *criterion);
/* One member of a case's "metrics". */
json_t *compare_metric(const struct case_pair *pair, const struct metric *metric,
                       const struct criterion *criterion, double error_rate);

/* A case's "counters" and "functions". */
json_t *compare_counters(const struct case_pair *pair);
json_t *compare_functions(const struct case_pair *pair);
