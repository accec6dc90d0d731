/* What matters in a comparison, for every renderer alike. */
#pragma once

#include "model/comparison.h"

/* One metric of a compared case. */
struct compared_metric {
    const struct metric *metric;
    const struct metric_change *change;
};

/* These step on to the case's next metric, from a zeroed *at; false at the end. */
bool next_metric(const struct compared_case *one, struct compared_metric *at);
bool next_deciding_metric(const struct compared_case *one, struct compared_metric *at);

/* The first deciding metric with the verdict; of unchanged ones, the one that moved most. */
bool find_leading_metric(const struct compared_case *one, enum verdict verdict,
                         struct compared_metric *leader);
/* The function that accounts for most of a change in CPU time, or NULL. */
const struct function_change *leading_function(const struct compared_case *one,
                                               struct compared_metric compared);

/* Whether it is worth a reader's time. */
bool is_notable_metric(struct compared_metric compared);
bool is_notable_function(const struct function_change *function);
/* Whether it would decide, if only it had been measured. */
bool is_unmeasured_metric(struct compared_metric compared);

/* An array of all its cases, regressions first. */
const struct compared_case **cases_by_severity(struct arena *arena,
                                               const struct comparison *comparison);
