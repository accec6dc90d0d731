#include "model/diagnosis.h"

const struct codec cause_codec = {CODEC_ENUM, sizeof(enum cause), .count = CAUSE_COUNT,
                                  .name = cause_name, .blank = CAUSE_UNKNOWN};

static STORED_CODEC(cause_span, ENUM(cause_span, cause, cause), FIELD(cause_span, start_s),
                    FIELD(cause_span, duration_s));

STORED_CODEC(stalls, ENUM(stalls, cause, cause), FIELD(stalls, count), FIELD(stalls, median_s),
             FIELD(stalls, longest_s), FIELD(stalls, period_s), LIST(stalls, events, cause_span));

KEYED_CODEC(shares, CAUSE_COUNT, cause_name, FIELD(shares, of[0], OPTIONAL, .blank_is_zero = true));

STORED_CODEC(diagnosis, ENUM(diagnosis, cause, cause), ENUM(diagnosis, reason, reason),
             FIELD(diagnosis, explanation), FIELD(diagnosis, advice), FIELD(diagnosis, remedy),
             FIELD(diagnosis, evidence), NESTED(diagnosis, shares, shares),
             NESTED(diagnosis, stalls, stalls), LIST(diagnosis, timeline, cause_span));
