/* A run's sentences. These use the `arena` and the `run` of the function that they are in. */
#pragma once

#include "base/format.h"
#include "model/run.h"

#define PROBLEM(...) texts_addf(arena, &run->problems, __VA_ARGS__)
#define NOTE(...) texts_addf(arena, &run->notes, __VA_ARGS__)

/* A number reaches a sentence through these, which put it in the run's `evidence`. */
#define QUOTED(format, name, value) \
    format(named_numbers_set(arena, &run->evidence, name, (double)(value))).text
#define COUNT(name, value) QUOTED(format_count, name, value)
#define TIME(name, value) QUOTED(format_seconds, name, value)
#define RATE(name, value) QUOTED(format_rate, name, value)
#define SIZE(name, value) QUOTED(format_bytes, name, value)
#define SHARE(name, value) QUOTED(format_percent, name, value)
