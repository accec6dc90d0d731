/* Jitter's distributions as tables of equally likely values. Both engines draw from the same. */
#pragma once

#include "scenario/case.h"

#define JITTER_VALUES 4096
#define JITTER_SCALE 8192       /* stands for the link's `jitter`; netem fixes it */
#define JITTER_MAX_DEVIATIONS 4 /* no value is more than this many times that */

struct jitter_table {
    int16_t values[JITTER_VALUES];
};

void jitter_fill(struct jitter_table *table, enum jitter_distribution distribution);
