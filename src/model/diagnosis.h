/* Why a flow or a connection went no faster. docs/reports.md gives the meanings. */
#pragma once

#include "model/cause.h"
#include "model/reason.h"

struct cause_span {
    enum cause cause;
    double start_s, duration_s;
    const json_t *stored;
};

DEFINE_LIST(cause_spans, struct cause_span);

struct stalls {
    enum cause cause; /* that stalled longest; the four numbers are its own */
    double count, median_s, longest_s, period_s;
    struct cause_spans events;
    const json_t *stored;
};

struct shares {
    double of[CAUSE_COUNT]; /* the time; 0 is left out */
    const json_t *stored;
};

struct diagnosis {
    enum cause cause;
    enum reason reason;
    const char *explanation, *advice;
    json_t *remedy; /* the advice as dotted keys and their values; or NULL */
    struct named_numbers evidence;
    struct shares shares;
    struct stalls *stalls;
    struct cause_spans timeline;
    const json_t *stored;
};

extern const struct codec cause_codec, stalls_codec, shares_codec, diagnosis_codec;
