#include "model/tuning.h"

ENUM_CODEC(tuning_end, TUNING_NO_END, NULL, "path-full", "no-remedy", "no-gain", "failed",
           "most-steps");

static STORED_CODEC(tuning_step, ENUM(tuning_step, cause, cause), ENUM(tuning_step, reason, reason),
                    FIELD(tuning_step, remedy), FIELD(tuning_step, before),
                    FIELD(tuning_step, after), FIELD(tuning_step, gain), FIELD(tuning_step, kept),
                    FIELD(tuning_step, error, OPTIONAL));

STORED_CODEC(tuning, FIELD(tuning, metric), FIELD(tuning, before), FIELD(tuning, after),
             FIELD(tuning, gain), LIST(tuning, steps, tuning_step), ENUM(tuning, end, tuning_end),
             FIELD(tuning, remedy), NESTED(tuning, diagnosis, diagnosis));
