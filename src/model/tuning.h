/* What `run --tune` tried on a case. docs/reports.md gives the meanings. */
#pragma once

#include "model/diagnosis.h"

enum tuning_end {
    TUNING_NO_END,
    TUNING_PATH_FULL,
    TUNING_NO_REMEDY,
    TUNING_NO_GAIN,
    TUNING_FAILED,
    TUNING_MOST_STEPS,
};

struct tuning_step {
    enum cause cause; /* with the reason, what it was meant to cure */
    enum reason reason;
    json_t *remedy;
    double before, after;
    double gain; /* as a fraction: how much faster */
    bool kept;
    const char *error; /* why it could not be measured, or NULL */
    const json_t *stored;
};

struct tuning {
    const char *metric;
    double before, after, gain;
    LIST_OF(struct tuning_step) steps;
    enum tuning_end end;
    json_t *remedy;              /* all that was kept */
    struct diagnosis *diagnosis; /* with that */
    const json_t *stored;
};

const char *tuning_end_name(enum tuning_end value);

extern const struct codec tuning_codec;
