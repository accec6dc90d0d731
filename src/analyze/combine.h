/* One report of several scenarios. See docs/scaling-out.md. */
#pragma once

#include "analyze/summarize.h"

/* Summarizes each alone, and joins them. With a `count` of 1 it is summarize_report. */
struct report *combine_scenarios(struct arena *arena, const struct report_parts *parts,
                                 size_t count, enum status *status, struct error *why);
