/* What theory expects of a case, to set beside what was measured. */
#pragma once

#include "model/report.h"

/* Mathis and others (1997), with an ACK for each segment. */
double model_mathis_bps(double mss_bytes, double rtt_s, double loss);
/* RFC 9438's mean window, or Reno's where that is larger. It assumes evenly spaced losses. */
double model_cubic_bps(double mss_bytes, double rtt_s, double loss);

/* Adds the case's models, from its settings and one of its runs. */
void goodput_models_add(struct arena *arena, const struct case_spec *spec, const struct run *run,
                        struct report_case *one);
